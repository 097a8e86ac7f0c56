"""A table that the shell makes itself. It obeys the same options as a query's result."""

from collections.abc import Iterable, Sequence
from copy import copy

from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.types import NVARCHAR_MAX, Column, Value
from dialogsql.script.display.printer import Printer


def show_listing(
    printer: Printer,
    title: str,
    headings: str,
    rows: Iterable[Sequence[Value]],
    notes: Sequence[str] | None = None,
) -> None:
    """`headings` are separated by commas. `notes` stand where the count of rows would."""
    listed = list(rows)
    columns = []
    for position, heading in enumerate(headings.split(", ")):
        sample = next((row[position] for row in listed if row[position] is not None), "")
        columns.append(
            Column(heading, NVARCHAR_MAX if isinstance(sample, str) else type_of(sample))
        )
    options = copy(printer.options)
    options.title = title
    options.notes = notes
    printer.table(ResultSet(columns, listed), options)

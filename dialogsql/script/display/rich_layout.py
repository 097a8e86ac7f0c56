"""A result set for a terminal: a table that fits the width, or else one record after another.

Cells are `Text`, never markup, and have no control characters left in them.
"""

from collections.abc import Callable
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dialogsql.insight.bodies import body_text, indented
from dialogsql.insight.text import defused, visible_lines, width
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import Column, Family, Value
from dialogsql.script.display.console import Channel
from dialogsql.script.display.layouts import aligned_text, footer, heading
from dialogsql.script.display.options import PrintOptions

_MOST_CELLS = 5_000  # rich takes seconds over more, so those get psql's layout
_NARROWEST_FOLD = 36  # a GUID stays on one line


def draw(result: ResultSet, options: PrintOptions, columns: int, channel: Channel) -> str:
    names = [_visible(heading(column)) for column in result.columns]
    readers = [_reader(column) for column in result.columns]
    rows = [
        [
            _visible(options.null if value is None else read(value))
            for read, value in zip(readers, row, strict=True)
        ]
        for row in result.rows
    ]
    goes_right = [column.type.is_number for column in result.columns]
    if len(rows) * len(names) > _MOST_CELLS:
        return defused(aligned_text(names, rows, goes_right, options, columns))

    widths = _fitted_widths(names, rows, columns - 3 * len(names) - 1)
    stream = StringIO()
    console = Console(
        file=stream,
        width=columns,
        height=25,
        force_terminal=channel.has_colour,
        color_system="standard" if channel.has_colour else None,
    )
    if options.title and not options.tuples_only:
        console.print(Text(_visible(options.title), "bold"))
    frame = box.ROUNDED if channel.stream.encoding.lower().startswith("utf") else box.ASCII2
    table = Table(box=frame if options.border else None, border_style="dim")
    if options.expanded == "on" or widths is None:
        _fill_with_records(table, names, rows)
    else:
        table.show_header = not options.tuples_only
        _fill_with_rows(table, names, rows, widths, goes_right)
    if rows or table.show_header:
        console.print(table)
    return stream.getvalue() + defused("\n".join([*footer(len(rows), options), "\n"]))


def _fill_with_rows(
    table: Table, names: list[str], rows: list[list[str]], widths: list[int], goes_right: list[bool]
) -> None:
    for name, room, right in zip(names, widths, goes_right, strict=True):
        table.add_column(
            Text(name), width=room, justify="right" if right else "left", overflow="fold"
        )
    # Rows of several lines would run together without a rule between them.
    table.show_lines = any(
        _widest(cell) > room or "\n" in cell
        for row in rows
        for cell, room in zip(row, widths, strict=True)
    )
    for row in rows:
        table.add_row(*map(Text, row))


def _fill_with_records(table: Table, names: list[str], rows: list[list[str]]) -> None:
    table.show_header = False
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    for row in rows:
        for name, cell in zip(names, row, strict=True):
            table.add_row(Text(name), Text(cell))
        table.add_section()


def _fitted_widths(names: list[str], rows: list[list[str]], room: int) -> list[int] | None:
    """Fold the widest columns until all fit. None means that they would get too narrow to read."""
    natural = [max(1, *map(_widest, column)) for column in zip(names, *rows, strict=True)]
    narrowest = _NARROWEST_FOLD if len(names) > 1 else 1
    for limit in range(max(room, narrowest), narrowest - 1, -1):
        widths = [min(each, limit) for each in natural]
        if sum(widths) <= room:
            return widths
    return None


def _reader(column: Column) -> Callable[[Value], str]:
    display = displayer(column.type)
    if column.type.family is Family.XML:
        return lambda value: indented(display(value))
    if column.type.family is Family.BINARY and "body" in column.name.lower():
        return lambda body: display(body) if (text := body_text(body)) is None else indented(text)
    return display


def _visible(text: str) -> str:
    return "\n".join(visible_lines(text.replace("\r\n", "\n")))


def _widest(cell: str) -> int:
    return max(map(width, cell.split("\n")))

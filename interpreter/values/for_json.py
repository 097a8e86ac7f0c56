"""FOR JSON: a query's rows as one JSON text, spelled as SQL Server spells it.

PATH nests by the dots in column names. AUTO nests each table's columns under the table before.
Rows are read one at a time, and no more are read once the text is too long.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, starmap
from typing import NamedTuple, TypeVar

from dialogsql.interpreter.values import date_writing, json_text, numbers
from dialogsql.interpreter.values.compiled import OutputColumn
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.failures import bounded, bounded_escape, bounded_join, type_error
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.types import NVARCHAR_MAX, Family, Row, SqlType, Value

# An nvarchar(max) known to hold JSON, which therefore nests without quotes.
JSON_TEXT = replace(NVARCHAR_MAX, is_json=True)

T = TypeVar("T")
Write = Callable[[Row], str | None]


class ForJson(NamedTuple):
    mode: str  # PATH or AUTO
    root: str | None = None
    include_nulls: bool = False
    without_array_wrapper: bool = False


def quote(text: str) -> str:
    escaped = bounded_escape(lambda piece: json_text.escape(piece).replace("/", "\\/"), text)
    return bounded(f'"{escaped}"')


def markup_text(value_type: SqlType) -> Callable[[Value], str]:
    """How a value is spelled inside XML and JSON, before any escaping."""
    if value_type.is_temporal:
        return date_writing.writer(value_type, 126)
    match value_type.family:
        case Family.BINARY:
            return lambda data: base64.b64encode(data).decode()
        case Family.FLOAT:
            return lambda number: numbers.float_text(number, 1 if value_type.name == "real" else 2)
        case Family.BOOLEAN:
            return lambda truth: "true" if truth else "false"
        case Family.VARIANT:
            return lambda value: markup_text(type_of(value))(value)
    return displayer(value_type)


def encoder(value_type: SqlType) -> Callable[[Value], str]:
    """From a value that is not NULL to its JSON."""
    if value_type.is_json or value_type.family is Family.JSON:
        return str
    if value_type.family in (Family.BIT, Family.BOOLEAN):
        return lambda truth: "true" if truth else "false"
    if value_type.family is Family.VARIANT:
        return lambda value: encoder(type_of(value))(value)
    text_of = markup_text(value_type)
    return text_of if value_type.is_number else lambda value: quote(text_of(value))


def auto_levels(columns: Sequence[OutputColumn], clause: str) -> list[tuple[str, list[int]]]:
    """AUTO's tables, outermost first, each with the positions of its columns."""
    levels: dict[str, list[int]] = {each.table: [] for each in columns if each.table}
    if not levels:
        raise type_error(6800, f"{clause} AUTO needs a column from a table", "Use PATH.")
    tables = list(levels)
    deepest = 0
    for position, column in enumerate(columns):
        deepest = max(deepest, tables.index(column.table) if column.table else 0)
        levels[column.table or tables[deepest]].append(position)
    return list(levels.items())


def runs(rows: Iterable[Row], positions: Sequence[int]) -> Iterator[tuple[Row, Iterable[Row]]]:
    """Neighbouring rows that agree in these columns, which AUTO writes as one parent.

    Each run is given beside its first row, which stands for the parent.
    """
    for _, run in groupby(rows, lambda row: [row[at] for at in positions]):
        first = next(run)
        yield first, chain([first], run)  # noqa: B031


def unless_empty(items: Iterable[T]) -> Iterable[T] | None:
    remaining = iter(items)
    first = next(remaining, None)
    return None if first is None else chain([first], remaining)


def for_json(
    columns: Sequence[OutputColumn], options: ForJson
) -> Callable[[Iterable[Row]], str | None]:
    if not all(column.name for column in columns):
        raise type_error(13605, "FOR JSON needs a name for every column", "Add an alias with AS.")
    if options.root is not None and options.without_array_wrapper:
        raise type_error(13620, "FOR JSON cannot have both ROOT and WITHOUT_ARRAY_WRAPPER")
    writers = [_column(at, column, options) for at, column in enumerate(columns)]
    if options.mode.upper() == "AUTO":
        levels = [
            (table, positions, _members([([columns[at].name], writers[at]) for at in positions]))
            for table, positions in auto_levels(columns, "FOR JSON")
        ]
    else:
        paths = [column.name.split(".") for column in columns]
        for column, path in zip(columns, paths, strict=True):
            if not all(path) or len(path) > json_text.DEEPEST_JSON:
                raise type_error(13603, f'"{column.name}" is not a valid name for FOR JSON PATH')
        levels = [("", [], _members(list(zip(paths, writers, strict=True))))]

    def objects(rows: Iterable[Row], depth: int) -> str:
        _, positions, members = levels[depth]
        if depth == len(levels) - 1:
            return bounded_join(",", ("{" + (members(row) or "") + "}" for row in rows))

        def parent(first: Row, run: Iterable[Row]) -> str:
            nested = f"{quote(levels[depth + 1][0])}:[{objects(run, depth + 1)}]"
            return "{" + ",".join(filter(None, (members(first), nested))) + "}"

        return bounded_join(",", starmap(parent, runs(rows, positions)))

    def build(found: Iterable[Row]) -> str | None:
        if (rows := unless_empty(found)) is None:
            return None
        text = objects(rows, 0) if options.without_array_wrapper else f"[{objects(rows, 0)}]"
        return bounded(text if options.root is None else f"{{{quote(options.root)}:{text}}}")

    return build


def _column(position: int, column: OutputColumn, options: ForJson) -> Write:
    encode = encoder(column.type)
    null = "null" if options.include_nulls else None
    return lambda row: null if row[position] is None else encode(row[position])


def _members(columns: Sequence[tuple[list[str], Write]]) -> Write:
    """Writes what goes between an object's braces, or None if every member is left out."""
    members: dict[str, Write] = {}
    for name, neighbours in groupby(columns, lambda column: column[0][0]):
        group = [(path[1:], write) for path, write in neighbours]
        is_object = all(path for path, _ in group)
        if quote(name) in members or not (is_object or len(group) == 1):
            message = f'FOR JSON would write the property "{name}" twice'
            raise type_error(13601, message, "Rename a column, or put its siblings next to it.")
        members[quote(name)] = _braced(_members(group)) if is_object else group[0][1]

    def write_all(row: Row) -> str | None:
        written = ((name, write(row)) for name, write in members.items())
        present = (f"{name}:{text}" for name, text in written if text is not None)
        return bounded_join(",", present) or None

    return write_all


def _braced(members: Write) -> Write:
    return lambda row: None if (text := members(row)) is None else "{" + text + "}"

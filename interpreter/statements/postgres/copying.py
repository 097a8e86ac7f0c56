"""COPY, to and from the client. In a script, the rows to copy in follow the statement."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, require_object
from dialogsql.interpreter.catalog.routines import View
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.dml.inserting import Inserter
from dialogsql.interpreter.dml.targets import named_target
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS, Action, statement
from dialogsql.interpreter.runtime.output import CopiedLines
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.postgres.inner_sql import gives_rows
from dialogsql.interpreter.values.copy_formats import (
    Format,
    UnreadableError,
    format_of,
    read_records,
    write_record,
)
from dialogsql.interpreter.values.postgres.casts import as_text
from dialogsql.interpreter.values.postgres.reading import read_boolean
from dialogsql.interpreter.values.postgres.types import UNKNOWN, failure
from dialogsql.interpreter.values.types import Row

_OPTIONS = ("FORMAT", "DELIMITER", "NULL", "HEADER", "QUOTE", "ESCAPE", "ENCODING", "FREEZE")


@statement(nodes.Copy)
def copy(node: nodes.Copy, scope: Scope) -> Action:
    layout = _format(dict(node.options))
    if not node.is_inward:
        return _copy_out(node, layout, scope)
    if not isinstance(node.source, nodes.Name):
        raise failure("42601", "COPY FROM needs a table, not a query")
    return _copy_in(node, node.source, layout, scope)


def _format(options: dict[str, str]) -> Format:
    for name in options.keys() - _OPTIONS:
        raise unsupported(f"COPY's option {name}")
    kind, header = options.get("FORMAT", "text").lower(), options.get("HEADER", "false").lower()
    if kind == "binary" or options.get("ENCODING", "utf8").lower().replace("-", "") != "utf8":
        raise unsupported("COPY in binary format, or in another encoding than UTF-8,")
    if header == "match":
        raise unsupported("COPY's HEADER MATCH")
    if kind not in ("text", "csv"):
        raise failure("22023", f'COPY format "{kind}" not recognized')
    try:
        return format_of(options, has_header=read_boolean(header))
    except ValueError as cause:
        raise failure("22023", f"COPY: {cause}") from None


def _records(data: str, layout: Format) -> Iterator[list[str | None]]:
    """Some clients send the line that ends the data in a script."""
    try:
        for record in read_records(re.sub(r"(?:\A|(?<=\n))\\\.\r?\n?\Z", "", data), layout):
            if any(each and "\0" in each for each in record.fields):
                raise failure("22021", 'invalid byte sequence for encoding "UTF8": 0x00')
            yield record.fields
    except UnreadableError as cause:
        raise failure("22P04", f"COPY cannot read its data: {cause.problem}") from None


def _columns(node: nodes.Copy, name: nodes.Name, scope: Scope) -> Sequence[str]:
    if isinstance(find_object(name, scope), View):
        raise failure(
            "42809", f'cannot copy view "{name}"', "Try the COPY (SELECT ...) TO variant."
        )
    shape = require_object(name, scope, Table).shape
    return node.columns or [each.name for each in shape.columns if each.computed is None]


def _copy_out(node: nodes.Copy, layout: Format, scope: Scope) -> Action:
    source, span = node.source, node.span
    if isinstance(source, nodes.Name):
        names = _columns(node, source, scope)
        items = tuple(nodes.SelectItem(span, nodes.Column(span, (each,))) for each in names)
        table = nodes.NamedTable(span, source)
        source = nodes.Query(
            span, nodes.Select(span, False, None, items, None, table, None, (), None)
        )
    if not gives_rows(source):
        raise failure("0A000", "COPY query must have a RETURNING clause")
    action: Action = HANDLERS[type(source)].compile(source, scope)

    def run(frame: Frame) -> int:
        with frame.session.capturing_results() as results:
            action(frame)
        columns, rows = results[-1]
        writers = [as_text(column.type) for column in columns]
        lines = (
            [write_record([column.name for column in columns], layout)] if layout.has_header else []
        )
        for row in rows:
            pairs = zip(writers, row, strict=False)
            lines.append(
                write_record(
                    [None if each is None else write(each) for write, each in pairs], layout
                )
            )
        frame.session.emit(CopiedLines(lines, len(columns)))
        return len(rows)

    return run


def _copy_in(node: nodes.Copy, name: nodes.Name, layout: Format, scope: Scope) -> Action:
    names = _columns(node, name, scope)
    target = named_target(nodes.NamedTable(name.span, name), scope)
    inserter = Inserter(target, names, name)
    inserter.overrides = True
    convert = inserter.converter([UNKNOWN] * len(names))
    if scope.results is not None:  # a client is told how many columns to send
        scope.results.append([target.stored.columns[each] for each in inserter.positions])

    def rows(data: str) -> Iterator[Row]:
        first = 1 + layout.has_header
        for number, fields in enumerate(islice(_records(data, layout), first - 1, None), first):
            try:
                if len(fields) > len(names):
                    raise failure("22P04", "extra data after last expected column")
                if len(fields) < len(names):
                    raise failure("22P04", f'missing data for column "{names[len(fields)]}"')
                row = convert(fields)
            except SqlError as error:
                error.detail = error.detail or f"It is in row {number} of the data."
                raise
            yield row

    def run(frame: Frame) -> int:
        if node.data is None:
            hint = "In a script, put the rows on the lines after it, and end them with \\. alone."
            raise failure("22P04", "COPY FROM STDIN was given no data", hint)
        return inserter.insert(frame, rows(node.data))

    return run

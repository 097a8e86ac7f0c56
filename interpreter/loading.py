"""Makes one INSERT from rows of text, such as a CSV file's. The text is never parsed as SQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, not_found
from dialogsql.interpreter.catalog.shapes import TableColumn
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.binary import read_bytea, read_hex
from dialogsql.interpreter.values.conversions import column_converter
from dialogsql.interpreter.values.failures import unconvertible
from dialogsql.interpreter.values.types import BYTEA, NVARCHAR_MAX, Family


class Loader:
    def __init__(self, template: nodes.Statement, session: Session) -> None:
        """`template` is an INSERT ... VALUES that names the table, and perhaps its columns."""
        scope = Scope(session)
        name = template.target.name if isinstance(template, nodes.Insert) else None
        if not isinstance(template, nodes.Insert) or not isinstance(name, nodes.Name):
            raise SqlError(102, "expected the name of a table", sqlstate="42601")
        table = find_object(name, scope)
        if table is None:
            raise not_found(name, scope, "table")
        if not isinstance(table, Table):
            raise SqlError(208, f'{table.noun} "{name}" is not a table', sqlstate="42809")
        shape = table.shape
        named = [shape.columns[shape.position(each, template)] for each in template.columns]
        stored = [each for each in shape.columns if not each.computed and not each.is_row_version]
        self._columns = named or stored
        self._is_postgres = scope.is_postgres  # then a literal is read as its column's type
        self._readers = [str if scope.is_postgres else _reader(each) for each in self._columns]
        self._template = template
        self._rows: list[tuple[nodes.Expression, ...]] = []
        self.column_count = len(self._columns)

    def add(self, fields: Sequence[str | None]) -> None:
        """Raises if a field does not fit its column, so that the caller can say which row it is."""
        span = self._template.span
        row = []
        for read, text in zip(self._readers, fields, strict=True):
            value = None if text is None else read(text)
            kind: nodes.LiteralKind = "binary" if isinstance(value, bytes) else "nstring"
            kind = "string" if self._is_postgres else kind
            row.append(nodes.Literal(span, "null" if value is None else kind, value))
        self._rows.append(tuple(row))

    def statement(self) -> nodes.Insert:
        span = self._template.span
        nulls = (nodes.Literal(span, "null", None),) * self.column_count
        source = nodes.Query(span, nodes.Values(span, tuple(self._rows) or (nulls,)))
        if not self._rows:
            source = replace(source, limit=nodes.Literal(span, "integer", 0))
        names = tuple(each.name for each in self._columns)
        return replace(self._template, columns=names, source=source)


def _reader(column: TableColumn) -> Callable[[str], str | bytes]:
    """Checks a field, and gives it as a literal has it. Unlike CAST, it takes no '' for a 0."""
    kind = column.type
    is_text = kind.family in (Family.STRING, Family.XML, Family.VARIANT)
    if kind.family is Family.BINARY:
        return read_bytea if kind == BYTEA else partial(read_hex, prefix="0x")
    check = column_converter(NVARCHAR_MAX, kind, column.name)

    def read(text: str) -> str:
        if not is_text and not text.strip():
            raise unconvertible(245, text, kind)
        if check is not None:
            check(text)
        return text

    return read

"""Prepared statements, and portals: statements with their values, whose rows go out in parts."""

from collections.abc import Iterator, Sequence

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar.source import Source
from dialogsql.interpreter.connection import Connection, Parameter
from dialogsql.interpreter.values.types import TEXT, Column, Row
from dialogsql.wire.postgres.exact_types import checked, exact_declared_type, types_of
from dialogsql.wire.postgres.replies import StalePlanError
from dialogsql.wire.postgres.requests import Bind, Parse, one_each, violation
from dialogsql.wire.postgres.rows import Layout
from dialogsql.wire.postgres.texts import awaits_data, is_postgres
from dialogsql.wire.postgres.wire_types import VARCHAR, declared_type, read_value
from dialogsql.wire.transport.limits import check_size


class PreparedStatement:
    def __init__(self, parse: Parse, session: Connection) -> None:
        check_size(parse.text)
        self.session = session
        self.text = parse.text
        self.statements, count = session.prepare(Source(parse.text), "dollar")
        is_exact = session.dialect == "postgres"
        if is_exact and sum(map(is_postgres, self.statements)) > 1:
            message = "cannot insert multiple commands into a prepared statement"
            raise SqlError(UNNUMBERED, message, sqlstate="42601")
        declared = [
            exact_declared_type(oid, session) if is_exact else declared_type(oid)
            for oid in parse.oids
        ]
        declared += [None] * (count - len(declared))
        types = session.infer_types(self.statements, [each and each.type for each in declared])
        sent_as = types_of(session)
        self.parameters = [
            each or sent_as(found or (TEXT if is_exact else VARCHAR.type))
            for each, found in zip(declared, types, strict=True)
        ]
        # What Describe told the client, which will read every later result by it.
        self.is_described = False
        self.columns: Sequence[Column] | None = None
        self._described_in: object = None

    def current_columns(self) -> Sequence[Column] | None:
        if awaits_data(self.statements):
            return None
        return self.session.describe(self.statements, [each.type for each in self.parameters])

    def describe(self) -> None:
        self.columns = self.current_columns()
        self.is_described = True
        self._described_in = self.session.schema_version()

    def refuse_if_stale(self) -> None:
        """Before anything runs, so that a driver may safely prepare it again and retry."""
        if not self.is_described or self._described_in == self.session.schema_version():
            return
        if shape_of(self.current_columns(), self.session) != shape_of(self.columns, self.session):
            message = "cached plan must not change result type"
            raise StalePlanError(UNNUMBERED, message, sqlstate="0A000", hint="Prepare it again.")
        self._described_in = self.session.schema_version()


class Portal:
    def __init__(self, prepared: PreparedStatement, bind: Bind) -> None:
        self.prepared = prepared
        self.values = list(_read_values(prepared, bind))
        self.formats = bind.binary_results
        self.is_described = prepared.is_described
        self.columns = prepared.columns
        # These are known once it has run.
        self.has_run = False
        self.tag: str | None = None
        self.layout: Layout | None = None
        self.rows: Sequence[Row] = ()
        self.sent = 0


def shape_of(columns: Sequence[Column] | None, session: Connection) -> list[int]:
    return [types_of(session)(column.type).oid for column in columns or ()]


def _read_values(prepared: PreparedStatement, bind: Bind) -> Iterator[Parameter]:
    given, needed = len(bind.values), len(prepared.parameters)
    if given != needed:
        raise violation(f"Bind gives {given} parameters, and the statement takes {needed}")
    formats = one_each(bind.binary_values, given, "parameters")
    for index, (sent_as, data) in enumerate(zip(prepared.parameters, bind.values, strict=True)):
        try:
            value = None if data is None else read_value(data, sent_as, is_binary=formats[index])
            if sent_as.is_exact:
                value = checked(value, sent_as.type, prepared.session)
        except SqlError as error:
            error.message = f"parameter ${index + 1}: {error.message}"
            raise
        yield sent_as.type, value

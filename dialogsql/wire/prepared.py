"""Prepared statements, and portals: statements with their values, whose rows go out in parts."""

from collections.abc import Iterator, Sequence

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.types import SqlType, Value
from dialogsql.wire.describing import parameter_types, result_columns
from dialogsql.wire.replies import StalePlanError
from dialogsql.wire.requests import Bind, Parse, one_each, violation
from dialogsql.wire.rows import Layout
from dialogsql.wire.texts import Batch, check_size, statements_of
from dialogsql.wire.wire_types import declared_type, read_value, wire_type

MAX_PARAMETERS = 2**16 - 1


class Prepared:
    def __init__(self, parse: Parse, session: Session) -> None:
        check_size(parse.text)
        self._session = session
        self.text = parse.text
        self.statements = statements_of(Batch(parse.text), "dollar")
        for statement in self.statements:
            if isinstance(statement, nodes.Unsupported):  # its parameters cannot be counted
                raise at(statement.span, unsupported(statement.feature))
        declared = [declared_type(oid) for oid in parse.oids]
        declared += [None] * (_parameter_count(self.statements) - len(declared))
        self.parameters = parameter_types(self.statements, declared, session)
        # What Describe told the client, which will read every later result by it.
        self.is_described = False
        self.columns: Sequence[Column] | None = None
        self._described_in: object = None

    def current_columns(self) -> Sequence[Column] | None:
        return result_columns(self.statements, self.parameters, self._session)

    def describe(self) -> None:
        self.columns = self.current_columns()
        self.is_described = True
        self._described_in = self._surroundings()

    def refuse_if_stale(self) -> None:
        """Before anything runs, so that a driver may safely prepare it again and retry."""
        if not self.is_described or self._described_in == self._surroundings():
            return
        if shape_of(self.current_columns()) != shape_of(self.columns):
            message = "cached plan must not change result type"
            raise StalePlanError(UNNUMBERED, message, sqlstate="0A000", hint="Prepare it again.")
        self._described_in = self._surroundings()

    def _surroundings(self) -> object:
        session = self._session
        variables = {key: kind for key, kind in session.scope.variables.items() if key[0] == "@"}
        return session.engine.catalog_version.number, session.database, variables


class Portal:
    def __init__(self, prepared: Prepared, bind: Bind) -> None:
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


def shape_of(columns: Sequence[Column] | None) -> list[int]:
    return [wire_type(column.type).oid for column in columns or ()]


def _parameter_count(statements: Sequence[nodes.Statement]) -> int:
    count = 0
    for statement in statements:
        for node in nodes.walk(statement) if "$" in statement.span.text else ():
            if not isinstance(node, nodes.Parameter):
                continue
            if not 0 <= node.index < MAX_PARAMETERS:
                hint = f"Parameters go from $1 to ${MAX_PARAMETERS}."
                message = f"there is no parameter {node.span.text}"
                raise compile_error(node, UNNUMBERED, message, "42P02", hint)
            count = max(count, node.index + 1)
    return count


def _read_values(prepared: Prepared, bind: Bind) -> Iterator[tuple[SqlType, Value]]:
    given, needed = len(bind.values), len(prepared.parameters)
    if given != needed:
        raise violation(f"Bind gives {given} parameters, and the statement takes {needed}")
    formats = one_each(bind.binary_values, given, "parameters")
    for index, (sent_as, data) in enumerate(zip(prepared.parameters, bind.values, strict=True)):
        try:
            value = None if data is None else read_value(data, sent_as, is_binary=formats[index])
        except SqlError as error:
            error.message = f"parameter ${index + 1}: {error.message}"
            raise
        yield sent_as.type, value

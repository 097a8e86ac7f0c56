"""What a text takes and gives, found by compiling it and running nothing.

A parameter that the client left open is compiled as a NULL that notes the type it is converted to.
So it takes the type of the column, variable or argument that it meets, by the compiler's own rules.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.declarations import declare, find_declarations
from dialogsql.interpreter.expressions.compiler import compile_condition
from dialogsql.interpreter.handlers import handler_for
from dialogsql.interpreter.names import find_object, require_object
from dialogsql.interpreter.output import Column
from dialogsql.interpreter.places import at
from dialogsql.interpreter.queries.common_tables import with_common_tables
from dialogsql.interpreter.queries.compiler import compile_outermost
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.select_list import compile_select_list
from dialogsql.interpreter.routines import Procedure, body_of
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.system_views.queues import QUEUE_COLUMNS
from dialogsql.interpreter.tables.changing import Search
from dialogsql.interpreter.tables.cursors import find_cursor
from dialogsql.interpreter.tables.outputs import OutputClause
from dialogsql.interpreter.tables.targets import named_target
from dialogsql.interpreter.values.types import INT, NULL_TYPE, TEXT, Family, SqlType, Undecided
from dialogsql.wire.wire_types import VARCHAR, WireType, wire_type

Statements = Sequence[nodes.Statement]


def parameter_types(
    statements: Statements, declared: Sequence[WireType | None], session: Session
) -> list[WireType]:
    """One that meets no type is a string."""
    if None not in declared:
        return [each for each in declared if each]
    probes = [Undecided("null", Family.NULL) for _ in declared]
    types = [
        probe if each is None else each.type for each, probe in zip(declared, probes, strict=True)
    ]
    for index in _read_as_text(statements):
        probes[index].wanted.append(VARCHAR.type)
    scope = _scope_for(statements, types, session)
    for step in _steps(statements):
        with suppress(SqlError):  # it is reported when the statement is described or run
            _compile(step, scope)
    return [
        each or (wire_type(probe.wanted[0]) if probe.wanted else VARCHAR)
        for each, probe in zip(declared, probes, strict=True)
    ]


def result_columns(
    statements: Statements, parameters: Sequence[WireType], session: Session
) -> Sequence[Column] | None:
    """Those of the first statement that would give rows, even inside a block or a procedure."""
    scope = _scope_for(statements, [each.type for each in parameters], session)
    if len(statements) == 1 and not handler_for(statements[0]).is_control:
        # With more than one, an earlier statement may create what a later one names.
        try:
            _compile(statements[0], scope)
        except SqlError as error:
            raise at(statements[0].span, error) from None
    columns = _first_result(statements, scope, set())
    if columns is None:
        return None
    return [each._replace(type=INT) if each.type is NULL_TYPE else each for each in columns]


def _read_as_text(statements: Statements) -> Iterator[int]:
    """TRY_CAST, and CONVERT with a style, must see the text itself."""
    for statement in statements:
        for node in nodes.walk(statement):
            match node:
                case nodes.Cast(operand=nodes.Parameter(index=index)) if node.is_try or node.style:
                    yield index


def _scope_for(statements: Statements, parameters: Sequence[SqlType], session: Session) -> Scope:
    """The session's variables and the text's own, in a copy that leaves the session as it is."""
    scope = Scope(session)
    scope.variables |= session.scope.variables
    scope.table_variables |= session.scope.table_variables
    scope.cursor_variables |= session.scope.cursor_variables
    scope.variables |= {f"${index}": each for index, each in enumerate(parameters)}
    for declarations in find_declarations(statements, scope, may_replace=True).values():
        for declaration in declarations:
            declare(declaration, scope)
    return scope


def _steps(statements: Sequence[nodes.Node]) -> Iterator[nodes.Statement | nodes.Expression]:
    """The statements and conditions, with the blocks around them taken away."""
    for node in statements:
        if isinstance(node, nodes.Block | nodes.If | nodes.Branch | nodes.While | nodes.TryCatch):
            yield from _steps(nodes.children(node))
        elif isinstance(node, nodes.Statement | nodes.Expression):
            yield node


def _compile(step: nodes.Statement | nodes.Expression, scope: Scope) -> None:
    if isinstance(step, nodes.Expression):
        compile_condition(step, scope)
    else:
        handler_for(step).compile(step, scope)


def _first_result(
    statements: Statements, scope: Scope, seen: set[Procedure]
) -> Sequence[Column] | None:
    for step in _steps(statements):
        with suppress(SqlError):
            if columns := _columns_of(step, scope, seen):
                return columns
    return None


def _columns_of(step: nodes.Node, scope: Scope, seen: set[Procedure]) -> Sequence[Column] | None:
    match step:
        case nodes.Query() if _shows_rows(step):
            query = compile_outermost(step, scope)
            return None if query.assigns else query.columns
        case nodes.WaitFor():
            return _columns_of(step.statement, scope, seen)
        case nodes.Receive(into=None):
            inner = QueryScope(scope)
            inner.add_source(require_object(step.queue, scope, Queue).name, QUEUE_COLUMNS)
            return compile_select_list(step.items, inner).columns
        case nodes.Insert() | nodes.Update() | nodes.Delete():
            return _output_columns(step, scope)
        case nodes.Show(name="all"):
            return [Column("name", TEXT), Column("setting", TEXT)]
        case nodes.Show():
            return [Column(step.name, TEXT)]
        case nodes.Fetch(into=()):
            return find_cursor(step.cursor, scope.session.frame).relation.columns
        case nodes.Execute(procedure=nodes.Name() as name):
            procedure = find_object(name, scope)
            if isinstance(procedure, Procedure) and procedure not in seen:
                seen.add(procedure)
                return _first_result(procedure.body, body_of(procedure, scope.session).scope, seen)
    return None


def _shows_rows(query: nodes.Query) -> bool:
    return not any(isinstance(node, nodes.Select) and node.into for node in nodes.walk(query))


def _output_columns(
    node: nodes.Insert | nodes.Update | nodes.Delete, scope: Scope
) -> Sequence[Column] | None:
    shown = next((output for output in node.outputs if output.into is None), None)
    if shown is None:
        return None
    if isinstance(node, nodes.Insert):
        scope = with_common_tables(node.with_clause, scope)
        target = named_target(node.target, scope)
    else:
        search = Search(node, scope)
        scope, target = search.plan.scope, search.target
    return OutputClause(shown, type(node).__name__.upper(), target, scope).columns

"""What a text takes and gives, found by compiling it and running nothing.

A parameter that the client left open is compiled as a NULL that notes the type it is converted to.
So it takes the type of the column, variable or argument that it meets, by the compiler's own rules.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import Procedure
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.declarations import (
    declare,
    find_declarations,
    undeclared_variables,
)
from dialogsql.interpreter.compiler.expressions.dispatch import compile_condition
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import (
    INT,
    NULL_TYPE,
    NVARCHAR_MAX,
    Column,
    Family,
    SqlType,
    Undecided,
)

Statements = Sequence[nodes.Statement]


def parameter_types(
    statements: Statements, declared: Sequence[SqlType | None], batch: Scope
) -> list[SqlType | None]:
    """None stands for a parameter that is left open, and in the answer for one that met no type."""
    if None not in declared:
        return list(declared)
    probes = [Undecided("null", Family.NULL) for _ in declared]
    for index in _read_as_text(statements):
        probes[index].wanted.append(NVARCHAR_MAX)
    pairs = list(zip(declared, probes, strict=True))
    scope = _scope_for(statements, [each or probe for each, probe in pairs], batch)
    for step in _steps(statements):
        with suppress(SqlError):  # it is reported when the statement is described or run
            _compile(step, scope)
    return [each or next(iter(probe.wanted), None) for each, probe in pairs]


def undeclared_parameters(statements: Statements, batch: Scope) -> dict[str, SqlType | None]:
    """As `parameter_types`, for the variables that neither the batch nor the text declares."""
    names = undeclared_variables(statements, batch)
    probes = {key: Undecided("null", Family.NULL) for key in names}
    batch = copy(batch)
    batch.variables = batch.variables | probes
    scope = _scope_for(statements, (), batch)
    for step in _steps(statements):
        try:
            _compile(step, scope)
        except SqlError:
            if len(statements) == 1:  # otherwise an earlier one may create what this one names
                raise
    return {names[key]: next(iter(probe.wanted), None) for key, probe in probes.items()}


def result_columns(
    statements: Statements, parameters: Sequence[SqlType], batch: Scope, frame: Frame
) -> Sequence[Column] | None:
    """Those of the first statement that would give rows, even inside a block or a procedure."""
    scope = _scope_for(statements, parameters, batch)
    # With more than one, an earlier statement may create what a later one names.
    is_alone = len(statements) == 1 and not HANDLERS[type(statements[0])].is_control
    columns = next(_results(statements, scope, frame, set(), must_compile=is_alone), None)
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


def _scope_for(statements: Statements, parameters: Sequence[SqlType], batch: Scope) -> Scope:
    """The batch's variables and the text's own, in a copy that leaves the batch as it is."""
    scope = Scope(batch.session)
    scope.variables |= batch.variables
    scope.table_variables |= batch.table_variables
    scope.cursor_variables |= batch.cursor_variables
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
        compile_condition(step, scope.for_statement(step))
    else:
        HANDLERS[type(step)].compile(step, scope.for_statement(step))


def _results(
    statements: Statements,
    scope: Scope,
    frame: Frame,
    seen: set[Procedure],
    *,
    must_compile: bool = False,
) -> Iterator[Sequence[Column]]:
    """A handler notes its columns as it compiles. FETCH and EXEC find theirs only as they run."""
    scope = copy(scope)
    for step in _steps(statements):
        scope.results = []
        try:
            _compile(step, scope)
        except SqlError as error:
            if must_compile:
                raise at(step.span, error) from None
        yield from scope.results
        if isinstance(step, nodes.Fetch) and not step.into:
            key = step.cursor.name.lower()
            if cursor := frame.home_of_cursor(key).get(key):
                yield cursor.query.columns
        elif isinstance(step, nodes.Execute) and isinstance(step.procedure, nodes.Name):
            with suppress(SqlError):
                called = find_object(step.procedure, scope)
                if isinstance(called, Procedure) and called not in seen:
                    seen.add(called)
                    yield from _results(
                        called.body, body_of(called, scope.session).scope, frame, seen
                    )

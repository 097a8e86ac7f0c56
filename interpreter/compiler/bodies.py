"""Compiles the body of a T-SQL routine, once for each session that calls it."""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import Declaration, Routine, execute_as
from dialogsql.interpreter.compiler.declarations import declare, declare_all, declared_names
from dialogsql.interpreter.runtime.calls import Body
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.runtime.steps import compile_block

_MOST_COMPILED = 500  # each ALTER makes a new routine, and nothing says when an old one is dead


def compile_body(
    scope: Scope, parameters: Sequence[Declaration], statements: Sequence[nodes.Statement]
) -> Body:
    for parameter in parameters:
        if parameter.variable.key in declared_names(scope):
            message = f"parameter {parameter.variable.name} is declared twice"
            raise compile_error(parameter.variable, 134, message, "42710", severity=15)
        declare(parameter, scope)
    declare_all(statements, scope)
    return Body(scope, compile_block(statements, scope))


def body_of(routine: Routine, session: Session) -> Body:
    """The routine as compiled for this session. CREATE calls this too, to check the body."""
    body: Body | None = session.owned.compiled_routines.get(routine)
    if body is None:
        scope = Scope(session, routine, routine.dialect)
        body = compile_body(scope, routine.parameters, routine.body)._replace(
            quoted_identifier=routine.quoted_identifier,
            impersonates=execute_as(routine) not in (None, "CALLER"),
        )
        if len(session.owned.compiled_routines) >= _MOST_COMPILED:
            del session.owned.compiled_routines[next(iter(session.owned.compiled_routines))]
        session.owned.compiled_routines[routine] = body
    return body

"""Calling a body of statements: a procedure, a function, a trigger or EXEC (text).

The callee gets a frame of its own. Its SET options and its USE end with it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.engine.errors import Aborts, SqlError, limit_exceeded
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.declarations import Declaration, declare, declare_all, declared_names
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Step
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.steps import compile_block

MAX_CALL_DEPTH = 32
_MOST_COMPILED = 500  # each ALTER makes a new routine, and nothing says when an old one is dead


class Routine(SchemaObject):
    """A named body. Subclasses fill these in from their CREATE statement."""

    definition: nodes.Statement
    parameters: Sequence[Declaration] = ()
    body: Sequence[nodes.Statement] = ()

    def prepare_scope(self, scope: Scope) -> None:
        """Add names that the body has without declaring them."""


class Procedure(Routine):
    type_code = "P"
    type_description = "SQL_STORED_PROCEDURE"
    noun = "procedure"

    parameters: Sequence[nodes.ParameterDefinition]


class Body(NamedTuple):
    scope: Scope
    run: Step

    def new_frame(self) -> Frame:
        frame = Frame(self.scope.session, self.scope.routine)
        frame.values = dict.fromkeys(self.scope.variables)
        return frame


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
    body: Body | None = session.compiled_routines.get(routine)
    if body is None:
        scope = Scope(session, routine)
        routine.prepare_scope(scope)
        body = compile_body(scope, routine.parameters, routine.body)
        if len(session.compiled_routines) >= _MOST_COMPILED:
            del session.compiled_routines[next(iter(session.compiled_routines))]
        session.compiled_routines[routine] = body
    return body


def call(body: Body, frame: Frame) -> None:
    """Run the body in a frame from `new_frame`, whose parameters the caller has set."""
    session = frame.session
    if len(session.calls) >= MAX_CALL_DEPTH:
        raise limit_exceeded(
            "the nesting of procedures, functions and triggers", MAX_CALL_DEPTH, 217
        )
    session.engine.scheduler.scan_step(10)
    caller = (session.database, session.options, session.client.lock_timeout, session.statement)
    session.database = body.scope.database
    session.calls.append(frame)
    try:
        body.run(frame)
    except SqlError as error:
        if error.aborts is Aborts.SCOPE:
            error.aborts = Aborts.STATEMENT
        raise
    finally:
        session.calls.pop()
        session.database, session.options, session.client.lock_timeout, session.statement = caller
        for tidy in frame.on_exit:
            tidy()


def call_within_statement(body: Body, frame: Frame) -> None:
    """Call a function: its changes belong to the calling statement, and any error fails that."""
    session = frame.session
    left_behind = (session.row_count, session.last_error)
    session.catchers += 1
    try:
        with session.control.enclosed():
            call(body, frame)
    finally:
        session.catchers -= 1
    session.row_count, session.last_error = left_behind

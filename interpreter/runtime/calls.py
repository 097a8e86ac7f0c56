"""Calling a body of statements: a procedure, a function, a trigger or EXEC (text).

The callee gets a frame of its own. Its SET options and its USE end with it.
"""

from typing import NamedTuple

from dialogsql.engine.errors import SqlError, limit_exceeded
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Step
from dialogsql.interpreter.runtime.recovery import failing_the_caller, leave_routine
from dialogsql.interpreter.runtime.scopes import Scope

MAX_CALL_DEPTH = 32
# PostgreSQL's only limit is its stack. Ours has room for this many: see `stack_depth`.
MAX_POSTGRES_CALL_DEPTH = 200


class Body(NamedTuple):
    scope: Scope
    run: Step
    quoted_identifier: bool = True  # as it was set when the routine was created
    impersonates: bool = False  # WITH EXECUTE AS

    def new_frame(self) -> Frame:
        frame = Frame(self.scope.session, self.scope.routine)
        frame.values = dict.fromkeys(self.scope.variables)
        return frame


def call(body: Body, frame: Frame, *, xact_abort: bool = False) -> None:
    """Run the body in a frame from `new_frame`, whose parameters the caller has set."""
    session = frame.session
    deepest = MAX_POSTGRES_CALL_DEPTH if body.scope.is_postgres else MAX_CALL_DEPTH
    if len(session.calls) >= deepest:
        raise limit_exceeded("the nesting of procedures, functions and triggers", deepest, 217)
    session.engine.scheduler.scan_step(10)
    caller = session.enter(body.scope.database)
    if xact_abort:
        session.set_options(xact_abort=True)
    if body.quoted_identifier != caller.options.quoted_identifier:
        session.set_options(quoted_identifier=body.quoted_identifier)
    if body.impersonates:
        session.set_options(confined_to=body.scope.database)
    session.calls.append(frame)
    try:
        body.run(frame)
    except SqlError as error:
        leave_routine(error)
        raise
    finally:
        session.calls.pop()
        session.leave(caller)
        for tidy in frame.on_exit:
            tidy()


def call_within_statement(body: Body, frame: Frame) -> None:
    """Call a function: its changes belong to the calling statement, and any error fails that."""
    session, last = frame.session, frame.session.last
    left_behind = (last.row_count, last.error_number)
    with failing_the_caller(session), session.control.enclosed():
        call(body, frame)
    last.row_count, last.error_number = left_behind

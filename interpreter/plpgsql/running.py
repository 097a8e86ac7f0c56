"""Running a body, for a call, a trigger or DO.

Its changes belong to the statement that ran it. Any error fails that statement, and only that.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.engine.locks import DEADLOCK
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at
from dialogsql.interpreter.plpgsql.statements import FOUND, RESULT, steps
from dialogsql.interpreter.plpgsql.variables import key_of
from dialogsql.interpreter.routines import Body, call_within_statement
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.types import BOOLEAN, VOID, SqlType, Value

_TOO_DEEP = 217


class Runnable(NamedTuple):
    body: Body

    def new_frame(self) -> Frame:
        frame = self.body.new_frame()
        frame.values[FOUND] = False
        return frame

    def run(self, frame: Frame) -> Value:
        with failing_one_statement():
            call_within_statement(self.body, frame)
        return frame.values[key_of(RESULT)]


def compile_runnable(block: nodes.Steps, scope: Scope, returns: SqlType) -> Runnable:
    """`scope` has the parameters, or a trigger's variables."""
    scope.variables |= {FOUND: BOOLEAN, key_of(RESULT): returns}
    run_block = steps(block, scope)

    def run(frame: Frame) -> None:
        if run_block(frame) is None and returns is not VOID:
            what = "trigger procedure" if key_of("tg_op") in scope.variables else "function"
            message = f"control reached end of {what} without RETURN"
            raise at(block.span, SqlError(UNNUMBERED, message, sqlstate="2F005"))

    return Runnable(Body(scope, run))


@contextmanager
def failing_one_statement() -> Iterator[None]:
    """In T-SQL many errors end the batch. After one in PL/pgSQL, the script goes on."""
    try:
        yield
    except SqlError as error:
        if error.number == _TOO_DEEP:
            error.sqlstate = "54001"
            error.hint = "Does a trigger fire itself? Guard it with WHEN or pg_trigger_depth()."
        is_from_outside = isinstance(error, InterruptedTask) or error.number == DEADLOCK
        if not is_from_outside and error.aborts is not Aborts.CONNECTION:
            error.aborts = Aborts.STATEMENT
        raise

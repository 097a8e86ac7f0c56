"""Running a body, for a call, a trigger or DO.

Its changes belong to the statement that ran it. Any error fails that statement, and only that.
"""

from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.plpgsql.variables import set_locals, with_locals
from dialogsql.interpreter.runtime.calls import Body, call_within_statement
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.recovery import failing_one_statement
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.steps import compile_step
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, VOID, SqlType, Value

FOUND = "found"
ROW_COUNT = "row count"  # which no text can name
_TOO_DEEP = 217


class Runnable(NamedTuple):
    body: Body

    def new_frame(self) -> Frame:
        frame = self.body.new_frame()
        set_locals(frame, self.body.scope, {FOUND: False, ROW_COUNT: 0})
        return frame

    def run(self, frame: Frame) -> Value:
        try:
            with failing_one_statement():
                call_within_statement(self.body, frame)
        except SqlError as error:
            if error.number == _TOO_DEEP:
                error.sqlstate = "54001"
                error.hint = "Does a trigger fire itself? Guard it with WHEN or pg_trigger_depth()."
            raise
        return frame.return_value


def compile_runnable(block: nodes.Steps, scope: Scope, returns: SqlType) -> Runnable:
    """`scope` has the parameters, or a trigger's variables."""
    own = {
        FOUND: Local(next(scope.row_slots), BOOLEAN),
        ROW_COUNT: Local(next(scope.row_slots), BIGINT),
    }
    scope = with_locals(scope, own)
    scope.returns, scope.variable_conflict = returns, block.variable_conflict
    run_block = compile_step(block, scope)
    needs_return = returns is not VOID and not (scope.returns_set or scope.outputs)

    def run(frame: Frame) -> None:
        if scope.returns_set:
            frame.return_value = []
        if run_block(frame) is None and needs_return:
            what = "trigger procedure" if "tg_op" in scope.locals else "function"
            message = f"control reached end of {what} without RETURN"
            raise at(block.span, SqlError(UNNUMBERED, message, sqlstate="2F005"))
        if scope.outputs and not scope.returns_set:
            frame.return_value = output_of(scope, frame)

    function = scope.routine
    if not isinstance(function, PostgresFunction) or not function.settings:
        return Runnable(Body(scope, run))

    def run_with_settings(frame: Frame) -> None:
        with frame.session.settings.during(function.settings):
            run(frame)

    return Runnable(Body(scope, run_with_settings))


def output_of(scope: Scope, frame: Frame) -> Value:
    """The present values of the OUT parameters: a row, unless the result is a single one."""
    values = tuple([frame.locals[each.slot] for each in scope.outputs])
    is_single = (
        len(values) == 1
        and scope.returns is not None
        and (scope.returns.fields == scope.outputs[0].type.fields)
    )
    return values[0] if is_single else values

"""WAITFOR DELAY and WAITFOR TIME."""

import re
from datetime import datetime, time

from dialogsql.engine.clock import MINUTE, SECOND, as_datetime
from dialogsql.engine.errors import SqlError
from dialogsql.engine.scheduler import Wait
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Value

_DAY = 24 * 60 * MINUTE
_TIME_OF_DAY = r"\s*(\d{1,3}):(\d\d?)(?::(\d\d?)(?:\.(\d{0,6})|:(\d{1,3}))?)?\s*([AP]M)?\s*"


@statement(nodes.WaitForTime)
def wait_for_time(node: nodes.WaitForTime, scope: Scope) -> Action:
    value = compile_expression(node.value, scope)
    engine = scope.session.engine

    def run(frame: Frame) -> None:
        given = value.evaluate(frame)
        if given is None:
            return
        now = engine.clock.now()
        duration = _since_midnight(given)
        if node.kind == "TIME":
            duration = (duration - now) % _DAY
        until = as_datetime(now + duration).time().isoformat("seconds")
        engine.scheduler.block(Wait(f"the clock to reach {until}", deadline=now + duration))

    return run


def _since_midnight(value: Value) -> int:
    if isinstance(value, int) and 0 <= value * SECOND < _DAY:
        return value * SECOND
    text = value.strftime("%H:%M:%S.%f") if isinstance(value, datetime | time) else str(value)
    whole_hour = re.sub(r"^(\s*\d+)(?=\s*[AP]M)", r"\1:00", text.upper())
    if parts := re.fullmatch(_TIME_OF_DAY, whole_hour):
        hours, minutes, seconds = (int(part or 0) for part in parts.groups()[:3])
        # After a colon the digits are thousandths; after a point, a fraction.
        microseconds = int(parts[5]) * 1000 if parts[5] else int((parts[4] or "").ljust(6, "0"))
        if parts[6] and hours <= 12:
            hours = hours % 12 + (12 if parts[6] == "PM" else 0)
        elif parts[6] == "AM":
            hours = 24
        if hours < 24 and minutes < 60 and seconds < 60:
            return (hours * 60 + minutes) * MINUTE + seconds * SECOND + microseconds
    hint = "Write 'hh:mm', 'hh:mm:ss' or 'hh:mm:ss.fff', under 24 hours or with AM or PM."
    raise SqlError(
        148, f"'{text}' is not a time for WAITFOR", sqlstate="22007", hint=hint, severity=15
    )

"""Lengths of time, as a program gives them."""

from datetime import timedelta

from dialogsql.engine.clock import SECOND

_LONGEST = timedelta(days=365_000)


def microseconds(duration: float | timedelta) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(seconds, int | float):
        raise TypeError(f"a duration is seconds or a timedelta, not {type(duration).__name__}")
    if not 0 <= seconds <= _LONGEST.total_seconds():
        raise ValueError(f"a duration must be from 0 to {_LONGEST.days:,} days, not {duration!r}")
    return round(seconds * SECOND)

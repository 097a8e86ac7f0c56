"""The seventh digit of a second, which Python's datetime and time lack.

A value whose seventh digit is 0 is a plain datetime or time. Any other is of a subclass that holds
the digit and compares by it. Python's own arithmetic drops the digit, so whoever moves such a value
puts it back.
"""

import operator
from collections.abc import Callable
from datetime import datetime, time
from typing import Any, TypeVar

Moment = TypeVar("Moment", datetime, time)


def seventh_digit(value: object) -> int:
    digit: int = getattr(value, "seventh_digit", 0)
    return digit


def with_seventh_digit(value: Moment, digit: int) -> Moment:
    if not digit and not isinstance(value, _FineDatetime | _FineTime):
        return value
    clock = (value.hour, value.minute, value.second, value.microsecond, value.tzinfo)
    result: Any
    if isinstance(value, datetime):
        result = (_FineDatetime if digit else datetime)(value.year, value.month, value.day, *clock)
    else:
        result = (_FineTime if digit else time)(*clock)
    if digit:
        result.seventh_digit = digit
    return result  # type: ignore[no-any-return]


def to_microseconds(value: Moment) -> Moment:
    return with_seventh_digit(value, 0)


def _by_digit(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def method(left: Any, right: Any) -> Any:
        if not isinstance(right, datetime | time):
            return NotImplemented
        other: Any = right
        return compare(*((to_microseconds(each), seventh_digit(each)) for each in (left, other)))

    return method


_COMPARISONS = [_by_digit(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")]


class _FineDatetime(datetime):
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _COMPARISONS
    __hash__ = datetime.__hash__


class _FineTime(time):
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _COMPARISONS
    __hash__ = time.__hash__

"""Dates and times: rounding to a type, and moving between types.

Any of them can be seen as a datetime: a date is its midnight, a time falls on 1900-01-01.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta

from dialogsql.interpreter.values.failures import date_overflow
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    to_microseconds,
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import DATETIME, SMALLDATETIME, Family, SqlType, Value

DAY_ZERO = datetime(1900, 1, 1)
TICKS_PER_SECOND = 300  # of the datetime type

_LAST_SECOND = datetime.max.replace(microsecond=0)
_RANGES = {
    "datetime": (datetime(1753, 1, 1), datetime.max),
    "smalldatetime": (DAY_ZERO, datetime(2079, 6, 6, 23, 59)),
}


def as_datetime(value: date | time) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    return with_seventh_digit(datetime.combine(DAY_ZERO, value), seventh_digit(value))


def as_utc(value: date | time) -> datetime:
    """The naive UTC time of a value; one with no offset is taken to be UTC."""
    moment = as_datetime(value)
    if moment.tzinfo is None:
        return moment
    return with_seventh_digit(moment.astimezone(UTC).replace(tzinfo=None), seventh_digit(moment))


def fit_moment(value: date | time, target: SqlType) -> Value:
    """Round a date or time of any type to the type `target`."""
    if target.scale == 7 and (digit := seventh_digit(value)):
        return with_seventh_digit(fit_moment(to_microseconds(as_datetime(value)), target), digit)
    moment = as_datetime(value)
    if target.family is Family.DATE:
        return moment.date()
    try:
        moment = _rounded(moment, target)
        if target.family is Family.ZONED:
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
            in_utc = moment.astimezone(UTC)  # must be in range too
            return in_utc if target.name == "timestamptz" else moment
    except OverflowError:
        raise date_overflow(target) from None
    if target.family is Family.TIME:
        return moment.time()
    moment = moment.replace(tzinfo=None)
    earliest, latest = _RANGES.get(target.name, (datetime.min, datetime.max))
    if not earliest <= moment <= latest:
        raise date_overflow(target)
    return moment


def fitter(target: SqlType) -> Callable[[Value], Value]:
    return lambda value: fit_moment(value, target)


def _rounded(moment: datetime, target: SqlType) -> datetime:
    second = to_microseconds(moment).replace(microsecond=0)
    if target == SMALLDATETIME:
        return (_rounded(moment, DATETIME) + timedelta(seconds=30)).replace(second=0, microsecond=0)
    if target == DATETIME:  # to .000, .003 or .007
        return second + timedelta(milliseconds=round(ticks(moment.microsecond) * 10 / 3))
    step = 10 ** (7 - (target.scale or 0))
    fraction = ten_millionths(moment)
    rounded = (fraction + step // 2) // step * step
    if rounded == 10**7 and second.replace(tzinfo=None) == _LAST_SECOND:
        rounded -= step  # the calendar has no next second
    return second + timedelta(microseconds=rounded // 10)


def ten_millionths(moment: datetime | time) -> int:
    """The fraction of its second, in units of 100 nanoseconds."""
    return moment.microsecond * 10 + seventh_digit(moment)


def plus_ten_millionths(moment: datetime, count: int) -> datetime:
    microseconds, digit = divmod(count + seventh_digit(moment), 10)
    return with_seventh_digit(moment + timedelta(microseconds=microseconds), digit)


def ticks(microseconds: int) -> int:
    return (microseconds * TICKS_PER_SECOND + 500_000) // 1_000_000


def from_days(days: Value, target: SqlType) -> Value:
    """A number as a datetime: it counts days from 1900-01-01."""
    return shifted(DAY_ZERO, target, days=float(days))


def to_days(moment: datetime) -> float:
    return (moment - DAY_ZERO) / timedelta(days=1)


def shifted(value: date | time, target: SqlType, **amount: float) -> Value:
    """A value moved by timedelta's keyword arguments."""
    try:
        return fit_moment(as_datetime(value) + timedelta(**amount), target)
    except OverflowError:
        raise date_overflow(target, 517) from None

"""`extract`, `date_part` and `date_trunc`."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.values.postgres.intervals import (
    DAY,
    HOUR,
    MICROSECONDS_IN,
    MINUTE,
    MONTHS_IN,
    SECOND,
    UNITS,
    Interval,
    parts_of,
    split,
)
from dialogsql.interpreter.values.postgres.moments import (
    EPOCH,
    MICROSECOND,
    Infinite,
    as_type,
    in_range,
    microseconds_of,
    time_of,
)
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import TIMESTAMP

Moment = date | time | timedelta

_OF_A_DATE: dict[str, Callable[[date], int]] = {
    "day": lambda day: day.day,
    "month": lambda day: day.month,
    "quarter": lambda day: (day.month + 2) // 3,
    "year": lambda day: day.year,
    "decade": lambda day: day.year // 10,
    "century": lambda day: (day.year + 99) // 100,
    "millennium": lambda day: (day.year + 999) // 1000,
    "week": lambda day: day.isocalendar().week,
    "isoyear": lambda day: day.isocalendar().year,
    "isodow": date.isoweekday,
    "dow": lambda day: day.isoweekday() % 7,
    "doy": lambda day: day.timetuple().tm_yday,
}
_OF_A_ZONE = ("timezone", "timezone_hour", "timezone_minute")


def _unit(written: str) -> str:
    word = written.lower()
    if word not in (*UNITS, *_OF_A_DATE, *_OF_A_ZONE, "epoch", "julian"):
        raise failure("22023", f'unit "{written}" not recognized')
    return UNITS.get(word, word)


def _inapplicable(unit: str) -> SqlError:
    return unsupported(f'the unit "{unit}", for a value of this type,')


def _of_a_clock(unit: str, microseconds: int) -> Decimal:
    if unit == "hour":
        return Decimal(split(microseconds, HOUR)[0])
    minutes, rest = split(split(microseconds, HOUR)[1], MINUTE)
    if unit == "minute":
        return Decimal(minutes)
    return Decimal(rest).scaleb({"second": -6, "millisecond": -3, "microsecond": 0}[unit])


def _of_an_interval(unit: str, length: timedelta) -> Decimal:
    months, days, microseconds = parts_of(length)
    if unit in MICROSECONDS_IN:
        return _of_a_clock(unit, microseconds)
    if unit in MONTHS_IN:
        return Decimal(split(months, MONTHS_IN[unit])[0])
    years, months = split(months, 12)
    if unit == "epoch":
        return Decimal(
            years * 31_557_600 * SECOND + (months * 30 + days) * DAY + microseconds
        ).scaleb(-6)
    quarter = (abs(months) // 3 + 1) * (-1 if min(years, months) < 0 else 1)
    found = {"day": days, "week": split(days, 7)[0], "month": months, "quarter": quarter}
    if unit not in found:
        raise _inapplicable(unit)
    return Decimal(found[unit])


@function("extract(text, date|time|timestamp|timestamptz|interval) numeric")
def extract(written: str, value: Moment) -> Decimal:
    unit = _unit(written)
    if isinstance(value, Infinite):
        raise unsupported("a part of an infinite timestamp")
    if isinstance(value, timedelta):
        return _of_an_interval(unit, value)
    if isinstance(value, date) and unit in _OF_A_DATE:
        return Decimal(_OF_A_DATE[unit](value))
    if isinstance(value, time | datetime) and unit in MICROSECONDS_IN:
        return _of_a_clock(
            unit, microseconds_of(value if isinstance(value, time) else value.time())
        )
    if unit == "epoch":
        if isinstance(value, time):
            return Decimal(microseconds_of(value)).scaleb(-6)
        since = (as_type(value, TIMESTAMP) - EPOCH) // MICROSECOND
        return (
            Decimal(since).scaleb(-6) if isinstance(value, datetime) else Decimal(since // SECOND)
        )
    if unit in _OF_A_ZONE and isinstance(value, datetime) and value.tzinfo:
        return Decimal(0)
    raise _inapplicable(unit)


@function("date_part(text, date|time|timestamp|timestamptz|interval) float8")
def date_part(unit: str, value: Moment) -> float:
    return float(extract(unit, as_type(value, TIMESTAMP) if type(value) is date else value))


def _unit_to_cut_to(written: str) -> str:
    if written.lower() not in UNITS:
        raise failure("22023", f'unit "{written}" not recognized')
    return UNITS[written.lower()]


@function("date_trunc(text, timestamp|timestamptz) same")
@in_range
def truncate_moment(written: str, moment: datetime) -> datetime:
    unit = _unit_to_cut_to(written)
    if isinstance(moment, Infinite):
        return moment
    if unit in MICROSECONDS_IN:
        clock = microseconds_of(moment.time())
        return datetime.combine(
            moment, time_of(clock - clock % MICROSECONDS_IN[unit]), moment.tzinfo
        )
    midnight = datetime.combine(moment, time(), moment.tzinfo)
    if unit in ("day", "week"):
        return midnight - timedelta(midnight.weekday() if unit == "week" else 0)
    if unit in ("month", "quarter"):
        return midnight.replace(
            month=moment.month - (moment.month - 1) % (1 if unit == "month" else 3), day=1
        )
    counts_from_one = unit != "decade"
    year = moment.year - (moment.year - counts_from_one) % (MONTHS_IN[unit] // 12)
    return midnight.replace(year, 1, 1)


@function("date_trunc(text, interval) interval")
def truncate_interval(written: str, length: timedelta) -> Interval:
    unit = _unit_to_cut_to(written)
    months, days, microseconds = parts_of(length)
    if unit in MICROSECONDS_IN:
        return Interval(months, days, microseconds - split(microseconds, MICROSECONDS_IN[unit])[1])
    if unit == "week":
        raise _inapplicable(unit)
    step = {"day": 1, "month": 1, "quarter": 3, **MONTHS_IN}[unit]
    return Interval(months - split(months, step)[1], days if unit == "day" else 0, 0)

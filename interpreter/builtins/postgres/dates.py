"""Operators and functions on dates, times and intervals."""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import partial
from itertools import count

from dialogsql.interpreter.builtins.functions.dates import now
from dialogsql.interpreter.builtins.functions.series import check_rows
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.failures import division_by_zero
from dialogsql.interpreter.values.postgres import intervals, moments
from dialogsql.interpreter.values.postgres.intervals import HOUR, MINUTE, SECOND, Interval, parts_of
from dialogsql.interpreter.values.postgres.moments import (
    Infinite,
    as_type,
    in_range,
    microseconds_of,
    shifted,
    time_of,
)
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import TIMESTAMP, TIMESTAMPTZ, Value

MOMENTS = "timestamp|timestamptz"


def _sum(one: str, other: str, returns: str, add: Callable[[Value, Value], Value]) -> None:
    """`+`, with its operands either way round."""
    function(f"+({one}, {other}) {returns}")(in_range(add))
    function(f"+({other}, {one}) {returns}")(in_range(lambda second, first: add(first, second)))


def _later_time(clock: time, length: timedelta, sign: int = 1) -> time:
    return time_of(microseconds_of(clock) + sign * parts_of(length)[2])


def _later_date(day: date, length: timedelta, sign: int = 1) -> datetime:
    return shifted(as_type(day, TIMESTAMP), length, sign)


_sum("date", "int4", "date", lambda day, days: day + timedelta(days))
_sum("date", "time", "timestamp", datetime.combine)
_sum("date", "interval", "timestamp", _later_date)
_sum("time", "interval", "time", _later_time)
_sum(MOMENTS, "interval", "same", shifted)
function("+(interval, interval) interval")(intervals.add)

function("-(date, int4) date")(in_range(lambda day, days: day - timedelta(days)))
function("-(date, date) int4")(lambda end, start: (end - start).days)
function("-(date, interval) timestamp")(in_range(partial(_later_date, sign=-1)))
function("-(time, interval) time")(partial(_later_time, sign=-1))
function("-(time, time) interval")(
    lambda end, start: Interval(0, 0, microseconds_of(end) - microseconds_of(start))
)
function(f"-({MOMENTS}, interval) same")(in_range(partial(shifted, sign=-1)))
function(f"-({MOMENTS}, same) interval")(moments.between)
function("-(interval, interval) interval")(partial(intervals.add, sign=-1))
function("-(interval) interval")(intervals.negate)
function("*(interval, float8) interval")(intervals.scale)
function("*(float8, interval) interval")(lambda factor, length: intervals.scale(length, factor))


@function("/(interval, float8) interval")
def divide(length: timedelta, divisor: float) -> Interval:
    if not divisor:
        raise division_by_zero()
    return intervals.scale(length, divisor, divides=True)


function("justify_interval(interval) interval")(intervals.justify)
function("justify_hours(interval) interval")(partial(intervals.justify, days=False))
function("justify_days(interval) interval")(partial(intervals.justify, hours=False))
function(f"age({MOMENTS}, same) interval")(moments.age)
function(f"isfinite({MOMENTS}|date|interval) bool")(lambda value: not isinstance(value, Infinite))

function("now current_timestamp transaction_timestamp() timestamptz")(now)
function("localtimestamp() timestamp")(lambda frame: as_type(now(frame), TIMESTAMP))
function("localtime() time")(lambda frame: now(frame).time())
function("current_date() date")(lambda frame: now(frame).date())


@function(f"age({MOMENTS}) interval")
def age(frame: Frame, moment: datetime) -> Interval:
    return moments.age(datetime.combine(now(frame).date(), time(), moment.tzinfo), moment)


@function(
    "make_interval(years int4?, months int4?, weeks int4?, days int4?, hours int4?, mins int4?, "
    "secs float8?) interval"
)
def make_interval(
    years: int = 0,
    months: int = 0,
    weeks: int = 0,
    days: int = 0,
    hours: int = 0,
    mins: int = 0,
    secs: float = 0,
) -> Interval:
    microseconds = hours * HOUR + mins * MINUTE + round(max(-1e30, min(secs, 1e30)) * SECOND)
    return Interval(years * 12 + months, weeks * 7 + days, microseconds)


@function("make_date(year int4, month int4, day int4) date")
def make_date(year: int, month: int, day: int) -> date:
    if year < 0 or year > 9999:
        raise moments.out_of_range()
    try:
        return date(year, month, day)
    except ValueError:
        raise failure(
            "22008", f"date field value out of range: {year}-{month:02}-{day:02}"
        ) from None


@function("make_timestamp(int4, int4, int4, int4, int4, float8) timestamp")
@in_range
def make_timestamp(year: int, month: int, day: int, hour: int, minute: int, second: float) -> Value:
    clock = timedelta(hours=hour, minutes=minute, seconds=max(-1, min(second, 61)))
    if min(hour, minute, second) < 0 or minute > 59 or second > 60 or clock > timedelta(1):
        raise failure("22008", f"time field value out of range: {hour}:{minute:02}:{second:02g}")
    return as_type(make_date(year, month, day), TIMESTAMP) + clock


function("make_timestamptz(int4, int4, int4, int4, int4, float8) timestamptz")(
    lambda *fields: as_type(make_timestamp(*fields), TIMESTAMPTZ)
)
function("to_timestamp(float8) timestamptz")(
    in_range(lambda seconds: moments.EPOCH.replace(tzinfo=UTC) + timedelta(seconds=seconds))
)


def _zone(written: str | timedelta) -> tzinfo:
    if isinstance(written, timedelta):
        return timezone(written)
    if (zone := moments.find_zone(written, east_is_positive=False)) is None:
        raise failure("22023", f'time zone "{written}" not recognized')
    return zone


@function("timezone(text|interval, timestamptz) timestamp")
@function("timezone(text|interval, timestamp) timestamptz")
@in_range
def at_time_zone(zone: str | timedelta, moment: datetime) -> Value:
    if isinstance(moment, Infinite):
        return as_type(moment, TIMESTAMP if moment.tzinfo else TIMESTAMPTZ)
    if moment.tzinfo is None:
        return moments.in_utc(moment, _zone(zone))
    return moment.astimezone(_zone(zone)).replace(tzinfo=None, fold=0)


@function(f"date_bin(interval, {MOMENTS}, same) same")
@in_range
def date_bin(stride: timedelta, moment: datetime, origin: datetime) -> datetime:
    if parts_of(stride)[0]:
        raise failure(
            "0A000", "timestamps cannot be binned into intervals containing months or years"
        )
    if stride <= timedelta():
        raise failure("22008", "stride must be greater than zero")
    return moment if isinstance(moment, Infinite) else moment - (moment - origin) % stride


@function(f"generate_series({MOMENTS}, same, interval) same", kind="rows")
def generate_series(moment: datetime, stop: datetime, step: timedelta) -> Iterator[datetime]:
    if not step:
        raise failure("22023", "step size cannot equal zero")
    for number in count():
        if moment > stop if step > timedelta() else moment < stop:
            return
        check_rows("generate_series", number)
        yield moment
        moment = in_range(shifted)(moment, step)

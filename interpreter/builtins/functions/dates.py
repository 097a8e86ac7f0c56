"""Date and time functions.

The time comes from the engine's clock, and the local time zone is UTC. Weeks start on Sunday.
"""

import calendar
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import ANY, SCALARS, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.date_parts import DatePart, find_date_part
from dialogsql.interpreter.values.date_reading import offset_of, read_moment, read_offset
from dialogsql.interpreter.values.datetimes import as_datetime, as_utc, fit_moment
from dialogsql.interpreter.values.failures import (
    date_overflow,
    excerpt,
    invalid_argument,
    type_error,
)
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import (
    BIGINT,
    DATE,
    DATETIME,
    DATETIME2,
    DATETIMEOFFSET,
    FLOAT,
    INT,
    SMALLDATETIME,
    TEXT,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    Family,
    SqlType,
    Value,
    nvarchar,
)


def _define_clock(name: str, result_type: SqlType, help: str) -> None:
    def read(frame: Frame) -> Value:
        return fit_moment(frame.session.engine.clock.utc_now(), result_type)

    scalar(name, returns=result_type, help=help)(read)


_define_clock("GETDATE", DATETIME, "The current time, as datetime.")
_define_clock("GETUTCDATE", DATETIME, "The same as GETDATE, since the time zone is UTC.")
_define_clock("CURRENT_TIMESTAMP", DATETIME, "The same as GETDATE; written with no parentheses.")
_define_clock("CURRENT_DATE", DATE, "Today; written with no parentheses.")
_define_clock("CURRENT_TIME", TIME, "The time of day; written with no parentheses.")
_define_clock("LOCALTIMESTAMP", TIMESTAMP, "The current time; written with no parentheses.")
_define_clock("SYSDATETIME", DATETIME2, "The current time, as datetime2.")
_define_clock("SYSUTCDATETIME", DATETIME2, "The same as SYSDATETIME.")
_define_clock("SYSDATETIMEOFFSET", DATETIMEOFFSET, "The current time, with its offset.")
_define_clock("clock_timestamp", TIMESTAMPTZ, "The current time, as timestamptz.")
_define_clock("statement_timestamp", TIMESTAMPTZ, "The same as clock_timestamp.")


@scalar("transaction_timestamp", returns=TIMESTAMPTZ, help="The same as now.")
@scalar("now", returns=TIMESTAMPTZ, help="One time for the whole transaction.")
def now(frame: Frame) -> Value:
    control = frame.session.control
    if control.now is None:
        control.now = fit_moment(frame.session.engine.clock.utc_now(), TIMESTAMPTZ)
    return control.now


def _moment(value: Compiled, rules: Rules, text_as: SqlType = DATETIMEOFFSET) -> Compiled:
    if value.type.is_temporal:
        return value
    return convert(value, text_as if value.type.family is Family.STRING else DATETIME, rules)


def _part(function: str, word: Compiled, *moments: Compiled) -> DatePart:
    part = find_date_part(str(word.value)) if word.constant else None
    if part is None:
        named = f'"{word.value}"' if word.constant else "an expression"
        hint = "Write year, month, day, hour, minute, second or millisecond, with no quotes."
        raise type_error(155, f"{named} is not a date part for {function}", hint)
    for moment in moments:
        if moment.type.family is (Family.DATE if part.of_time else Family.TIME):
            raise invalid_argument(9810, f"{function}: a {moment.type.name} has no {part.name}")
    return part


def _in_range(function: Callable[..., Value], result_type: SqlType) -> Callable[..., Value]:
    def checked(*values: Value) -> Value:
        try:
            return fit_moment(function(*values), result_type)
        except (OverflowError, ValueError, SqlError):
            raise date_overflow(result_type, 517) from None

    return checked


@SCALARS.define("DATEADD", help="A date moved by a number of days, hours, minutes and so on.")
def dateadd(rules: Rules, date_part: Compiled, number: Compiled, moment: Compiled) -> Compiled:
    moment = _moment(moment, rules, DATETIME)
    part = _part("DATEADD", date_part, moment)
    is_coarse = moment.type in (DATETIME, SMALLDATETIME)
    if not part.is_unit or (is_coarse and part.name in ("microsecond", "nanosecond")):
        raise invalid_argument(9810, f"DATEADD cannot add a {part.name} to a {moment.type.name}")
    add = _in_range(lambda count, value: part.add(as_datetime(value), count), moment.type)
    return apply(add, moment.type, convert(number, BIGINT, rules), moment)


def _difference(rules: Rules, result_type: SqlType, word: Compiled, *ends: Compiled) -> Compiled:
    part = _part("DATEDIFF", word)
    if not part.is_unit:
        raise invalid_argument(9806, f"DATEDIFF cannot count in {part.name}")
    fit = numbers.fitter(result_type)

    def difference(start: Value, end: Value) -> Value:
        try:
            return fit(part.count(as_utc(end)) - part.count(as_utc(start)))
        except SqlError:
            message = f"the number of {part.name}s does not fit in {result_type}"
            hint = "Use a larger date part, or DATEDIFF_BIG."
            raise SqlError(535, message, sqlstate="22003", hint=hint) from None

    return apply(difference, result_type, *(_moment(end, rules) for end in ends))


@SCALARS.define("DATEDIFF", help="How many boundaries of a date part lie between two dates.")
def datediff(rules: Rules, date_part: Compiled, start: Compiled, end: Compiled) -> Compiled:
    return _difference(rules, INT, date_part, start, end)


@SCALARS.define("DATEDIFF_BIG", help="DATEDIFF, as bigint.")
def datediff_big(rules: Rules, date_part: Compiled, start: Compiled, end: Compiled) -> Compiled:
    return _difference(rules, BIGINT, date_part, start, end)


@SCALARS.define("DATEPART", help="One part of a date, as a number.")
def datepart(rules: Rules, date_part: Compiled, moment: Compiled) -> Compiled:
    moment = _moment(moment, rules)
    part = _part("DATEPART", date_part, moment)
    return apply(lambda value: part.number(as_datetime(value)), INT, moment)


@SCALARS.define("DATENAME", help="One part of a date, as text: January, Monday.")
def datename(rules: Rules, date_part: Compiled, moment: Compiled) -> Compiled:
    moment = _moment(moment, rules)
    part = _part("DATENAME", date_part, moment)
    return apply(lambda value: part.text(as_datetime(value)), nvarchar(30), moment)


@SCALARS.define("date_trunc", help="The same as DATETRUNC, with the part in quotes.")
def date_trunc(rules: Rules, part: Compiled, moment: Compiled) -> Compiled:
    is_week = part.constant and part.value == "week"  # PostgreSQL's starts on Monday
    return datetrunc(rules, literal("iso_week") if is_week else part, moment)


@SCALARS.define("DATETRUNC", help="The start of the year, day, hour and so on that a date is in.")
def datetrunc(rules: Rules, date_part: Compiled, moment: Compiled) -> Compiled:
    moment = _moment(moment, rules, DATETIME2)
    part = _part("DATETRUNC", date_part, moment)
    if part.name in ("weekday", "tzoffset", "nanosecond"):
        raise invalid_argument(9810, f"DATETRUNC cannot cut a date to its {part.name}")
    start = _in_range(lambda value: part.start(as_datetime(value)), moment.type)
    return apply(start, moment.type, moment)


@scalar("date_part", TEXT, ANY, returns=FLOAT, help="One part of a date; 'epoch' gives seconds.")
def date_part_(part: str, moment: Value) -> float:
    name = part.lower()
    if isinstance(moment, timedelta) and name == "epoch":
        return moment.total_seconds()
    if not isinstance(moment, date | time):
        raise invalid_argument(8116, "date_part takes a date or a time")
    value = as_datetime(moment)
    special = {
        "epoch": (as_utc(value) - datetime(1970, 1, 1)).total_seconds(),
        "second": value.second + value.microsecond / 1e6,
        "dow": value.isoweekday() % 7,
        "isodow": value.isoweekday(),
        "doy": value.timetuple().tm_yday,
        "week": value.isocalendar().week,
    }
    if name in special:
        return float(special[name])
    if name not in ("year", "quarter", "month", "day", "hour", "minute"):
        raise invalid_argument(155, f"{excerpt(part)} is not a part for date_part")
    return float(_part("date_part", literal(name)).number(value))


def _define_part(name: str, help: str) -> None:
    SCALARS.define(name, help=help)(lambda rules, moment: datepart(rules, literal(name), moment))


_define_part("YEAR", "The year of a date.")
_define_part("MONTH", "The month of a date, from 1 to 12.")
_define_part("DAY", "The day of the month.")


@scalar("EOMONTH", DATE, INT, returns=DATE, help="The last day of the month, or of a later one.")
def eomonth(day: date, months: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not date.min.year <= year <= date.max.year:
        raise date_overflow(DATE, 517)
    return date(year, month + 1, calendar.monthrange(year, month + 1)[1])


def _from_parts(result_type: SqlType, *parts: Value) -> Value:
    try:
        return fit_moment(datetime(*parts), result_type)
    except (ValueError, OverflowError, SqlError):
        raise SqlError(289, f"these parts do not make a {result_type}", sqlstate="22008") from None


@scalar("DATEFROMPARTS", INT, returns=DATE, help="A date from numbers.")
def datefromparts(year: int, month: int, day: int) -> Value:
    return _from_parts(DATE, year, month, day)


@scalar("DATETIMEFROMPARTS", INT, returns=DATETIME, help="A datetime from numbers.")
def datetimefromparts(
    year: int, month: int, day: int, hour: int, minute: int, second: int, millisecond: int
) -> Value:
    return _from_parts(DATETIME, year, month, day, hour, minute, second, millisecond * 1000)


def _with_fraction(base: SqlType, precision: Compiled, parts: list[Compiled]) -> Compiled:
    scale = precision.value if precision.constant else None
    if not isinstance(scale, int) or not 0 <= scale <= 7:
        raise type_error(10760, "the precision must be a constant from 0 to 7")
    result_type = replace(base, scale=scale)

    def build(*values: int) -> Value:
        microsecond, digit = divmod(values[-1] * 10 ** (7 - scale), 10)
        return with_seventh_digit(_from_parts(result_type, *values[:-1], microsecond), digit)

    return apply(build, result_type, *parts)


@SCALARS.define("DATETIME2FROMPARTS", help="A datetime2 from numbers.")
def datetime2fromparts(
    rules: Rules,
    year: Compiled,
    month: Compiled,
    day: Compiled,
    hour: Compiled,
    minute: Compiled,
    second: Compiled,
    fraction: Compiled,
    precision: Compiled,
) -> Compiled:
    parts = (year, month, day, hour, minute, second, fraction)
    return _with_fraction(DATETIME2, precision, [convert(part, INT, rules) for part in parts])


@SCALARS.define("TIMEFROMPARTS", help="A time from numbers.")
def timefromparts(
    rules: Rules,
    hour: Compiled,
    minute: Compiled,
    second: Compiled,
    fraction: Compiled,
    precision: Compiled,
) -> Compiled:
    parts = (literal(1900), literal(1), literal(1), hour, minute, second, fraction)
    return _with_fraction(TIME, precision, [convert(part, INT, rules) for part in parts])


def _in_zone(move: Callable[[Value], datetime], offset: Value) -> Value:
    try:
        zone = offset_of(offset) if isinstance(offset, int) else read_offset(str(offset))
        return fit_moment(move(zone), DATETIMEOFFSET)
    except (ValueError, OverflowError):
        message = f"cannot use {excerpt(str(offset))} as this date's time zone offset"
        raise invalid_argument(9812, message, "Write '+01:00', or a number of minutes.") from None


@scalar(
    "SWITCHOFFSET",
    DATETIMEOFFSET,
    ANY,
    returns=DATETIMEOFFSET,
    help="The same instant, at another offset.",
)
def switchoffset(moment: datetime, offset: Value) -> Value:
    return with_seventh_digit(_in_zone(moment.astimezone, offset), seventh_digit(moment))


@scalar(
    "TODATETIMEOFFSET",
    DATETIME2,
    ANY,
    returns=DATETIMEOFFSET,
    help="The same reading, with an offset.",
)
def todatetimeoffset(moment: datetime, offset: Value) -> Value:
    zoned = _in_zone(lambda zone: moment.replace(tzinfo=zone), offset)
    return with_seventh_digit(zoned, seventh_digit(moment))


@scalar("to_timestamp", FLOAT, returns=TIMESTAMPTZ, help="The time that many seconds after 1970.")
def to_timestamp(seconds: float) -> Value:
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    return _in_range(lambda: epoch + timedelta(seconds=seconds), TIMESTAMPTZ)()


@scalar("ISDATE", ANY, returns=INT, help="1 if it can be read as a datetime.", takes_nulls=True)
def isdate(value: Value) -> int:
    if isinstance(value, datetime):
        return 1
    if not isinstance(value, str | int) or value == "":
        return 0
    try:
        read_moment(str(value), DATETIME)
    except SqlError:
        return 0
    return 1

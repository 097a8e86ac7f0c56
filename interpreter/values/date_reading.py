"""Reading dates, times and intervals from text.

The rules are those of SQL Server's us_english: 1/2/2024 is in January unless a CONVERT style
says otherwise, a two-digit year lies in 1950 to 2049, and a missing date is 1900-01-01.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values.datetimes import DAY_ZERO, as_utc, fit_moment, plus_ten_millionths
from dialogsql.interpreter.values.failures import excerpt, unconvertible
from dialogsql.interpreter.values.types import (
    DATETIME,
    DATETIMEOFFSET,
    INTERVAL,
    SMALLDATETIME,
    Family,
    SqlType,
    Value,
)

MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_MONTH_NUMBERS = {
    spelling.lower(): number
    for number, name in enumerate(MONTHS, 1)
    for spelling in (name, name[:3])
}
_DAY_FIRST_STYLES = (3, 4, 5, 103, 104, 105)
_YEAR_FIRST_STYLES = (2, 11, 25)
_LONGEST_DATE = 80
_TIME = r"""(?xia)
    (?: ^ | (?<=\d)T | \s ) (?P<hour>\d{1,2}) (?= : | \s*[AP]M )
    (?: :(?P<minute>\d{1,2})
        (?: :(?P<second>\d{1,2}) (?: \.(?P<fraction>\d{1,9}) | :(?P<milli>\d{1,3}) )? )? )?
    \s* (?P<half>[AP]M)? \s* (?P<zone> Z | UTC | [+-]\d{1,2}(?::?\d\d)? )? $
"""
_SECONDS_IN = {
    "microsecond": 1e-6,
    "millisecond": 1e-3,
    "ms": 1e-3,
    "s": 1,
    "sec": 1,
    "second": 1,
    "m": 60,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hour": 3600,
    "d": 86400,
    "day": 86400,
    "week": 604800,
}


def read_moment(text: str, target: SqlType, style: int | None = None) -> Value:
    if style == 127 and target.family is Family.DATETIME:
        return fit_moment(as_utc(read_moment(text, DATETIMEOFFSET)), target)
    stripped = text.strip()
    is_old_type = target in (DATETIME, SMALLDATETIME)
    number = 295 if target == SMALLDATETIME else 241
    malformed = unconvertible(number, text, target, "Write it as '2024-01-31 13:45:00'.")
    if len(stripped) > _LONGEST_DATE:
        raise malformed
    clock = re.search(_TIME, stripped)
    fields = _date_fields(stripped[: clock.start()] if clock else stripped, style)
    if fields is None or (clock and is_old_type and _is_too_fine(clock)):
        raise malformed
    try:
        moment = datetime.combine(date(*fields), _time_of_day(clock) if clock else time())
    except ValueError:
        if is_old_type:
            message = f"{excerpt(text)} is out of range for {target}"
            raise SqlError(242, message, sqlstate="22008") from None
        raise malformed from None
    if clock and (finest := (clock["fraction"] or "")[6:8]):
        rounds_up = finest[1:] >= "5" and target.scale == 7 and moment.year < 9999
        moment = plus_ten_millionths(moment, int(finest[0]) + rounds_up)
    return fit_moment(moment, target)


def _is_too_fine(clock: re.Match[str]) -> bool:
    """datetime takes neither an offset nor more than milliseconds."""
    return len(clock["fraction"] or "") > 3 or (clock["zone"] or "Z").upper() != "Z"


def _date_fields(text: str, style: int | None) -> tuple[int, int, int] | None:
    """Year, month and day, not yet checked against the calendar."""
    if not text:
        return DAY_ZERO.year, 1, 1
    if re.fullmatch(r"[0-9]{4}", text):
        return int(text), 1, 1
    if re.fullmatch(r"[0-9]{6}|[0-9]{8}", text):
        return _year(text[:-4]), int(text[-4:-2]), int(text[-2:])
    words = re.split(r"[-/.,\s]+", text.strip().removesuffix("Z").lower())
    months = [_MONTH_NUMBERS[word] for word in words if word in _MONTH_NUMBERS]
    numbers = [word for word in words if re.fullmatch(r"[0-9]{1,4}", word)]
    if len(months) == 1 and len(numbers) == len(words) - 1:
        return _beside_month_name(months[0], numbers)
    if len(words) != 3 or len(numbers) != 3:
        return None
    if len(numbers[0]) == 4 or style in _YEAR_FIRST_STYLES:
        year, month, day = numbers
    elif style in _DAY_FIRST_STYLES:
        day, month, year = numbers
    else:
        month, day, year = numbers
    return _year(year), int(month), int(day)


def _beside_month_name(month: int, numbers: list[str]) -> tuple[int, int, int] | None:
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return int(numbers[0]), month, 1
    if len(numbers) != 2:
        return None
    year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return _year(year), month, int(day)


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    return year + (2000 if year < 50 else 1900)


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    half = (clock["half"] or "").upper()
    if half == "PM" and hour < 12:
        hour += 12
    elif half == "AM" and hour == 12:
        hour = 0
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6]) + int(clock["milli"] or 0) * 1000
    zone = read_offset(clock["zone"]) if clock["zone"] else None
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microsecond, zone)


def read_offset(text: str) -> timezone:
    """A time zone offset such as +01:00. Raises ValueError."""
    if text.upper() in ("Z", "UTC"):
        return UTC
    match = re.fullmatch(r"([+-])([0-9]{1,2})(?::?([0-5][0-9]))?", text.strip())
    if match is None:
        raise ValueError(text)
    minutes = int(match[2]) * 60 + int(match[3] or 0)
    return offset_of(-minutes if match[1] == "-" else minutes)


def offset_of(minutes: int) -> timezone:
    """Raises ValueError beyond fourteen hours."""
    if abs(minutes) > 14 * 60:
        raise ValueError(minutes)
    return timezone(timedelta(minutes=minutes))


def read_interval(text: str) -> timedelta:
    """PostgreSQL's '1 day 2 hours' or '01:30:00'."""
    part = r"([+-]?)(\d{1,9}(?:\.\d{1,9})?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?| *([a-z]*)) *"
    rest = text.strip().lower()
    if len(rest) > _LONGEST_DATE or not rest or re.sub(part, "", rest):
        raise unconvertible(241, text, INTERVAL)
    total = 0.0
    for sign, amount, minutes, seconds, unit in re.findall(part, rest):
        size = _SECONDS_IN.get(unit or "s") or _SECONDS_IN.get(unit.removesuffix("s"))
        if unit.startswith(("mon", "y")):
            raise unsupported("an interval of months or years", "Use DATEADD.")
        if size is None:
            raise unconvertible(241, text, INTERVAL)
        length = float(amount) * (3600 if minutes else size)
        length += int(minutes or 0) * 60 + float(seconds or 0)
        total += -length if sign == "-" else length
    if abs(total) > timedelta.max.total_seconds() / 2:
        raise unconvertible(241, text, INTERVAL)
    return timedelta(seconds=total)

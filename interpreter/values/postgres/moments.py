"""PostgreSQL's dates and times, from the year 1 to 9999. A session's time zone is always UTC."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import Any

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values.postgres.intervals import DAY, Interval, parts_of, split
from dialogsql.interpreter.values.postgres.numbers import invalid
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import Family, SqlType, Value

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
RELATIVE_WORDS = {"now": None, "today": 0, "tomorrow": 1, "yesterday": -1}

_ORIGIN = datetime(2000, 1, 1)  # from which PostgreSQL counts, and so rounds
_MONTHS = "january february march april may june july august september october november december"
_DATES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>\d{3,7})([-/.])(?P<month>\d{1,2}|[a-z]{3,9})\2(?P<day>\d{1,2})",
        r"(?P<month>\d{1,2})([-/.])(?P<day>\d{1,2})\2(?P<year>\d{4})",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
        r"(?:[a-z]{3,9},? )?(?P<month>[a-z]{3,9})[ -](?P<day>\d{1,2}),?[ -](?P<year>\d{4})",
        r"(?:[a-z]{3,9},? )?(?P<day>\d{1,2})[ -](?P<month>[a-z]{3,9}),?[ -](?P<year>\d{4})",
    )
]
_CLOCK = re.compile(
    r"[\st]*(?:(\d{1,2}):(\d{0,9})(?::(\d{0,9})(\.\d{0,30})?)?\s*([ap]m\b)?)?\s*(\S*)", re.ASCII
)
_OFFSET = re.compile(r"([+-])(\d{1,2})(?::?(\d\d)(?::(\d\d))?)?", re.ASCII)
_ABBREVIATIONS = {"z": 0, "utc": 0, "gmt": 0, "zulu": 0, "cet": 1, "cest": 2, "bst": 1, "jst": 9}
_ABBREVIATIONS |= {
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}


class Infinite(datetime):
    """'infinity' and '-infinity', as the last and the first moment that Python has."""

    def __str__(self) -> str:
        return "infinity" if self.year > 1 else "-infinity"


def infinity(*, is_negative: bool, is_zoned: bool) -> Infinite:
    edge = datetime.min if is_negative else datetime.max
    return Infinite.combine(edge.date(), edge.time(), UTC if is_zoned else None)


def out_of_range() -> SqlError:
    return unsupported("a date before the year 1 or after the year 9999")


def in_range(function: Callable[..., Value]) -> Callable[..., Value]:
    def checked(*values: Any) -> Value:
        try:
            return function(*values)
        except (OverflowError, ValueError):
            raise out_of_range() from None

    return checked


@cache
def _zone_names() -> dict[str, str]:
    from zoneinfo import available_timezones

    return {name.lower(): name for name in available_timezones()}


def find_zone(name: str, *, east_is_positive: bool) -> tzinfo | None:
    """After a time, +02 is east of Greenwich. As the name of a zone, it is west."""
    name = name.lower()
    if name in _ABBREVIATIONS:
        return timezone(timedelta(hours=_ABBREVIATIONS[name]))
    if found := _OFFSET.fullmatch(name if east_is_positive else name.removeprefix("utc")):
        hours, minutes, seconds = (int(each or 0) for each in found.groups()[1:])
        if hours > 15 or minutes > 59:
            raise failure("22009", f'time zone displacement out of range: "{name}"')
        offset = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return timezone(offset if (found[1] == "+") == east_is_positive else -offset)
    from zoneinfo import ZoneInfo

    return ZoneInfo(_zone_names()[name]) if name in _zone_names() else None


def in_utc(local: datetime, zone: tzinfo) -> datetime:
    """A time that a change of the clocks skips or repeats is read as standard time."""
    return max(local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))


def read_moment(text: str, kind: SqlType) -> Value:
    written = " ".join(text.lower().split())
    if written.lstrip("+-") == "infinity" and kind.family is not Family.TIME:
        if kind.family is Family.DATE:
            raise unsupported("an infinite date")
        return infinity(is_negative=written[0] == "-", is_zoned=kind.family is Family.ZONED)
    if written == "epoch" and kind.family is not Family.TIME:
        return as_type(EPOCH, kind)
    if written.endswith(("bc", " ad")) or re.match(r"j\d", written):
        raise unsupported("a date with an era, or a Julian day,")

    day = next(filter(None, (each.match(written) for each in _DATES)), None)
    clock = _CLOCK.fullmatch(written, day.end() if day else 0)
    if clock is None or (not clock[1] if kind.family is Family.TIME else day is None):
        if re.fullmatch(
            r"\d{1,2}([-/.])\d{1,2}\1\d{1,2}|\d{4}|\d{6}(?:\d{8})?|\d{4}\.\d{3}|\d{8}t\d+z?",
            written,
        ):
            raise unsupported(
                f'a date or time that is written as "{text}"', "Write it as 2030-01-31 23:59."
            )
        if re.fullmatch(r"00?|1[3-9]|[2-9]\d", written) and kind.family is not Family.TIME:
            raise _bad_field(text)  # it is taken for a month
        raise invalid(text, kind, "22007")
    zone = find_zone(clock[6], east_is_positive=True) if clock[6] else UTC
    if zone is None:
        raise invalid(text, kind, "22007")
    midnight = _midnight(day, text, kind) if day else EPOCH
    since_midnight = _since_midnight(clock, text)
    if kind.family is Family.DATE:
        return midnight.date()
    if kind.family is Family.TIME and since_midnight.days:
        raise unsupported("the time 24:00")
    try:
        local = midnight + since_midnight
        return in_utc(local, zone) if kind.family is Family.ZONED else as_type(local, kind)
    except OverflowError:
        raise out_of_range() from None


def _bad_field(text: str) -> SqlError:
    return failure("22008", f'date/time field value out of range: "{text}"')


def _midnight(found: re.Match[str], text: str, kind: SqlType) -> datetime:
    month = found["month"]
    if month.isalpha():
        named = [n for n, name in enumerate(_MONTHS.split(), 1) if month in (name, name[:3])]
        if not named:
            raise invalid(text, kind, "22007")
        month = str(named[0])
    if int(found["year"]) > 9999:
        raise out_of_range()
    try:
        return datetime(int(found["year"]), int(month), int(found["day"]))
    except ValueError:
        raise _bad_field(text) from None


def _since_midnight(clock: re.Match[str], text: str) -> timedelta:
    hours, minutes, seconds = (int(each or 0) for each in clock.groups()[:3])
    if clock[5]:
        if hours > 12:
            raise _bad_field(text)
        hours = hours % 12 + 12 * (clock[5] == "pm")
    fraction = round(float("0" + (clock[4] or ".")) * 1e6)
    length = timedelta(hours=hours, minutes=minutes, seconds=seconds, microseconds=fraction)
    if minutes > 59 or seconds > 60 or length > timedelta(1):
        raise _bad_field(text)
    return length


def as_type(value: date, kind: SqlType) -> Value:
    """A date or a timestamp as a value of another such type, or as a time."""
    if isinstance(value, Infinite):
        if kind.family is Family.DATE:
            raise unsupported("an infinite date")
        is_zoned = kind.family is Family.ZONED
        return (
            None
            if kind.family is Family.TIME
            else infinity(is_negative=value.year == 1, is_zoned=is_zoned)
        )
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if moment.tzinfo not in (None, UTC):
        moment = moment.astimezone(UTC)
    if kind.family is Family.DATE:
        return moment.date()
    if kind.family is Family.TIME:
        return moment.time()
    return moment.replace(tzinfo=UTC if kind.family is Family.ZONED else None)


def microseconds_of(clock: time) -> int:
    return (datetime.combine(EPOCH, clock) - EPOCH) // MICROSECOND


def time_of(microseconds: int) -> time:
    return (EPOCH + microseconds % DAY * MICROSECOND).time()


def with_precision(value: datetime | time, digits: int) -> Value:
    if isinstance(value, Infinite):
        return value
    step = 10 ** (6 - digits)
    origin = _ORIGIN.replace(tzinfo=value.tzinfo)
    count = microseconds_of(value) if isinstance(value, time) else (value - origin) // MICROSECOND
    count = split(count + (step // 2 if count >= 0 else -(step // 2)), step)[0] * step
    if isinstance(value, time) and count == DAY:
        raise unsupported("the time 24:00")
    return time_of(count) if isinstance(value, time) else origin + count * MICROSECOND


def shifted(moment: datetime, length: timedelta, sign: int = 1) -> datetime:
    """Months come first, and stop at the end of a month that is too short."""
    if isinstance(moment, Infinite):
        return moment
    months, days, microseconds = parts_of(length)
    if months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + sign * months, 12)
        last_day = calendar.monthrange(year, month + 1)[1]
        moment = moment.replace(year, month + 1, min(moment.day, last_day))
    return moment + sign * timedelta(days, 0, microseconds)


def between(end: datetime, start: datetime) -> Interval:
    if isinstance(end, Infinite) or isinstance(start, Infinite):
        raise unsupported("an infinite interval")
    return Interval(0, *split((end - start) // MICROSECOND, DAY))


def age(end: datetime, start: datetime) -> Interval:
    """The difference field by field. A borrowed month is as long as the earlier moment's."""
    between(end, start)
    later, earlier = max(end, start), min(end, start)
    clock = microseconds_of(later.time()) - microseconds_of(earlier.time())
    days = later.day - earlier.day + clock // DAY
    months = (later.year - earlier.year) * 12 + later.month - earlier.month
    while days < 0:
        days += calendar.monthrange(earlier.year, earlier.month)[1]
        months -= 1
    sign = 1 if end >= start else -1
    return Interval(sign * months, sign * days, sign * (clock % DAY))

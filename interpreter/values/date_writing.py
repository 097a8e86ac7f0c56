"""Writing dates and times as text: CONVERT's styles, ISO 8601 and PostgreSQL's forms.

Nothing here depends on the machine's locale or time zone.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from dialogsql.interpreter.values.date_reading import MONTHS
from dialogsql.interpreter.values.datetimes import as_datetime, as_utc, ten_millionths
from dialogsql.interpreter.values.failures import invalid_argument
from dialogsql.interpreter.values.types import DATETIME, SMALLDATETIME, Family, SqlType, Value

# The date and the time of each style. Subtracting 100 from a style drops the century.
_CLOCK = "{hour:02}:{minute:02}:{second:02}"
_STYLES = {
    100: ("{mon} {day:2} {year}", "{hour12:2}:{minute:02}{half}"),
    101: ("{month:02}/{day:02}/{year}", ""),
    102: ("{year}.{month:02}.{day:02}", ""),
    103: ("{day:02}/{month:02}/{year}", ""),
    104: ("{day:02}.{month:02}.{year}", ""),
    105: ("{day:02}-{month:02}-{year}", ""),
    106: ("{day:02} {mon} {year}", ""),
    107: ("{mon} {day:02}, {year}", ""),
    108: ("", _CLOCK),
    109: ("{mon} {day:2} {year}", "{hour12:2}:{minute:02}:{second:02}{old_fraction}{half}"),
    110: ("{month:02}-{day:02}-{year}", ""),
    111: ("{year}/{month:02}/{day:02}", ""),
    112: ("{year}{month:02}{day:02}", ""),
    113: ("{day:02} {mon} {year}", _CLOCK + "{old_fraction}"),
    114: ("", _CLOCK + "{old_fraction}"),
    120: ("{year}-{month:02}-{day:02}", _CLOCK),
    121: ("{year}-{month:02}-{day:02}", _CLOCK + "{fraction}"),
    22: ("{month:02}/{day:02}/{year}", "{hour12:2}:{minute:02}:{second:02} {half}"),
    23: ("{year}-{month:02}-{day:02}", ""),
    126: ("{year}-{month:02}-{day:02}", _CLOCK + "{any_fraction}"),
    127: ("{year}-{month:02}-{day:02}", _CLOCK + "{any_fraction}"),
}
_SAME_AS = {0: 100, 9: 109, 13: 113, 20: 120, 21: 121, 24: 108, 25: 121}


def writer(source: SqlType, style: int | None) -> Callable[[Value], str]:
    """How CAST and CONVERT write a value of the date or time type `source`."""
    if style is None:
        if source.name in ("timestamp", "timestamptz"):
            return lambda moment: postgres_text(moment, " ")
        style = 100 if source in (DATETIME, SMALLDATETIME) else 121
    style = _SAME_AS.get(style, style)
    short_year = 0 < style <= 14 or style == 22
    template = _template(source, style + 100 if 0 < style <= 14 else style)
    in_utc = style == 127 and source.family is Family.ZONED

    def write(value: Value) -> str:
        moment = as_utc(value) if in_utc else as_datetime(value)
        return template.format_map(_fields(moment, source, short_year)).lstrip()

    return write


def postgres_time_text(clock: Value) -> str:
    text: str = clock.isoformat()
    return text.rstrip("0") if clock.microsecond else text


def _template(source: SqlType, style: int) -> str:
    if style not in _STYLES:
        raise invalid_argument(281, f"{style} is not a style for converting {source} to text")
    day, clock = _STYLES[style]
    if source.family is Family.DATE:
        clock = ""
    elif source.family is Family.TIME:
        day = ""
    elif source.family is Family.ZONED and clock:
        clock += {126: "{offset}", 127: "Z"}.get(style, " {offset}")
    if not day and not clock:
        raise invalid_argument(8114, f"style {style} shows no part of a {source}")
    return ("T" if style >= 126 else " ").join(filter(None, (day, clock)))


def _fields(moment: datetime, source: SqlType, short_year: bool) -> dict[str, object]:
    is_old_type = source in (DATETIME, SMALLDATETIME)
    digits = f"{ten_millionths(moment):07}"[: 3 if is_old_type else source.scale or 0]
    fraction = f".{digits}" if digits else ""
    return {
        "year": f"{moment.year % 100:02}" if short_year else f"{moment.year:04}",
        "month": moment.month,
        "mon": MONTHS[moment.month - 1][:3],
        "day": moment.day,
        "hour": moment.hour,
        "hour12": moment.hour % 12 or 12,
        "half": "AM" if moment.hour < 12 else "PM",
        "minute": moment.minute,
        "second": moment.second,
        "fraction": fraction,
        "old_fraction": f":{digits}" if is_old_type else fraction,
        "any_fraction": fraction if ten_millionths(moment) else "",
        "offset": offset_text(moment),
    }


def offset_minutes(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // timedelta(minutes=1)


def offset_text(moment: datetime) -> str:
    minutes = offset_minutes(moment)
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def postgres_text(moment: datetime, separator: str) -> str:
    """With no trailing zeros. JSON's form has a T and the whole offset."""
    if type(moment) is not datetime:  # PostgreSQL's infinity, which writes itself
        return str(moment)
    text = moment.replace(tzinfo=None).isoformat(separator)
    if moment.microsecond:
        text = text.rstrip("0")
    if moment.tzinfo is None:
        return text
    offset = offset_text(moment)
    return text + (offset if separator == "T" else offset.removesuffix(":00"))


def interval_text(interval: timedelta) -> str:
    if type(interval) is not timedelta:  # one of the `postgres` dialect, which has months
        return str(interval)
    sign = "-" if interval < timedelta() else ""
    length = abs(interval)
    parts = []
    if length.days:
        parts.append(f"{sign}{length.days} day{'' if interval.days == 1 else 's'}")
    if length.seconds or length.microseconds or not parts:
        clock = datetime.min + timedelta(0, length.seconds, length.microseconds)
        parts.append(sign + postgres_text(clock, " ").partition(" ")[2])
    return " ".join(parts)

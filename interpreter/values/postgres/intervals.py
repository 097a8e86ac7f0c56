"""PostgreSQL's interval: months, days and microseconds, which are kept apart.

A month has no fixed length until it is added to a date. For comparing, it is 30 days, and that is
also the interval's value as a `timedelta`.
"""

import re
from datetime import timedelta
from fractions import Fraction
from typing import Self

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values.postgres.numbers import invalid
from dialogsql.interpreter.values.postgres.types import failure

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Parts = tuple[int, int, int]  # months, days, microseconds

MICROSECONDS_IN = {
    "microsecond": 1,
    "millisecond": 1000,
    "second": SECOND,
    "minute": MINUTE,
    "hour": HOUR,
}
MONTHS_IN = {"year": 12, "decade": 120, "century": 1200, "millennium": 12000}
_SPELLINGS = {
    "microsecond": "us usec usecs useconds microseconds",
    "millisecond": "ms msec msecs mseconds milliseconds",
    "second": "s sec secs seconds",
    "minute": "m min mins minutes",
    "hour": "h hr hrs hours",
    "day": "d days",
    "week": "w weeks",
    "month": "mon mons months",
    "quarter": "qtr",
    "year": "y yr yrs years",
    "decade": "dec decs decades",
    "century": "c cent centuries",
    "millennium": "mil mils millennia millenniums",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}

_NUMBER = r"(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})"
_FIELD = re.compile(
    rf"""\s*(?P<sign>[+-]?)\s*(?:
      (?P<hours>\d{{1,20}}):(?P<minutes>\d{{1,9}})(?::(?P<seconds>\d{{1,9}}))?(?P<fraction>\.\d{{0,30}})?
    | (?P<years>\d{{1,20}})-(?P<months>\d{{1,9}})
    | (?P<number>{_NUMBER})\s*(?P<unit>[a-z]*)
    )[\s,]*""",
    re.VERBOSE | re.ASCII,
)
_ISO_FIELD = re.compile(rf"(-?{_NUMBER})([A-Z])|T", re.ASCII)
_ISO_UNITS = (
    {"Y": "year", "M": "month", "W": "week", "D": "day"},
    {"H": "hour", "M": "minute", "S": "second"},
)


class Interval(timedelta):
    __slots__ = ("parts",)
    parts: Parts

    def __new__(cls, months: int, days: int, microseconds: int) -> Self:
        if max(abs(months), abs(days)) >= 2**31 or abs(microseconds) >= 2**63:
            raise out_of_range()
        try:
            interval = super().__new__(cls, months * 30 + days, 0, microseconds)
        except OverflowError:
            raise unsupported("an interval of more than two million years") from None
        interval.parts = months, days, microseconds
        return interval

    def __str__(self) -> str:
        months, days, microseconds = self.parts
        years, months = split(months, 12)
        words, follows_minus = [], False
        for count, unit in ((years, "year"), (months, "mon"), (days, "day")):
            if count:
                words.append(
                    f"{'+' * (follows_minus and count > 0)}{count} {unit}{'s' * (count != 1)}"
                )
                follows_minus = count < 0
        if microseconds or not words:
            hours, rest = divmod(abs(microseconds), HOUR)
            seconds = f"{rest % MINUTE / SECOND:09.6f}".rstrip("0").rstrip(".")
            sign = "-" if microseconds < 0 else "+" * follows_minus
            words.append(f"{sign}{hours:02}:{rest // MINUTE:02}:{seconds}")
        return " ".join(words)


def out_of_range() -> SqlError:
    return failure("22008", "interval out of range")


def split(number: int, size: int) -> tuple[int, int]:
    """As divmod, but toward zero."""
    whole = abs(number) // size * (1 if number >= 0 else -1)
    return whole, number - whole * size


def parts_of(length: timedelta) -> Parts:
    if isinstance(length, Interval):
        return length.parts
    return 0, *split(length // timedelta(microseconds=1), DAY)


def add(one: timedelta, other: timedelta, sign: int = 1) -> Interval:
    return Interval(*(a + sign * b for a, b in zip(parts_of(one), parts_of(other), strict=True)))


def negate(length: timedelta) -> Interval:
    return Interval(*(-part for part in parts_of(length)))


def scale(length: timedelta, factor: float, *, divides: bool = False) -> Interval:
    """What is left over of a month goes into days, and of a day into microseconds."""
    months, days, microseconds = (
        part / factor if divides else part * factor for part in parts_of(length)
    )
    if max(abs(months), abs(days)) >= 2**31 or abs(microseconds) >= 2**63:
        raise out_of_range()
    spare_days = round((months - int(months)) * 30 * SECOND) / SECOND
    spare = (days - int(days) + spare_days - int(spare_days)) * 86400
    spare_seconds = round(spare * SECOND) / SECOND
    carried = int(spare_seconds / 86400)
    spare_seconds -= carried * 86400
    whole_days = int(days) + carried + int(spare_days)
    return Interval(int(months), whole_days, round(microseconds + spare_seconds * SECOND))


def justify(length: timedelta, *, hours: bool = True, days: bool = True) -> Interval:
    """Carry hours into days, or days into months, and give the parts one sign."""
    months, day_count, microseconds = parts_of(length)
    if hours and days:
        months, rest = split((months * 30 + day_count) * DAY + microseconds, 30 * DAY)
        return Interval(months, *split(rest, DAY))
    if hours:
        return Interval(months, *split(day_count * DAY + microseconds, DAY))
    return Interval(*split(months * 30 + day_count, 30), microseconds)


def read_interval(text: str) -> Interval:
    written = text.strip()
    if written.lower().lstrip("+-") == "infinity":
        raise unsupported("an infinite interval")
    is_past = written.lower().endswith("ago")
    if written.startswith("P"):
        fields = _iso_fields(written)
    else:
        fields = _fields(written.lower().removeprefix("@").removesuffix("ago"))
    units = [unit for unit, _ in fields or ()]
    if not fields or len(set(units)) < len(units):
        raise invalid(text, "interval", "22007")
    months, days, microseconds = map(sum, zip(*(_parts(*each) for each in fields), strict=True))
    if max(abs(months), abs(days)) >= 2**31 or abs(microseconds) >= 2**63:
        raise failure("22015", f'interval field value out of range: "{text}"')
    result = Interval(months, days, microseconds)
    return negate(result) if is_past else result


def _fields(text: str) -> list[tuple[str, Fraction]] | None:
    fields: list[tuple[str, Fraction]] = []
    position, has_bad_month = 0, False
    while position < len(text):
        if (found := _FIELD.match(text, position)) is None:
            return None
        position, sign = found.end(), -1 if found["sign"] == "-" else 1
        if found["hours"]:
            fields += [(unit, sign * amount) for unit, amount in _clock(found)]
        elif found["years"]:
            has_bad_month |= int(found["months"]) > 11
            if not has_bad_month and text[found.end("months") :].startswith("-"):
                return None
            fields.append(
                ("month", Fraction(sign * (12 * int(found["years"]) + int(found["months"]))))
            )
        else:
            following = _FIELD.match(text, position)
            comes_before_hours = following and (
                following["hours"] or UNITS.get(following["unit"] or "") == "hour"
            )
            unit = UNITS.get(found["unit"] or ("day" if comes_before_hours else "second"))
            if unit is None or unit == "quarter":
                return None
            fields.append((unit, sign * Fraction(found["number"])))
    if has_bad_month:  # PostgreSQL reads from the right, so it finds any later mistake first
        raise failure("22015", f'interval field value out of range: "{text}"')
    return fields


def _clock(found: re.Match[str]) -> list[tuple[str, Fraction]]:
    numbers = [found["hours"], found["minutes"], found["seconds"] or "0"]
    if found["fraction"] and not found["seconds"]:
        numbers = ["0", *numbers[:2]]
    hours, minutes, seconds = map(Fraction, numbers)
    if minutes > 59 or seconds > 60:
        raise failure("22015", f'interval field value out of range: "{found[0].strip()}"')
    fraction = Fraction("0" + (found["fraction"] or "."))
    return [("hour", hours), ("minute", minutes), ("second", seconds + fraction)]


def _iso_fields(text: str) -> list[tuple[str, Fraction]] | None:
    if _ISO_FIELD.sub("", text) != "P":
        return None
    fields, units = [], _ISO_UNITS[0]
    for number, letter in _ISO_FIELD.findall(text):
        if not letter:
            units = _ISO_UNITS[1]
        elif letter in units:
            fields.append((units[letter], Fraction(number)))
        else:
            return None
    return fields


def _parts(unit: str, amount: Fraction) -> Parts:
    if unit in MICROSECONDS_IN:
        return 0, 0, round(amount * MICROSECONDS_IN[unit])
    if unit in MONTHS_IN:
        return round(amount * MONTHS_IN[unit]), 0, 0
    months = int(amount) if unit == "month" else 0
    days = (amount - months) * {"month": 30, "week": 7, "day": 1}[unit]
    return months, int(days), round((days - int(days)) * DAY)

"""The parts of a date that DATEADD, DATEDIFF, DATEPART and their kin name.

DATEDIFF counts boundaries crossed, not time elapsed: it subtracts the two dates' `count`s.
"""

import calendar
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from dialogsql.interpreter.values.date_reading import MONTHS, WEEKDAYS
from dialogsql.interpreter.values.date_writing import offset_minutes, offset_text
from dialogsql.interpreter.values.datetimes import plus_ten_millionths, ten_millionths
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    with_seventh_digit,
)

_SECOND = 10**9
_DAY = 86_400 * _SECOND


class DatePart(NamedTuple):
    name: str
    abbreviations: tuple[str, ...]
    number: Callable[[datetime], int]
    months: int = 0  # its length, in one of these two units
    nanoseconds: int = 0

    @property
    def is_unit(self) -> bool:
        return self.name not in ("iso_week", "tzoffset")

    @property
    def of_time(self) -> bool:
        return not self.months and self.nanoseconds < _DAY

    def text(self, moment: datetime) -> str:
        if self.name == "month":
            return MONTHS[moment.month - 1]
        if self.name == "weekday":
            return WEEKDAYS[moment.weekday()]
        return offset_text(moment) if self.name == "tzoffset" else str(self.number(moment))

    def add(self, moment: datetime, count: int) -> datetime:
        """Raises OverflowError or ValueError outside the calendar."""
        if not self.months:
            return plus_ten_millionths(moment, (count * self.nanoseconds + 50) // 100)
        year, month = divmod(_months(moment) + count * self.months, 12)
        first = moment.replace(year=year, month=month + 1, day=1)
        moved = first.replace(day=min(moment.day, calendar.monthrange(year, month + 1)[1]))
        return with_seventh_digit(moved, seventh_digit(moment))

    def count(self, moment: datetime) -> int:
        """How many of this part lie before a moment."""
        if self.months:
            return _months(moment) // self.months
        return self._elapsed(moment) // self.nanoseconds

    def start(self, moment: datetime) -> datetime:
        if self.months:
            month = (moment.month - 1) // self.months * self.months + 1
            return datetime(moment.year, month, 1, tzinfo=moment.tzinfo)
        return plus_ten_millionths(moment, -(self._elapsed(moment) % self.nanoseconds // 100))

    def _elapsed(self, moment: datetime) -> int:
        """The calendar starts on a Monday, so weeks are counted from the day before."""
        since = (moment.replace(tzinfo=None) - datetime.min) // timedelta(microseconds=1) * 1000
        since += seventh_digit(moment) * 100
        return since + _DAY if self.name == "week" else since


def _months(moment: datetime) -> int:
    return moment.year * 12 + moment.month - 1


def _day_of_year(moment: datetime) -> int:
    return moment.timetuple().tm_yday


def _week(moment: datetime) -> int:
    days_before_new_year = moment.replace(month=1, day=1).isoweekday() % 7
    return (_day_of_year(moment) + days_before_new_year - 1) // 7 + 1


_PARTS = (
    DatePart("year", ("yy", "yyyy"), lambda at: at.year, months=12),
    DatePart("quarter", ("qq", "q"), lambda at: (at.month + 2) // 3, months=3),
    DatePart("month", ("mm", "m"), lambda at: at.month, months=1),
    DatePart("week", ("wk", "ww"), _week, nanoseconds=7 * _DAY),
    DatePart(
        "iso_week", ("isowk", "isoww"), lambda at: at.isocalendar().week, nanoseconds=7 * _DAY
    ),
    DatePart("dayofyear", ("dy", "y"), _day_of_year, nanoseconds=_DAY),
    DatePart("day", ("dd", "d"), lambda at: at.day, nanoseconds=_DAY),
    DatePart("weekday", ("dw", "w"), lambda at: at.isoweekday() % 7 + 1, nanoseconds=_DAY),
    DatePart("hour", ("hh",), lambda at: at.hour, nanoseconds=3600 * _SECOND),
    DatePart("minute", ("mi", "n"), lambda at: at.minute, nanoseconds=60 * _SECOND),
    DatePart("second", ("ss", "s"), lambda at: at.second, nanoseconds=_SECOND),
    DatePart("millisecond", ("ms",), lambda at: at.microsecond // 1000, nanoseconds=10**6),
    DatePart("microsecond", ("mcs",), lambda at: at.microsecond, nanoseconds=1000),
    DatePart("nanosecond", ("ns",), lambda at: ten_millionths(at) * 100, nanoseconds=1),
    DatePart("tzoffset", ("tz",), offset_minutes),
)
_BY_WORD = {word: part for part in _PARTS for word in (part.name, *part.abbreviations)}


def find_date_part(word: str) -> DatePart | None:
    return _BY_WORD.get(word.lower())

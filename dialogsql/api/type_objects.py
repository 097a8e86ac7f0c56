"""How PEP 249 describes columns, and its constructors of values."""

from datetime import date, datetime, time
from typing import NamedTuple, Self

from dialogsql.interpreter.values.types import MAX, Family, SqlType


class Column(NamedTuple):
    """One entry of `Cursor.description`."""

    name: str
    type_code: str  # the SQL type's name, which also equals its type object
    display_size: None
    internal_size: int | None  # a declared length
    precision: int | None
    scale: int | None
    null_ok: None


class _TypeCode(str):
    """A type's name that remembers its family."""

    family: Family

    @classmethod
    def of(cls, sql_type: SqlType) -> Self:
        code = cls(sql_type.name)
        code.family = sql_type.family
        return code


class _TypeObject:
    def __init__(self, name: str, *families: Family) -> None:
        self._name = name
        self._families = families

    def __eq__(self, other: object) -> bool:
        return other.family in self._families if isinstance(other, _TypeCode) else other is self

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"dialogsql.{self._name}"


def described(name: str, sql_type: SqlType) -> Column:
    length = None if sql_type.length == MAX else sql_type.length
    code = _TypeCode.of(sql_type)
    return Column(name, code, None, length, sql_type.precision, sql_type.scale, None)


STRING = _TypeObject("STRING", Family.STRING, Family.XML, Family.JSON)
BINARY = _TypeObject("BINARY", Family.BINARY)
NUMBER = _TypeObject(
    "NUMBER", Family.BIT, Family.INTEGER, Family.DECIMAL, Family.MONEY, Family.FLOAT
)
DATETIME = _TypeObject(
    "DATETIME", Family.DATE, Family.TIME, Family.DATETIME, Family.ZONED, Family.INTERVAL
)
ROWID = _TypeObject("ROWID")  # no type here is one

Binary = bytes
Date = date
Time = time
Timestamp = datetime


def DateFromTicks(ticks: float) -> date:
    return date.fromtimestamp(ticks)


def TimeFromTicks(ticks: float) -> time:
    return datetime.fromtimestamp(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime:
    return datetime.fromtimestamp(ticks)

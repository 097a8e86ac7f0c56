"""Python's values to the engine's, and back.

The engine trusts a value to be exactly what its type promises, so a parameter is checked here,
and an instance of a subclass is copied into the plain class.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

from dialogsql.api.errors import DataError, ProgrammingError
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.connection import Parameter
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.seventh_digit import (
    to_microseconds,
)
from dialogsql.interpreter.values.types import BIT, GUID, INTERVAL, Family, SqlType, Value

Record = tuple[Any, ...]


def bound(values: Sequence[object], dialect: str = "auto") -> list[Parameter]:
    if isinstance(values, str | bytes | bytearray | Mapping | Set) or not isinstance(
        values, Iterable
    ):
        raise ProgrammingError(
            f"parameters must be a sequence with one value for each ?, not {type(values).__name__}."
            " For one value, write (value,)."
        )
    parameters = []
    for number, value in enumerate(values, 1):
        try:
            if isinstance(value, list) and dialect == "postgres":
                value = "{" + ",".join(map(_as_element, value)) + "}"
            parameters.append(_parameter(value))
        except (SqlError, ValueError, OverflowError) as cause:
            raise DataError(f"parameter {number}: {cause}") from None
        except TypeError as cause:
            raise ProgrammingError(f"parameter {number}: {cause}") from None
    return parameters


def _as_element(value: object) -> str:
    """An array goes as its text, and so takes the type of whatever it meets."""
    sql_type, plain = _parameter(value)
    if plain is None:
        return "NULL"
    text = f"\\x{plain.hex()}" if isinstance(plain, bytes) else displayer(sql_type)(plain)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _parameter(value: object) -> Parameter:
    match value:
        case bool():
            return BIT, int(value)
        case UUID():
            return GUID, str(value).upper()
        case timedelta():
            return INTERVAL, timedelta(value.days, value.seconds, value.microseconds)
    plain = _plain(value)
    sql_type = type_of(plain)
    if sql_type.family is Family.DECIMAL:
        plain = Decimal(format(Decimal(plain) or abs(Decimal(plain)), "f"))  # no 1E+3, and no -0
    return sql_type, plain


def _plain(value: object) -> Value:
    match value:
        case None:
            return None
        case int():
            return int(value)
        case float() if math.isfinite(value):
            return float(value)
        case Decimal() if value.is_finite():
            return value
        case float() | Decimal():
            raise ValueError(f"{value} is not a finite number")
        case str():
            return value.encode().decode()  # which refuses half a surrogate pair
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case datetime():
            return _with_fixed_offset(value)
        case date():
            return date(value.year, value.month, value.day)
        case time() if value.tzinfo is None:
            return time(value.hour, value.minute, value.second, value.microsecond)
        case time():
            raise ValueError("no SQL type here holds a time with a time zone")
    raise TypeError(f"no SQL type holds a value of type {type(value).__name__}")


def _with_fixed_offset(moment: datetime) -> datetime:
    offset = moment.utcoffset()
    if offset is None:
        return datetime.combine(moment.date(), moment.time())
    if offset % timedelta(minutes=1) or abs(offset) > timedelta(hours=14):
        raise ValueError("an offset from UTC must be whole minutes, and at most 14 hours")
    moment.astimezone(UTC)  # which must be in range too
    return datetime.combine(moment.date(), moment.time(), timezone(offset))


def python_rows(result: ResultSet) -> list[Record]:
    types = [column.type for column in result.columns]
    if not any(map(_reader, types)):
        return list(map(tuple, result.rows))
    return list(map(_row_reader(types), result.rows))


def _reader(sql_type: SqlType) -> Callable[[Value], object] | None:
    """How to read the values of a type other than NULL, unless they are Python's already."""
    if sql_type.element is not None:
        read = _reader(sql_type.element)
        return lambda items: [each if each is None or not read else read(each) for each in items]
    match sql_type.family:
        case Family.BIT:
            return bool
        case Family.GUID:
            return UUID
        case Family.XML:
            return str
        case Family.TIME | Family.DATETIME | Family.ZONED if sql_type.scale == 7:
            return to_microseconds
        case Family.RECORD:
            return _row_reader([field_type for _, field_type in sql_type.fields])
    return None


def _row_reader(types: Sequence[SqlType]) -> Callable[[Sequence[Value]], Record]:
    readers = [_reader(each) for each in types]
    return lambda row: tuple(
        value if read is None or value is None else read(value)
        for read, value in zip(readers, row, strict=True)
    )

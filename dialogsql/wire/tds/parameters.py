"""How the values of each type are read: first a TYPE_INFO, and then a value in that form."""

import math
import struct
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.batches import parameter_value
from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.inference import varying
from dialogsql.interpreter.values.seventh_digit import (
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import MAX, SqlType, Value
from dialogsql.wire.tds import type_codes as codes
from dialogsql.wire.tds.fields import Fields, from_narrow, from_wide, malformed

Decode = Callable[[bytes], Value]  # may raise ValueError, OverflowError or struct.error

_UTF8_FLAG = 0x04  # in the fourth byte of a collation
_LONGEST_OFFSET = 14 * 60  # minutes


class Reader(NamedTuple):
    type: SqlType
    take: Callable[[Fields], bytes | None]  # None is NULL
    decode: Decode

    def read(self, fields: Fields) -> Value:
        data = self.take(fields)
        try:
            return None if data is None else self.decode(data)
        except (ValueError, OverflowError, struct.error):
            message = f"a parameter's value is not a valid {self.type}"
            raise SqlError(8023, message, sqlstate="22023") from None


def read_type(fields: Fields) -> Reader:
    code = fields.number(1)
    if code in _FIXED:
        size, kind, decode = _FIXED[code]
        return Reader(kind, lambda fields: fields.raw(size) or None, decode)
    if code in codes.NOT_NULL:
        if (size := fields.number(1)) not in codes.NOT_NULL[code]:
            raise malformed(f"type 0x{code:02X} cannot have {size} bytes")
        _, kind, decode = _FIXED[codes.NOT_NULL[code][size]]
        return Reader(kind, _take_small, decode)
    if code in _SIZED:
        return _sized(code, fields.number(2), fields)
    if code in _LONG:
        fields.number(4)
        return _sized(_LONG[code], codes.MAX_SIZE, fields)._replace(take=_take_long)
    match code:
        case codes.GUID | codes.DECIMAL | codes.NUMERIC:
            fields.number(1)
        case codes.VARIANT:
            fields.number(4)
            return Reader(types.SQL_VARIANT, lambda fields: fields.counted(4) or None, _variant)
        case codes.XML:
            if fields.number(1):  # the database, owner and name of a schema collection
                _ = fields.text(1), fields.text(1), fields.text(2)
            return Reader(types.XML, _take_chunks, _xml)
    return _with_details(code, fields)


def _with_details(code: int, fields: Fields) -> Reader:
    match code:
        case codes.GUID:
            return Reader(types.GUID, _take_small, lambda data: str(UUID(bytes_le=data)).upper())
        case codes.DECIMAL | codes.NUMERIC:
            return _decimal(fields.number(1), fields.number(1))
        case codes.DATE:
            return Reader(types.DATE, _take_small, _date)
        case codes.TIME | codes.DATETIME2 | codes.DATETIMEOFFSET:
            return _with_time(code, fields.number(1))
    raise unsupported(f"a parameter of TDS type 0x{code:02X}")


def _take_small(fields: Fields) -> bytes | None:
    return fields.counted(1) or None


def _take_sized(fields: Fields) -> bytes | None:
    size = fields.number(2)
    return None if size == codes.MAX_SIZE else fields.raw(size)


def _take_long(fields: Fields) -> bytes | None:
    size = fields.number(4)
    return None if size == 2**32 - 1 else fields.raw(size)


def _take_chunks(fields: Fields) -> bytes | None:
    if fields.number(8) == codes.CHUNKED_NULL:
        return None
    return b"".join(iter(lambda: fields.counted(4), b""))


def _number(layout: str) -> Decode:
    def decode(data: bytes) -> Value:
        (number,) = struct.unpack(layout, data)
        if not math.isfinite(number):
            raise ValueError
        return number

    return decode


def _money(data: bytes) -> Decimal:
    high, low = struct.unpack("<iI", data)
    return Decimal(f"{(high << 32) + low}E-4")


def _datetime(data: bytes) -> datetime:
    days, ticks = struct.unpack("<iI", data)
    moment = codes.DAY_ZERO + timedelta(days, milliseconds=(ticks * 10 + 1) // 3)
    if moment.year < 1753:
        raise ValueError
    return moment


def _smalldatetime(data: bytes) -> datetime:
    days, minutes = struct.unpack("<HH", data)
    if minutes >= 24 * 60:
        raise ValueError
    return codes.DAY_ZERO + timedelta(days, minutes=minutes)


_FIXED: dict[int, tuple[int, SqlType, Decode]] = {
    codes.NULL: (0, types.NULL_TYPE, lambda data: None),
    codes.BIT: (1, types.BIT, lambda data: int(any(data))),
    codes.TINYINT: (1, types.TINYINT, _number("<B")),
    codes.SMALLINT: (2, types.SMALLINT, _number("<h")),
    codes.INT: (4, types.INT, _number("<i")),
    codes.BIGINT: (8, types.BIGINT, _number("<q")),
    codes.REAL: (4, types.REAL, _number("<f")),
    codes.FLOAT: (8, types.FLOAT, _number("<d")),
    codes.SMALLMONEY: (4, types.SMALLMONEY, lambda data: Decimal(f"{_number('<i')(data)}E-4")),
    codes.MONEY: (8, types.MONEY, _money),
    codes.SMALLDATETIME: (4, types.SMALLDATETIME, _smalldatetime),
    codes.DATETIME: (8, types.DATETIME, _datetime),
}
_SIZED = {
    codes.VARBINARY: "varbinary",
    codes.BINARY: "binary",
    codes.VARCHAR: "varchar",
    codes.CHAR: "char",
    codes.NVARCHAR: "nvarchar",
    codes.NCHAR: "nchar",
}
_LONG = {codes.IMAGE: codes.VARBINARY, codes.TEXT: codes.VARCHAR, codes.NTEXT: codes.NVARCHAR}


def _sized(code: int, size: int, fields: Fields) -> Reader:
    kind = types.NAMED[_SIZED[code]]
    decode: Decode = bytes
    if kind.family is types.Family.STRING:
        is_utf8 = fields.raw(5)[3] & _UTF8_FLAG
        decode = from_wide if kind.is_unicode else bytes.decode if is_utf8 else from_narrow
    if size == codes.MAX_SIZE:
        return Reader(varying(kind, MAX), _take_chunks, decode)
    length = max(1, min(size // 2 if kind.is_unicode else size, types.LONGEST[kind.name]))
    return Reader(_of_length(kind, length), _take_sized, decode)


@lru_cache(maxsize=256)
def _of_length(kind: SqlType, length: int) -> SqlType:
    return replace(kind, length=length)


def _decimal(precision: int, scale: int) -> Reader:
    if not 1 <= precision <= types.MAX_PRECISION or scale > precision:
        message = f"a parameter cannot have the type decimal({precision},{scale})"
        raise SqlError(8016, message, sqlstate="22023")

    def decode(data: bytes) -> Decimal:
        digits = int.from_bytes(data[1:], "little")
        if digits >= 10**precision or not data:
            raise ValueError
        return Decimal(f"{digits if data[0] else -digits}E-{scale}")

    return Reader(types.decimal(precision, scale), _take_small, decode)


def _date(data: bytes) -> date:
    return date.fromordinal(int.from_bytes(data, "little") + 1)


def _with_time(code: int, scale: int) -> Reader:
    if scale > 7:
        raise malformed(f"a time cannot have {scale} digits after the point")
    size = codes.time_size(scale)

    def clock(data: bytes) -> time:
        since_midnight = timedelta(microseconds=int.from_bytes(data, "little") * 10**6 // 10**scale)
        if since_midnight.days:
            raise ValueError
        return (datetime.min + since_midnight).time()

    def moment(data: bytes) -> datetime:
        return datetime.combine(_date(data[size : size + 3]), clock(data[:size]))

    def zoned(data: bytes) -> datetime:
        (minutes,) = struct.unpack("<h", data[size + 3 :])
        if abs(minutes) > _LONGEST_OFFSET:
            raise ValueError
        return moment(data).replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=minutes)))

    kinds: dict[int, tuple[SqlType, Decode]] = {
        codes.TIME: (types.TIME, clock),
        codes.DATETIME2: (types.DATETIME2, moment),
        codes.DATETIMEOFFSET: (types.DATETIMEOFFSET, zoned),
    }
    kind, decode = kinds[code]

    def to_seven_digits(data: bytes) -> Value:
        return with_seventh_digit(decode(data), int.from_bytes(data[:size], "little") % 10)

    return Reader(
        replace(kind, scale=scale), _take_small, to_seven_digits if scale == 7 else decode
    )


def _xml(data: bytes) -> Value:
    return parameter_value(from_wide(data).removeprefix("\ufeff"), types.XML)


def _variant(data: bytes) -> Value:
    fields = Fields(data)
    code = fields.number(1)
    details = Fields(fields.counted(1))
    if code in _FIXED:
        return _FIXED[code][2](fields.rest())
    reader = _sized(code, 1, details) if code in _SIZED else _with_details(code, details)
    return reader.decode(fields.rest())

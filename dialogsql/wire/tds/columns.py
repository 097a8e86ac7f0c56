"""How the values of each type are written."""

import struct
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import MAX, Family, SqlType, Value
from dialogsql.wire.tds import type_codes as codes
from dialogsql.wire.tds.fields import COLLATION, little, narrow, wide

Encode = Callable[[Value], bytes]

_INTEGER_SIZES = {"tinyint": 1, "smallint": 2, "int": 4, "bigint": 8}
_LONGEST_SIZED = 8000  # bytes
_LONGEST_VARIANT = 8009


class Form(NamedTuple):
    info: bytes  # the TYPE_INFO
    write: Encode  # any value but NULL, with its size
    null: bytes  # empty in a column that is NOT NULL

    def not_null(self) -> "Form":
        """SqlClient reads a NOT NULL column's values with no size, whatever its TYPE_INFO says."""
        if self.info[0] not in codes.NOT_NULL:
            return self._replace(null=b"")
        code = codes.NOT_NULL[self.info[0]][self.info[1]]
        return Form(bytes([code]), lambda value: self.write(value)[1:], b"")


def form_of(kind: SqlType, values: Iterable[Value]) -> Form:
    """The form of a column that holds these values, NULLs aside.

    Some of our values do not fit the type of the same name, such as an emoji in an nvarchar(1) or
    PostgreSQL's numeric. The column is then made wider, so that no value is cut.
    """
    match kind.family:
        case Family.NULL | Family.INTEGER:
            return _integer(kind, list(values))
        case Family.BIT | Family.BOOLEAN:
            return _small(codes.ANY_BIT, 1, lambda bit: b"\1" if bit else b"\0")
        case Family.FLOAT:
            layout = struct.Struct("<f" if kind.name == "real" else "<d")
            return _small(codes.ANY_FLOAT, layout.size, layout.pack)
        case Family.DECIMAL:
            return _decimal(kind, list(values))
        case Family.MONEY if kind.name == "smallmoney":
            return _small(codes.ANY_MONEY, 4, lambda amount: struct.pack("<i", _scaled(amount, 4)))
        case Family.MONEY:
            return _small(codes.ANY_MONEY, 8, _money)
        case Family.GUID:
            return _small(codes.GUID, 16, lambda text: UUID(text).bytes_le)
        case Family.DATE | Family.TIME | Family.DATETIME | Family.ZONED:
            return _temporal(kind)
        case Family.BINARY:
            code = codes.BINARY if kind.is_padded else codes.VARBINARY
            return _sized(code, codes.VARBINARY, kind.length, bytes, values, b"")
        case Family.STRING if kind.name in ("char", "varchar"):
            code = codes.CHAR if kind.is_padded else codes.VARCHAR
            return _sized(code, codes.VARCHAR, kind.length, narrow, values, COLLATION)
        case Family.STRING if kind.length not in (None, MAX):
            code = codes.NCHAR if kind.is_padded else codes.NVARCHAR
            return _sized(code, codes.NVARCHAR, 2 * (kind.length or 1), wide, values, COLLATION)
        case Family.XML:
            return _chunked(bytes([codes.XML, 0]), lambda document: wide(str(document)))
        case Family.VARIANT if all(map(_fits_a_variant, values)):
            return Form(bytes([codes.VARIANT]) + little(_LONGEST_VARIANT, 4), _variant, bytes(4))
    return _as_text(kind)


def _small(code: int, size: int, encode: Encode, details: bytes | None = None) -> Form:
    """A type of fixed size. Its TYPE_INFO has that size, unless it has other `details`."""
    head = bytes([size])
    info = bytes([code]) + (head if details is None else details)
    return Form(info, lambda value: head + encode(value), b"\0")


def _sized(
    code: int,
    varying_code: int,
    size: int | None,
    encode: Encode,
    values: Iterable[Value],
    collation: bytes,
) -> Form:
    if size is not None and size != MAX:
        size = max(size, 1, max((len(encode(each)) for each in values), default=0))
    if size is None or not 0 < size <= _LONGEST_SIZED:
        return _chunked(bytes([varying_code]) + little(codes.MAX_SIZE, 2) + collation, encode)

    def write(value: Value) -> bytes:
        data = encode(value)
        return little(len(data), 2) + data

    return Form(bytes([code]) + little(size, 2) + collation, write, little(codes.MAX_SIZE, 2))


def _chunked(info: bytes, encode: Encode) -> Form:
    def write(value: Value) -> bytes:
        data = encode(value)
        chunk = little(len(data), 4) + data if data else b""
        return little(len(data), 8) + chunk + bytes(4)

    return Form(info, write, little(codes.CHUNKED_NULL, 8))


def _as_text(kind: SqlType) -> Form:
    show = displayer(kind)
    return _sized(0, codes.NVARCHAR, MAX, lambda value: wide(show(value)), (), COLLATION)


def _integer(kind: SqlType, values: list[int]) -> Form:
    name = kind.name if kind.name in _INTEGER_SIZES else "int"
    least, greatest = types.INTEGER_RANGES[name]
    if values and not least <= min(values) <= max(values) <= greatest:
        name = "bigint"
    size, is_signed = _INTEGER_SIZES[name], name != "tinyint"
    return _small(codes.ANY_INT, size, lambda n: n.to_bytes(size, "little", signed=is_signed))


def _scaled(number: Decimal, scale: int) -> int:
    """Exact, where Decimal's own arithmetic would round to 28 digits."""
    numerator, denominator = number.as_integer_ratio()
    scaled: int = numerator * 10**scale // denominator
    return scaled


def _decimal(kind: SqlType, values: list[Decimal]) -> Form:
    if kind.precision is None:
        scale = max((-min(0, int(each.as_tuple().exponent)) for each in values), default=0)
        whole = max((each.adjusted() + 1 for each in values), default=1)
        if max(whole, 0) + scale > types.MAX_PRECISION:
            return _as_text(kind)
        kind = replace(kind, precision=types.MAX_PRECISION, scale=scale)
    precision, scale = kind.precision or 1, kind.scale or 0
    size = 4 if precision <= 9 else 8 if precision <= 19 else 12 if precision <= 28 else 16

    def encode(number: Decimal) -> bytes:
        return bytes([number >= 0]) + little(abs(_scaled(number, scale)), size)

    code = codes.NUMERIC if kind.name == "numeric" else codes.DECIMAL
    return _small(code, size + 1, encode, bytes([size + 1, precision, scale]))


def _money(amount: Decimal) -> bytes:
    return struct.pack("<iI", *divmod(_scaled(amount, 4), 2**32))


def _microseconds(clock: time | datetime) -> int:
    return ((clock.hour * 60 + clock.minute) * 60 + clock.second) * 10**6 + clock.microsecond


def _datetime(moment: datetime) -> bytes:
    ticks = (_microseconds(moment) * codes.TICKS_PER_SECOND + 500_000) // 10**6
    carried, ticks = divmod(ticks, 24 * 3600 * codes.TICKS_PER_SECOND)
    return struct.pack("<iI", (moment - codes.DAY_ZERO).days + carried, ticks)


def _smalldatetime(moment: datetime) -> bytes:
    return struct.pack("<HH", (moment - codes.DAY_ZERO).days, moment.hour * 60 + moment.minute)


def _temporal(kind: SqlType) -> Form:
    scale = kind.scale or 0
    size, details = codes.time_size(scale), bytes([scale])

    def day(value: Value) -> bytes:
        return little(value.toordinal() - 1, 3)

    def clock(value: Value) -> bytes:
        return little((_microseconds(value) * 10 + seventh_digit(value)) // 10 ** (7 - scale), size)

    def zoned(moment: datetime) -> bytes:
        minutes = (moment.utcoffset() or timedelta()) // timedelta(minutes=1)
        in_utc = with_seventh_digit(moment.astimezone(UTC), seventh_digit(moment))
        return clock(in_utc) + day(in_utc) + struct.pack("<h", minutes)

    match kind.family:
        case Family.DATE:
            return _small(codes.DATE, 3, day, b"")
        case Family.TIME:
            return _small(codes.TIME, size, clock, details)
        case Family.ZONED:
            return _small(codes.DATETIMEOFFSET, size + 5, zoned, details)
    if kind.name == "datetime":
        return _small(codes.ANY_DATETIME, 8, _datetime)
    if kind.name == "smalldatetime":
        return _small(codes.ANY_DATETIME, 4, _smalldatetime)
    return _small(codes.DATETIME2, size + 3, lambda value: clock(value) + day(value), details)


def _fits_a_variant(value: Value) -> bool:
    data = wide(value) if isinstance(value, str) else value
    return not isinstance(data, bytes) or len(data) <= _LONGEST_SIZED


def _variant(value: Value) -> bytes:
    """The type of the value, its details, and the value without its size."""
    kind = type_of(value)
    form = form_of(kind, [value])
    code, details, data = form.info[0], form.info[1:], form.write(value)[1:]
    if code in codes.NOT_NULL:
        code, details = codes.NOT_NULL[code][details[0]], b""
    elif kind.family is Family.DECIMAL:
        details, data = details[1:], data.ljust(17, b"\0")  # SqlClient reads that many regardless
    elif kind.family in (Family.STRING, Family.BINARY):
        details, data = details[2:] + details[:2], data[1:]
    return little(2 + len(details) + len(data), 4) + bytes([code, len(details)]) + details + data

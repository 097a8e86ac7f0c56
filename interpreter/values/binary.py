"""Values as bytes, laid out as SQL Server lays them out.

A message body is its value's conversion to varbinary, so these must be exact: varchar is
Windows-1252, nvarchar is UTF-16LE, and a whole number is big-endian.
"""

import codecs
import re
import struct
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning
from dialogsql.interpreter.values import datetimes, numbers
from dialogsql.interpreter.values.compiled import OnOddText, Warn
from dialogsql.interpreter.values.failures import bounded, excerpt, unconvertible
from dialogsql.interpreter.values.types import GUID, VARBINARY_MAX, Family, SqlType, Value

# Windows maps the five bytes that its code page leaves undefined to themselves.
_CHARACTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_BYTES = codecs.charmap_build(_CHARACTERS)
_GUID = r"\{?([0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})"

FIXED_SIZES = {
    "bit": 1,
    "boolean": 1,
    "tinyint": 1,
    "smallint": 2,
    "int": 4,
    "bigint": 8,
    "smallmoney": 4,
    "money": 8,
    "real": 4,
    "float": 8,
    "date": 3,
    "smalldatetime": 4,
    "datetime": 8,
    "uniqueidentifier": 16,
    "uuid": 16,
}

_CHARACTER_LOST = SqlWarning(
    "a character of a varchar became '?' when it was converted to binary",
    detail="As in SQL Server, the bytes of a varchar are Windows-1252, which lacks that character.",
    hint="Write N'...' and use nvarchar to keep it.",
    once=True,
)


def text_encoder(source: SqlType, warn: Warn | None) -> Callable[[str], bytes]:
    if source.is_unicode:
        return lambda text: bounded(text.encode("utf-16-le", "replace"))

    def encode(text: str) -> bytes:
        if text.isascii():
            return text.encode()
        data = codecs.charmap_encode(text, "replace", _BYTES)[0]
        if warn and data.count(b"?") > text.count("?"):
            warn(_CHARACTER_LOST)
        return data

    return encode


def decode_varchar(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", _CHARACTERS)[0]


def decode_nvarchar(data: bytes) -> str:
    return (data + b"\0" * (len(data) % 2)).decode("utf-16-le", "replace")


def text_decoder(target: SqlType, on_odd_text: OnOddText | None) -> Callable[[bytes], str]:
    """Most nvarchars have a zero byte and few varchars have, so observers hear of the rest."""
    is_wide = target.is_unicode
    plainly = decode_nvarchar if is_wide else decode_varchar

    def decode(data: bytes) -> str:
        if (0 in data) != is_wide and on_odd_text:
            on_odd_text(data, target)
        return plainly(data)

    return decode


def hex_text(data: bytes, prefix: str = "0x") -> str:
    return prefix + data.hex().upper()


def read_hex(text: str, prefix: str) -> bytes:
    """CONVERT's styles 1 (with 0x) and 2 (without)."""
    digits = text.rstrip(" ")[len(prefix) :]
    is_hex = len(digits) % 2 == 0 and re.fullmatch("[0-9A-Fa-f]*", digits)
    if not is_hex or text[: len(prefix)].lower() != prefix:
        raise unconvertible(8114, text, VARBINARY_MAX)
    return bytes.fromhex(digits)


def read_bytea(text: str) -> bytes:
    return read_hex(text, "\\x") if text.startswith("\\x") else text.encode("utf-8", "replace")


def read_guid(text: str) -> str:
    """As in SQL Server, whatever follows the 36 characters is ignored."""
    if match := re.match(_GUID, text):
        return match[1].upper()
    raise SqlError(
        8169,
        f"cannot convert {excerpt(text)} to {GUID}",
        sqlstate="22P02",
        hint="One looks like '6F9619FF-8B86-D011-B42D-00C04FC964FF'.",
        aborts=Aborts.TRANSACTION,
    )


def _swap_guid_order(data: bytes) -> bytes:
    """The first three groups are stored little-endian."""
    return data[3::-1] + data[5:3:-1] + data[7:5:-1] + data[8:]


def guid_bytes(guid: str) -> bytes:
    return _swap_guid_order(bytes.fromhex(guid.replace("-", "")))


def guid_from(data: bytes) -> str:
    digits = _swap_guid_order(data[:16].ljust(16, b"\0")).hex().upper()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def number_bytes(number: Value, source: SqlType) -> bytes:
    if source.family is Family.FLOAT:
        return struct.pack(">f" if source.name == "real" else ">d", number)
    if source.family is Family.DECIMAL:
        scale = numbers.scale_of(number)
        whole = abs(int(numbers.EXACT.scaleb(number, scale)))
        header = bytes([source.precision or 38, scale, 0, number >= 0])
        return header + whole.to_bytes(max((whole.bit_length() + 31) // 32, 1) * 4, "little")
    whole = int(number * 10_000 if source.family is Family.MONEY else number)
    return whole.to_bytes(FIXED_SIZES[source.name], signed=source.name != "tinyint")


def number_from(data: bytes, target: SqlType) -> Value:
    """Extra bytes are dropped from the left, and missing ones are zeros."""
    if target.family is Family.DECIMAL:
        if not 8 <= len(data) <= 20 or not data[1] <= data[0] <= 38:
            raise unconvertible(8114, hex_text(data[:40]), target)
        whole = int.from_bytes(data[4:], "little") * (1 if data[3] else -1)
        return numbers.fitter(target)(numbers.EXACT.scaleb(Decimal(whole), -data[1]))
    size = FIXED_SIZES[target.name]
    whole = int.from_bytes(data[-size:].rjust(size, b"\0"), signed=target.name != "tinyint")
    if target.family is Family.MONEY:
        return Decimal(whole).scaleb(-4)
    return int(whole != 0) if target.family is Family.BIT else whole


def moment_bytes(value: date, source: SqlType) -> bytes:
    """A date, a datetime or a smalldatetime."""
    if not isinstance(value, datetime):
        return (value.toordinal() - 1).to_bytes(3, "little")
    elapsed = value - datetimes.DAY_ZERO
    if source.name == "smalldatetime":
        return struct.pack(">HH", elapsed.days, elapsed.seconds // 60)
    ticks = elapsed.seconds * datetimes.TICKS_PER_SECOND + datetimes.ticks(elapsed.microseconds)
    return struct.pack(">iI", elapsed.days, ticks)


def moment_from(data: bytes, target: SqlType) -> Value:
    if target.family is Family.DATE:
        return datetimes.shifted(date.min, target, days=int.from_bytes(data[:3], "little"))
    if target.name == "smalldatetime":
        days, minutes = struct.unpack(">HH", data[-4:].rjust(4, b"\0"))
        clock = timedelta(minutes=minutes)
    else:
        days, ticks = struct.unpack(">iI", data[-8:].rjust(8, b"\0"))
        clock = timedelta(seconds=ticks / datetimes.TICKS_PER_SECOND)
    if clock.days:
        raise unconvertible(210, hex_text(data[:40]), target)
    return datetimes.shifted(datetimes.DAY_ZERO + clock, target, days=days)

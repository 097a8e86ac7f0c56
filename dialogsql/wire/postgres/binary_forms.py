"""Values in PostgreSQL's binary format. A reader raises ValueError or the like for bad bytes."""

import struct
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.values.types import Value
from dialogsql.wire.postgres.requests import decoded

_EPOCH = datetime(2000, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DAY = timedelta(days=1)
_POSITIVE, _NEGATIVE = 0, 0x4000
_JSONB_VERSION = b"\x01"


class Form(NamedTuple):
    write: Callable[[Value], bytes]
    read: Callable[[bytes], Value]
    size: int = -1  # of every value, if they are all alike


def packed(code: str) -> Form:
    layout = struct.Struct("!" + code)
    return Form(layout.pack, lambda data: layout.unpack(data)[0], layout.size)


def _counted(code: str, epoch: date, unit: timedelta) -> Form:
    """A moment as a number of units since the epoch."""
    number = packed(code)
    return Form(
        lambda moment: number.write((moment - epoch) // unit),
        lambda data: epoch + number.read(data) * unit,
        number.size,
    )


def _read_time(data: bytes) -> time:
    moment: datetime = TIMESTAMP.read(data)
    if moment.date() != _EPOCH.date():
        raise ValueError
    return moment.time()


def _write_interval(interval: timedelta) -> bytes:
    days, rest = divmod(abs(interval), _DAY)
    sign = -1 if interval < timedelta() else 1
    return struct.pack("!qii", sign * (rest // _MICROSECOND), sign * days, 0)


def _read_interval(data: bytes) -> timedelta:
    microseconds, days, months = struct.unpack("!qii", data)
    if months:
        raise unsupported("an interval of months or years", "Use DATEADD.")
    return timedelta(days=days, microseconds=microseconds)


def _write_numeric(number: Decimal) -> bytes:
    """Digits in base 10,000. The weight is the power of the first."""
    whole, _, fraction = f"{number.copy_abs():f}".partition(".")
    whole = "0" * (-len(whole) % 4) + whole
    figures = whole + fraction + "0" * (-len(fraction) % 4)
    digits = [int(figures[start : start + 4]) for start in range(0, len(figures), 4)]
    weight = len(whole) // 4 - 1
    while digits and digits[-1] == 0:
        digits.pop()
    while digits and digits[0] == 0:
        digits.pop(0)
        weight -= 1
    sign = _NEGATIVE if number < 0 else _POSITIVE
    head = struct.pack("!HhHH", len(digits), weight if digits else 0, sign, len(fraction))
    return head + struct.pack(f"!{len(digits)}H", *digits)


def _read_numeric(data: bytes) -> Decimal:
    count, weight, sign, scale = struct.unpack_from("!HhHH", data)
    digits = struct.unpack(f"!{count}H", data[8:])
    if sign not in (_POSITIVE, _NEGATIVE) or any(digit > 9999 for digit in digits):
        raise ValueError  # the other signs are NaN and the infinities
    kept = max(0, 4 * (weight + 1) + scale)
    figures = "".join(f"{digit:04}" for digit in digits).ljust(kept, "0")[:kept]
    return Decimal(f"{'-' if sign else ''}0{figures}e-{scale}")


def _read_jsonb(data: bytes) -> str:
    if not data.startswith(_JSONB_VERSION):
        raise ValueError
    return decoded(data[1:])


TEXT = Form(lambda text: text.encode(errors="replace"), decoded)
BYTES = Form(bytes, bytes)
NUMERIC = Form(_write_numeric, _read_numeric)
GUID = Form(lambda guid: UUID(guid).bytes, lambda data: str(UUID(bytes=data)).upper(), 16)
DATE = _counted("i", _EPOCH.date(), _DAY)
TIMESTAMP = _counted("q", _EPOCH, _MICROSECOND)
TIMESTAMPTZ = _counted("q", _ZONED_EPOCH, _MICROSECOND)
TIME = Form(lambda clock: TIMESTAMP.write(datetime.combine(_EPOCH, clock)), _read_time, 8)
INTERVAL = Form(_write_interval, _read_interval, 16)
JSONB = Form(lambda text: _JSONB_VERSION + TEXT.write(text), _read_jsonb)

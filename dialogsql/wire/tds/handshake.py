"""PRELOGIN, by which the two sides agree on encryption, and LOGIN7."""

import struct
from enum import IntEnum
from typing import NamedTuple

from dialogsql.wire.tds.fields import Fields, from_wide, malformed
from dialogsql.wire.tds.packets import LARGEST_PACKET, SMALLEST_PACKET, USUAL_PACKET

SERVER_VERSION = bytes([16, 0, 0, 0])
TDS_7_3, TDS_7_4 = 0x730A0003, 0x74000004

_VERSION, _ENCRYPTION, _INSTANCE, _THREAD, _MARS, _LAST_OPTION = 0, 1, 2, 3, 4, 0xFF
_OPTION = struct.Struct("!BHH")  # its kind, and the offset and length of its value
_INTEGRATED_SECURITY = 0x80
# A password's bytes have their halves swapped and are then mixed with 0xA5.
_UNSCRAMBLE = bytes(((byte ^ 0xA5) << 4 | (byte ^ 0xA5) >> 4) & 0xFF for byte in range(256))


class Encryption(IntEnum):
    OFF = 0  # which still encrypts the login
    ON = 1
    NOT_SUPPORTED = 2
    REQUIRED = 3


class Prelogin(NamedTuple):
    encryption: Encryption
    wants_mars: bool


class Login7(NamedTuple):
    version: int
    packet_size: int
    is_integrated: bool
    host: str
    user: str
    password: str
    program: str
    language: str
    database: str


def read_prelogin(body: bytes) -> Prelogin:
    fields, options = Fields(body), {}
    while fields.peek() != _LAST_OPTION:
        kind, offset, length = _OPTION.unpack(fields.raw(_OPTION.size))
        options[kind] = Fields(body, offset).raw(min(length, 1))
    encryption = int.from_bytes(options.get(_ENCRYPTION) or bytes([Encryption.NOT_SUPPORTED]))
    if encryption > max(Encryption):
        raise malformed(f"the kind of encryption {encryption} is not supported")
    return Prelogin(Encryption(encryption), options.get(_MARS) == b"\1")


def prelogin_answer(encryption: Encryption) -> bytes:
    options = {
        _VERSION: SERVER_VERSION + bytes(2),
        _ENCRYPTION: bytes([encryption]),
        _INSTANCE: b"\0",
        _THREAD: b"",
        _MARS: b"\0",
    }
    table, offset = b"", len(options) * _OPTION.size + 1
    for kind, value in options.items():
        table += _OPTION.pack(kind, offset, len(value))
        offset += len(value)
    return table + bytes([_LAST_OPTION]) + b"".join(options.values())


def read_login(body: bytes) -> Login7:
    """The fixed part gives the offset and length of each string."""

    def number(position: int, size: int) -> int:
        return Fields(body, position).number(size)

    def data(position: int) -> bytes:
        length = number(position + 2, 2)
        return Fields(body, number(position, 2)).raw(2 * length) if length else b""

    return Login7(
        version=number(4, 4),
        packet_size=max(SMALLEST_PACKET, min(number(8, 4) or USUAL_PACKET, LARGEST_PACKET)),
        is_integrated=bool(number(25, 1) & _INTEGRATED_SECURITY),
        host=from_wide(data(36)),
        user=from_wide(data(40)),
        password=from_wide(data(44).translate(_UNSCRAMBLE)),
        program=from_wide(data(48)),
        language=from_wide(data(64)),
        database=from_wide(data(68)),
    )

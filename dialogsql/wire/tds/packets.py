"""A message travels in packets, each with a header of eight bytes. The last has the END flag."""

import struct
from typing import NamedTuple

from dialogsql.wire.tds.fields import malformed

BATCH, OLD_LOGIN, RPC, REPLY, ATTENTION, BULK_LOAD = 0x01, 0x02, 0x03, 0x04, 0x06, 0x07
TRANSACTION, LOGIN, PRELOGIN = 0x0E, 0x10, 0x12
_KINDS = (BATCH, OLD_LOGIN, RPC, ATTENTION, BULK_LOAD, TRANSACTION, LOGIN, PRELOGIN)
_OTHER_PROTOCOLS = {
    0x16: "it starts with TLS, as TDS 8.0 does. Use Encrypt=yes in place of Encrypt=strict",
    0x53: "it uses MARS, which is not supported",
}

END, IGNORE, RESET, RESET_BUT_TRANSACTION = 0x01, 0x02, 0x08, 0x10

SMALLEST_PACKET, USUAL_PACKET, LARGEST_PACKET = 512, 4096, 32767
MAX_LOGIN_BYTES = 128 * 2**10
_HEADER = struct.Struct("!BBHHBx")  # kind, flags, length, session, packet number


class Message(NamedTuple):
    kind: int
    flags: int  # of all its packets together
    body: bytes | None  # None if it was over the limit, and so was not kept


class Inbox:
    """Joins packets into messages. After an error, the next packet cannot be found."""

    def __init__(self) -> None:
        self.limit = MAX_LOGIN_BYTES
        self._unread = bytearray()
        self._kind: int | None = None  # of the message that has begun
        self._flags = 0
        self._body: bytearray | None = bytearray()

    def feed(self, data: bytes) -> None:
        self._unread += data

    def take_unread(self) -> bytes:
        """What follows the last message, for when the stream turns into TLS."""
        unread, self._unread = self._unread, bytearray()
        return bytes(unread)

    def take(self) -> Message | None:
        while self._unread:
            self._check_kind(self._unread[0])
            if len(self._unread) < _HEADER.size:
                break
            kind, flags, length, _, _ = _HEADER.unpack_from(self._unread)
            if not _HEADER.size <= length <= LARGEST_PACKET:
                raise malformed(f"a packet claims to have {length:,} bytes")
            if len(self._unread) < length:
                break
            self._kind = kind
            self._flags |= flags
            if self._body is not None:
                self._body += self._unread[_HEADER.size : length]
                if len(self._body) > self.limit:
                    self._body = None
            del self._unread[:length]
            if flags & END:
                body = None if self._body is None else bytes(self._body)
                message = Message(kind, self._flags, body)
                self._kind, self._flags, self._body = None, 0, bytearray()
                return message
        return None

    def _check_kind(self, kind: int) -> None:
        if kind not in _KINDS:
            raise malformed(_OTHER_PROTOCOLS.get(kind) or f"there is no packet of type {kind}")
        if self._kind not in (None, kind):
            raise malformed("a message changes its type between packets")


class Packer:
    """Cuts outgoing messages into packets."""

    def __init__(self, kind: int = REPLY, size: int = USUAL_PACKET, session: int = 0) -> None:
        self._kind = kind
        self._room = size - _HEADER.size
        self._session = session % 2**16
        self._number = 0
        self._pending = bytearray()

    def add(self, data: bytes) -> list[bytes]:
        """The packets that are now full. Something is always kept back for the last."""
        self._pending += data
        packets = []
        while len(self._pending) > self._room:
            packets.append(self._packet(0))
        return packets

    def flush(self) -> list[bytes]:
        """A short packet in the middle of a message."""
        return [self._packet(0)] if self._pending else []

    def end(self, data: bytes = b"") -> list[bytes]:
        packets = [*self.add(data), self._packet(END)]
        self._number = 0
        return packets

    def _packet(self, flags: int) -> bytes:
        body = self._pending[: self._room]
        del self._pending[: self._room]
        self._number = (self._number + 1) % 256
        length = _HEADER.size + len(body)
        return _HEADER.pack(self._kind, flags, length, self._session, self._number) + body

"""A SQL Server client that speaks in raw TDS messages, and sums replies up in a few words."""

import struct

from wire_kit import Socket, wait_until

from dialogsql.wire.tds.fields import Fields
from dialogsql.wire.tds.parameters import read_type

BATCH, RPC, ATTENTION, BULK_LOAD, TRANSACTION, LOGIN, PRELOGIN = 1, 3, 6, 7, 14, 16, 18
COLLATION = bytes.fromhex("0904D00034")


def wide(text):
    return text.encode("utf-16-le")


def counted(data, size):
    return len(data).to_bytes(size, "little") + data


def name(text):
    return bytes([len(text)]) + wide(text)


def packets(kind, body=b"", flags=0, size=4088):
    starts = range(0, len(body) or 1, size)
    return b"".join(
        struct.pack("!BBHI", kind, flags | (start == starts[-1]), 8 + len(part), 0) + part
        for start in starts
        for part in [body[start : start + size]]
    )


def prelogin(encryption=2, mars=0):
    table = struct.pack("!BHHBHHB", 1, 11, 1, 4, 12, 1, 0xFF)
    return packets(PRELOGIN, table + bytes([encryption, mars]))


def login(user="raw", password="", database="", version=0x74000004, integrated=False):
    scrambled = bytes((byte << 4 & 0xFF | byte >> 4) ^ 0xA5 for byte in wide(password))
    strings = [wide("desk"), wide(user), scrambled, wide("kit"), *[b""] * 4, wide(database)]
    table, data = b"", b""
    for each in strings:
        table += struct.pack("<HH", 94 + len(data), len(each) // 2)
        data += each
    head = struct.pack("<III13xB10x", 94 + len(data), version, 4096, 0x80 * integrated)
    return packets(LOGIN, head + table + bytes(22) + data)


def headers(notify=None):
    """`notify` is a message and options, and perhaps a timeout."""
    listed = [struct.pack("<HQI", 2, 0, 1)]
    if notify:
        texts = b"".join(counted(wide(each), 2) for each in notify[:2])
        listed.append(b"\1\0" + texts + b"".join(struct.pack("<I", each) for each in notify[2:]))
    joined = b"".join(struct.pack("<I", len(each) + 4) + each for each in listed)
    return struct.pack("<I", len(joined) + 4) + joined


def batch(sql, flags=0, notify=None):
    return packets(BATCH, headers(notify) + wide(sql), flags)


def typed(value):
    """The TYPE_INFO and value of an int or a str. Bytes are those already."""
    if isinstance(value, int):
        return b"\x26\4\4" + struct.pack("<i", value)
    if isinstance(value, str):
        return b"\xe7\x40\x1f" + COLLATION + counted(wide(value), 2)
    return value


def argument(value, parameter="", flags=0):
    return name(parameter) + bytes([flags]) + typed(value)


def table(type_name, *rows):
    """A table-valued parameter of one int column."""
    column = bytes(6) + b"\x26\4\0"
    listed = b"".join(b"\1\4" + struct.pack("<i", each) for each in rows)
    return b"\xf3\0\0" + name(type_name) + b"\1\0" + column + b"\0" + listed + b"\0"


def call(procedure, *arguments):
    if isinstance(procedure, int):
        head = struct.pack("<HH", 0xFFFF, procedure)
    else:
        head = struct.pack("<H", len(procedure)) + wide(procedure)
    return head + bytes(2) + b"".join(arguments)


def rpc(*calls, notify=None):
    return packets(RPC, headers(notify) + b"\xff".join(calls))


def transaction(kind, payload):
    return packets(TRANSACTION, headers() + struct.pack("<H", kind) + payload)


_DONES = {0xFD: "done", 0xFE: "doneproc", 0xFF: "doneinproc"}
_CHANGES = {1: "database", 8: "begin", 9: "commit", 10: "rollback", 18: "reset"}


def tokens_in(reply):
    """Each token as a tuple. Only the last DONE may say that nothing follows."""
    fields, readers = Fields(reply), []
    while not fields.is_at_end:
        kind = fields.number(1)
        if kind in _DONES:
            status, _, count = struct.unpack("<HHQ", fields.raw(12))
            assert bool(status & 1) != fields.is_at_end
            marks = ["failed"] * bool(status & 2) + ["attention"] * bool(status & 0x20)
            yield (_DONES[kind], *marks, *[count] * bool(status & 0x10))
        elif kind in (0xAA, 0xAB):
            inner = Fields(fields.counted(2))
            number, state, level = struct.unpack("<iBB", inner.raw(6))
            text, _, procedure, line = inner.text(2), inner.text(1), inner.text(1), inner.number(4)
            yield ("error" if kind == 0xAA else "info", number, text, level, state, procedure, line)
        elif kind == 0x81:
            columns = [
                (fields.raw(6), read_type(fields), fields.text(1)) for _ in range(fields.number(2))
            ]
            readers = [reader for _, reader, _ in columns]
            yield ("columns", *(each for _, _, each in columns))
        elif kind == 0xD1:
            yield ("row", *(reader.read(fields) for reader in readers))
        elif kind == 0x79:
            yield ("status", *struct.unpack("<i", fields.raw(4)))
        elif kind == 0xAC:
            position, parameter, _ = fields.number(2), fields.text(1), fields.raw(7)
            yield ("output", position, parameter, read_type(fields).read(fields))
        else:
            assert kind in (0xE3, 0xAD), f"there is no token {kind}"
            body = fields.counted(2)
            yield ("welcome",) if kind == 0xAD else (_CHANGES.get(body[0], "setting"),)


def summary(token):
    return " ".join(map(str, token[:2] if token[0] in ("error", "info") else token))


class RawClient(Socket):
    def log_in(self, **options):
        self.send(prelogin())
        self.message()
        assert "welcome" in self.ask(login(**options))
        return self

    def send(self, data):
        self.socket.sendall(data)

    def packet(self):
        """Whether it ends its message, and its body. The end of the connection does too."""
        head = self.stream.read(8)
        if not head:
            return True, b""
        self.pid = int.from_bytes(head[4:6])
        return head[1] & 1, self.stream.read(int.from_bytes(head[2:4]) - 8)

    def message(self):
        is_last, parts = False, []
        while not is_last:
            is_last, body = self.packet()
            parts.append(body)
        return b"".join(parts)

    def tokens(self, request=b""):
        self.send(request)
        return list(tokens_in(self.message()))

    def ask(self, request=b""):
        return [summary(each) for each in self.tokens(request) if not is_hint(each)]

    def rows(self, sql, **options):
        said = self.tokens(batch(sql, **options))
        assert not [each for each in said if each[0] == "error"]
        return [each[1:] for each in said if each[0] == "row"]


def is_hint(token):
    return token[0] == "info" and token[2].startswith("HINT")


def wait_until_blocked(observer, count=1):
    sql = "SELECT COUNT(*) FROM sys.dm_exec_requests WHERE status = 'suspended'"
    wait_until(lambda: observer.execute(sql).fetchone() == (count,))

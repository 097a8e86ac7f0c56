"""The numbers and strings that messages are made of. Numbers are little-endian."""

import codecs

from dialogsql.engine.errors import Aborts, SqlError

COLLATION = bytes.fromhex("0904D00034")  # SQL_Latin1_General_CP1_CI_AS
# Windows gives the five bytes that code page 1252 leaves out the characters of the same number.
_CODE_PAGE = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_TO_CODE_PAGE = codecs.charmap_build(_CODE_PAGE)


def malformed(problem: str) -> SqlError:
    message = f"the TDS stream is malformed: {problem}"
    return SqlError(4002, message, sqlstate="08P01", severity=20, aborts=Aborts.CONNECTION)


def wide(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def from_wide(data: bytes) -> str:
    if len(data) % 2:
        raise malformed("a Unicode string has an odd number of bytes")
    return data.decode("utf-16-le", "surrogatepass")


def narrow(text: str) -> bytes:
    """As in SQL Server, a character that the code page lacks becomes a question mark."""
    return codecs.charmap_encode(text, "replace", _TO_CODE_PAGE)[0]


def from_narrow(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", _CODE_PAGE)[0]


def little(number: int, size: int) -> bytes:
    return number.to_bytes(size, "little")


def short_text(text: str) -> bytes:
    """B_VARCHAR. What does not fit is cut."""
    data = wide(text)[: 2 * 255]
    return little(len(data) // 2, 1) + data


class Fields:
    """Reads a message from left to right, and never past its end."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data = data
        self._position = position

    @property
    def is_at_end(self) -> bool:
        return self._position >= len(self._data)

    def peek(self) -> int | None:
        return self._data[self._position] if self._position < len(self._data) else None

    def raw(self, size: int) -> bytes:
        start, end = self._position, self._position + size
        if size < 0 or end > len(self._data):
            raise malformed("a field runs past the end of its message")
        self._position = end
        return self._data[start:end]

    def rest(self) -> bytes:
        return self.raw(len(self._data) - self._position)

    def number(self, size: int) -> int:
        start = self._position
        self._position = end = start + size
        if end > len(self._data):
            raise malformed("a field runs past the end of its message")
        return int.from_bytes(self._data[start:end], "little")

    def counted(self, size: int) -> bytes:
        """Bytes, after a count of them that is `size` bytes long."""
        return self.raw(self.number(size))

    def text(self, size: int) -> str:
        """UTF-16, after a count of its characters that is `size` bytes long."""
        return from_wide(self.raw(2 * self.number(size)))

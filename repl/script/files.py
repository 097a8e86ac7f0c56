"""Reads a script as people save it: UTF-8, UTF-16 or Windows-1252, unless told otherwise."""

import sys
from contextlib import nullcontext, suppress

from dialogsql.repl.signals import ShellError

STANDARD_INPUT = "<stdin>"
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_HINT = "If it is text, name its encoding with --encoding, such as --encoding cp1251."
_MOST_MEBIBYTES = 256
_DOS_END_OF_FILE = "\x1a"


def read_script(path: str, encoding: str | None = None) -> str:
    if path == STANDARD_INPUT and sys.stdin is None:
        raise ShellError("standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as file:
            data = file.read(_MOST_MEBIBYTES * 2**20 + 1)
    except (OSError, ValueError) as cause:
        raise file_error(path, cause) from None
    if len(data) > _MOST_MEBIBYTES * 2**20:
        raise ShellError(f"{path}: its size is over the limit of {_MOST_MEBIBYTES} MiB")
    text = _decode(data, encoding)
    if text is None or "\0" in text:
        expected = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise ShellError(f"{path}: cannot be read as {expected} text", _ENCODING_HINT)
    return text.removeprefix("\ufeff").removesuffix(_DOS_END_OF_FILE)


def file_error(path: str, cause: Exception) -> ShellError:
    return ShellError(f"{path}: {getattr(cause, 'strerror', None) or cause}")


def _decode(data: bytes, encoding: str | None) -> str | None:
    if encoding is not None:
        try:
            return data.decode(encoding)
        except UnicodeError:
            return None
    # A guess from statistics takes some valid UTF-8 for a code page. Zero bytes mean UTF-16.
    if b"\0" not in data:
        with suppress(UnicodeError):
            return data.decode("utf-8")
    from charset_normalizer import from_bytes

    best = from_bytes(
        data, cp_isolation=_USUAL_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    return None if best is None else str(best)

"""Text as a terminal shows it: how wide it is, and with no character that could act on it."""

import re
from collections.abc import Sequence

_BREAK = re.compile(r"(?<= )(?! )|(?<=>)(?=<)|(?<=\w[/.])(?=[^\W\d])")
_TAB_STOP = 8
_JOINER = "\u200d"  # holds emoji and some scripts together
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def width(text: str) -> int:
    """In terminal columns. The text has no tabs, line breaks or other control characters."""
    if text.isascii():
        return len(text)
    from wcwidth import wcwidth

    return sum(max(0, wcwidth(character)) for character in text)


def defused(text: str) -> str:
    """The text with control characters spelled out as psql does, but for tabs and line breaks."""
    return _CONTROL.sub(_spell, text)


def printable(text: str) -> str:
    """One line, with all that is invisible or changes the direction of text spelled out."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each == _JOINER else ascii(each)[1:-1] for each in text
    )


def visible_lines(text: str) -> list[str]:
    if text.isprintable():
        return [text]
    return [_expand_tabs(line) for line in defused(text).split("\n")]


def fitted(text: str, columns: int) -> str:
    """One line, cut or padded to exactly this width."""
    line = " ".join(visible_lines(text[: 2 * columns]))
    while line and width(line) > columns:
        line = line[:-1]
    return line + " " * (columns - width(line))


def wrapped(lines: Sequence[str], columns: int) -> list[str]:
    """Break between words, tags or the parts of a URL. Unlike `textwrap`, know wide characters."""
    result = []
    for line in lines:
        current = ""
        for piece in _BREAK.split(line):
            is_too_long = width(piece.rstrip()) > columns
            for part in piece if is_too_long else [piece]:
                if current and width(current + part.rstrip()) > columns:
                    result.append(current.rstrip())
                    current = ""
                current += part
        result.append(current.rstrip())
    return result


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _spell(found: re.Match[str]) -> str:
    code = ord(found[0])
    if found[0] == "\r":
        return "\\r"
    return f"\\x{code:02X}" if code < 0x80 else f"\\u{code:04X}"


def _expand_tabs(line: str) -> str:
    """Unlike `str.expandtabs`, this knows that some characters are two columns wide."""
    *before_tabs, last = line.split("\t")
    padded = (part + " " * (_TAB_STOP - width(part) % _TAB_STOP) for part in before_tabs)
    return "".join(padded) + last

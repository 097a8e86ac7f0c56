r"""The arguments of \copy, in psql's present spelling or its old one."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.interpreter.values.copy_formats import Format, format_of
from dialogsql.script.errors import ShellError

USAGE = "{TABLE [(COLUMNS)] | (QUERY)} {FROM | TO} FILE [CSV] [HEADER]"
_WORD = re.compile(
    r"""[eE]?'(?:[^']|'')*+'|"(?:[^"]|"")*+"|\[(?:[^\]]|\]\])*+\]|[(),;]|[^\s(),;]+"""
)
_ESCAPES = {"\\t": "\t", "\\\\": "\\", "\\b": "\b", "\\f": "\f"}
_TRUTHS = dict.fromkeys(["TRUE", "ON", "1"], True) | dict.fromkeys(["FALSE", "OFF", "0"], False)
_VALUED = ("FORMAT", "DELIMITER", "NULL", "QUOTE", "ESCAPE", "ENCODING")
_REFUSED = ("BINARY", "FORCE", "FREEZE", "DEFAULT", "ON_ERROR", "REJECT_LIMIT", "WHERE", "LOG_")


class Request(NamedTuple):
    subject: str  # a table's name, or a query in parentheses
    columns: str  # with their commas, or empty for all
    is_loading: bool
    path: str | None  # None for standard input or output
    format: Format

    @property
    def query(self) -> str:
        if self.subject.startswith("("):
            return self.subject[1:-1]
        return f"SELECT {self.columns or '*'} FROM {self.subject}"


def bad_copy(problem: str) -> ShellError:
    return ShellError(f"\\copy: {problem}", f"Usage: \\copy {USAGE}")


def read_request(text: str) -> Request:
    words = list(_WORD.finditer(text))
    depth, direction = 0, None
    for position, word in enumerate(words):
        depth += (word[0] == "(") - (word[0] == ")")
        if depth == 0 and position and word[0].upper() in ("FROM", "TO"):
            direction = word
            break
    rest = [word[0] for word in words[position + 1 :]] if direction else []
    if direction is None or not rest:
        raise bad_copy("expected a table, FROM or TO, and a file")
    subject, columns = text[: direction.start()].strip(), ""
    is_loading = direction[0].upper() == "FROM"
    if subject.startswith("("):
        if is_loading or not subject.endswith(")"):
            raise bad_copy("a query can only be copied TO a file")
    elif opening := next((each for each in words[:position] if each[0] == "("), None):
        if words[position - 1][0] != ")":
            raise bad_copy("expected FROM or TO after the columns")
        subject = text[: opening.start()].strip()
        columns = text[opening.end() : words[position - 1].start()]
    return Request(subject, columns, is_loading, _path(rest[0], is_loading), _format(rest[1:]))


def _path(word: str, is_loading: bool) -> str | None:
    if word.upper() in ("PROGRAM", "PSTDIN"):
        raise ShellError(f"\\copy with {word.upper()} is not supported", "Use a file, or stdin.")
    if word.upper() in (("STDIN",) if is_loading else ("STDOUT", "PSTDOUT")):
        return None
    if word.upper() in ("STDIN", "STDOUT", "PSTDOUT"):
        raise bad_copy("write FROM stdin or TO stdout")
    return _unquoted(word)


def _unquoted(word: str) -> str:
    if quoted := re.fullmatch(r"([eE]?)'((?:[^']|'')*)'", word):
        text = quoted[2].replace("''", "'")
        return re.sub(r"\\.", _unescape, text) if quoted[1] else text
    if "'" in word:
        raise bad_copy("unterminated quoted string")
    return word


def _unescape(found: re.Match[str]) -> str:
    if found[0] not in _ESCAPES:
        raise bad_copy(f"cannot use the escape {found[0]}")
    return _ESCAPES[found[0]]


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    pending = [each for each in reversed(words) if each.upper() not in ("WITH", "AS", *"(),;")]
    while pending:
        name = pending.pop().upper()
        if name == "CSV":
            yield "FORMAT", "csv"
        elif name == "HEADER":
            following = _unquoted(pending[-1]).upper() if pending else ""
            yield name, _unquoted(pending.pop()).upper() if following in _TRUTHS else "ON"
        elif name in _VALUED and pending:
            yield name, _unquoted(pending.pop())
        elif name.startswith((*_REFUSED, "MATCH")):
            raise ShellError(f"\\copy with {name} is not supported")
        else:
            raise bad_copy(
                f"{name} needs a value" if name in _VALUED else f"there is no option {name}"
            )


def _format(words: list[str]) -> Format:
    given: dict[str, str] = {}
    for name, value in _options(words):
        if name in given:
            raise bad_copy(f"{name} is given twice")
        given[name] = value
    kind = given.get("FORMAT", "text").lower()
    if kind not in ("csv", "text"):
        raise ShellError(f"\\copy with the format {kind} is not supported", "Use csv or text.")
    encoding = _encoding(given["ENCODING"]) if "ENCODING" in given else None
    try:
        return format_of(given, has_header=_TRUTHS[given.get("HEADER", "OFF")], encoding=encoding)
    except ValueError as cause:
        raise bad_copy(str(cause)) from None


def _encoding(name: str) -> str:
    """PostgreSQL's WIN1252 is Python's cp1252."""
    try:
        found = codecs.lookup(re.sub(r"(?i)^win(?=\d)", "cp", name)).name
        "a".encode(found)
    except (LookupError, ValueError):
        raise bad_copy(f'there is no text encoding "{name}"') from None
    return found

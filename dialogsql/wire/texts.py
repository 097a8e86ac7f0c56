"""From a client's text to statements. It is SQL only: no backslash command or file is in reach."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from dialogsql.engine.errors import SqlError, limit_exceeded
from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.lexer import GO, Lexer
from dialogsql.grammar.source import LINE_BREAK, Source
from dialogsql.interpreter.parsing import parse_text

MAX_TOKENS = 300_000  # parsing does not give way, so every other session waits for it
_LONGEST_REMEMBERED = 2_000
_MAY_HAVE_GO = re.compile(r"(?:^|[\r\n])[ \t]*GO\b", re.I)
_GO_COUNT = re.compile(r"[ \t]*(\d{1,9})?")
_CATALOG_HINT = (
    "There is no pg_catalog, so psql's \\d and \\l do not work. Query sys.objects or sys.databases."
)


class Batch(NamedTuple):
    text: str
    first_line: int = 1
    times: int | None = None  # None unless GO ends it


def batches_of(text: str) -> Iterator[Batch]:
    """The text cut at its GO lines."""
    check_size(text)
    source, start = Source(text), 0
    for token in Lexer(text).tokens if _MAY_HAVE_GO.search(text) else ():
        if token.kind == GO:
            count = _GO_COUNT.match(text, token.end)
            times = int(count[1]) if count and count[1] else 1
            yield Batch(text[start : token.start], source.line_at(start), times)
            line_end = LINE_BREAK.search(text, token.end)
            start = line_end.end() if line_end else len(text)
    yield Batch(text[start:], source.line_at(start) if start else 1)


def check_size(text: str) -> None:
    if len(text) > MAX_TOKENS and any(islice(scanner.scan(text), MAX_TOKENS, None)):
        error = limit_exceeded("the number of tokens in one message", f"{MAX_TOKENS:,}")
        error.hint = "Send the statements in several messages."
        raise error


def statements_of(batch: Batch, style: Literal["dollar"] | None) -> Sequence[nodes.Statement]:
    parse = _parse_remembered if len(batch.text) <= _LONGEST_REMEMBERED else _parse
    return parse(batch.text, batch.first_line, style)


def add_catalog_hint(error: SqlError, text: str) -> None:
    if re.search(r"\bFROM\s+pg_catalog\.pg_\w+\s", text) and error.sqlstate[:2] in ("42", "0A"):
        error.hint = _CATALOG_HINT


def first_word(statement: nodes.Statement) -> str:
    """The tag of a statement that has none in the shell, since the protocol needs one."""
    word = re.match(r"\w*", statement.span.text)
    return word[0].upper() if word else ""


def _parse(
    text: str, first_line: int, style: Literal["dollar"] | None
) -> Sequence[nodes.Statement]:
    return parse_text(Source(text, None, first_line), style)


_parse_remembered = lru_cache(maxsize=256)(_parse)

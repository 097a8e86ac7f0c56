"""From a client's text to statements. It is SQL only: no backslash command or file is in reach."""

import re
from collections.abc import Iterator, Sequence

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.lexer import GO, Lexer
from dialogsql.grammar.source import LINE_BREAK, Source, TsqlSource
from dialogsql.wire.transport.limits import check_size

_MAY_HAVE_GO = re.compile(r"(?:^|[\r\n])[ \t]*GO\b", re.I)
_GO_COUNT = re.compile(r"[ \t]*(\d{1,9})?")
_CATALOG_HINT = (
    "Only a part of pg_catalog is here, so psql's \\d and \\l do not work. "
    "Query information_schema.tables, or use \\d at the server's own prompt."
)


def batches_of(text: str) -> Iterator[tuple[Source, int | None]]:
    """The text cut at its GO lines. Each part comes with its GO's count, and the last with None."""
    check_size(text)
    source, start = Source(text), 0
    for token in Lexer(text).tokens if _MAY_HAVE_GO.search(text) else ():
        if token.kind == GO:
            count = _GO_COUNT.match(text, token.end)
            times = int(count[1]) if count and count[1] else 1
            yield Source(text[start : token.start], None, source.line_at(start)), times
            line_end = LINE_BREAK.search(text, token.end)
            start = line_end.end() if line_end else len(text)
    yield Source(text[start:], None, source.line_at(start) if start else 1), None


def add_catalog_hint(error: SqlError, text: str) -> None:
    if re.search(r"\bFROM\s+pg_catalog\.pg_\w+\s", text) and error.sqlstate[:2] in ("42", "0A"):
        error.hint = _CATALOG_HINT


def first_word(statement: nodes.Statement) -> str:
    """The tag of a statement that has none in the shell, since the protocol needs one."""
    word = re.match(r"\w*", statement.span.text)
    return word[0].upper() if word else ""


def is_postgres(statement: nodes.Statement) -> bool:
    """In the `postgres` dialect, false for a statement such as SEND."""
    return not isinstance(statement.span.source, TsqlSource)


def awaits_data(statements: Sequence[nodes.Statement]) -> bool:
    """Whether they end with a COPY FROM STDIN, whose rows the client is yet to send."""
    last = statements[-1] if statements else None
    return isinstance(last, nodes.Copy) and last.is_inward and last.data is None

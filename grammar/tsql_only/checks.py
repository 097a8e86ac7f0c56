"""The table of checks, each of which looks at one kind of node as it is built."""

from collections.abc import Callable, Iterator
from typing import Any

from dialogsql.grammar import scanner
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.source import Span

Check = Callable[[Any], Iterator[ParseError]]
CHECKS: dict[type, list[Check]] = {}


def checks(*kinds: type) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        for kind in kinds:
            CHECKS.setdefault(kind, []).append(check)
        return check

    return register


def foreign(span: Span, what: str, advice: str | None = None, number: int = 102) -> ParseError:
    return ParseError(f"{what} is not T-SQL", span, number, hint=advice)


def key_at(span: Span, offset: int) -> str | None:
    """That of the first token from this offset of the span's source."""
    return next((token.key for token in scanner.scan(span.source.text, start=offset)), None)


def keys_in(span: Span) -> list[str]:
    return [token.key for token in scanner.scan(span.text)]

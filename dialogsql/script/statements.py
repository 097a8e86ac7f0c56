"""Says which part of the gathered text a command runs first, parsing it only once if it can."""

import re
from typing import Protocol

from dialogsql.grammar.editing import split_finished
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.batches import Text
from dialogsql.script.splitter import Splitter

_SEMICOLON = re.compile(r"\s*;")


class Parser(Protocol):
    @property
    def dialect(self) -> str: ...

    def parse(self, source: Source) -> Text: ...


def parsed(source: Source, session: Parser) -> Text:
    """Text that does not parse stays a `Source`, whose error is reported when it is run."""
    if not source.text.strip():
        return ()
    try:
        return session.parse(source)
    except Exception:
        return source


def take_finished(splitter: Splitter, session: Parser) -> Text:
    """Take the finished statements, and leave an unfinished one to be continued."""
    whole = parsed(splitter.peek(), session)
    if isinstance(whole, Source):
        return parsed(splitter.take(split_finished(whole.text, session.dialect)), session)
    splitter.take()
    return whole


def text_of(text: Text) -> str:
    if isinstance(text, Source):
        return text.text
    return "\n".join(as_written(statement.span) for statement in text)


def as_written(span: Span) -> str:
    """A statement's text, with its semicolon if it has one."""
    semicolon = None if span.text.endswith(";") else _SEMICOLON.match(span.source.text, span.end)
    return span.text + (semicolon[0] if semicolon else "")

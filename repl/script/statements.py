"""Says which part of the gathered text a command runs first, parsing it only once if it can."""

import re
from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.grammar.editing import split_finished
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.parsing import parse_text
from dialogsql.repl.script.splitter import Splitter

# Text that does not parse stays a `Source`: the session reports its error when it is submitted.
Runnable = Sequence[nodes.Statement] | Source

_SEMICOLON = re.compile(r"\s*;")


def parsed(source: Source) -> Runnable:
    if not source.text.strip():
        return ()
    try:
        return parse_text(source)
    except Exception:
        return source


def take_finished(splitter: Splitter) -> Runnable:
    """Take the finished statements, and leave an unfinished one to be continued."""
    whole = parsed(splitter.peek())
    if isinstance(whole, Source):
        return parsed(splitter.take(split_finished(whole.text)))
    splitter.take()
    return whole


def text_of(text: Runnable) -> str:
    if isinstance(text, Source):
        return text.text
    return "\n".join(as_written(statement.span) for statement in text)


def as_written(span: Span) -> str:
    """A statement's text, with its semicolon if it has one."""
    semicolon = None if span.text.endswith(";") else _SEMICOLON.match(span.source.text, span.end)
    return span.text + (semicolon[0] if semicolon else "")

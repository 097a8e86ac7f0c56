"""Builders that many rules share: flags, lists, words, options and names."""

from itertools import takewhile
from typing import NoReturn

from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.builders.registry import Options, RefusalError, builds
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.quoting import Quoted
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

MAX_NAME_LENGTH = 128


@builds
def yes(span: Span, *_: object) -> bool:
    return True


@builds
def no(span: Span, *_: object) -> bool:
    return False


@builds
def nothing(span: Span, *_: object) -> None:
    return None


@builds
def first(span: Span, part: object, *_: object) -> object:
    return part


@builds
def several(span: Span, *parts: object) -> tuple[object, ...]:
    return parts


def words(span: Span, *parts: Token | str) -> str:
    return " ".join([part if isinstance(part, str) else part.text.upper() for part in parts])


@builds
def word_set(span: Span, *parts: str) -> frozenset[str]:
    return frozenset(parts)


@builds
def option_word(span: Span, word: Token) -> str:
    return word.text.upper()


@builds
def option(span: Span, keyword: Token, *rest: object) -> tuple[Span, str, object]:
    """KEYWORD [=] value"""
    return span, keyword.key, rest[-1]


@builds
def word_option(span: Span, *parts: Token) -> tuple[Span, str, object]:
    return span, words(span, *parts), True


@builds
def negated_option(span: Span, _: Token, keyword: Token) -> tuple[Span, str, object]:
    return span, keyword.key, False


@builds
def options(span: Span, *given: tuple[Span, str, object]) -> Options:
    found: Options = {}
    for place, keyword, value in given:
        if keyword in found:
            raise ParseError(f"the option {keyword} is given twice", place, 1039)
        found[keyword] = value
    return found


@builds
def refuse(span: Span, *parts: object) -> NoReturn:
    leading = takewhile(lambda part: isinstance(part, str) or _is_word(part), parts)
    named = [part for part in leading if isinstance(part, str | Token)]
    raise RefusalError(span, words(span, *named))


def _is_word(part: object) -> bool:
    return isinstance(part, Token) and part.kind == scanner.WORD


def unquoted(span: Span, token: Token) -> str:
    """The text of a name, of any length."""
    if token.kind != scanner.QUOTED_NAME:
        return token.text
    if len(token.text) == 2:
        place = Span(span.source, token.start, token.end)
        if token.text == "[]":
            raise ParseError("a name cannot be empty, and there are no array types", place, 1038)
        hint = "Double quotes make a name. A string takes single quotes: ''."
        raise ParseError("a name cannot be empty", place, 1038, hint=hint)
    closer = token.text[-1]
    return Quoted(token.text[1:-1].replace(closer * 2, closer))


@builds
def identifier(span: Span, token: Token) -> str:
    text = unquoted(span, token)
    if len(text) > MAX_NAME_LENGTH:
        message = f"this name has {len(text)} characters, and the limit is {MAX_NAME_LENGTH}"
        raise ParseError(message, Span(span.source, token.start, token.end), 103, "42622")
    return text


@builds
def skipped_part(span: Span) -> None:
    """The schema that `database..table` leaves out."""


@builds
def name(span: Span, *parts: Token | None) -> nodes.Name:
    texts = tuple([identifier(span, part) if part else "" for part in parts])
    last = parts[-1]
    return nodes.Name(span, texts, last is not None and last.kind == scanner.QUOTED_NAME)

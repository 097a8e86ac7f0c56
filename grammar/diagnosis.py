"""Says why the parser is stuck: the mistake itself if it is a known one, else what would fit."""

import re
import unicodedata

from dialogsql.grammar import automaton, openings, scanner
from dialogsql.grammar.driver import StuckError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import BODY, RESERVED, SPELLINGS
from dialogsql.grammar.lexer import GO
from dialogsql.grammar.openings import Open
from dialogsql.grammar.parse_tables import END
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Source, Span

_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\u00b4\u2032"
_BARE_CHANNEL = re.compile(r"\w[\w.:/@#$*+-]*")
_MOST_CHOICES = 9
_UNCLOSED = {
    Open.STRING: "this string has no closing quote",
    Open.QUOTED_NAME: 'this name has no closing "',
    Open.BRACKET: "this name has no closing ]",
    Open.DOLLAR: "this dollar-quoted string is never closed",
    Open.COMMENT: "this comment has no closing */",
}
_BEGIN_HINT = (
    "To start a transaction, write BEGIN TRAN. BEGIN; does that only outside blocks and routines."
)
_UNFINISHED = {
    "(": "this parenthesis is never closed",
    "CASE": "this CASE has no END",
    "BEGIN": "this BEGIN has no END",
    "BEGIN TRY": "this BEGIN TRY has no END TRY",
    "BEGIN CATCH": "this BEGIN CATCH has no END CATCH",
    "END TRY": "END TRY must be followed by BEGIN CATCH",
}
_DESCRIPTIONS = {
    scanner.WORD: "a name",
    scanner.VARIABLE: "a variable",
    scanner.STRING: "a string",
    scanner.NUMBER: "a number",
}
_OPERATORS = frozenset(
    {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "||", "->", "->>", "::", ".", "("}
    | {"=", "<>", "!=", "<", ">", "<=", ">=", "!<", "!>", "!", "AND", "OR", "NOT", "IS", "IN"}
    | {"LIKE", "ILIKE", "BETWEEN", "COLLATE", "AT", "OVER", "WITHIN", "FILTER", "IGNORE", "RESPECT"}
    | {"#>", "#>>", "@>", "<@", "?", "~", "["}
)
_OPENINGS = (";", "BEGIN", "THEN", "ELSE", "LOOP")  # after which a body's statement starts
# Named first when there are too many keywords to name them all.
_COMMON = frozenset(
    {"TABLE", "QUEUE", "SERVICE", "CONTRACT", "MESSAGE", "PROCEDURE", "DATABASE", "FROM", "WHERE"}
)


def explain(source: Source, stuck: StuckError) -> ParseError:
    checks = [_unreadable, _notification]
    if stuck.tokens[0].key != BODY:
        checks = [_unreadable, _unfinished, _routine, _notification, _misplaced]
    for check in checks:
        if error := check(source, stuck):
            break
    error = error or _unexpected(source, stuck)
    error.hint = _quoted_channel(source, stuck) or error.hint
    return error


def explain_for_postgres(source: Source, stuck: StuckError) -> ParseError:
    """The message is PostgreSQL's own, and what would fit goes in the hint."""
    token = stuck.token
    if token.kind in (scanner.UNCLOSED, scanner.STRAY) and (error := _unreadable(source, stuck)):
        return error
    hint = _quoted_channel(source, stuck)
    if error := _notification(source, stuck):
        error.hint = hint or error.hint
        return error
    fitting = automaton.fitting(stuck.stack)
    hint = hint or (_hint(stuck, fitting) if token.key not in RESERVED else None)
    if stuck.tokens[0].key != BODY and automaton.ready_for(stuck.stack, END):
        fitting.add(";")
    expected = f"Expected {_in_words(_choices(stuck, fitting))}."
    return ParseError(_near(token), _span(source, token), hint=hint or expected)


def _span(source: Source, token: Token) -> Span:
    return Span(source, token.start, token.end)


def _keys_before(stuck: StuckError, count: int) -> list[str]:
    keys = [token.key for token in stuck.tokens[max(0, stuck.index - count) : stuck.index]]
    return [""] * (count - len(keys)) + keys


def _unreadable(source: Source, stuck: StuckError) -> ParseError | None:
    token = stuck.token
    span = Span(source, token.start, token.start + 1)
    before = _keys_before(stuck, 1)[0]
    after = "" if token.kind == END else stuck.tokens[stuck.index + 1].key
    if token.kind == scanner.UNCLOSED:
        opened = openings.open_quote(token)
        return ParseError(_UNCLOSED[opened], span, 113 if opened is Open.COMMENT else 105)
    if token.kind == GO or token.key == "GO":
        message = "GO is not SQL: it ends a batch in a script or at the prompt"
        hint = "Put GO alone on its line. From a program, send each batch by itself."
        return ParseError(message, _span(source, token), hint=hint)
    if token.text == "[]" or "[]" in (token.key + after, before + token.key):
        return ParseError("array types are not supported", span, sqlstate="0A000")
    if token.kind != scanner.STRAY:
        return None
    if token.text in _CURLY_QUOTES:
        hint = "Word processors and web pages change quotes. Retype it as a straight quote (')."
        return ParseError(f"a curly quote ({token.text}) cannot quote text", span, hint=hint)
    if variable := re.compile(r"\$\(\w+\)").match(source.text, token.start):
        hint = "Give it a value with :setvar or -v."
        return ParseError(f"the script variable {variable[0]} is not set", span, hint=hint)
    if token.text.isascii() and token.text.isprintable():
        return None
    described = f"U+{ord(token.text):04X} {unicodedata.name(token.text, '')}".strip()
    return ParseError(f"the character {described} has no meaning outside a string", span)


def _unfinished(source: Source, stuck: StuckError) -> ParseError | None:
    opened = openings.innermost(stuck.stack)
    if opened is None:
        return None
    words, opener = opened
    closer = ")" if words == "(" else "END"
    lacks_only_closer = stuck.token.kind == END and automaton.ready_for(stuck.stack, closer)
    if not lacks_only_closer and words != "END TRY":
        return None
    hint = _BEGIN_HINT if words == "BEGIN" else None
    return ParseError(_UNFINISHED[words], _span(source, opener), hint=hint)


def _routine(source: Source, stuck: StuckError) -> ParseError | None:
    token = stuck.token
    span = _span(source, token)
    kinds = ("PROC", "PROCEDURE", "FUNCTION", "TRIGGER")
    defines = ("CREATE", "ALTER", "REPLACE")
    keys = [token.key for token in stuck.tokens]
    previous = _keys_before(stuck, 1)[0]
    if token.key in kinds and previous in defines:
        start = stuck.tokens[stuck.index - (3 if keys[stuck.index - 2] == "OR" else 1)].start
        span = Span(source, start, token.end)
        message = f"{' '.join(span.text.upper().split())} must be the first statement in its batch"
        return ParseError(message, span, 111, hint="Is a GO missing before it?")
    if "FUNCTION" in keys[:4] and token.key in automaton.bottom()[0]:
        ends_here = automaton.ready_for(stuck.stack, END)
        if ends_here:
            message = "a function's definition must be alone in its batch"
            return ParseError(message, span, 156, hint="Is a GO missing before this?")
    return None


def _notification(source: Source, stuck: StuckError) -> ParseError | None:
    span = _span(source, stuck.token)
    before = _keys_before(stuck, 4)
    hint: str | None
    if (before[1], before[3]) == ("NOTIFY", ",") or before[::2] == ["NOTIFY", ","]:
        hint = "To send any other value, call pg_notify: SELECT pg_notify('channel', value);"
        return ParseError("NOTIFY's payload must be one plain string literal", span, hint=hint)
    if before[3] in ("LISTEN", "UNLISTEN", "NOTIFY"):
        hint = None
        if stuck.token.kind == scanner.STRING:
            hint = "A channel is a name: write it bare, or in double quotes."
        elif stuck.token.kind == scanner.VARIABLE and before[3] == "NOTIFY":
            hint = "To compute the channel, call pg_notify: SELECT pg_notify(channel, payload);"
        return ParseError(f"{_near(stuck.token)}: expected a channel's name", span, hint=hint)
    return None


def _quoted_channel(source: Source, stuck: StuckError) -> str | None:
    """The advice for a channel such as my-channel, which is several tokens."""
    for back in (1, 2):
        if _keys_before(stuck, back)[0] in ("LISTEN", "UNLISTEN", "NOTIFY"):
            start = stuck.tokens[stuck.index - back + 1].start
            written = _BARE_CHANNEL.match(source.text, start)
            if written and written.end() > stuck.token.start and not written[0].isidentifier():
                return f'A channel with such characters needs double quotes: "{written[0]}".'
    return None


def _misplaced(source: Source, stuck: StuckError) -> ParseError | None:
    token = stuck.token
    span = _span(source, token)
    between_statements = automaton.ready_for(stuck.stack, ";")
    if token.key == "ELSE" and between_statements:
        hint = "An IF takes one statement before its ELSE: put several between BEGIN and END."
        return ParseError("this ELSE belongs to no IF", span, 156, hint=hint)
    if _keys_before(stuck, 1) == ["END"] and automaton.fitting(stuck.stack) == {"CONVERSATION"}:
        stray = _span(source, stuck.tokens[stuck.index - 1])
        if not openings.innermost(stuck.stack[3]):
            return ParseError("this END belongs to no BEGIN", stray, 156)
    if token.key == "END" and between_statements:
        return ParseError("this END belongs to no BEGIN", span, 156)
    return None


def _near(token: Token) -> str:
    if token.kind == END:
        return "syntax error at end of input"
    text = token.text.splitlines()[0] if token.text else ""
    return f'syntax error at or near "{text if len(text) <= 40 else text[:37] + "..."}"'


def _unexpected(source: Source, stuck: StuckError) -> ParseError:
    token = stuck.token
    fitting = automaton.fitting(stuck.stack)
    span = _span(source, token)
    if token.kind == END and stuck.index:
        last = stuck.tokens[stuck.index - 1].end
        span = Span(source, last, last)
    message = f"{_near(token)}: expected {_in_words(_choices(stuck, fitting))}"
    number = 156 if token.key in RESERVED else 102
    return ParseError(message, span, number, hint=_hint(stuck, fitting))


def _choices(stuck: StuckError, fitting: set[str]) -> list[str]:
    if ";" in fitting and stuck.tokens[0].key == BODY:
        return ['";"']
    if ";" in fitting:
        is_after_statement = _keys_before(stuck, 1)[0] not in ("", ";", "BEGIN", "TRY", "CATCH")
        return ["the end of the statement" if is_after_statement else "a statement"]
    if "PRINT" in fitting or "PERFORM" in fitting:
        return ["a statement"]
    if "CASE" in fitting:
        return ["an expression"]
    if {"+", "*"} <= fitting:  # after a value, what ends it says more than the operators do
        fitting = fitting - _OPERATORS
    described = [text for terminal, text in _DESCRIPTIONS.items() if terminal in fitting]
    spelled = {SPELLINGS.get(terminal, terminal) for terminal in fitting}
    words = sorted(word for word in spelled if word[0].isalpha())
    symbols = sorted(f'"{key}"' for key in spelled if not any(map(str.isalpha, key)))
    if scanner.WORD in fitting and len(words) > 3:
        words = []
    if len(words) > _MOST_CHOICES:
        words.sort(key=lambda word: word not in _COMMON)
    return described + symbols + words


def _in_words(choices: list[str]) -> str:
    if len(choices) > _MOST_CHOICES:
        return ", ".join(choices[:_MOST_CHOICES]) + " or another keyword"
    return " or ".join(filter(None, [", ".join(choices[:-1]), *choices[-1:]]))


def _hint(stuck: StuckError, fitting: set[str]) -> str | None:
    from difflib import get_close_matches

    token = stuck.token
    if token.key == "(" and stuck.tokens[0].key == BODY and _keys_before(stuck, 2)[0] in _OPENINGS:
        called = stuck.tokens[stuck.index - 1].text
        return f"To call a function and discard its result, write PERFORM {called}(...)."
    wants_name = scanner.WORD in fitting and fitting.isdisjoint({"CASE", ";"})
    if token.key in RESERVED and wants_name:
        return f"{token.key} is a reserved word. As a name, write it [{token.text}]."
    # A misspelt keyword is often read as a name, so the fault shows only a token or two later.
    suspects = [(token, fitting)]
    if stuck.tokens[0].key == "EXEC" and not stuck.tokens[0].text and stuck.index <= 4:
        suspects.append((stuck.tokens[1], set(automaton.bottom()[0])))
    elif stuck.index and stuck.stack[3] and stuck.stack[3][3]:
        suspects.append((stuck.tokens[stuck.index - 1], automaton.fitting(stuck.stack[3])))
    for suspect, terminals in suspects:
        keywords = [terminal for terminal in terminals if terminal.isupper()]
        if suspect.kind == scanner.WORD and suspect.key not in RESERVED.union(keywords):
            shuffled = [word for word in keywords if sorted(word) == sorted(suspect.key)]
            for keyword in sorted(shuffled) or get_close_matches(suspect.key, keywords, 1, 0.75):
                return f"Is {suspect.text} meant to be {keyword}?"
    return None

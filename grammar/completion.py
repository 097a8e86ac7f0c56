"""What fits at the cursor, as plain values. Finding the names themselves is the shell's job."""

from typing import NamedTuple

from dialogsql.grammar import automaton, scanner
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.keywords import SPELLINGS
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.scanner import Token

# The grammar has a rule KIND_name wherever an existing object of that kind is meant.
_KINDS = (
    "queue",
    "service",
    "contract",
    "message_type",
    "route",
    "priority",
    "channel",
    "table",
    "column",
    "procedure",
    "function",
    "database",
    "type",
    "cursor",
)
_TYPED = (scanner.WORD, scanner.VARIABLE, scanner.SYSTEM_VARIABLE, scanner.UNCLOSED)


class Expected(NamedTuple):
    keywords: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()  # the kinds above, `variable` and `service_string`
    prefix: str = ""  # the word being typed, with its @, [ or quote
    qualifier: tuple[str, ...] = ()  # the dotted parts before it


def expected(text_before_cursor: str) -> Expected:
    tokens = list(scanner.scan(text_before_cursor, comments=True))
    prefix = ""
    if tokens and tokens[-1].end == len(text_before_cursor):
        if tokens[-1].text.startswith(("--", "/*")) and not tokens[-1].text.endswith("*/"):
            return Expected()
        if tokens[-1].kind in _TYPED:
            prefix = tokens.pop().text
    end = len(text_before_cursor) - len(prefix)
    qualifier: list[str] = []
    while len(tokens) > 1 and tokens[-1].key == "." and _is_name(tokens[-2]):
        qualifier.insert(0, tokens[-2].text.strip('[]"'))
        end = tokens[-2].start
        del tokens[-2:]

    lexer = Lexer(text_before_cursor[:end], unfinished=True)
    *earlier, (_, _, stack) = lexer.follow()
    if stack is None:
        return Expected(prefix=prefix, qualifier=tuple(qualifier))
    fitting = automaton.fitting(stack)
    if earlier and earlier[-1][1] == "END":  # with nothing after it, it was read as a block's end
        before_end = earlier[-1][2]
        if before_end and automaton.ready_for(before_end, "<end_dialog>"):
            fitting.add("CONVERSATION")
    names = _kinds_of_name(stack, fitting)
    keywords = {SPELLINGS.get(terminal, terminal) for terminal in fitting}
    keywords = {keyword for keyword in keywords if keyword.isupper() and not qualifier}
    if prefix.lstrip("Nn").startswith("'"):
        keywords, names = set(), names & {"service_string"}
    return Expected(frozenset(keywords), frozenset(names), prefix, tuple(qualifier))


def _is_name(token: Token) -> bool:
    return token.kind in (scanner.WORD, scanner.QUOTED_NAME)


def _kinds_of_name(stack: Stack, fitting: set[str]) -> set[str]:
    kinds = {"variable"} if scanner.VARIABLE in fitting else set()
    if ready := automaton.ready_for(stack, scanner.WORD):
        rules = ready[0]
        if "far_service" in rules:
            return kinds | {"service_string"}
        kinds |= {kind for kind in _KINDS if f"{kind}_name" in rules}
        if "primary" in rules:
            kinds |= {"column", "function"}
        if "update_item" in rules:
            kinds.add("column")
    return kinds

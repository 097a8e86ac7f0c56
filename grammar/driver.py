"""The shift-reduce loop, which builds each node as its rule is reduced.

Lark makes the tables; running them here spares every start the import of Lark.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

from dialogsql.grammar import automaton, nodes
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.lexer import REST, TAIL
from dialogsql.grammar.parse_tables import END, PLACEHOLDER, Actions
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import Source, Span

MAX_NESTING = 500
# Every way in which a tree can grow deeper passes through one of these builders.
_NESTING = frozenset(
    {"block", "if_else", "while", "try_catch", "parenthesized", "unary", "not", "case", "in_list"}
    | {"call", "xml_method", "cast", "try_cast", "convert", "try_convert", "iif", "extract"}
    | {
        "collate",
        "joined",
        "grouping_sets",
        "top",
        "steps",
        "row_value",
        "position",
        "subscript",
        "at_time_zone",
    }
)
_REFUSABLE = ("statement", "routine", "step", "body")


# Hears the name of each builder that has run, the span of its rule, and what it built.
Observer = Callable[[str, Span, Any], None]


class StuckError(Exception):
    """The token at `index` fits nowhere. `stack` is as it was when that token was reached."""

    def __init__(
        self, stack: Stack, tokens: list[Token], index: int, refusal: RefusalError | None = None
    ) -> None:
        self.refusal = refusal  # of something earlier in the same statement
        self.stack = stack
        self.tokens = tokens
        self.index = index
        self.token = tokens[index]


class _Spliced(list[Any]):
    """The parts of a `_rule` or a repetition, which become parts of the rule that uses it."""


class _Nesting:
    """Measures depth from the inside out, as constructs are finished."""

    def __init__(self) -> None:
        self._finished: list[tuple[int, int]] = []  # start and depth of the outermost so far

    def add(self, span: Span, node: object) -> None:
        depth = 0
        while self._finished and self._finished[-1][0] >= span.start:
            depth = max(depth, self._finished.pop()[1])
        if not (isinstance(node, nodes.If) and len(node.branches) > 1):  # ELSE IF is flat
            depth += 1
        if depth > MAX_NESTING:
            message = f"this is nested more than {MAX_NESTING} levels deep"
            hint = "Break it up into smaller statements."
            raise ParseError(message, span, 191, "54001", hint)
        self._finished.append((span.start, depth))


class Tokens(Protocol):
    """What the loop needs of a lexer, which also says whose grammar it reads for."""

    grammar: int
    tokens: list[Token]

    def builder(self, rule_number: int) -> Callable[..., Any]: ...

    def terminal(self, stack: Stack, index: int) -> str: ...

    def fall_back(self, stack: Stack, index: int) -> tuple[str, int] | None: ...


@cache
def _renamings(grammar: int) -> list[str | None]:
    """For each rule, its symbol if it only passes its one part on, as most reductions do."""
    return [
        rule.symbol if rule.passes_through and rule.kept == (0,) and rule.length == 1 else None
        for rule in automaton.loaded(grammar).rules
    ]


# By the rows of the top two frames and the next terminal. Rows last for ever, so their ids do too.
_RENAMED: dict[tuple[int, int, str], Actions] = {}


def _after_renamings(stack: Stack, terminal: str, grammar: int) -> Actions:
    """A name passes through a dozen rules to become an expression, so the way is remembered."""
    row, below = stack[0], stack[3][0]
    key = id(row), id(below), terminal
    if key not in _RENAMED:
        rows, renamings = automaton.loaded(grammar).rows, _renamings(grammar)
        while (action := row.get(terminal, 0)) < 0 and (symbol := renamings[~action]):
            row = rows[below[symbol]]
        _RENAMED[key] = row
    return _RENAMED[key]


def run(
    source: Source, lexer: Tokens, observe: Observer | None = None
) -> tuple[nodes.Statement, ...]:
    """Parse all of the lexer's tokens. Raises StuckError, or a builder's ParseError."""
    rows, rules, _, accept = automaton.loaded(lexer.grammar)
    renamings = _renamings(lexer.grammar)
    tokens, builder_of = lexer.tokens, lexer.builder
    stack = automaton.bottom(lexer.grammar)
    nesting = _Nesting()
    refusal: RefusalError | None = None  # while set, nothing is built until its statement ends
    index = end = 0
    value: Any

    while True:
        token = tokens[index]
        terminal = lexer.terminal(stack, index) if token.kind == WORD else token.key
        reached = stack
        next_index = index + 1

        while (action := stack[0].get(terminal)) is None or action < 0:
            if action is None:
                fallback = lexer.fall_back(stack, index)
                if fallback is None:
                    raise StuckError(reached, tokens, index, refusal)
                terminal, next_index = fallback
                continue

            if renamings[~action] and refusal is None:
                row = _after_renamings(stack, terminal, lexer.grammar)
                stack = row, stack[1], stack[2], stack[3]
                continue

            symbol, length, builder, kept, passes_through, _ = rules[~action]
            if length == 1:
                _, value, start, stack = stack
                values = [value]
            else:
                start = token.start
                values = [None] * length
                for position in range(length - 1, -1, -1):
                    _, values[position], start, stack = stack

            if refusal is not None:
                value = None
                if symbol in _REFUSABLE and start <= refusal.start:
                    value = nodes.Unsupported(Span(source, start, end), refusal.feature)
                    refusal = None
            else:
                parts = _parts(values, kept)
                if not builder:
                    value = parts
                elif passes_through and len(parts) == 1:
                    value = parts[0]
                else:
                    span = Span(source, start, end)
                    try:
                        value = builder_of(~action)(span, *parts)
                    except RefusalError as raised:
                        value, refusal = None, raised
                    if observe is not None:
                        observe(builder, span, value)
                    if builder in _NESTING:
                        nesting.add(span, value)

            state = stack[0][symbol]
            if state == accept and terminal == END:
                statements: tuple[nodes.Statement, ...] = value
                return statements
            stack = rows[state], value, start, stack

        value = tuple(tokens[index:next_index]) if terminal in (TAIL, REST) else token
        stack = rows[action], value, token.start, stack
        index = next_index
        end = tokens[index - 1].end


def _parts(values: list[Any], kept: tuple[int, ...]) -> _Spliced:
    parts = _Spliced()
    for position in kept:
        value = None if position == PLACEHOLDER else values[position]
        if type(value) is not _Spliced:
            parts.append(value)
        elif parts:
            parts += value
        else:
            parts = value  # a repetition grows in place, so a long list takes linear time
    return parts

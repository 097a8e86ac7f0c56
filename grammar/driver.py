"""The shift-reduce loop, which builds each node as its rule is reduced.

Lark makes the tables; running them here spares every start the import of Lark.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from dialogsql.grammar import automaton, builders, nodes
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.lexer import REST, TAIL, Lexer
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import Source, Span
from dialogsql.grammar.tables import END, PLACEHOLDER

MAX_NESTING = 500
# Every way in which a tree can grow deeper passes through one of these builders.
_NESTING = frozenset(
    {"block", "if_else", "while", "try_catch", "parenthesized", "unary", "not", "case", "in_list"}
    | {"call", "xml_method", "cast", "try_cast", "convert", "try_convert", "iif", "extract"}
    | {"collate", "joined", "top", "steps", "row_value", "position", "subscript", "at_time_zone"}
)
_REFUSABLE = ("statement", "routine", "step", "body")


class StuckError(Exception):
    """The token at `index` fits nowhere. `stack` is as it was when that token was reached."""

    def __init__(self, stack: Stack, tokens: list[Token], index: int) -> None:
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


@cache
def _builder(index: int) -> Callable[..., Any]:
    return builders.for_rule(automaton.loaded().rules[index])


def run(source: Source, lexer: Lexer) -> tuple[nodes.Statement, ...]:
    """Parse all of the lexer's tokens. Raises StuckError, or a builder's ParseError."""
    rows, rules, _, accept = automaton.loaded()
    tokens = lexer.tokens
    stack = automaton.bottom()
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
                    raise StuckError(reached, tokens, index)
                terminal, next_index = fallback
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
            elif not (passes_through and kept == (0,) and length == 1):
                parts = _parts(values, kept)
                if not builder:
                    value = parts
                elif passes_through and len(parts) == 1:
                    value = parts[0]
                else:
                    span = Span(source, start, end)
                    try:
                        value = _builder(~action)(span, *parts)
                    except RefusalError as raised:
                        value, refusal = None, raised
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

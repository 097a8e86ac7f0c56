"""Decides which terminal each of a statement's tokens is, by the main lexer's rule.

A word that is not reserved is a keyword only where the parser can take that keyword. Where a name
fits too, the reading that lasts longer wins.
"""

from collections.abc import Callable
from typing import Any

from dialogsql.grammar import automaton, scanner
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.keywords import RESERVED_BY_POSTGRES
from dialogsql.grammar.lexer import LOOK_AHEAD, RESERVED_WORD, REST, TAIL
from dialogsql.grammar.parse_tables import END, POSTGRES
from dialogsql.grammar.postgres import builders
from dialogsql.grammar.scanner import WORD, Token

_UNREADABLE = (END, ";", scanner.UNCLOSED, scanner.STRAY)


class PostgresLexer:
    grammar = POSTGRES

    def __init__(self, tokens: list[Token], reserved: frozenset[str] = RESERVED_BY_POSTGRES):
        """`tokens` end with END."""
        self.tokens = tokens
        self._reserved = reserved
        for before, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if before.key == "." and token.kind == WORD:
                token.key = WORD  # no word is a keyword after a dot
            elif token.key == "WITH" and following.key == "TIME":
                token.kind = token.key = "<with_zone>"

    def builder(self, rule_number: int) -> Callable[..., Any]:
        return builders.for_rule_number(rule_number)

    def terminal(self, stack: Stack, index: int) -> str:
        token = self.tokens[index]
        readings = self._readings(stack, token)
        if len(readings) > 1:
            return self._longest_lasting(stack, index, readings)
        return token.key if token.key in self._reserved or readings == [token.key] else WORD

    def fall_back(self, stack: Stack, index: int) -> tuple[str, int] | None:
        """For a token that fits nowhere: a catch-all terminal, and the index after its text."""
        if self.tokens[index].kind == WORD and automaton.ready_for(stack, RESERVED_WORD):
            return RESERVED_WORD, index + 1
        for terminal in (TAIL, REST):
            if automaton.ready_for(stack, terminal):
                is_listed = terminal == TAIL and self.tokens[index - 1].key != "("
                return terminal, self._skip(index, stops_at_comma=is_listed)
        return None

    def _readings(self, stack: Stack, token: Token) -> list[str]:
        readings = [token.key] if token.key in stack[0] else []
        is_name = token.kind == WORD and token.key != WORD and token.key not in self._reserved
        return [*readings, WORD] if is_name and WORD in stack[0] else readings

    def _longest_lasting(self, stack: Stack, index: int, readings: list[str]) -> str:
        trials = [(name, moved) for name in readings if (moved := automaton.after(stack, name))]
        for token in self.tokens[index + 1 : index + 1 + LOOK_AHEAD]:
            if not trials or trials[0][0] == trials[-1][0]:
                break
            survivors = [(name, moved) for name, at in trials for moved in self._step(at, token)]
            if not survivors:
                break
            trials = survivors
        return trials[0][0] if trials else readings[0]

    def _step(self, stack: Stack, token: Token) -> list[Stack]:
        readings = self._readings(stack, token)
        if reached := [moved for name in readings if (moved := automaton.after(stack, name))]:
            return reached
        if token.kind == WORD and (moved := automaton.after(stack, RESERVED_WORD)):
            return [moved]
        skips = automaton.ready_for(stack, TAIL) or automaton.ready_for(stack, REST)
        return [skips] if skips else []

    def _skip(self, index: int, *, stops_at_comma: bool) -> int:
        depth = 0
        while (key := self.tokens[index].key) not in _UNREADABLE:
            depth += (key == "(") - (key == ")")
            if depth < 0 or (stops_at_comma and key == "," and not depth):
                break
            index += 1
        return index

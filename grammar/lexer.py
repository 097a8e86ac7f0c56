"""Decides which terminal each token is, by asking the parser's state.

A word that is not reserved is a keyword only where the parser can take that keyword. Where a name
fits too, both readings are tried on the next few tokens and the one that lasts longer wins:
in `SELECT 1 send ON CONVERSATION @h` a statement begins, and in `SELECT 1 send FROM t` none does.
"""

import re
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from dialogsql.grammar import automaton, builders, double_quotes, postgres_routines, scanner
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.keywords import RESERVED, SECOND_MEANINGS
from dialogsql.grammar.parse_tables import END, MAIN
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import LINE_BREAK

RESERVED_WORD = "<reserved>"
TAIL = "<tail>"
REST = "<rest>"
GO = "<go>"
LOOK_AHEAD = 6
_NEARLY_THE_SAME = 0.85  # one letter short of a keyword, but not STATE for START

_REST_OF_GO_LINE = re.compile(r"[ \t]*[0-9]*[ \t;]*(?:--.*)?(?:[\r\n]|\Z)")
_SEMICOLON_NEXT = re.compile(r";|[ \t]+;[ \t]*(?:[\r\n]|\Z)")
_SETS_QUOTING = re.compile("QUOTED_IDENTIFIER|ANSI_DEFAULTS", re.IGNORECASE)
_DEPEND_ON_NEIGHBOURS = frozenset({".", "ELSE", "GO", *postgres_routines.KINDS})
_KEY = attrgetter("key")
_UNREADABLE = (END, GO, scanner.UNCLOSED, scanner.STRAY)
# These start statements, but are also found inside the statements whose text is skipped.
_CLAUSE_WORDS = frozenset({"ADD", "DROP", "SET"})


class Lexer:
    """The tokens of a text, ending in END."""

    grammar = MAIN

    def __init__(
        self,
        text: str,
        parameters: str | None = None,
        unfinished: bool = False,
        dialect: str = "auto",
        quoted_identifier: bool = True,
    ) -> None:
        self._dialect = dialect
        self._unfinished = unfinished  # more is being typed, so a lone BEGIN is not the whole text
        self.text = text
        self.tokens = [*scanner.scan(text), Token(END, END, "", len(text), len(text))]
        self._statement_starts = automaton.bottom()[0]
        self._in_begin_alone = False
        if '"' in text and (not quoted_identifier or _SETS_QUOTING.search(text)):
            double_quotes.read_as_strings(self.tokens, quoted_identifier=quoted_identifier)
        self._prepare(parameters)

    def builder(self, rule_number: int) -> Callable[..., Any]:
        return builders.for_rule_number(rule_number)

    def _by_neighbours(self, parameters: str | None) -> list[Token]:
        """Apply the rules that depend only on a token's neighbours."""
        if not parameters and _DEPEND_ON_NEIGHBOURS.isdisjoint(map(_KEY, self.tokens)):
            return self.tokens
        tokens: list[Token] = []
        previous = ""
        for index, token in enumerate(self.tokens):
            key = token.key
            if previous == "." and token.kind == WORD:
                token.key = WORD  # no word is a keyword after a dot
            elif key == "ELSE":
                while tokens and tokens[-1].key == ";":
                    tokens.pop()  # it ended the IF's first branch, not the IF
            elif key in postgres_routines.KINDS:
                token.key = postgres_routines.terminal_of(self.tokens, index, self._dialect)
            elif key == "GO" and self._is_alone_on_its_line(token):
                token.kind = token.key = GO
            elif parameters and _is_parameter(token, parameters):
                token.kind = token.key = scanner.PARAMETER
            tokens.append(token)
            previous = key
        return tokens

    def _prepare(self, parameters: str | None) -> None:
        tokens = self._by_neighbours(parameters)
        first = tokens[0]
        is_name = first.kind in (WORD, scanner.QUOTED_NAME) and first.key not in RESERVED
        if is_name and first.key not in self._statement_starts:
            # A batch may open with a procedure call that has no EXEC.
            tokens.insert(0, Token(WORD, "EXEC", "", first.start, first.start))
        if parameters == "qmark":
            marks = (token for token in tokens if token.kind == scanner.PARAMETER)
            for number, token in enumerate(marks, 1):
                token.text = f"${number}"
        self.tokens = tokens

    def _starts_line(self, token: Token) -> bool:
        position = token.start
        while position and self.text[position - 1] in " \t":
            position -= 1
        return position == 0 or LINE_BREAK.match(self.text, position - 1) is not None

    def _is_alone_on_its_line(self, token: Token) -> bool:
        return self._starts_line(token) and bool(_REST_OF_GO_LINE.match(self.text, token.end))

    def terminal(self, stack: Stack, index: int) -> str:
        """The terminal that the word at this index is, when the parser has this stack."""
        token = self.tokens[index]
        if token.key not in stack[0] and token.key not in RESERVED:
            return WORD  # the usual case: a name that is no keyword here
        if token.key in ("BEGIN", "END") and (alone := self._alone(stack, index)):
            return alone
        readings = _readings(stack, token)
        if len(readings) == 1:
            return readings[0]
        if not readings:
            return token.key if token.key in RESERVED else WORD
        if WORD in readings and token.key in self._statement_starts:
            # In a tie, `SELECT 1 abort` has an alias; only a new line suggests a new statement.
            starts_statement = automaton.ready_for(stack, ";") and not self._starts_line(token)
            if starts_statement:
                readings.reverse()
        return self._longest_lasting(stack, index, readings)

    def _alone(self, stack: Stack, index: int) -> str | None:
        """PostgreSQL's `BEGIN;` and `END;`, which the grammar has only at the top level."""
        token, following = self.tokens[index : index + 2]
        is_whole_text = len(self.tokens) == 2 and not self._unfinished
        if token.key == "BEGIN":
            terminal = "<begin_alone>"
            stands_alone = is_whole_text or bool(_SEMICOLON_NEXT.match(self.text, token.end))
        else:
            terminal = "<end_alone>"
            stands_alone = following.key != "CONVERSATION" and (
                is_whole_text
                or self._in_begin_alone
                or following.key in (";", "WORK", "TRANSACTION", "AND")
            )
        if not stands_alone or not automaton.ready_for(stack, terminal):
            return None
        self._in_begin_alone = token.key == "BEGIN"
        return terminal

    def _longest_lasting(self, stack: Stack, index: int, readings: list[str]) -> str:
        """Follow all readings until one is left. The first wins a tie."""
        trials = [(name, moved) for name in readings if (moved := automaton.after(stack, name))]
        for token in self.tokens[index + 1 : index + 1 + LOOK_AHEAD]:
            if not trials or trials[0][0] == trials[-1][0]:
                break
            survivors = [(name, moved) for name, at in trials for moved in _step(at, token)]
            if not survivors:
                break
            trials = survivors
            if token.key == ";":
                break
        return trials[0][0] if trials else readings[0]

    def fall_back(self, stack: Stack, index: int) -> tuple[str, int] | None:
        """For a token that fits nowhere: a catch-all terminal, and the index after its text."""
        if self.tokens[index].kind == WORD and automaton.ready_for(stack, RESERVED_WORD):
            return RESERVED_WORD, index + 1
        for terminal in (TAIL, REST):
            if automaton.ready_for(stack, terminal):
                in_parentheses = self.tokens[index - 1].key in ("(", "{")
                return terminal, self._skip(index, terminal == TAIL and not in_parentheses)
        return None

    def follow(self) -> Iterator[tuple[Token, str, Stack | None]]:
        """Each token with its terminal and the stack before it, for an editor. Nothing is built.

        After a fault the stack is None, until a semicolon gives a fresh start.
        """
        stack: Stack | None = automaton.bottom()
        index = 0
        while index < len(self.tokens):
            token = self.tokens[index]
            next_index = index + 1
            if stack is None:
                yield token, WORD, None
                stack = automaton.bottom() if token.key == ";" else None
            else:
                terminal = self.terminal(stack, index) if token.kind == WORD else token.key
                moved = automaton.after(stack, terminal)
                if moved is None and token.kind != END and (other := self.fall_back(stack, index)):
                    terminal, next_index = other
                    moved = automaton.after(stack, terminal)
                if token.text or token.kind == END:
                    yield token, terminal, stack
                stack = moved or (automaton.bottom() if token.key == ";" else None)
            index = next_index

    def _skip(self, index: int, until_next_statement: bool) -> int:
        depth = 0
        while (key := self.tokens[index].key) not in _UNREADABLE:
            if key in ("(", "{"):
                depth += 1
            elif key in (")", "}"):
                depth -= 1
            if depth < 0 or key == ";":
                break
            if depth == 0 and until_next_statement and self._ends_statement(index):
                break
            index += 1
        return index

    def _ends_statement(self, index: int) -> bool:
        key = self.tokens[index].key
        if key in ("END", "ELSE", scanner.LABEL):
            return True
        if key not in self._statement_starts:
            return self._is_misspelt_statement(index)
        if key == "(":
            return False
        if key == "IF":  # the IF [NOT] EXISTS of CREATE and DROP has no parenthesis
            keys = [token.key for token in self.tokens[index + 1 : index + 4]]
            return "EXISTS" not in keys[:2] or "(" in keys
        if key in RESERVED and key not in _CLAUSE_WORDS:
            return True
        trials = [automaton.bottom()]
        for token in self.tokens[index : index + 3]:
            if any(REST in trial[0] for trial in trials):
                return self._starts_line(self.tokens[index])
            trials = [moved for trial in trials for moved in _step(trial, token)]
        return bool(trials) and self.tokens[index - 1].key not in (",", "=")

    def _is_misspelt_statement(self, index: int) -> bool:
        """Skipping a PRNT or a COMIT along with the clauses before it would hide the mistake."""
        from difflib import get_close_matches

        before, token = self.tokens[index - 1 : index + 1]
        is_name = before.key in RESERVED or before.key in (",", "=", ".", "::")
        if token.kind != WORD or token.key in RESERVED or is_name or not self._starts_line(token):
            return False
        starts = [word for word in self._statement_starts if word.isupper()]
        is_shuffled = any(sorted(word) == sorted(token.key) for word in starts)
        return is_shuffled or bool(get_close_matches(token.key, starts, 1, _NEARLY_THE_SAME))


def _is_parameter(token: Token, style: str) -> bool:
    if style == "qmark":
        return token.text == "?"
    return token.kind == scanner.NUMBER and token.text[0] == "$" and token.text[1:].isdigit()


def _readings(stack: Stack, token: Token) -> list[str]:
    """The terminals that a token may be in this state: the keyword first, then the name."""
    row, key = stack[0], token.key
    readings = [key] if key in row else []
    if key in RESERVED:
        readings += [second for second in SECOND_MEANINGS.get(key, ()) if second in row]
    elif token.kind == WORD and key != WORD and WORD in row:
        readings.append(WORD)
    return readings


def _step(stack: Stack, token: Token) -> list[Stack]:
    """Every stack that a trial can reach by reading this token."""
    reached = [moved for name in _readings(stack, token) if (moved := automaton.after(stack, name))]
    if reached:
        return reached
    if token.kind == WORD and (moved := automaton.after(stack, RESERVED_WORD)):
        return [moved]
    skips = automaton.ready_for(stack, TAIL) or automaton.ready_for(stack, REST)
    return [skips] if skips else []

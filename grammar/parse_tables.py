"""The LALR tables, which Lark builds from the grammar and the parser only reads.

Building takes seconds, so the tables are made with the wheel and kept beside the grammar.
A file that is missing, damaged or made from another grammar is rebuilt.
This module imports nothing of the project, because setup.py runs it before the project exists.
"""

import contextlib
import marshal
import os
import sys
import zlib
from array import array
from functools import partial
from typing import Any, NamedTuple

Folder = str | os.PathLike[str]  # pathlib is slow to load

FOLDER = os.path.dirname(__file__)
# The grammars by number, each with its folder inside this one.
MAIN, POSTGRES = 0, 1
FOLDERS = {MAIN: ".", POSTGRES: "postgres"}
GRAMMAR = "_grammar"  # in every row, the number of its grammar
FILE_NAME = "sql.tables"
END = "<end>"
PLACEHOLDER = -1

# For each terminal or rule, the state to go to; or, below zero, ~index of the rule to reduce by.
# A literal terminal is keyed by its text, a declared one as `<word>`, and a rule by its name.
Actions = dict[str, int]


class Rule(NamedTuple):
    """One alternative of a grammar rule."""

    symbol: str
    length: int
    builder: str  # its alias or name; empty if its parts are spliced into the rule that uses it
    kept: tuple[int, ...]  # the positions of the parts that are passed on, or PLACEHOLDER
    passes_through: bool  # a `?rule`: a single part stands for itself
    keeps_words: bool  # a `!rule`


class ActionsByState(dict[int, Actions]):
    """The rows by state. A script visits few states, so each is unpacked when first reached."""

    def __init__(self, symbols: list[str], packed: list[bytes], grammar: int) -> None:
        self._grammar = grammar
        self._symbols = symbols
        self._packed = packed

    def __missing__(self, state: int) -> Actions:
        pairs = array("h", self._packed[state])
        symbols = map(self._symbols.__getitem__, pairs[::2])
        row = self[state] = dict(zip(symbols, pairs[1::2], strict=True))
        row[GRAMMAR] = self._grammar
        return row


class Tables(NamedTuple):
    rows: ActionsByState
    rules: list[Rule]
    start: int
    accept: int


def grammar_text(folder: Folder = FOLDER) -> str:
    rules = os.path.join(folder, "rules")
    names = sorted(os.listdir(rules)) if os.path.isdir(rules) else []
    files = [os.path.join(rules, name) for name in names if name.endswith(".lark")]
    return b"\n".join(map(_read, [os.path.join(folder, "sql.lark"), *files])).decode()


def load(folder: Folder = FOLDER, number: int = MAIN) -> Tables:
    grammar = grammar_text(folder)
    try:
        saved = _read(os.path.join(folder, FILE_NAME))
    except OSError:
        saved = b""
    body = saved[4:]
    if saved[:4] != _checksum(grammar, body):
        body = _build(grammar)
        with contextlib.suppress(OSError):  # a read-only folder only makes each start slow
            _save(folder, grammar, body)
    symbols, packed, rules, start, accept = marshal.loads(body)
    typed_rules = list(map(partial(tuple.__new__, Rule), rules))  # quicker than Rule._make
    return Tables(ActionsByState(symbols, packed, number), typed_rules, start, accept)


def write(folder: Folder) -> None:
    """Build the tables of the grammar in this folder, and save them there."""
    grammar = grammar_text(folder)
    _save(folder, grammar, _build(grammar))


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _checksum(grammar: str, body: bytes) -> bytes:
    """Covers this module's text too, since that decides the layout of the tables."""
    recipe = (grammar + sys.byteorder).encode() + _read(__file__)
    return zlib.crc32(body, zlib.crc32(recipe)).to_bytes(4)


def _save(folder: Folder, grammar: str, body: bytes) -> None:
    from pathlib import Path

    draft = Path(folder, f"draft-{os.getpid()}.tables")
    try:
        draft.write_bytes(_checksum(grammar, body) + body)
        draft.replace(Path(folder, FILE_NAME))
    finally:
        draft.unlink(missing_ok=True)


def _build(grammar: str) -> bytes:
    from lark import Lark

    lark = Lark(grammar, parser="lalr", lexer="basic")
    table = lark.parse_interactive("").parser_state.parse_conf.parse_table
    keys = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    keys["$END"] = END
    for name in {name for row in table.states.values() for name in row} - keys.keys():
        keys[name] = f"<{name.lower().lstrip('_')}>" if name.isupper() else str(name)

    numbers = {rule: ~number for number, rule in enumerate(lark.rules)}
    symbols = {name: number for number, name in enumerate(sorted(keys))}
    distinct: dict[bytes, bytes] = {}  # marshal writes an object once, however often it is used
    rows = []
    for state in range(len(table.states)):
        pairs = array("h")
        for name, (_, target) in sorted(table.states[state].items()):
            pairs.extend((symbols[name], numbers.get(target, target)))
        rows.append(distinct.setdefault(pairs.tobytes(), pairs.tobytes()))
    rules = [tuple(_describe(rule, keys)) for rule in lark.rules]
    ends = table.start_states["start"], table.end_states["start"]
    return marshal.dumps(([keys[name] for name in symbols], rows, rules, *ends), 4)


def _describe(rule: Any, keys: dict[str, str]) -> Rule:
    options = rule.options
    symbols = enumerate(rule.expansion)
    kept = []
    for is_placeholder in options.empty_indices or [False] * len(rule.expansion):
        if is_placeholder:
            kept.append(PLACEHOLDER)
            continue
        position, symbol = next(symbols)
        is_punctuation = symbol.is_term and symbol.filter_out and not options.keep_all_tokens
        if not is_punctuation and not symbol.name.startswith("ignored_"):
            kept.append(position)
    name = str(rule.origin.name)
    builder = "" if name.startswith("_") else str(rule.alias or name)
    passes_through = options.expand1 and not rule.alias
    length = len(rule.expansion)
    return Rule(keys[name], length, builder, tuple(kept), passes_through, options.keep_all_tokens)

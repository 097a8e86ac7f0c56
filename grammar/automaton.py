"""The LALR automaton: its tables, its stack, and trying a token out.

The stack is a chain of tuples that are never changed, so anyone can keep one and ask what would
fit there. The lexer, the error messages and completion all do.
"""

import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from dialogsql.grammar import parse_tables
from dialogsql.grammar.parse_tables import END, GRAMMAR, MAIN, Actions, Tables

# The state's row, the value of the symbol that led to it, where that starts, and the frame below.
Stack = tuple[Actions, Any, int, Any]


@cache
def loaded(grammar: int) -> Tables:
    return parse_tables.load(
        os.path.join(parse_tables.FOLDER, parse_tables.FOLDERS[grammar]), grammar
    )


def bottom(grammar: int = MAIN) -> Stack:
    return loaded(grammar).rows[loaded(grammar).start], None, 0, None


def frames(stack: Stack) -> Iterator[Stack]:
    """From the top down, without the bottom, which holds nothing."""
    while stack[3] is not None:
        yield stack
        stack = stack[3]


def ready_for(stack: Stack, terminal: str) -> Stack | None:
    """The stack after the reductions that this terminal causes, or None if it does not fit."""
    rows, rules, _, accept = loaded(stack[0][GRAMMAR])
    while (action := stack[0].get(terminal)) is not None:
        if action >= 0:
            return stack
        rule = rules[~action]
        for _ in range(rule.length):
            stack = stack[3]
        state = stack[0][rule.symbol]
        stack = rows[state], None, 0, stack
        if state == accept:
            return stack
    return None


def after(stack: Stack, terminal: str) -> Stack | None:
    """The stack once this terminal is read, or None if it does not fit. Nothing is built."""
    ready = ready_for(stack, terminal)
    if ready is None or terminal == END:
        return ready
    return loaded(stack[0][GRAMMAR]).rows[ready[0][terminal]], None, 0, ready


def fitting(stack: Stack) -> set[str]:
    """The terminals that can come next. A row alone offers too many, as LALR merges states."""
    terminals = (key for key in stack[0] if not key[0].islower() and not key.startswith("_"))
    return {terminal for terminal in terminals if ready_for(stack, terminal)}

"""The table of statements: for each kind of node, how to compile it and what its tag is.

A handler is registered by a decorator in any module of `statements`.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dialogsql.grammar import nodes
from dialogsql.interpreter import statements

if TYPE_CHECKING:
    from dialogsql.interpreter.frames import Frame
    from dialogsql.interpreter.scopes import Scope
    from dialogsql.interpreter.session import Session

N = TypeVar("N", bound=nodes.Statement)


class Jump(NamedTuple):
    """Leaves the blocks around it: BREAK, CONTINUE, RETURN, or GOTO with its label."""

    kind: str
    label: str = ""


# Does a statement's work and returns its @@ROWCOUNT, where None means 0.
Action = Callable[["Frame"], int | None]
# Runs a statement with everything around it: the commit, and what follows an error.
Step = Callable[["Frame"], Jump | None]
# What psql prints after the statement. `{count}` stands for its row count.
Tag = str | Callable[[Any, "Session"], str | None] | None
Dropper = Callable[[nodes.Name, nodes.Drop, "Scope"], None]


class Handler(NamedTuple):
    compile: Callable[[Any, Scope], Any]  # gives a Step if `is_control`, else an Action
    tag: Tag = None
    is_atomic: bool = True
    is_control: bool = False


_HANDLERS: dict[type, Handler] = {}
_DROPPERS: dict[str, Dropper] = {}
# Modules are loaded only until the handler turns up, so the commonest statements come first.
_LOADED_FIRST = ["notify", "select", "control", "transactions", "messages", "dialogs", "receive"]


def statement(
    kind: type[N], tag: Tag = None, *, atomic: bool = True
) -> Callable[[Callable[[N, Scope], Action]], Callable[[N, Scope], Action]]:
    """Register how a statement compiles. It is compiled again whenever the catalog changes.

    If it fails, its changes are undone, unless it is not `atomic` because it runs statements
    that stand or fall by themselves.
    """

    def register(compile_it: Callable[[N, Scope], Action]) -> Callable[[N, Scope], Action]:
        _HANDLERS[kind] = Handler(compile_it, tag, atomic)
        return compile_it

    return register


def command(
    kind: type[N], tag: Tag = None
) -> Callable[[Callable[[N, Scope, Frame], int | None]], Callable[[N, Scope, Frame], int | None]]:
    """Register a statement that gains nothing from compiling, such as DDL, by what it does."""

    def register(
        run: Callable[[N, Scope, Frame], int | None],
    ) -> Callable[[N, Scope, Frame], int | None]:
        _HANDLERS[kind] = Handler(lambda node, scope: lambda frame: run(node, scope, frame), tag)
        return run

    return register


def control(kind: type[N]) -> Callable[[Callable[[N, Scope], Step]], Callable[[N, Scope], Step]]:
    """Register a statement that only decides which statements run."""

    def register(compile_it: Callable[[N, Scope], Step]) -> Callable[[N, Scope], Step]:
        _HANDLERS[kind] = Handler(compile_it, is_control=True)
        return compile_it

    return register


def drops(kind: str) -> Callable[[Dropper], Dropper]:
    """Register how `DROP kind` drops one of its names."""

    def register(dropper: Dropper) -> Dropper:
        _DROPPERS[kind] = dropper
        return dropper

    return register


def mode_tag(noun: str) -> Tag:
    """The tag of a node that serves both CREATE and ALTER."""
    return lambda node, session: f"{node.mode.split()[0]} {noun}"


def handler_for(node: nodes.Statement) -> Handler:
    kind = type(node)
    if kind not in _HANDLERS:
        _load_until(lambda: kind in _HANDLERS)
    return _HANDLERS[kind]


def dropper_for(kind: str) -> Dropper | None:
    _load_until(lambda: kind in _DROPPERS)
    return _DROPPERS.get(kind)


def _load_until(is_found: Callable[[], bool]) -> None:
    modules = (module.name for module in pkgutil.iter_modules(statements.__path__))
    for name in chain(_LOADED_FIRST, modules):
        if is_found():
            return
        importlib.import_module(f"{statements.__name__}.{name}")

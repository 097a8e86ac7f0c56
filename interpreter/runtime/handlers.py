"""The table of statements: for each kind of node, how to compile it and what it is called."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

N = TypeVar("N", bound=nodes.Statement)


class Jump(NamedTuple):
    """Leaves the blocks around it: BREAK, CONTINUE, RETURN, or GOTO with its label."""

    kind: str
    label: str = ""


# Does a statement's work and returns its @@ROWCOUNT, where None means 0.
Action = Callable[[Frame], int | None]
# Runs a statement with everything around it: the commit, and what follows an error.
Step = Callable[[Frame], Jump | None]
# What the statement is called, where that differs from the name of its node.
Kind = str | Callable[[Any, Session], str | None] | None
Dropper = Callable[[nodes.Name, nodes.Drop, "Scope"], None]


class Handler(NamedTuple):
    compile: Callable[[Any, Scope], Any]  # gives a Step if `is_control`, else an Action
    kind: Kind = None
    is_atomic: bool = True
    is_control: bool = False

    def kind_of(self, node: nodes.Statement, session: Session) -> str | None:
        """Ask before the statement runs. Control flow has no kind."""
        if callable(self.kind):
            return self.kind(node, session)
        return None if self.is_control else self.kind or keywords_of(node)


HANDLERS: Registry[type, Handler] = Registry()
DROPPERS: Registry[str, Dropper] = Registry()


def statement(
    node_type: type[N], kind: Kind = None, *, atomic: bool = True
) -> Callable[[Callable[[N, Scope], Action]], Callable[[N, Scope], Action]]:
    """Register how a statement compiles. It is compiled again whenever the catalog changes.

    If it fails, its changes are undone, unless it is not `atomic` because it runs statements
    that stand or fall by themselves.
    """

    def register(compile_it: Callable[[N, Scope], Action]) -> Callable[[N, Scope], Action]:
        HANDLERS.add(node_type, Handler(compile_it, kind, atomic))
        return compile_it

    return register


def command(
    node_type: type[N], kind: Kind = None
) -> Callable[[Callable[[N, Scope, Frame], int | None]], Callable[[N, Scope, Frame], int | None]]:
    """Register a statement that gains nothing from compiling, such as DDL, by what it does."""

    def register(
        run: Callable[[N, Scope, Frame], int | None],
    ) -> Callable[[N, Scope, Frame], int | None]:
        def watched(node: N, scope: Scope, frame: Frame) -> int | None:
            if (watch := scope.session.server.state.watch_ddl) is None:
                return run(node, scope, frame)
            with watch(node, scope):
                return run(node, scope, frame)

        HANDLERS.add(node_type, Handler(lambda node, scope: partial(watched, node, scope), kind))
        return run

    return register


def control(
    node_type: type[N],
) -> Callable[[Callable[[N, Scope], Step]], Callable[[N, Scope], Step]]:
    """Register a statement that only decides which statements run."""

    def register(compile_it: Callable[[N, Scope], Step]) -> Callable[[N, Scope], Step]:
        HANDLERS.add(node_type, Handler(compile_it, is_control=True))
        return compile_it

    return register


def drops(kind: str) -> Callable[[Dropper], Dropper]:
    """Register how `DROP kind` drops one of its names."""

    def register(dropper: Dropper) -> Dropper:
        DROPPERS.add(kind, dropper)
        return dropper

    return register


def mode_kind(noun: str) -> Kind:
    """The kind of a node that serves both CREATE and ALTER."""
    return lambda node, session: f"{node.mode.split()[0]} {noun}"


def keywords_of(node: nodes.Statement) -> str:
    """A node is named after its statement: EndConversation is END CONVERSATION."""
    return _keywords(type(node).__name__)


@cache
def _keywords(class_name: str) -> str:
    words = " ".join(re.findall("[A-Z][a-z]+", class_name)).upper()
    return {"RAISE ERROR": "RAISERROR", "EXECUTE TEXT": "EXECUTE"}.get(words, words)

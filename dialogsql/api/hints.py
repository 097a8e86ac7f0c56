"""An instance's hints, and what it says is stuck."""

from collections import deque
from typing import NamedTuple

from dialogsql.insight.hints import adviser
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.interpreter.server import Server


class Hint(NamedTuple):
    """A likely mistake that no server would report."""

    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


class Hints:
    def __init__(self) -> None:
        self.given: deque[Hint] = deque(maxlen=adviser.REMEMBERED)

    def follow(self, server: Server) -> None:
        self.watcher = Watcher(server, self._note)

    def why(self, name: str | None) -> str:
        from dialogsql.insight.hints.why import explain, explain_one

        watcher = self.watcher
        return explain(watcher, None) if name is None else explain_one(watcher, None, name)

    def _note(self, hint: adviser.Hint) -> None:
        if hint.error is None:
            self.given.append(Hint(hint.cause, hint.fix))
        else:
            hint.error.hint = f"{hint.cause} {hint.fix}"  # in place of its general advice

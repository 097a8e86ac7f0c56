r"""The open \if blocks of one file. At most one branch of each runs."""

from collections.abc import Callable
from dataclasses import dataclass

from dialogsql.script.errors import ShellError


@dataclass(eq=False, repr=False)
class _Block:
    line: int
    is_decided: bool  # a branch has been chosen, or the whole block is being skipped
    is_running: bool = False
    has_else: bool = False


class Branches:
    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    @property
    def is_skipping(self) -> bool:
        return bool(self._blocks) and not self._blocks[-1].is_running

    @property
    def open_line(self) -> int | None:
        """Where the innermost open block starts."""
        return self._blocks[-1].line if self._blocks else None

    def begin(self, line: int, condition: Callable[[], bool]) -> None:
        self._blocks.append(_Block(line, is_decided=self.is_skipping))
        self.next_branch("\\if", condition)

    def next_branch(self, command: str, condition: Callable[[], bool]) -> None:
        """A condition that raises counts as false."""
        block = self._innermost(command)
        if block.has_else:
            raise ShellError(f"{command}: cannot occur after \\else")
        block.is_running = False
        if not block.is_decided:
            block.is_running = block.is_decided = condition()

    def last_branch(self) -> None:
        self.next_branch("\\else", lambda: True)
        self._blocks[-1].has_else = True

    def end(self) -> None:
        self._innermost("\\endif")
        self._blocks.pop()

    def _innermost(self, command: str) -> _Block:
        if not self._blocks:
            raise ShellError(f"{command}: no matching \\if")
        return self._blocks[-1]

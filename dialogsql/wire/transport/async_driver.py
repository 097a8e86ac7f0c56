"""Drives the scheduler from an asyncio loop, so that timers fire while a prompt or a server waits.

The driver sleeps until the next deadline. Whoever makes a task runnable from outside, by submitting
text or cancelling it, calls `wake`.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Engine
from dialogsql.interpreter.runtime.output import unexpected

_TURN_SECONDS = 0.01  # then the loop gets to read keys and sockets
_POLLING_NAP = 0.002  # a loop that only polls need not keep a core busy


class AsyncDriver:
    def __init__(self, loop: asyncio.AbstractEventLoop, engine: Engine) -> None:
        self.loop = loop
        self.engine = engine
        self.after_turn: list[Callable[[], None]] = []
        self._next_turn: asyncio.Handle | None = None
        self._is_due = False

    @property
    def is_quiet(self) -> bool:
        """Whether every task has ended, is blocked or is only polling."""
        scheduler = self.engine.scheduler
        if not scheduler.ready:
            return not scheduler.has_work
        return all(task.is_polling for task in scheduler.ready)

    def report_failures(self, report: Callable[[SqlError], None]) -> None:
        """A bug of ours in any callback of the loop must not cost the user the instance."""

        def handle(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
            if isinstance(cause := context.get("exception"), Exception):
                report(unexpected(cause))
                self.wake()

        self.loop.set_exception_handler(handle)

    def wake(self) -> None:
        # Putting off a turn that is due would let a stream of wakes starve it.
        if not self._is_due:
            self._schedule(0)

    def hurry(self) -> None:
        """As `wake`, for a callback of the loop. If no task awaits a turn, this one runs now."""
        if not self._is_due:
            self.turn()

    def stop(self) -> None:
        self._schedule(None)

    def turn(self) -> None:
        """Run tasks for a moment. Like the scheduler, this may not be called from a task."""
        self._is_due = False
        end = time.monotonic() + _TURN_SECONDS
        self.engine.scheduler.run_round()
        while not self.is_quiet and time.monotonic() < end:
            self.engine.scheduler.run_round()
        for observer in list(self.after_turn):
            observer()
        is_polling = self.engine.scheduler.has_work and self.is_quiet
        self._schedule(_POLLING_NAP if is_polling else self.engine.driver.idle_seconds())

    def _schedule(self, delay: float | None) -> None:
        self._is_due = delay == 0
        if self._next_turn is not None:
            self._next_turn.cancel()
        if delay == 0:
            self._next_turn = self.loop.call_soon(self.turn)
        else:
            self._next_turn = None if delay is None else self.loop.call_later(delay, self.turn)

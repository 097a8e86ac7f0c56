"""When the clock may jump, and a wait be called endless, if Python threads share an instance.

A script knows that nobody else will come. Here another thread may be about to send the message.
So while such a thread is busy elsewhere, time passes at its real speed. The driver's usual rules
apply once all of those threads are waiting here, or none has called for `quiet_seconds`.
"""

from __future__ import annotations

import threading
import time

from dialogsql.api.engine_thread import EngineThread
from dialogsql.engine.clock import SECOND
from dialogsql.engine.driver import Driver
from dialogsql.engine.instance import Engine
from dialogsql.engine.scheduler import Task


class Callers:
    """The threads that may call an instance: those that have, and any that are newer than it."""

    def __init__(self, engine_thread: EngineThread, quiet_seconds: float) -> None:
        self.engine_thread = engine_thread
        self._quiet_seconds = quiet_seconds
        self._bystanders = set(threading.enumerate()) - {threading.current_thread()}
        self._last_heard = time.monotonic()
        self.include_clients = False  # of the servers, who may act at any time
        self.inside: list[threading.Thread] = []
        self.awaited: dict[ThreadDriver, Task] = {}  # the longest wait first

    def enter(self, thread: threading.Thread) -> None:
        self._bystanders.discard(thread)
        self.inside.append(thread)
        self._last_heard = time.monotonic()

    def leave(self, thread: threading.Thread) -> None:
        self.inside.remove(thread)
        self._last_heard = time.monotonic()

    def may_yet_act(self) -> bool:
        if self.include_clients or sum(map(_is_stuck, self.awaited.values())) < len(self.inside):
            return True
        outside = set(threading.enumerate()).difference(self._bystanders, self.inside)
        return bool(outside) and time.monotonic() < self._last_heard + self._quiet_seconds


def _is_stuck(task: Task) -> bool:
    return not task.is_done and (task.wait is not None or task.is_polling)


class ThreadDriver(Driver):
    """Drives the scheduler for one call, taking turns with the calls of other threads."""

    def __init__(self, engine: Engine, callers: Callers) -> None:
        super().__init__(engine.scheduler, engine.clock, engine.events)
        self._callers = callers

    def finish(self, task: Task) -> None:
        self._callers.awaited[self] = task
        try:
            super().finish(task)
        finally:
            del self._callers.awaited[self]

    def settle(self) -> None:
        """Within `finish`, this also waits until the task is done or time may be skipped."""
        super().settle()
        task = self._callers.awaited.get(self)
        while task is not None and not task.is_done:
            if self._keeps_time() and not self._callers.may_yet_act():
                return
            self._nap()
            super().settle()

    def _between_rounds(self) -> None:
        self._callers.engine_thread.pause()

    def _is_quiet(self) -> bool:
        """Another thread's statement may run on and on: it is for that thread to see it out."""
        awaited = self._callers.awaited
        own = awaited.get(self)
        return all(
            task.is_polling or (task is not own and task in awaited.values())
            for task in self._scheduler.ready
        )

    def _keeps_time(self) -> bool:
        """Only the longest wait moves the clock, so that it counts every jump it outlasts."""
        stuck = (driver for driver, task in self._callers.awaited.items() if _is_stuck(task))
        return next(stuck, None) is self

    def _nap(self) -> None:
        start = time.monotonic()
        self._callers.engine_thread.pause(is_idle=True)
        if self._clock.frozen and self._keeps_time() and (due := self._next_stop()) is not None:
            elapsed = round((time.monotonic() - start) * SECOND)
            self._clock.jump_to(min(due, self._clock.now() + elapsed))

"""Drives the scheduler for a caller that has nothing else to do, such as a script.

When every task is waiting, a skipping clock jumps to the next deadline. If there is none, nobody
is left to end the wait, and it fails instead of hanging. A prompt or a server has its own event
loop: it calls `Scheduler.run_round` and sleeps for `idle_seconds`.
"""

import time
from typing import NamedTuple

from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.errors import UNNUMBERED, Aborts
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import InterruptedTask, Scheduler, Task, Wait

MAX_FRUITLESS_JUMPS = 10_000
_POLLING_STEP = SECOND
_LONGEST_NAP = 0.05  # seconds; short enough for Ctrl-C to feel immediate


class ClockJumped(NamedTuple):
    start: int
    end: int


def endless_wait(message: str, detail: str) -> InterruptedTask:
    return InterruptedTask(
        UNNUMBERED,
        message,
        sqlstate="55000",
        detail=detail,
        hint="Give the wait a TIMEOUT, or \\session to another session and do what it waits for.",
        aborts=Aborts.BATCH,
    )


class Driver:
    def __init__(self, scheduler: Scheduler, clock: Clock, events: Events) -> None:
        self._scheduler = scheduler
        self._clock = clock
        self._events = events

    def idle_seconds(self) -> float | None:
        """How long nothing will happen by itself. None means for ever."""
        if self._scheduler.has_work:
            return 0
        due = self._clock.alarms.next_due()
        return None if due is None else max(0, due - self._clock.now()) / SECOND

    def settle(self) -> None:
        """Run tasks until each has ended, blocked or is only polling. The clock does not jump."""
        while True:
            was_quiet = self._is_quiet()
            self._scheduler.run_round()
            # Pollers get one turn after the last real work, in case it was what they wanted.
            if not self._scheduler.has_work or (was_quiet and self._is_quiet()):
                return
            self._between_rounds()

    def finish(self, task: Task) -> None:
        """Let time pass until the task is done, failing any wait of its that cannot end."""
        jumps = 0
        last_wait = None
        self.settle()
        while not task.is_done:
            wait = task.wait
            if wait is not last_wait and not task.is_polling:
                jumps = 0
            last_wait = wait
            due = self._next_stop()
            if error := self._endless_wait_error(task, wait, due, jumps):
                self._scheduler.interrupt(task, error)
                jumps = 0
            elif due is not None and self._reach(due) and wait is not None:
                jumps += 1
            self.settle()

    def advance(self, duration: int) -> None:
        """Move the clock forward at once, stopping at each deadline to run what it wakes."""
        end = self._clock.now() + duration
        self.settle()
        while self._clock.now() < end:
            due = self._clock.alarms.next_due()
            self.jump_to(end if due is None else min(due, end))
            self.settle()

    def jump_to(self, moment: int) -> None:
        start = self._clock.now()
        self._clock.jump_to(moment)
        if moment > start and ClockJumped in self._events.wanted:
            self._events.emit(ClockJumped(start, moment))

    def _is_quiet(self) -> bool:
        return all(task.is_polling for task in self._scheduler.ready)

    def _between_rounds(self) -> None:
        """Where a driver that shares the scheduler lets the others have a turn."""

    def _next_stop(self) -> int | None:
        due = self._clock.alarms.next_due()
        if not self._scheduler.ready:
            return due
        # A poller may be watching the clock itself, so time moves in small steps.
        step = self._clock.now() + _POLLING_STEP
        return step if due is None else min(due, step)

    def _reach(self, moment: int) -> bool:
        if self._clock.skips:
            self.jump_to(moment)
        elif not self._scheduler.has_work:
            time.sleep(max(0, min((moment - self._clock.now()) / SECOND, _LONGEST_NAP)))
        return self._clock.now() >= moment

    def _endless_wait_error(
        self, task: Task, wait: Wait | None, due: int | None, jumps: int
    ) -> InterruptedTask | None:
        if wait is None:
            return None
        if due is None:
            return endless_wait(
                f"{task.client} would wait for ever for {wait}",
                "No other session can run, and no timer is pending.",
            )
        if jumps >= MAX_FRUITLESS_JUMPS and (wait.deadline is None or task.is_polling):
            return endless_wait(
                f"{task.client} is still waiting for {wait}",
                f"The clock has jumped {MAX_FRUITLESS_JUMPS:,} times without ending the wait.",
            )
        return None

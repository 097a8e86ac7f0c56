"""Runs sessions one at a time, in an order that repeats.

A task runs until it ends, blocks or gives way, and nothing else runs meanwhile, so the engine
needs no mutexes. Each task is a greenlet: it has its own call stack, and so can block anywhere,
even in a function called from a WHERE clause. Tasks run in the order they became runnable.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from greenlet import getcurrent, greenlet

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MILLISECOND, Clock
from dialogsql.engine.errors import SqlError
from dialogsql.engine.events import Events, Resumed, Waiting

LOOP_ROUNDS_PER_TURN = 500
SCAN_STEPS_PER_TURN = 20_000
FROZEN_CLOCK_TICK = 100 * MILLISECOND
# Python 3.11 does not guard the C stack, so a recursion through nested queries could crash the
# process: at 30,000 calls on Linux, and before 4,000 on Windows, whose stack is smaller.
# The larger depth has room for the deepest nesting that the parser lets through.
_STACK_DEPTH = 2_500 if sys.platform == "win32" and sys.version_info < (3, 12) else 10_000


class InterruptedTask(SqlError):
    """Stops a task from outside, as Ctrl-C does. No CATCH takes it."""


@dataclass(frozen=True, slots=True, eq=False)
class Wait:
    """Why a task is blocked, in words that follow "waiting for"."""

    awaited: str
    holders: Callable[[], list[Client]] = list  # who stands in the way right now
    subject: object = None  # the lock or queue, if there is one
    deadline: int | None = None

    def __str__(self) -> str:
        holders = " and ".join(map(str, self.holders()))
        return f"{self.awaited}, held by {holders}" if holders else self.awaited


class Task:
    def __init__(self, client: Client, work: Callable[[], None]) -> None:
        self.client = client
        self.is_done = False
        self.wait: Wait | None = None
        self.is_polling = False  # its loop went round a whole turn and changed nothing
        self.interruption: InterruptedTask | None = None
        self.greenlet = greenlet(work)
        self.rounds_left = LOOP_ROUNDS_PER_TURN
        self.last_progress: object = None


class Scheduler:
    def __init__(self, clock: Clock, events: Events) -> None:
        self._clock = clock
        self._events = events
        self.ready: deque[Task] = deque()
        self.current: Task | None = None
        self._to_interrupt: deque[Task] = deque()
        self._scan_steps_left = SCAN_STEPS_PER_TURN

    # Called from outside a task.

    def spawn(self, client: Client, work: Callable[[], None]) -> Task:
        task = Task(client, work)
        self.ready.append(task)
        return task

    def wake(self, task: Task) -> None:
        if task.wait is not None:
            task.wait = None
            self.ready.append(task)

    def interrupt(self, task: Task, error: InterruptedTask) -> None:
        """Raise `error` in the task where it next pauses. Safe from a signal or a thread."""
        task.interruption = error
        self._to_interrupt.append(task)
        if task is self.current:  # cut its turn short, since each round or row may be slow
            task.rounds_left = self._scan_steps_left = 1

    @property
    def has_work(self) -> bool:
        return bool(self.ready or self._to_interrupt)

    def run_round(self) -> None:
        """Ring the alarms that are due, then give each runnable task one turn."""
        while self._to_interrupt:
            self.wake(self._to_interrupt.popleft())
        self._clock.ring_due_alarms()
        for _ in range(len(self.ready)):
            self._run_next()

    def stop(self, task: Task, error: InterruptedTask) -> None:
        """Interrupt the task and let it unwind now, ahead of the others."""
        while not task.is_done:
            task.interruption = error
            self.wake(task)
            self.ready.remove(task)
            self.ready.appendleft(task)
            self._run_next()

    def _run_next(self) -> None:
        assert self.current is None, "a task may not drive the scheduler"
        task = self.current = self.ready.popleft()
        task.greenlet.parent = getcurrent()
        usual_depth = sys.getrecursionlimit()
        sys.setrecursionlimit(max(usual_depth, _STACK_DEPTH))
        try:
            task.greenlet.switch()
        finally:
            sys.setrecursionlimit(usual_depth)
            self.current = None
            task.is_done = task.greenlet.dead

    # Called from inside a task.

    def running_task(self) -> Task:
        assert self.current is not None, "only a task can wait"
        return self.current

    def block(self, wait: Wait) -> bool:
        """Pause until someone wakes this task (True) or the wait's deadline comes (False)."""
        task = self.running_task()
        self.check_interruption()
        timed_out = False

        def time_out() -> None:
            nonlocal timed_out
            timed_out = task.wait is wait
            self.wake(task)

        alarm = None if wait.deadline is None else self._clock.alarms.set(wait.deadline, time_out)
        task.wait = wait
        if Waiting in self._events.wanted:
            self._events.emit(Waiting(task.client, wait))
        try:
            self._pause(task)
        finally:
            self._clock.alarms.cancel(alarm)
        if Resumed in self._events.wanted:
            self._events.emit(Resumed(task.client, wait, timed_out))
        return not timed_out

    def loop_round(self, progress: Callable[[], object]) -> None:
        """Count a round of a loop. `progress` gives a value that differs if work was done."""
        task = self.current
        assert task is not None
        task.rounds_left -= 1
        if task.rounds_left:
            return
        task.rounds_left = LOOP_ROUNDS_PER_TURN
        latest = progress()
        task.is_polling = latest == task.last_progress
        task.last_progress = latest
        if self._clock.frozen:
            self._clock.jump_to(self._clock.now() + FROZEN_CLOCK_TICK)
        self._give_way(task)

    def scan_step(self, steps: int = 1) -> None:
        """Count rows or statements, so that a long query starves nobody and hears Ctrl-C."""
        self._scan_steps_left -= steps
        if self._scan_steps_left <= 0 and self.current is not None:
            self._scan_steps_left = SCAN_STEPS_PER_TURN
            self._give_way(self.current)

    def check_interruption(self) -> None:
        task = self.current
        if task is not None and task.interruption is not None:
            error, task.interruption = task.interruption, None
            raise error

    def _give_way(self, task: Task) -> None:
        self.ready.append(task)
        self._pause(task)

    def _pause(self, task: Task) -> None:
        assert task.greenlet.parent is not None
        task.greenlet.parent.switch()
        self.check_interruption()

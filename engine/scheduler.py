"""Runs sessions one at a time, in an order that repeats.

A task runs until it ends, blocks or gives way, and nothing else runs meanwhile, so the engine
needs no mutexes. Each task is a greenlet: it has its own call stack, and so can block anywhere,
even in a function called from a WHERE clause. Tasks run in the order they became runnable.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from greenlet import getcurrent, greenlet

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MILLISECOND, Clock
from dialogsql.engine.errors import SqlError
from dialogsql.engine.observers import Events
from dialogsql.engine.stack_depth import DEEP_STACK

T = TypeVar("T")

LOOP_ROUNDS_PER_TURN = 500
SCAN_STEPS_PER_TURN = 20_000
# In real time a turn also ends by the clock, since one round or row may be slow. A clock that skips
# must give the same order on every run, so with it only the counts above end a turn.
SECONDS_PER_TURN = 0.025
_SCAN_STEPS_PER_TIME_CHECK = 20
_PACE = 200
FROZEN_CLOCK_TICK = 100 * MILLISECOND


class InterruptedTask(SqlError):
    """Stops a task from outside, as Ctrl-C does. No CATCH takes it."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Wait:
    """Why a task is blocked, in words that follow "waiting for"."""

    awaited: str
    holders: Callable[[], list[Client]] = list  # who stands in the way right now
    subject: object = None  # the lock or queue, if there is one
    deadline: int | None = None
    relation: str = "held by"  # of the holders to what is awaited

    def __str__(self) -> str:
        holders = " and ".join(map(str, self.holders()))
        return f"{self.awaited}, {self.relation} {holders}" if holders else self.awaited


class Waiting(NamedTuple):
    client: Client
    wait: Wait


class Resumed(NamedTuple):
    client: Client
    wait: Wait
    timed_out: bool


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
        self.turns = 0  # so a task can tell whether others may have run
        # For whoever chooses the order instead. Both are called inside the running task.
        self.before_statement: Callable[[Any], None] | None = None
        self.after_loop_round: Callable[[Callable[[], object]], None] | None = None
        self.before_turn: Callable[[Client], None] = lambda client: None
        self._to_interrupt: deque[Task] = deque()
        self._scan_steps_left = SCAN_STEPS_PER_TURN
        self._turn_ends = 0.0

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
        self._clock.ring_due_alarms()
        self.wake_interrupted()
        for _ in range(len(self.ready)):
            self._run_next()

    def stop(self, task: Task, error: InterruptedTask) -> None:
        """Interrupt the task and let it unwind now, ahead of the others. Another task may ask."""
        stopper, self.current = self.current, None
        try:
            while not task.is_done:
                task.interruption = error
                self.wake(task)
                self.run(task)
        finally:
            self.current = stopper

    def run(self, task: Task) -> None:
        """Give one runnable task its turn now."""
        self.ready.remove(task)
        self.ready.appendleft(task)
        self._run_next()

    def wake_interrupted(self) -> None:
        while self._to_interrupt:
            self.wake(self._to_interrupt.popleft())

    def _run_next(self) -> None:
        assert self.current is None, "a task may not drive the scheduler"
        task = self.current = self.ready.popleft()
        self.turns += 1
        self.before_turn(task.client)
        if not self._clock.skips:
            self._turn_ends = monotonic() + SECONDS_PER_TURN
            self._scan_steps_left = _SCAN_STEPS_PER_TIME_CHECK
        task.greenlet.parent = getcurrent()
        try:
            with DEEP_STACK:
                task.greenlet.switch()
        finally:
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
        if self.after_loop_round is not None:
            self.after_loop_round(progress)
            return
        task.rounds_left -= 1
        if task.rounds_left:
            if not self._clock.skips and monotonic() >= self._turn_ends:
                self._give_way(task)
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
        if self._scan_steps_left > 0 or (task := self.current) is None:
            return
        skips = self._clock.skips
        self._scan_steps_left = SCAN_STEPS_PER_TURN if skips else _SCAN_STEPS_PER_TIME_CHECK
        if skips or task.interruption is not None or monotonic() >= self._turn_ends:
            self._give_way(task)

    def paced(self, items: Iterable[T]) -> Iterable[T]:
        """The items, each of which counts as a `scan_step` unless there are only a few."""
        if isinstance(items, (list, tuple, range)) and len(items) < _PACE:
            return items
        return self._counting(items)

    def _counting(self, items: Iterable[T]) -> Iterator[T]:
        for number, item in enumerate(items, 1):
            yield item
            if not number % _PACE:
                self.scan_step(_PACE)

    def uninterruptible_step(self, steps: int) -> None:
        """`scan_step` for work that must be finished. An interruption is raised after it."""
        try:
            self.scan_step(steps)
        except InterruptedTask as error:
            self.running_task().interruption = error

    def check_interruption(self) -> None:
        task = self.current
        if task is not None and task.interruption is not None:
            error, task.interruption = task.interruption, None
            raise error

    def give_way(self) -> None:
        self._give_way(self.running_task())

    def _give_way(self, task: Task) -> None:
        self.ready.append(task)
        self._pause(task)

    def _pause(self, task: Task) -> None:
        assert task.greenlet.parent is not None
        task.greenlet.parent.switch()
        self.check_interruption()

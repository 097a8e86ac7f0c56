"""Runs one instance a step at a time, in the order that a chooser picks.

It takes the place of the scheduler's own order, and of the driver. A task pauses before each
statement, and then any actor may go next: a session, a reader, a reader that activation could
start, or in a slow run the clock. Time passes only when none can.
"""

from collections.abc import Callable, Collection
from random import Random

from dialogsql.engine.broker.chosen_activation import ChosenActivation
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND
from dialogsql.engine.driver import MAX_FRUITLESS_JUMPS, endless_wait
from dialogsql.engine.scheduler import Task, Wait
from dialogsql.explorer.choosers import Chooser
from dialogsql.explorer.footprint import Footprint, Reach
from dialogsql.explorer.polling import Rounds
from dialogsql.explorer.recording import DEADLINES, Recording
from dialogsql.explorer.steps import CLOCK, Actor, Crash, Faults, Role, Step
from dialogsql.grammar import nodes
from dialogsql.interpreter.server import Server

MAX_STEPS = 200_000
MAX_STEPS_IN_PHASE = 30_000
_ROUNDS_PER_STEP = 10


class EndlessRunError(Exception):
    """The run is cut. The text says where it had got to."""


class Performer:
    """What the conductor knows of an actor."""

    def __init__(self, actor: Actor, name: str, queue: Queue | None = None) -> None:
        self.actor = actor
        self.name = name
        self.queue = queue  # a reader's
        self.task: Task | None = None
        self.enabled_by = -1
        self.statements = 0
        self.statement: nodes.Node | None = None  # that it is in, or about to begin
        self.is_between_statements = False
        self.is_dead = False
        self.last_step: Step | None = None
        self.rounds = Rounds()
        self.polled: Footprint | None = None  # what its loop reads, while that waits for a change
        self.random: Random | None = None  # its own, so that its GUIDs do not depend on the order


class Conductor:
    def __init__(
        self, server: Server, chooser: Chooser, faults: Faults, ordered: Collection[str]
    ) -> None:
        self._server = server
        self._engine = engine = server.engine
        self._scheduler = engine.scheduler
        activation = engine.broker.activation
        assert isinstance(activation, ChosenActivation)
        self._activation = activation
        self._chooser = chooser
        self._faults = faults
        self.recording = Recording(server, ordered)
        self.steps: list[Step] = []
        self.phase = 0
        self._phase_start = 0
        self._sessions: dict[str, Performer] = {}
        self._readers: dict[Client, Performer] = {}
        self._next_readers: dict[Queue, Performer] = {}
        self._enabled: dict[Actor, Performer] = {}
        self._performer: Performer | None = None  # whose step it is
        self._has_begun_statement = False
        self._rounds_in_step = 0
        self._pollers: set[Performer] = set()
        self._clock = Performer(CLOCK, "clock")
        self.names: dict[Actor, str] = {}  # of those that have taken a step
        self.possible_crashes: set[Crash] = set()
        self.phases_with_deadlines: set[int] = set()
        # The script's part in each step, and a presenter's chance to pause before it.
        self.after_work: Callable[[], None] = lambda: None
        self.before_step: Callable[[Performer], None] | None = None
        self._scheduler.before_statement = self._before_statement
        self._scheduler.after_loop_round = self._after_loop_round

    def session(self, name: str) -> Performer:
        if name not in self._sessions:
            role = Role.SESSION if self._sessions else Role.MAIN
            self._sessions[name] = Performer(Actor(role, len(self._sessions)), name)
        return self._sessions[name]

    def run_until(self, is_over: Callable[[], bool] = lambda: False) -> None:
        """Take steps until that is so, or nothing can run."""
        self._find_enabled()
        while not is_over():
            if not self._enabled:
                if len(self.steps) > self._phase_start:
                    self.phase += 1
                    self._phase_start = len(self.steps)
                return
            enabled = sorted(self._enabled)
            self._take_step(self._enabled[self._chooser.choose(enabled)], enabled)

    def pass_time(self, until: int | None = None) -> bool:
        """Go to the next deadline, but not past `until`. False if there is nowhere to go."""
        moments = [each for each in (self._engine.clock.alarms.next_due(), until) if each]
        if not moments:
            return False
        self._ring_at(min(moments))
        self.after_work()
        return True

    def finish(self, task: Task) -> None:
        """Let time pass until the task is done, failing any wait of its that cannot end."""
        jumps, last_wait = 0, None
        self.run_until()
        while not task.is_done:
            wait = task.wait
            assert wait is not None
            jumps = jumps + 1 if wait is last_wait or self._polls(task) else 0
            last_wait = wait
            is_hopeless = jumps >= MAX_FRUITLESS_JUMPS and (not wait.deadline or self._polls(task))
            if is_hopeless or not self.pass_time():
                error = endless_wait(
                    f"{task.client} would wait for ever for {wait}",
                    "In this order, nothing that can still run ends the wait.",
                )
                self._scheduler.interrupt(task, error)
            self.run_until()

    def stop(self) -> None:
        """Leave the tasks that are left to be closed, with no more pauses."""
        self._performer = None

    # Steps.

    def _find_enabled(self) -> None:
        self._scheduler.wake_interrupted()
        found = [self._performer_of(task) for task in self._scheduler.ready]
        for queue in self._activation.queues:
            if self._activation.can_start(queue):
                found.append(self._next_reader(queue))
        is_slow = self._faults.slow_phase == self.phase and self._clock.last_step is None
        if is_slow and (found or len(self.steps) > self._phase_start):
            found.append(self._clock)
        for each in found:
            if each.actor not in self._enabled and each is not self._clock:
                each.enabled_by = len(self.steps) - 1
        self._enabled = {each.actor: each for each in found}

    def _performer_of(self, task: Task) -> Performer:
        client = task.client
        performer = self._readers[client] if client.is_background else self.session(client.name)
        performer.task = task
        return performer

    def _next_reader(self, queue: Queue, number: int = 1) -> Performer:
        if queue not in self._next_readers:
            place = (queue.database.database_id, queue.object_id)
            name = f"{queue.name} reader {number}"
            self._next_readers[queue] = Performer(Actor(Role.READER, number, place), name, queue)
        return self._next_readers[queue]

    def _take_step(self, performer: Performer, enabled: list[Actor]) -> None:
        if self.before_step is not None:
            self.before_step(performer)
        step = Step(performer.actor, enabled, performer.enabled_by, self.phase, Footprint())
        self._performer = performer
        self.names[performer.actor] = performer.name
        self._use_random_of(performer)
        monitors = self._activation.states()
        self.recording.begin(step)
        if performer is self._clock:
            self._be_slow(step)
        elif performer.queue is not None and performer.task is None:
            self._start_reader(performer, performer.queue, step)
        elif self._is_due_to_crash(performer) and performer.is_between_statements:
            self._crash(performer, step)
        else:
            self._run(performer, step)
        self.after_work()
        for queue, state in self._activation.states().items():
            if monitors.get(queue) != state:
                step.footprint.replace(("readers of", queue.database.database_id, queue.key))
        self.recording.end()
        self._performer, performer.last_step = None, step
        self.steps.append(step)
        self._chooser.observe(step)
        self._after_step(performer, step)

    def _after_step(self, performer: Performer, step: Step) -> None:
        # Dying after a statement that had no effect is the same as dying before it.
        has_effect = step.footprint or step.has_output
        if has_effect and performer.is_between_statements and step.actor.role is not Role.MAIN:
            self.possible_crashes.add(Crash(step.actor, performer.statements))
        if self._engine.clock.alarms.pending:
            self.phases_with_deadlines.add(self.phase)
        if step.footprint:
            self._wake_pollers(step)
        steps = len(self.steps)
        if steps > MAX_STEPS or steps - self._phase_start > MAX_STEPS_IN_PHASE:
            line = "" if step.statement is None else f" at line {step.statement.span.line}"
            raise EndlessRunError(f"{performer.name} was still running{line} after {steps:,} steps")
        self._find_enabled()

    def _run(self, performer: Performer, step: Step) -> None:
        task = performer.task
        assert task is not None
        self._has_begun_statement = bool(task.greenlet)
        if self._has_begun_statement:
            step.statement = performer.statement
            step.is_resumed = not performer.is_between_statements
        performer.is_between_statements, performer.polled = False, None
        self._rounds_in_step = 0
        # A long statement gives way too, but nobody else may run in the middle of it.
        while task in self._scheduler.ready and not performer.is_between_statements:
            self._scheduler.run(task)
        if task.wait is not None:
            step.awaited = task.wait.awaited

    def _start_reader(self, performer: Performer, queue: Queue, step: Step) -> None:
        self._readers[self._activation.start(queue)] = performer
        del self._next_readers[queue]
        self._next_reader(queue, performer.actor.number + 1)
        step.note = "is activated"

    def _is_due_to_crash(self, performer: Performer) -> bool:
        return self._faults.crash == (performer.actor, performer.statements)

    def _crash(self, performer: Performer, step: Step) -> None:
        assert performer.task is not None
        performer.is_dead = True
        step.note, step.is_crash = "dies", True
        self._server.connections[performer.task.client.pid].close()
        if performer.queue is not None:
            self._activation.watch(performer.queue)  # it is replaced at once

    def _be_slow(self, step: Step) -> None:
        step.footprint.look(DEADLINES)
        if (due := self._engine.clock.alarms.next_due()) is not None:
            step.footprint.reach = Reach.SHARED
            step.note = "the next deadline comes"
            self._ring_at(due)

    def _ring_at(self, moment: int) -> None:
        self._engine.driver.jump_to(moment)
        self._engine.clock.ring_due_alarms()
        self._wake_pollers(None)

    def _use_random_of(self, performer: Performer) -> None:
        guids = self._engine.guids
        if performer.random is None:
            seed = f"{self._engine.config.seed} {performer.name} {performer.actor.queue_id}"
            performer.random = guids.random if performer.actor.role is Role.MAIN else Random(seed)
        guids.random = performer.random

    # Called from inside a task.

    def _before_statement(self, node: nodes.Node) -> None:
        performer = self._performer
        if performer is None or performer.task is not self._scheduler.current:
            return  # it is being stopped, within another's step
        performer.statements += 1
        performer.statement = node
        if not self._has_begun_statement and performer.actor.role is Role.SESSION:
            self.possible_crashes.add(Crash(performer.actor, performer.statements))
        if self._has_begun_statement or self._is_due_to_crash(performer):
            performer.is_between_statements = True
            self._scheduler.give_way()
        self._has_begun_statement = True
        self.recording.step.statement = node
        self.recording.note_statement(node)

    def _after_loop_round(self, progress: Callable[[], object]) -> None:
        performer = self._performer
        if performer is None or performer.task is not self._scheduler.current:
            return
        step = self.recording.step
        self._rounds_in_step += 1
        if self._rounds_in_step > _ROUNDS_PER_STEP:  # the loop has no statement to pause before
            performer.is_between_statements = True
            self._scheduler.give_way()
            return
        if (reads := performer.rounds.reads_if_idle(progress(), self.steps, step)) is not None:
            performer.polled = reads
            self._pollers.add(performer)
            watches_clock = "time" in reads.looked_at or self.recording.has_read_clock
            deadline = self._engine.clock.now() + SECOND if watches_clock else None
            self._scheduler.block(Wait("a change to what its loop reads", deadline=deadline))

    def _polls(self, task: Task) -> bool:
        return self._performer_of(task).polled is not None

    def _wake_pollers(self, step: Step | None) -> None:
        """After a step, or with None after time has passed."""
        for each in list(self._pollers):
            assert each.task is not None
            if each.polled is None:
                self._pollers.remove(each)
            elif step is None or (
                step.actor != each.actor and step.footprint.conflicts_with(each.polled)
            ):
                self._scheduler.wake(each.task)

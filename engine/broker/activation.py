"""Activation: a queue's monitor starts readers while there is work that nobody is taking.

The first reader starts at once. Another joins it every five seconds for as long as messages wait
and no reader is idle. A reader that never runs RECEIVE leaves the monitor NOTIFIED, and then
nothing more is started until someone does.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from dialogsql.engine.broker.events import ReaderExited, ReaderStarted
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND, Alarm
from dialogsql.engine.scheduler import Task
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.broker.event_notifications import EventPost
    from dialogsql.engine.broker.receiving import Where
    from dialogsql.engine.instance import Engine

INTERVAL = 5 * SECOND

# Runs the queue's procedure as a task. That must disconnect, then report whether it failed.
StartReader = Callable[[Queue, Transaction, Callable[[bool], None]], Task]


class MonitorState(Enum):
    INACTIVE = auto()
    NOTIFIED = auto()
    RECEIVES_OCCURRING = auto()


class Reader:
    def __init__(self, queue: Queue) -> None:
        self.activation = queue.settings.committed.activation
        self.ran_receive = False
        self.took_message = False
        self.committed_receive = False


class Activation:
    """What all monitors share."""

    def __init__(self, engine: Engine, post: EventPost, start_reader: StartReader | None) -> None:
        self.engine = engine
        self.post = post
        self.start_reader = start_reader
        self.is_stopped = False

    def watch(self, queue: Queue) -> None:
        """After DDL: give the queue a monitor if it needs one, and a fresh start."""
        is_wanted = queue.settings.committed.activation.is_on or self.post.subscribers(queue)
        if queue.monitor is None and is_wanted:
            queue.monitor = Monitor(queue, self)
        if queue.monitor is not None:
            queue.monitor.reset()
        queue.announce()


class Monitor:
    def __init__(self, queue: Queue, activation: Activation) -> None:
        self._queue = queue
        self._activation = activation
        self._engine = activation.engine
        self._clock = activation.engine.clock
        self.state = MonitorState.INACTIVE
        self.readers: dict[Client, Reader] = {}
        self.last_empty: int | None = None
        self.last_activated: int | None = None
        self._next_look: Alarm | None = None
        self._is_backing_off = False
        self._fruitless_runs = 0

    def reset(self) -> None:
        self._is_backing_off = False
        self._fruitless_runs = 0
        if not self.readers:
            self.state = MonitorState.INACTIVE

    def check(self) -> None:
        """Called whenever there may be new work: an arrival, a rollback, a reader's exit."""
        if self.state is MonitorState.NOTIFIED or self._is_backing_off:
            return
        if not self._has_work():
            if not self.readers:
                self.state = MonitorState.INACTIVE
        elif not self.readers and (self._has_room() or self.state is MonitorState.INACTIVE):
            self._activate()
        elif self._has_room() or self._is_watched():
            self._look_again_later()

    def note_receive(self, client: Client, *, was_empty: bool, where: Where | None) -> None:
        self.state = MonitorState.RECEIVES_OCCURRING
        if was_empty and where is None:
            self.last_empty = self._clock.now()
        if reader := self.readers.get(client):
            reader.ran_receive = True
            reader.took_message |= not was_empty
        self.check()

    def note_progress(self, client: Client) -> None:
        if reader := self.readers.get(client):
            reader.committed_receive = True

    def _has_work(self) -> bool:
        queue = self._queue
        if self._activation.is_stopped or queue.is_dropped or not queue.settings.committed.is_on:
            return False
        return queue.database.options.committed.is_broker_enabled and bool(queue.ready.best(None))

    def _has_room(self) -> bool:
        activation = self._queue.settings.committed.activation
        return activation.is_on and len(self.readers) < activation.max_readers

    def _is_watched(self) -> bool:
        return bool(self._activation.post.subscribers(self._queue, "QUEUE_ACTIVATION"))

    def _look_again_later(self) -> None:
        if self._next_look is None:
            self._next_look = self._clock.alarms.set(self._clock.now() + INTERVAL, self._look_again)

    def _look_again(self) -> None:
        self._next_look = None
        self._is_backing_off = False
        has_idle_reader = any(not reader.has_where for reader in self._queue.waiting)
        was_lately_empty = (self.last_empty or 0) > self._clock.now() - INTERVAL
        is_keeping_up = has_idle_reader or was_lately_empty
        if self.state is not MonitorState.NOTIFIED and not is_keeping_up and self._has_work():
            self._activate()
        self.check()

    def _activate(self) -> None:
        start_reader = self._activation.start_reader
        can_start = self._has_room() and start_reader is not None
        if not can_start and not self._is_watched():
            return
        self.state = MonitorState.NOTIFIED
        self.last_activated = self._clock.now()
        if can_start and start_reader is not None:
            self._start(start_reader)
        self._activation.post.announce(self._queue, "QUEUE_ACTIVATION")

    def _start(self, start_reader: StartReader) -> None:
        transaction = self._engine.connect(f"{self._queue.name} reader", is_background=True)
        client = transaction.client
        self.readers[client] = Reader(self._queue)
        if ReaderStarted in self._engine.events.wanted:
            self._engine.events.emit(ReaderStarted(self._queue, client))
        start_reader(self._queue, transaction, partial(self._on_exit, client))

    def _on_exit(self, client: Client, failed: bool) -> None:
        reader = self.readers.pop(client)
        if ReaderExited in self._engine.events.wanted:
            self._engine.events.emit(ReaderExited(self._queue, client, reader.ran_receive, failed))
        if not reader.ran_receive and not failed and self.state is MonitorState.NOTIFIED:
            return
        self.state = MonitorState.RECEIVES_OCCURRING
        self._fruitless_runs = 0 if reader.committed_receive else self._fruitless_runs + 1
        # A reader that gets nowhere must not be restarted in a tight loop. One that only rolls
        # back gets its five tries at once, since poison handling will most likely end them.
        is_poison_run = reader.took_message and not failed and self._fruitless_runs < ROLLBACK_LIMIT
        if self._fruitless_runs and not is_poison_run and self._has_work():
            self._is_backing_off = True
            self._look_again_later()
        self.check()

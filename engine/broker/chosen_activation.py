"""Activation for an instance whose order someone else chooses, to look for races.

The real monitor starts its readers at moments that nobody can rely on. So here it starts none by
itself. It only says when one may start: while the queue has a message and room for another reader.
"""

from dataclasses import dataclass, field
from functools import partial

from dialogsql.engine.broker.activation import Activation, StartReader
from dialogsql.engine.broker.event_notifications import subscribers
from dialogsql.engine.broker.events import ReaderExited, ReaderStarted
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.broker.queues import Monitor, MonitorState, Queue, Reader
from dialogsql.engine.clients import Client


@dataclass(eq=False, repr=False)
class ChosenActivation(Activation):
    start_chosen: StartReader | None = None
    queues: dict[Queue, Monitor] = field(default_factory=dict)
    _stalled: set[Queue] = field(default_factory=set)  # their last reader never ran RECEIVE

    def watch(self, queue: Queue) -> None:
        super().watch(queue)
        self._stalled.discard(queue)
        if queue.monitor is not None:
            self.queues[queue] = queue.monitor

    def can_start(self, queue: Queue) -> bool:
        monitor, settings = self.queues[queue], queue.settings.committed.activation
        has_room = settings.is_on and len(monitor.readers) < settings.max_readers
        return has_room and not self._is_resting(queue) and self._has_work(queue)

    def states(self) -> dict[Queue, object]:
        """All that `can_start` depends on, apart from DDL."""
        return {
            queue: (len(monitor.readers), self._is_resting(queue), self._has_work(queue))
            for queue, monitor in self.queues.items()
        }

    def start(self, queue: Queue) -> Client:
        assert self.start_chosen is not None
        monitor = self.queues[queue]
        monitor.last_activated = self._clock.now()
        transaction = self._connect(f"{queue.name} reader")
        client = transaction.client
        monitor.readers[client] = Reader(queue.settings.committed.activation)
        if ReaderStarted in self._events.wanted:
            self._events.emit(ReaderStarted(queue, client))
        self.start_chosen(queue, transaction, partial(self._on_exit, queue, monitor, client))
        return client

    def _is_resting(self, queue: Queue) -> bool:
        monitor = self.queues[queue]
        is_stalled = queue in self._stalled and monitor.state is MonitorState.NOTIFIED
        return is_stalled or monitor.is_backing_off

    def _check(self, queue: Queue) -> None:
        if subscribers(queue, "QUEUE_ACTIVATION"):
            super()._check(queue)  # which has no reader to start, and so only sends the event

    def _on_exit(self, queue: Queue, monitor: Monitor, client: Client, failed: bool) -> None:
        reader = monitor.readers.pop(client)
        if ReaderExited in self._events.wanted:
            self._events.emit(ReaderExited(queue, client, reader.ran_receive, failed))
        if not reader.ran_receive and not failed:
            self._stalled.add(queue)
            monitor.state = MonitorState.NOTIFIED
            return
        runs = 0 if reader.committed_receive else monitor.runs_without_progress + 1
        monitor.runs_without_progress = runs
        # One that found the queue empty has done no wrong, whatever has arrived since.
        if runs and (failed or runs >= ROLLBACK_LIMIT) and self._has_work(queue):
            monitor.is_backing_off = True
            self._check_later(queue, monitor)

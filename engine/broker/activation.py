"""Activation: a queue's monitor starts readers while there is work that nobody is taking.

The first reader starts at once. Another joins it every five seconds for as long as messages wait
and no reader is idle. A reader that never runs RECEIVE leaves the monitor NOTIFIED, and then
nothing more is started until someone does. An unanswered QUEUE_ACTIVATION is sent again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dialogsql.engine.broker.event_notifications import EventNotifier, notifications_on, subscribers
from dialogsql.engine.broker.events import ReaderExited, ReaderStarted
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.broker.queues import Monitor as Monitor
from dialogsql.engine.broker.queues import MonitorState as MonitorState
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.queues import Reader as Reader
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MINUTE, SECOND, Clock
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Task
from dialogsql.engine.transactions import Transaction

INTERVAL = 5 * SECOND
REMINDER = MINUTE  # the manual says that there is a time-out, but not how long it is

# Runs the queue's procedure as a task. That must disconnect, then report whether it failed.
StartReader = Callable[[Queue, Transaction, Callable[[bool], None]], Task]


@dataclass(eq=False, repr=False)
class Activation:
    _clock: Clock
    _events: Events
    _notifier: EventNotifier
    _connect: Callable[[str], Transaction]
    _start_reader: StartReader | None
    is_stopped: bool = False

    def watch(self, queue: Queue) -> None:
        """After DDL: give the queue a monitor if it needs one, and a fresh start."""
        is_wanted = queue.settings.committed.activation.is_on or notifications_on(None, queue)
        if queue.monitor is None and is_wanted:
            queue.monitor = Monitor(partial(self._check, queue))
        if monitor := queue.monitor:
            monitor.is_backing_off = False
            monitor.runs_without_progress = 0
            if not monitor.readers:
                monitor.state = MonitorState.INACTIVE
        queue.wake_readers()

    def _check(self, queue: Queue) -> None:
        """Called whenever there may be new work: an arrival, a rollback, a reader's exit."""
        monitor = queue.monitor
        assert monitor is not None
        if monitor.state is MonitorState.NOTIFIED or monitor.is_backing_off:
            return
        has_room = _has_room(queue, monitor)
        if not self._has_work(queue):
            if not monitor.readers:
                monitor.state = MonitorState.INACTIVE
        elif not monitor.readers and (has_room or monitor.state is MonitorState.INACTIVE):
            self._activate(queue, monitor)
        elif has_room or subscribers(queue, "QUEUE_ACTIVATION"):
            self._check_later(queue, monitor)

    def _has_work(self, queue: Queue) -> bool:
        if self.is_stopped or queue.is_dropped or not queue.settings.committed.is_on:
            return False
        return queue.database.options.committed.is_broker_enabled and bool(queue.ready.best(None))

    def _check_later(self, queue: Queue, monitor: Monitor) -> None:
        if not monitor.has_check_pending:
            monitor.has_check_pending = True
            check = partial(self._check_after_interval, queue, monitor)
            self._clock.alarms.set(self._clock.now() + INTERVAL, check)

    def _check_after_interval(self, queue: Queue, monitor: Monitor) -> None:
        monitor.has_check_pending = monitor.is_backing_off = False
        has_idle_reader = any(not reader.has_where for reader in queue.waiting)
        was_lately_empty = (monitor.last_empty or 0) > self._clock.now() - INTERVAL
        keeps_up = has_idle_reader or was_lately_empty
        if monitor.state is not MonitorState.NOTIFIED and not keeps_up and self._has_work(queue):
            self._activate(queue, monitor)
        self._check(queue)

    def _activate(self, queue: Queue, monitor: Monitor) -> None:
        start_reader = self._start_reader if _has_room(queue, monitor) else None
        if start_reader is None and not subscribers(queue, "QUEUE_ACTIVATION"):
            return
        monitor.state = MonitorState.NOTIFIED
        monitor.last_activated = self._clock.now()
        if start_reader is not None:
            transaction = self._connect(f"{queue.name} reader")
            client = transaction.client
            monitor.readers[client] = Reader(queue.settings.committed.activation)
            if ReaderStarted in self._events.wanted:
                self._events.emit(ReaderStarted(queue, client))
            start_reader(queue, transaction, partial(self._on_exit, queue, monitor, client))
        if subscribers(queue, "QUEUE_ACTIVATION"):
            self._notifier.post(queue, "QUEUE_ACTIVATION")
            self._clock.alarms.cancel(monitor.reminder)
            remind = partial(self._remind, queue, monitor)
            monitor.reminder = self._clock.alarms.set(self._clock.now() + REMINDER, remind)

    def _remind(self, queue: Queue, monitor: Monitor) -> None:
        monitor.reminder = None
        if monitor.state is MonitorState.NOTIFIED and not monitor.readers:
            monitor.state = MonitorState.INACTIVE
            self._check(queue)

    def _on_exit(self, queue: Queue, monitor: Monitor, client: Client, failed: bool) -> None:
        reader = monitor.readers.pop(client)
        if ReaderExited in self._events.wanted:
            self._events.emit(ReaderExited(queue, client, reader.ran_receive, failed))
        if not reader.ran_receive and not failed and monitor.state is MonitorState.NOTIFIED:
            return
        monitor.state = MonitorState.RECEIVES_OCCURRING
        runs = 0 if reader.committed_receive else monitor.runs_without_progress + 1
        monitor.runs_without_progress = runs
        # A reader that gets nowhere must not be restarted in a tight loop. One that only rolls
        # back gets its five tries at once, since poison handling will most likely end them.
        is_poison_run = reader.took_message and not failed and runs < ROLLBACK_LIMIT
        if runs and not is_poison_run and self._has_work(queue):
            monitor.is_backing_off = True
            self._check_later(queue, monitor)
        self._check(queue)


def _has_room(queue: Queue, monitor: Monitor) -> bool:
    activation = queue.settings.committed.activation
    return activation.is_on and len(monitor.readers) < activation.max_readers

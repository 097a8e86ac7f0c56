"""Poison messages.

A rollback returns a message to the queue, so one that always fails its reader would be retried for
ever. After five such rollbacks in a row the queue turns itself off. The messages stay.
"""

from collections.abc import Callable
from functools import partial

from dialogsql.engine.broker.events import QueuePoisoned
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.observers import Events
from dialogsql.engine.transactions import Transaction

ROLLBACK_LIMIT = 5


class PoisonDetector:
    def __init__(self, events: Events, on_poisoned: Callable[[Queue], None]) -> None:
        self._events = events
        self._on_poisoned = on_poisoned
        self._counted: set[tuple[Transaction, Queue]] = set()

    def note_rollback(self, transaction: Transaction, queue: Queue) -> None:
        """A transaction counts once, however many messages it had received."""
        if (transaction, queue) in self._counted:
            return
        self._counted.add((transaction, queue))
        # Ahead of whatever would start another reader on this queue.
        transaction.after_end.appendleft(partial(self._count, transaction, queue))

    def _count(self, transaction: Transaction, queue: Queue) -> None:
        self._counted.remove((transaction, queue))
        queue.rollbacks_in_a_row += 1
        settings = queue.settings.committed
        if (
            queue.rollbacks_in_a_row >= ROLLBACK_LIMIT
            and settings.handles_poison
            and settings.is_on
        ):
            queue.settings.force(lambda old: old._replace(is_on=False, was_poisoned=True))
            if QueuePoisoned in self._events.wanted:
                self._events.emit(QueuePoisoned(queue))
            queue.wake_readers()
            self._on_poisoned(queue)

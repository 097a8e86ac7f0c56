"""Conversation timers and dialog lifetimes.

A conversation timer belongs to one endpoint, fires once into that side's own queue, and changes no
state. The lifetime belongs to the dialog: when it runs out, each open side gets an Error.
"""

from dataclasses import dataclass
from functools import partial

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import CAN_SEND, HAS_ENDED, Endpoint
from dialogsql.engine.broker.events import TimerSet
from dialogsql.engine.broker.handles import lock_open_endpoint
from dialogsql.engine.broker.lifecycle import Lifecycle, system_message
from dialogsql.engine.broker.messages import TIMER_SEQUENCE
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid
from dialogsql.engine.observers import Events
from dialogsql.engine.transactions import OnCommit, Transaction

MAX_LIFETIME = 2**31 - 1
MAX_TIMEOUT = 2**31 - 2


@dataclass(eq=False, repr=False)
class Timers:
    _clock: Clock
    _events: Events
    _lifecycle: Lifecycle

    def begin(
        self, transaction: Transaction, database: Database, handle: Guid, seconds: int
    ) -> None:
        """BEGIN CONVERSATION TIMER. The time counts from now, but nothing fires before commit."""
        if not 1 <= seconds <= MAX_TIMEOUT:
            raise errors.out_of_range(8165, "a timer's TIMEOUT", seconds, MAX_TIMEOUT)
        endpoint = lock_open_endpoint(transaction, database, handle)
        if endpoint.state not in CAN_SEND:
            raise errors.wrong_state(8458, "set a timer on", endpoint)
        due = self._clock.now() + seconds * SECOND
        if due > endpoint.dialog.expires:
            message = f"a timer of {seconds} seconds would outlast the dialog's LIFETIME"
            raise SqlError(8410, message, sqlstate=errors.INVALID_ARGUMENT)
        earlier, endpoint.pending_timer = endpoint.pending_timer, due
        database.broker.changed(endpoint)

        def undo() -> None:
            endpoint.pending_timer = earlier
            database.broker.changed(endpoint)

        transaction.changes.append(OnCommit(partial(self._arm, endpoint, due), undo))
        if TimerSet in self._events.wanted:
            self._events.emit(TimerSet(transaction.client, endpoint, seconds))

    def _arm(self, endpoint: Endpoint, due: int) -> None:
        endpoint.pending_timer = None
        endpoint.service.database.broker.changed(endpoint)
        if endpoint.state not in HAS_ENDED:
            self._clock.alarms.cancel(endpoint.timer)
            endpoint.timer = self._clock.alarms.set(due, partial(self._fire, endpoint))

    def start_lifetime(self, endpoint: Endpoint) -> None:
        reason = "The dialog has outlived its LIFETIME."
        expire = partial(self._lifecycle.fail, endpoint, -8489, reason)
        endpoint.expiry = self._clock.alarms.set(endpoint.dialog.expires, expire)

    def _fire(self, endpoint: Endpoint) -> None:
        endpoint.timer = None
        self._lifecycle.arrive(
            None, endpoint, system_message(endpoint, Signal.TIMER, TIMER_SEQUENCE)
        )

"""END CONVERSATION. A dialog is over only when both sides have ended it.

The first to end sends EndDialog or an Error; the second sends nothing. Either way that side's
unread messages go, so a sender that ends at once never learns of a failure.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint, State
from dialogsql.engine.broker.events import EndIssued
from dialogsql.engine.broker.handles import lock_endpoint, lock_open_endpoint
from dialogsql.engine.broker.lifecycle import system_message
from dialogsql.engine.broker.objects import Signal
from dialogsql.engine.databases import Database
from dialogsql.engine.events import Events
from dialogsql.engine.guids import Guid
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.broker.broker import Broker

MAX_ERROR_CODE = 2**31 - 1


class Failure(NamedTuple):
    code: int
    description: str


class Ending:
    def __init__(self, events: Events, broker: Broker) -> None:
        self._events = events
        self._broker = broker

    def end(
        self,
        transaction: Transaction,
        database: Database,
        handle: Guid,
        failure: Failure | None = None,
    ) -> None:
        if failure is not None and not 1 <= failure.code <= MAX_ERROR_CODE:
            raise errors.out_of_range(8165, "an ERROR code", failure.code, MAX_ERROR_CODE)
        endpoint = lock_open_endpoint(transaction, database, handle)
        transaction.changes.append(_End(self, endpoint, failure, is_cleanup=False))
        if EndIssued in self._events.wanted:
            code = None if failure is None else failure.code
            self._events.emit(EndIssued(transaction.client, endpoint, code, is_cleanup=False))

    def clean_up(self, transaction: Transaction, database: Database, handle: Guid) -> None:
        """WITH CLEANUP: remove this side in any state, and tell the far side nothing."""
        endpoint = lock_endpoint(transaction, database, handle)
        if endpoint is None or endpoint.state_seen_by(transaction) is State.REMOVED:
            raise errors.unknown_handle(handle)
        transaction.changes.append(_End(self, endpoint, None, is_cleanup=True))
        if EndIssued in self._events.wanted:
            self._events.emit(EndIssued(transaction.client, endpoint, None, is_cleanup=True))

    def carry_out(self, endpoint: Endpoint, failure: Failure | None, *, is_cleanup: bool) -> None:
        """End the endpoint in whatever state it has now, which arrivals may have changed."""
        lifecycle = self._broker.lifecycle
        if is_cleanup or endpoint.state is State.STARTED_OUTBOUND:
            lifecycle.remove(endpoint)
        elif endpoint.state is State.CONVERSING:
            self._say_goodbye(endpoint, failure)
        elif endpoint.state not in HAS_ENDED:
            lifecycle.close(endpoint)

    def _say_goodbye(self, endpoint: Endpoint, failure: Failure | None) -> None:
        lifecycle = self._broker.lifecycle
        if failure is None:
            message = system_message(endpoint, Signal.END_DIALOG, endpoint.send_sequence)
            endpoint.send_sequence += 1
        elif endpoint.far is None:
            lifecycle.remove(endpoint)  # nothing has got through, so there is nobody to tell
            return
        else:
            self._broker.transmission.discard(endpoint)
            message = lifecycle.error_message(endpoint, *failure)
        lifecycle.stop_receiving(endpoint)
        lifecycle.set_state(endpoint, State.DISCONNECTED_OUTBOUND)
        self._broker.delivery.transmit(endpoint, message)


class _End:
    def __init__(
        self, ending: Ending, endpoint: Endpoint, failure: Failure | None, *, is_cleanup: bool
    ) -> None:
        self._ending = ending
        self._endpoint = endpoint
        self._failure = failure
        self._is_cleanup = is_cleanup
        self._before = (endpoint.is_ending, endpoint.is_cleaning_up)
        endpoint.is_ending = True
        endpoint.is_cleaning_up = is_cleanup

    def apply(self) -> None:
        self._endpoint.is_ending = self._endpoint.is_cleaning_up = False
        self._ending.carry_out(self._endpoint, self._failure, is_cleanup=self._is_cleanup)

    def discard(self) -> None:
        self._endpoint.is_ending, self._endpoint.is_cleaning_up = self._before
        self._endpoint.queue.offer_again(self._endpoint)

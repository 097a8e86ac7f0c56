"""END CONVERSATION. A dialog is over only when both sides have ended it.

The first to end sends EndDialog or an Error; the second sends nothing. Either way that side's
unread messages go, so a sender that ends at once never learns of a failure.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint, State
from dialogsql.engine.broker.events import EndIssued
from dialogsql.engine.broker.handles import lock_endpoint, lock_open_endpoint
from dialogsql.engine.broker.lifecycle import Lifecycle, system_message
from dialogsql.engine.broker.transmission import TransmissionQueue
from dialogsql.engine.databases import Database
from dialogsql.engine.guids import Guid
from dialogsql.engine.observers import Events
from dialogsql.engine.transactions import OnCommit, Transaction

MAX_ERROR_CODE = 2**31 - 1


class Failure(NamedTuple):
    code: int
    description: str


@dataclass(eq=False, repr=False)
class Ending:
    _events: Events
    _transmission: TransmissionQueue
    _lifecycle: Lifecycle
    _delivery: Delivery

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
        self._end(transaction, endpoint, failure, is_cleanup=False)

    def clean_up(self, transaction: Transaction, database: Database, handle: Guid) -> None:
        """WITH CLEANUP: remove this side in any state, and tell the far side nothing."""
        endpoint = lock_endpoint(transaction, database, handle)
        if endpoint is None or endpoint.state_seen_by(transaction) is State.REMOVED:
            raise errors.unknown_handle(handle)
        self._end(transaction, endpoint, None, is_cleanup=True)

    def _end(
        self, owner: Transaction, endpoint: Endpoint, failure: Failure | None, is_cleanup: bool
    ) -> None:
        before = (endpoint.is_ending, endpoint.is_cleaning_up)
        endpoint.is_ending, endpoint.is_cleaning_up = True, is_cleanup
        self._lifecycle.refresh_rows(endpoint)

        def undo() -> None:
            endpoint.is_ending, endpoint.is_cleaning_up = before
            self._lifecycle.refresh_rows(endpoint)
            endpoint.queue.make_ready(endpoint)

        end = partial(self.apply, endpoint, failure, is_cleanup=is_cleanup)
        owner.changes.append(OnCommit(end, undo))
        if EndIssued in self._events.wanted:
            code = None if failure is None else failure.code
            self._events.emit(EndIssued(owner.client, endpoint, code, is_cleanup))

    def apply(self, endpoint: Endpoint, failure: Failure | None, *, is_cleanup: bool) -> None:
        """End the endpoint in whatever state it has now, which arrivals may have changed."""
        endpoint.is_ending = endpoint.is_cleaning_up = False
        self._lifecycle.refresh_rows(endpoint)
        if is_cleanup or endpoint.state is State.STARTED_OUTBOUND:
            self._lifecycle.remove(endpoint)
        elif endpoint.state is State.CONVERSING:
            self._send_last_message(endpoint, failure)
        elif endpoint.state not in HAS_ENDED:
            self._lifecycle.close(endpoint)

    def _send_last_message(self, endpoint: Endpoint, failure: Failure | None) -> None:
        if failure is None:
            message = system_message(endpoint, Signal.END_DIALOG, endpoint.send_sequence)
            endpoint.send_sequence += 1
        elif endpoint.far is None:
            self._lifecycle.remove(endpoint)  # nothing has got through, so there is nobody to tell
            return
        else:
            self._transmission.discard(endpoint)
            message = self._lifecycle.error_message(endpoint, *failure)
        self._lifecycle.stop_receiving(endpoint)
        self._lifecycle.set_state(endpoint, State.DISCONNECTED_OUTBOUND)
        self._delivery.transmit(endpoint, message)

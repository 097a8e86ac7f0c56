"""From a conversation handle to its endpoint, under the lock on its group.

Invariant: a group has at most one holder, until that transaction ends. Every statement that changes
an endpoint comes through here, so two transactions' work on one side of a dialog never interleaves.
"""

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint
from dialogsql.engine.databases import Database
from dialogsql.engine.footprints import Sought
from dialogsql.engine.guids import Guid
from dialogsql.engine.transactions import Transaction


def lock_endpoint(transaction: Transaction, database: Database, handle: Guid) -> Endpoint | None:
    """The endpoint in any state, or None if there is none once the lock is ours."""
    endpoints = database.broker.endpoints
    if Sought in transaction.events.wanted:
        note_look_up(transaction, handle)
    # While we wait the holder may end the dialog, or move it to another group.
    while (endpoint := endpoints.get(handle)) is not None:
        if not transaction.lock_manager.acquire(transaction, endpoint.group):
            break
        note_look_up(transaction, handle)
    return endpoint


def lock_open_endpoint(
    transaction: Transaction, database: Database, handle: Guid, error_number: int = 8426
) -> Endpoint:
    """The endpoint, which this side must not have ended."""
    endpoint = lock_endpoint(transaction, database, handle)
    if endpoint is None or endpoint.is_ending or endpoint.state in HAS_ENDED:
        raise errors.unknown_handle(handle, error_number)
    return endpoint


def note_look_up(transaction: Transaction, guid: Guid) -> None:
    if Sought in transaction.events.wanted:
        transaction.events.emit(Sought(guid))

"""A queue's messages as SELECT reads them: in queuing order, by dialog or by group.

A reader sees the committed rows, less those that it has itself received or ended. The messages
live in their endpoints' inboxes. This is only an index of them, which the first read builds.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.messages import Message, Status
from dialogsql.engine.guids import Guid
from dialogsql.engine.listings import (
    ALL_KEYS,
    EVERYBODY,
    KeyRange,
    Listing,
    SortKey,
    Version,
    equal_to,
)
from dialogsql.engine.transactions import Transaction


class QueueRow(NamedTuple):
    status: Status
    endpoint: Endpoint
    message: Message
    group: Group  # as the reader sees it, since another transaction's MOVE must not show yet


class QueueMessages:
    def __init__(
        self, endpoints: Iterable[Endpoint], retains: Callable[[Transaction], bool]
    ) -> None:
        self._endpoints = endpoints
        self._retains = retains
        self.row_count = 0
        self.uncommitted: set[Message] = set()  # RETENTION's copies of what is being sent
        self.is_indexed = False
        # Each message's endpoint and status, and whether an uncommitted RECEIVE has taken it.
        self._facts: dict[Message, tuple[Endpoint, Status, bool]] = {}
        self._listing = Listing(self._facts, self._versions_of)

    def read(
        self,
        reader: Transaction | None,
        *,
        handle: Guid | None = None,
        group_id: Guid | None = None,
        backward: bool = False,
    ) -> Iterator[QueueRow]:
        self._build_index()
        sort_key, within = _narrowed(handle, group_id)
        if backward:
            sort_key = _NEWEST_FIRST[sort_key]
        return self._listing.read(reader, sort_key, within)

    def count(
        self,
        reader: Transaction | None,
        *,
        handle: Guid | None = None,
        group_id: Guid | None = None,
    ) -> int:
        if handle is None and group_id is None and (reader is None or not reader.changes):
            return self.row_count - len(self.uncommitted)
        self._build_index()
        return self._listing.count(reader, *_narrowed(handle, group_id))

    def update(
        self, endpoint: Endpoint, message: Message, status: Status, is_taken: bool = False
    ) -> None:
        """Call this, and `update_all`, only while `is_indexed`."""
        self._facts[message] = (endpoint, status, is_taken)
        self._listing.changed(message)

    def update_taken(self) -> None:
        """RETENTION decides whether a transaction still sees the messages it has received."""
        for endpoint in self._endpoints if self.is_indexed else ():
            if endpoint.inbox.taken:
                self.update_all(endpoint)

    def update_all(self, endpoint: Endpoint) -> None:
        for status, message in endpoint.inbox.rows():
            self.update(endpoint, message, status)
        for message in endpoint.inbox.taken or ():
            self.update(endpoint, message, Status.READY, is_taken=True)

    def remove(self, messages: list[Message]) -> None:
        self.row_count -= len(messages)
        if self.uncommitted:
            self.uncommitted.difference_update(messages)
        if self.is_indexed:
            for message in messages:
                del self._facts[message]
                self._listing.removed(message)

    def _build_index(self) -> None:
        if not self.is_indexed:
            self.is_indexed = True
            for endpoint in self._endpoints:
                self.update_all(endpoint)

    def _versions_of(self, message: Message) -> list[Version[QueueRow]]:
        endpoint, status, is_taken = self._facts[message]
        row = QueueRow(status, endpoint, message, endpoint.moved_from or endpoint.group)
        holder = endpoint.group.holder
        if holder is not None and message in self.uncommitted:
            own = row._replace(group=endpoint.group)
            return [] if endpoint.is_ending else [((holder, True), message.order, own)]
        if holder is None or not (is_taken or endpoint.is_ending or endpoint.moved_from):
            return [(EVERYBODY, message.order, row)]
        versions: list[Version[QueueRow]] = [((holder, False), message.order, row)]
        if not endpoint.is_ending and (not is_taken or self._retains(holder)):
            own = row._replace(status=Status.RECEIVED if is_taken else status, group=endpoint.group)
            versions.append(((holder, True), message.order, own))
        return versions


def _narrowed(
    handle: Guid | None, group_id: Guid | None
) -> tuple[SortKey[QueueRow] | None, KeyRange]:
    if handle is not None:
        return _by_handle, equal_to(handle)
    if group_id is not None:
        return _by_group, equal_to(group_id)
    return None, ALL_KEYS


def _by_handle(row: QueueRow) -> tuple[Guid]:
    return (row.endpoint.handle,)


def _by_group(row: QueueRow) -> tuple[Guid]:
    return (row.group.id,)


_NEWEST_FIRST: dict[SortKey[QueueRow] | None, SortKey[QueueRow]] = {
    None: lambda row: (-row.message.order,),
    _by_handle: lambda row: (row.endpoint.handle, -row.message.order),
    _by_group: lambda row: (row.group.id, -row.message.order),
}

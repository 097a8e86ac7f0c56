"""The broker's share of one database: its named objects and its side of each dialog."""

from collections.abc import Hashable, Iterator
from itertools import count, product
from typing import NamedTuple

from dialogsql.engine.broker.contracts import Contract, MessageType, Signal
from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.objects import (
    DEFAULT_PRIORITY,
    EventNotification,
    Priority,
    Route,
    Service,
)
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.catalog import CatalogVersion, Namespace
from dialogsql.engine.guids import Guid
from dialogsql.engine.listings import Listing, Version, equal_to
from dialogsql.engine.transactions import Transaction


class EndpointRow(NamedTuple):
    """An endpoint as one transaction sees it."""

    endpoint: Endpoint
    state: State
    group: Group
    is_own: bool  # whether the endpoint's uncommitted work is the transaction's own


class EndpointRows:
    """A database's endpoints as sys.conversation_endpoints reads them, oldest first."""

    def __init__(self, by_handle: dict[Guid, Endpoint]) -> None:
        self._by_handle = by_handle
        self.listing = Listing(by_handle, self._versions_of)

    def read(
        self,
        reader: Transaction | None,
        *,
        handle: Guid | None = None,
        group_id: Guid | None = None,
        conversation_id: Guid | None = None,
    ) -> Iterator[EndpointRow]:
        if handle is not None:
            endpoint = self._by_handle.get(handle)
            row = endpoint and _row_of(endpoint, reader)
            return iter([row] if row else [])
        if group_id is not None:
            return self.listing.read(reader, _by_group, equal_to(group_id))
        if conversation_id is not None:
            return self.listing.read(reader, _by_conversation, equal_to(conversation_id))
        return self.listing.read(reader)

    def count(self, reader: Transaction | None) -> int:
        return self.listing.count(reader)

    def _versions_of(self, handle: Guid) -> list[Version[EndpointRow]]:
        endpoint = self._by_handle[handle]
        holder = endpoint.group.holder if endpoint.has_pending_change() else None
        rows = {(holder, False): _row_of(endpoint, None)}
        if holder is not None:
            rows[holder, True] = _row_of(endpoint, holder)
        return [(audience, endpoint.number, row) for audience, row in rows.items() if row]


def _row_of(endpoint: Endpoint, reader: Transaction | None) -> EndpointRow | None:
    state = endpoint.state_seen_by(reader)
    if state is State.REMOVED:
        return None
    return EndpointRow(endpoint, state, endpoint.group_seen_by(reader), endpoint.is_held_by(reader))


def _by_group(row: EndpointRow) -> tuple[Guid]:
    return (row.group.id,)


def _by_conversation(row: EndpointRow) -> tuple[Guid]:
    return (row.endpoint.dialog.id,)


class Directory:
    def __init__(self, version: CatalogVersion) -> None:
        # These three travel in messages to other servers, so no collation applies to them.
        self.message_types: Namespace[MessageType] = Namespace(
            "message type", version, case_sensitive=True
        )
        self.contracts: Namespace[Contract] = Namespace("contract", version, case_sensitive=True)
        self.services: Namespace[Service] = Namespace("service", version, case_sensitive=True)
        self.routes: Namespace[Route] = Namespace("route", version)
        self.priorities: Namespace[Priority] = Namespace("broker priority", version)
        self.event_notifications: Namespace[EventNotification] = Namespace(
            "event notification", version
        )
        self.schema_collections: Namespace[SchemaCollection] = Namespace(
            "XML schema collection", version
        )
        self.signals: dict[Signal, MessageType] = {}
        self.endpoints: dict[Guid, Endpoint] = {}
        self.endpoint_rows = EndpointRows(self.endpoints)
        self.groups: dict[Guid, Group] = {}
        self._endpoint_numbers = count()

    def add(self, endpoint: Endpoint) -> int:
        self.endpoints[endpoint.handle] = endpoint
        endpoint.service.endpoints[endpoint] = None
        self.changed(endpoint)
        return next(self._endpoint_numbers)

    def changed(self, endpoint: Endpoint) -> None:
        """Call this when the endpoint's state, group or uncommitted work has changed."""
        if self.endpoint_rows.listing.orders and endpoint.handle in self.endpoints:
            self.endpoint_rows.listing.changed(endpoint.handle)

    def remove(self, endpoint: Endpoint) -> None:
        del self.endpoints[endpoint.handle]
        del endpoint.service.endpoints[endpoint]
        self.endpoint_rows.listing.removed(endpoint.handle)

    def priority_for(
        self, transaction: Transaction | None, contract: Contract, local: Service, remote: str
    ) -> int:
        """The level of a new endpoint: that of the most specific rule that matches it."""
        if not self.priorities.size():
            return DEFAULT_PRIORITY
        for criteria in product((contract.name, None), (local.name, None), (remote, None)):
            if rules := self.priorities.having(transaction, criteria_of, criteria):
                return max(rule.level for rule in rules)
        return DEFAULT_PRIORITY


def criteria_of(rule: Priority) -> list[Hashable]:
    return [rule.criteria]

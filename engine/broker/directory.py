"""The broker's share of one database: its named objects and its side of each dialog."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.engine.broker.objects import (
    DEFAULT_PRIORITY,
    Contract,
    EventNotification,
    MessageType,
    Priority,
    Route,
    Service,
    Signal,
)
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.catalog import CatalogVersion, Namespace

if TYPE_CHECKING:
    from dialogsql.engine.broker.endpoints import Endpoint, Group
    from dialogsql.engine.guids import Guid
    from dialogsql.engine.transactions import Transaction


class Directory:
    def __init__(self, version: CatalogVersion) -> None:
        # These three travel in messages to other servers, so no collation applies to them.
        self.message_types = Namespace[MessageType]("message type", version, case_sensitive=True)
        self.contracts = Namespace[Contract]("contract", version, case_sensitive=True)
        self.services = Namespace[Service]("service", version, case_sensitive=True)
        self.routes = Namespace[Route]("route", version)
        self.priorities = Namespace[Priority]("broker priority", version)
        self.event_notifications = Namespace[EventNotification]("event notification", version)
        self.schema_collections = Namespace[SchemaCollection]("XML schema collection", version)
        self.signals: dict[Signal, MessageType] = {}
        self.endpoints: dict[Guid, Endpoint] = {}
        self.groups: dict[Guid, Group] = {}

    def priority_for(
        self, transaction: Transaction | None, contract: Contract, local: Service, remote: str
    ) -> int:
        """The level of a new endpoint: that of the most specific rule that matches it."""
        rules = self.priorities.all(transaction)
        if not rules:
            return DEFAULT_PRIORITY
        facts = (contract.name, local.name, remote)
        matches = [
            ([wanted is not None for wanted in rule.criteria], rule.level)
            for rule in rules
            if all(
                wanted in (None, fact) for wanted, fact in zip(rule.criteria, facts, strict=True)
            )
        ]
        return max(matches)[1] if matches else DEFAULT_PRIORITY

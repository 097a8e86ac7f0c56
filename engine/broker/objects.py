"""Services, and the rules that refer to them: routes, priorities and event notifications.

A service is an address. It has a queue, and lists the contracts on which others may begin dialogs
with it.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker.contracts import DEFAULT as DEFAULT
from dialogsql.engine.broker.contracts import Contract as Contract
from dialogsql.engine.broker.contracts import MessageType as MessageType
from dialogsql.engine.broker.contracts import Signal as Signal
from dialogsql.engine.broker.contracts import Usage as Usage
from dialogsql.engine.broker.contracts import Validation as Validation
from dialogsql.engine.catalog import Settings

if TYPE_CHECKING:
    from dialogsql.engine.broker.endpoints import Endpoint
    from dialogsql.engine.broker.queues import Queue
    from dialogsql.engine.databases import Database

DEFAULT_PRIORITY = 5


class ServiceSettings(NamedTuple):
    queue: Queue
    contracts: tuple[Contract, ...]


class Service:
    def __init__(
        self, name: str, service_id: int, database: Database, settings: ServiceSettings
    ) -> None:
        self.name = name
        self.id = service_id
        self.database = database
        reindex = partial(database.broker.services.reindex, name)
        self.settings = Settings(f'service "{name}"', settings, reindex)
        self.endpoints: dict[Endpoint, None] = {}  # oldest first


class Route(NamedTuple):
    name: str
    id: int
    address: str
    service_name: str | None = None
    broker_instance: str | None = None
    expires: int | None = None
    mirror_address: str | None = None

    @property
    def is_local(self) -> bool:
        return self.address.upper() == "LOCAL"


class Priority(NamedTuple):
    """A rule that gives matching endpoints a level. None matches anything."""

    name: str
    id: int
    contract: Contract | None = None
    local_service: Service | None = None
    remote_service: str | None = None
    level: int = DEFAULT_PRIORITY

    @property
    def criteria(self) -> tuple[str | None, str | None, str | None]:
        """Weightiest first: a rule that names the contract beats one that names both services."""
        contract = None if self.contract is None else self.contract.name
        local = None if self.local_service is None else self.local_service.name
        return contract, local, self.remote_service


class EventNotification(NamedTuple):
    name: str
    id: int
    database: Database  # where its dialog begins: msdb, if it is for the whole server
    scope: Queue | str  # or DATABASE, or SERVER
    events: frozenset[str]
    service_name: str
    broker_instance: str
    fans_in: bool = False

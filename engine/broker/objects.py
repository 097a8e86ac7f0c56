"""What CREATE makes, apart from queues.

A message type names a kind of message. A contract says which side may send which types. A service
is an address: it has a queue, and lists the contracts on which others may begin dialogs with it.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.catalog import Settings

if TYPE_CHECKING:
    from dialogsql.engine.broker.queues import Queue
    from dialogsql.engine.broker.schema_collections import SchemaCollection
    from dialogsql.engine.databases import Database

DEFAULT = "DEFAULT"
DEFAULT_PRIORITY = 5


class Validation(Enum):
    NONE = auto()
    EMPTY = auto()
    WELL_FORMED_XML = auto()
    VALID_XML = auto()

    @property
    def code(self) -> str:
        return "X" if self.name.endswith("XML") else self.name[0]


class Signal(Enum):
    """The three system messages, which reach any dialog whatever its contract."""

    TIMER = auto()
    ERROR = auto()
    END_DIALOG = auto()


class MessageType(NamedTuple):
    name: str
    id: int
    validation: Validation = Validation.NONE
    collection: SchemaCollection | None = None
    signal: Signal | None = None


class Usage(NamedTuple):
    """One line of a contract."""

    message_type_id: int
    by_initiator: bool
    by_target: bool


class Contract(NamedTuple):
    name: str
    id: int
    usages: dict[str, Usage]  # by the name of the message type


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
        self.settings = Settings(f'service "{name}"', settings)


class Route(NamedTuple):
    name: str
    id: int
    address: str
    service_name: str | None = None
    broker_instance: str | None = None
    expires: int | None = None
    mirror_address: str | None = None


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
    queue: Queue
    events: frozenset[str]
    service_name: str
    broker_instance: str

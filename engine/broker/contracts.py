"""A message type names a kind of message. A contract says which side may send which types."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from lxml.etree import _Element

DEFAULT = "DEFAULT"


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


class Schemas(Protocol):
    """What a message type needs of its XML schema collection."""

    name: str
    key: str
    object_id: int

    def latest(self) -> Schemas: ...

    def fault_in(self, fragment: _Element) -> str | None: ...


class MessageType(NamedTuple):
    name: str
    id: int
    validation: Validation = Validation.NONE
    collection: Schemas | None = None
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

"""A dialog has two endpoints, each in a conversation group on its own side.

The group is the unit of locking. Whoever holds it may have intents on its endpoints, such as
`unsent` and `is_ending`, which nobody else sees until the commit.

    SO --SEND--> CO --END--> DO --delivered--> CD
                 CO --EndDialog arrives--> DI --END--> CD
              SO CO --Error arrives--> ER --END--> CD
"""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from dialogsql.engine.broker.messages import Inbox
from dialogsql.engine.locks import Lockable

if TYPE_CHECKING:
    from dialogsql.engine.broker.objects import Contract, Service
    from dialogsql.engine.broker.queues import Queue
    from dialogsql.engine.clock import Alarm
    from dialogsql.engine.guids import Guid
    from dialogsql.engine.transactions import Transaction


class State(Enum):
    STARTED_OUTBOUND = "SO"
    CONVERSING = "CO"
    DISCONNECTED_INBOUND = "DI"
    DISCONNECTED_OUTBOUND = "DO"
    ERROR = "ER"
    CLOSED = "CD"
    REMOVED = "--"  # not in any view; only the far side still points to it


CAN_SEND = (State.CONVERSING, State.STARTED_OUTBOUND)
HAS_ENDED = (State.DISCONNECTED_OUTBOUND, State.CLOSED, State.REMOVED)


class Dialog:
    """What both endpoints share."""

    __slots__ = ("broker_instance", "expires", "id", "is_encrypted")

    def __init__(
        self, dialog_id: Guid, expires: int, broker_instance: Guid | None, is_encrypted: bool
    ) -> None:
        self.id = dialog_id
        self.expires = expires
        self.broker_instance = broker_instance  # fixes the target's database
        self.is_encrypted = is_encrypted


class Group(Lockable):
    """Lasts while it has an endpoint."""

    __slots__ = ("endpoints", "id", "service")

    def __init__(self, group_id: Guid, service: Service) -> None:
        self.holder = None
        self.id = group_id
        self.service = service
        self.endpoints: list[Endpoint] = []  # with those that an open MOVE is taking in or out

    def describe(self) -> str:
        return f'conversation group {self.id} of service "{self.service.name}"'

    def add(self, endpoint: Endpoint) -> None:
        self.endpoints.append(endpoint)
        self.service.database.broker.groups[self.id] = self

    def remove(self, endpoint: Endpoint) -> None:
        self.endpoints.remove(endpoint)
        if not self.endpoints:
            del self.service.database.broker.groups[self.id]


class Endpoint:
    __slots__ = (
        "closed_until",
        "contract",
        "dialog",
        "expiry",
        "far",
        "far_service",
        "group",
        "handle",
        "inbox",
        "is_cleaning_up",
        "is_committed",
        "is_ending",
        "is_initiator",
        "moved_from",
        "pending_timer",
        "priority",
        "queue",
        "receive_sequence",
        "send_sequence",
        "service",
        "state",
        "timer",
        "unsent",
    )

    def __init__(
        self,
        handle: Guid,
        dialog: Dialog,
        group: Group,
        contract: Contract,
        far_service: str,
        creator: Transaction | None,
        *,
        is_initiator: bool,
    ) -> None:
        """Enter a new endpoint in its group and database. `creator` is None for the broker."""
        self.handle = handle
        self.dialog = dialog
        self.group = group
        self.contract = contract
        self.service = group.service
        self.queue: Queue = self.service.settings.get(creator).queue
        self.is_initiator = is_initiator
        self.far_service = far_service
        self.far: Endpoint | None = None  # until the first message arrives
        directory = self.service.database.broker
        self.priority = directory.priority_for(creator, contract, self.service, far_service)
        self.state = State.STARTED_OUTBOUND if is_initiator else State.CONVERSING
        self.inbox = Inbox()
        self.send_sequence = 0
        self.receive_sequence = 0
        self.timer: Alarm | None = None
        self.expiry: Alarm | None = None
        self.closed_until: int | None = None

        # The intents of the transaction that holds the group.
        self.is_committed = creator is None
        self.unsent = 0
        self.is_ending = False
        self.is_cleaning_up = False
        self.moved_from: Group | None = None
        self.pending_timer: int | None = None

        directory.endpoints[handle] = self
        group.add(self)

    def is_held_by(self, transaction: Transaction | None) -> bool:
        return transaction is not None and self.group.holder is transaction

    def group_seen_by(self, transaction: Transaction | None) -> Group:
        if self.moved_from is None or self.is_held_by(transaction):
            return self.group
        return self.moved_from

    def state_seen_by(self, transaction: Transaction | None) -> State:
        if not self.is_held_by(transaction):
            return self.state if self.is_committed else State.REMOVED
        state = self.state
        if state is State.STARTED_OUTBOUND and self.unsent:
            state = State.CONVERSING
        if not self.is_ending:
            return state
        if self.is_cleaning_up:
            return State.REMOVED
        if state is State.CONVERSING:
            return State.DISCONNECTED_OUTBOUND
        return State.REMOVED if self.is_initiator else State.CLOSED

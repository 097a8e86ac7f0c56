"""A dialog has two endpoints, each in a conversation group on its own side.

The group is the unit of locking. The transaction that holds it notes its uncommitted work on the
endpoints, in fields such as `unsent` and `is_ending`, which others ignore until the commit.

    SO --SEND--> CO --END--> DO --delivered--> CD
                 CO --EndDialog arrives--> DI --END--> CD
              SO CO --Error arrives--> ER --END--> CD
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from dialogsql.engine.broker.contracts import Contract
from dialogsql.engine.broker.messages import Inbox
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.ready import Rank
from dialogsql.engine.clock import Alarm
from dialogsql.engine.guids import Guid
from dialogsql.engine.locks import Lockable
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.broker.queues import Queue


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


@dataclass(eq=False, repr=False, slots=True)
class Dialog:
    """What the two endpoints of a conversation share."""

    id: Guid
    number: int
    expires: int
    broker_instance: Guid | None  # fixes the target's database
    is_encrypted: bool


class Group(Lockable):
    """A conversation group. It exists for as long as it has an endpoint."""

    __slots__ = ("_ready", "entry", "id", "members", "number", "queue", "service")

    queue: Queue

    def __init__(self, group_id: Guid, number: int, service: Service) -> None:
        self.holder = None
        self.number = number
        self.id = group_id
        self.service = service
        # With those that an open MOVE is taking in or out, and how often each was added.
        self.members: dict[Endpoint, int] = {}
        self.entry: object = None  # its one valid entry in the queue's `ReadyIndex`
        # A heap of the members that have messages, built when a group of several is read.
        # An entry's rank is no worse than its endpoint's, and is corrected at the top.
        self._ready: list[tuple[Rank, int, Endpoint]] | None = None

    @property
    def endpoints(self) -> list[Endpoint]:
        return list(self.members)

    def describe(self) -> str:
        return f'conversation group {self.id} of service "{self.service.name}"'

    def add(self, endpoint: Endpoint) -> None:
        if not self.members:
            self.queue = endpoint.queue
        self.members[endpoint] = self.members.get(endpoint, 0) + 1
        self.service.database.broker.groups[self.id] = self

    def remove(self, endpoint: Endpoint) -> None:
        self.members[endpoint] -= 1
        if not self.members[endpoint]:
            del self.members[endpoint]
        if not self.members:
            del self.service.database.broker.groups[self.id]

    def offer(self, endpoint: Endpoint, rank: Rank) -> None:
        """The member has messages again."""
        if self._ready is None:
            return
        heappush(self._ready, (rank, endpoint.number, endpoint))
        if len(self._ready) > 2 * len(self.members):
            self._ready = None  # most entries are stale

    def move_to(self, queue: Queue) -> None:
        """The service has a new queue, in which the messages have new queuing orders."""
        self.queue = queue
        self.entry = self._ready = None

    def next_endpoint(self) -> Endpoint | None:
        """The member that RECEIVE serves next: the highest priority, then the oldest message."""
        if self._ready is None:
            if len(self.members) == 1:
                (only,) = self.members  # `is_ready_in`, written out for the commonest case
                is_ready = only.inbox.first and only.group is self and not only.is_ending
                return only if is_ready else None
            ready = (each for each in self.members if each.is_ready_in(self))
            self._ready = sorted((each.rank(), each.number, each) for each in ready)
        heap = self._ready
        while heap:
            rank, number, endpoint = heap[0]
            is_ready = endpoint.is_ready_in(self)
            if is_ready and rank == endpoint.rank():
                return endpoint
            while heap and heap[0][2] is endpoint:
                heappop(heap)
            if is_ready:
                heappush(heap, (endpoint.rank(), number, endpoint))
        return None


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
        "number",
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

        # The uncommitted work of the transaction that holds the group.
        self.is_committed = creator is None
        self.unsent = 0
        self.is_ending = False
        self.is_cleaning_up = False
        self.moved_from: Group | None = None
        self.pending_timer: int | None = None

        self.number = directory.add(self)  # counts the database's endpoints as they are made
        group.add(self)

    def is_ready_in(self, group: Group) -> bool:
        return self.inbox.first is not None and self.group is group and not self.is_ending

    def rank(self) -> Rank:
        return -self.priority, self.inbox.oldest_order()

    def is_held_by(self, transaction: Transaction | None) -> bool:
        return transaction is not None and self.group.holder is transaction

    def has_pending_change(self) -> bool:
        is_changed = self.unsent or self.is_ending or self.moved_from or self.pending_timer
        return bool(is_changed) or not self.is_committed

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

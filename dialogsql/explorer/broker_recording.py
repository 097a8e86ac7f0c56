"""The footprints of dialogs, queues and notifications."""

from collections.abc import Callable, Collection, Hashable

from dialogsql.engine import events as core
from dialogsql.engine.broker import events as broker
from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.event_notifications import subscribers
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.timers import MAX_LIFETIME
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.footprints import Sought
from dialogsql.engine.instance import Engine
from dialogsql.explorer.footprint import Footprint, Reach
from dialogsql.explorer.steps import Step

ENDPOINTS = "endpoints"  # all of them, as a system view shows them
LISTENERS = "listeners"  # who listens to what, and whether they are in a transaction

# A queue's aspects.
AVAILABLE = 1  # what a RECEIVE would get
ROWS = 2  # what a SELECT would
_ROLLBACKS = 4  # how near it is to being turned off
# Those of an endpoint or a group, whose name is its GUID. A group's lock has another name.
_STATE = 1
_MESSAGES = 2

_Intent = broker.DialogBegun | broker.Sent | broker.Received | broker.TimerSet | broker.EndIssued


def queue_name(queue: Queue) -> Hashable:
    return "queue", queue.database.database_id, queue.key


class BrokerRecording:
    def __init__(self, engine: Engine, step: Callable[[], Step], ordered: Collection[str]) -> None:
        self._engine = engine
        self._step = step
        self._is_ordered = ENDPOINTS in ordered  # as `TableRecording` has it for tables
        self.creators: set[tuple[int, object]] = set()  # of endpoints, by phase
        self._intents: dict[Client, list[_Intent]] = {}  # since each one's transaction began
        self._receiver: Step | None = None
        subscribe = engine.events.subscribe
        subscribe(broker.DialogBegun, self._intended)
        subscribe(broker.Sent, self._intended)
        subscribe(broker.TimerSet, self._intended)
        subscribe(broker.EndIssued, self._intended)
        subscribe(broker.Received, self._received)
        subscribe(broker.Moved, self._moved)
        subscribe(Sought, lambda event: self._footprint.look(event.guid, _STATE))
        subscribe(core.Committed, self._committed)
        subscribe(core.RolledBack, self._rolled_back)
        subscribe(broker.Delivered, self._delivered)
        subscribe(broker.Held, self._held)
        subscribe(broker.Refused, self._held)
        subscribe(broker.Dropped, self._dropped)
        subscribe(broker.StateChanged, lambda event: self._change_state(event.endpoint))
        subscribe(broker.QueuePoisoned, self._reach_all)
        subscribe(core.ListeningChanged, lambda event: self._footprint.change(LISTENERS))
        subscribe(core.Notified, self._notified)

    @property
    def _footprint(self) -> Footprint:
        return self._step().footprint

    def note_lock(self, group: Group, footprint: Footprint) -> None:
        """RECEIVE passes over a locked group, which matters only while that has messages."""
        footprint.look(group.id, _MESSAGES)
        if group.members and any(each.inbox.first is not None for each in group.members):
            footprint.replace(queue_name(group.queue), AVAILABLE)

    def note_read(self, queue: Queue, aspect: int) -> None:
        self._footprint.look(queue_name(queue), aspect)
        if queue.monitor is not None and subscribers(queue, "QUEUE_ACTIVATION"):
            self._footprint.replace(queue_name(queue), AVAILABLE)  # a RECEIVE answers the event

    def _intended(self, event: _Intent) -> None:
        self._intents.setdefault(event.client, []).append(event)
        if isinstance(event, broker.DialogBegun):
            self._change_state(event.endpoint)
            self._created()

    def _received(self, event: broker.Received) -> None:
        self._intended(event)
        self._receiver = self._step()
        self._change_messages(event.endpoint, AVAILABLE)

    def _moved(self, event: broker.Moved) -> None:
        """A move is rare, and changes two groups now and again when its transaction ends."""
        self._reach_all(event)
        transaction = self._engine.transactions[event.client.pid]
        transaction.after_end.append(lambda: self._reach_all(event))

    def _committed(self, event: core.Committed) -> None:
        footprint = self._footprint
        self._step().received_alone |= self._receiver is self._step()
        for intent in self._intents.pop(event.client, ()):
            endpoint = self._end_of(intent)
            queue = queue_name(endpoint.queue)
            match intent:
                case broker.Received():
                    footprint.change(queue, ROWS | _ROLLBACKS)
                case broker.Sent() if endpoint.queue.settings.committed.retains:
                    footprint.replace(queue, ROWS)
                case broker.TimerSet():
                    footprint.replace("timers")  # those due together ring in the order set
                case broker.DialogBegun() if _has_lifetime(endpoint, self._engine.clock):
                    footprint.replace("timers")

    def _rolled_back(self, event: core.RolledBack) -> None:
        for intent in self._intents.get(event.client, ()):
            endpoint = self._end_of(intent)
            if isinstance(intent, broker.Received):
                self._footprint.replace(queue_name(endpoint.queue), _ROLLBACKS)
                self._change_messages(endpoint, AVAILABLE)
        if not event.is_partial:
            self._intents.pop(event.client, None)

    def _end_of(self, intent: _Intent) -> Endpoint:
        endpoint, footprint = intent.endpoint, self._footprint
        footprint.change(ENDPOINTS)
        if isinstance(intent, broker.DialogBegun | broker.EndIssued):
            self._change_state(endpoint)
        if isinstance(intent, broker.EndIssued):
            footprint.look(endpoint.group.id, _MESSAGES)
            if endpoint in endpoint.queue.occupied:
                self._change_messages(endpoint, AVAILABLE | ROWS)
        if not isinstance(intent, broker.Received):
            for each in filter(None, (endpoint, endpoint.far)):
                footprint.look(each.handle, _STATE)
        return endpoint

    def _delivered(self, event: broker.Delivered) -> None:
        sender, receiver, message = event
        self._footprint.look(receiver.handle, _STATE)
        self._change_messages(receiver, AVAILABLE | ROWS)
        if sender is not None and message.sequence == 0 and not receiver.is_initiator:
            self._change_state(receiver)
            self._created()

    def _held(self, event: broker.Held | broker.Refused) -> None:
        self._footprint.replace("transmission queue")
        self._footprint.change(ENDPOINTS)

    def _dropped(self, event: broker.Dropped) -> None:
        self._footprint.look(event.endpoint.handle, _STATE)
        if event.was_queued:
            self._change_messages(event.endpoint, AVAILABLE | ROWS)

    def _change_state(self, endpoint: Endpoint) -> None:
        self._footprint.replace(endpoint.handle, _STATE)
        self._footprint.change(endpoint.group.id, _STATE)
        self._footprint.change(ENDPOINTS)

    def _change_messages(self, endpoint: Endpoint, aspects: int) -> None:
        self._footprint.change(endpoint.group.id, _MESSAGES)
        self._footprint.change(ENDPOINTS)
        self._footprint.replace(queue_name(endpoint.queue), AVAILABLE)
        self._footprint.change(queue_name(endpoint.queue), aspects)

    def _created(self) -> None:
        step = self._step()
        if self._is_ordered:
            step.footprint.replace(("order of", ENDPOINTS))
        else:
            self.creators.add((step.phase, step.actor))

    def _notified(self, event: core.Notified) -> None:
        footprint = self._footprint
        footprint.look(LISTENERS)
        # A listener that is behind may yet take up the channel, and then it hears these in order.
        for client in (*event.listeners, *self._engine.notifications.clients_behind()):
            footprint.replace(("notifications for", client.name))

    def _reach_all(self, event: object) -> None:
        self._footprint.reach = Reach.ALL


def _has_lifetime(endpoint: Endpoint, clock: Clock) -> bool:
    return endpoint.dialog.expires - clock.now() < MAX_LIFETIME * SECOND // 2

"""BEGIN DIALOG, SEND and MOVE CONVERSATION.

Each locks its groups, checks all it can, and records a change in the transaction. The far side
learns nothing until the commit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.contracts import Contract, MessageType
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.endpoints import CAN_SEND, Dialog, Endpoint, Group, State
from dialogsql.engine.broker.events import DialogBegun, Moved, Sent
from dialogsql.engine.broker.handles import lock_open_endpoint, note_look_up
from dialogsql.engine.broker.lifecycle import Lifecycle
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.timers import MAX_LIFETIME, Timers
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid, GuidSource
from dialogsql.engine.observers import Events
from dialogsql.engine.transactions import Transaction


class DialogOptions(NamedTuple):
    broker_instance: Guid | None = None
    related_conversation: Guid | None = None
    related_group: Guid | None = None
    lifetime: int = MAX_LIFETIME  # seconds
    is_encrypted: bool = False


@dataclass(eq=False, repr=False)
class Dialogs:
    _clock: Clock
    _events: Events
    _guids: GuidSource
    lifecycle: Lifecycle
    timers: Timers
    delivery: Delivery

    def begin(
        self,
        transaction: Transaction,
        service: Service,
        far_service: str,
        contract: Contract,
        options: DialogOptions,
    ) -> Endpoint:
        """The target is not looked up yet, so a wrong name is no error here."""
        if not 1 <= options.lifetime <= MAX_LIFETIME:
            raise errors.out_of_range(8411, "LIFETIME", options.lifetime, MAX_LIFETIME)
        group = self._lock_group_to_join(transaction, service, options)
        expires = self._clock.now() + options.lifetime * SECOND
        number = self._guids.dialog_number()
        dialog = Dialog(
            self._guids.new(), number, expires, options.broker_instance, options.is_encrypted
        )
        endpoint = Endpoint(
            self._guids.new(), dialog, group, contract, far_service, transaction, is_initiator=True
        )
        transaction.changes.append(_Begin(self, endpoint, options.lifetime < MAX_LIFETIME))
        if DialogBegun in self._events.wanted:
            self._events.emit(DialogBegun(transaction.client, endpoint))
        return endpoint

    def send(
        self,
        transaction: Transaction,
        database: Database,
        handle: Guid,
        message_type: MessageType,
        body: bytes | None,
        origin: object = None,
        unknown_handle_error: int = 8426,
    ) -> None:
        endpoint = lock_open_endpoint(transaction, database, handle, unknown_handle_error)
        if endpoint.state not in CAN_SEND:
            raise errors.wrong_state(8429, "SEND on", endpoint)
        usage = endpoint.contract.usages.get(message_type.name)
        if (
            usage is None
            or not (usage.by_initiator if endpoint.is_initiator else usage.by_target)
            or message_type.signal is not None
        ):
            raise errors.outside_contract(message_type, endpoint)
        settings = endpoint.queue.settings.get(transaction)
        if settings.retains and not settings.is_on:
            raise errors.queue_off(endpoint.queue, 9618)
        sequence = endpoint.send_sequence + endpoint.unsent
        message = Message(message_type, body or None, sequence, origin)
        endpoint.unsent += 1
        database.broker.changed(endpoint)
        copy = endpoint.queue.retain_sent(endpoint, message) if settings.retains else None
        transaction.changes.append(UncommittedSend(self, endpoint, message, copy))
        if Sent in self._events.wanted:
            self._events.emit(Sent(transaction.client, endpoint, message))

    def send_to_many(
        self,
        transaction: Transaction,
        database: Database,
        handles: Sequence[Guid],
        message_type: MessageType,
        body: bytes | None,
        origin: object = None,
    ) -> None:
        """Either every dialog gets the message, or none does."""
        if len(set(handles)) < len(handles):
            message = "one conversation handle is listed twice"
            raise SqlError(8451, message, sqlstate=errors.INVALID_ARGUMENT)
        savepoint = transaction.savepoint()
        try:
            for handle in handles:
                self.send(transaction, database, handle, message_type, body, origin, 8435)
        except SqlError:
            transaction.rollback_to(savepoint)
            raise

    def move(
        self, transaction: Transaction, database: Database, handle: Guid, group_id: Guid
    ) -> None:
        lock_open_endpoint(transaction, database, handle)
        group = _lock_group(transaction, database, group_id)
        endpoint = lock_open_endpoint(transaction, database, handle)  # afresh, after any wait
        if group is None:
            raise errors.unknown_group(group_id, is_handle=group_id in database.broker.endpoints)
        if group.service is not endpoint.service:
            raise errors.foreign_group(8439, group_id, group.service.name, endpoint.service.name)
        if endpoint.state not in CAN_SEND:
            raise errors.wrong_state(8438, "MOVE", endpoint)
        if (origin := endpoint.group) is not group:
            transaction.changes.append(_Move(self.lifecycle, endpoint, group))
            if Moved in self._events.wanted:
                self._events.emit(Moved(transaction.client, endpoint, origin))

    def _lock_group_to_join(
        self, transaction: Transaction, service: Service, options: DialogOptions
    ) -> Group:
        database = service.database
        group = None
        if options.related_conversation is not None:
            group = lock_open_endpoint(transaction, database, options.related_conversation).group
        elif options.related_group is not None:
            group = _lock_group(transaction, database, options.related_group)
        if database.broker.services.get(transaction, service.name) is not service:
            raise SqlError(208, f'service "{service.name}" was dropped', sqlstate=errors.UNDEFINED)
        if group is None:
            number = self._guids.group_number()
            group = Group(options.related_group or self._guids.new(), number, service)
            transaction.lock(group)
        if group.service is not service:
            raise errors.foreign_group(9610, group.id, group.service.name, service.name)
        return group


def _lock_group(transaction: Transaction, database: Database, group_id: Guid) -> Group | None:
    note_look_up(transaction, group_id)
    while (group := database.broker.groups.get(group_id)) is not None:
        if not transaction.lock(group):
            break
        note_look_up(transaction, group_id)
    return group


@dataclass(eq=False, repr=False, slots=True)
class _Begin:
    _dialogs: Dialogs
    _endpoint: Endpoint
    _has_lifetime: bool

    def apply(self) -> None:
        self._endpoint.is_committed = True
        self._endpoint.service.database.broker.changed(self._endpoint)
        if self._has_lifetime and self._endpoint.state is not State.REMOVED:
            self._dialogs.timers.start_lifetime(self._endpoint)

    def discard(self) -> None:
        self._dialogs.lifecycle.remove(self._endpoint)


@dataclass(eq=False, repr=False, slots=True)
class UncommittedSend:
    _dialogs: Dialogs
    endpoint: Endpoint
    message: Message
    _retained_copy: Message | None

    def apply(self) -> None:
        endpoint = self.endpoint
        endpoint.unsent -= 1
        endpoint.service.database.broker.changed(endpoint)
        endpoint.send_sequence += 1
        if endpoint.state is not State.CONVERSING:
            if endpoint.state is State.REMOVED:
                return
            if endpoint.state is State.STARTED_OUTBOUND:
                self._dialogs.lifecycle.set_state(endpoint, State.CONVERSING)
        if self._retained_copy is not None:
            endpoint.queue.commit_sent(endpoint, self._retained_copy)
        self._dialogs.delivery.transmit(endpoint, self.message)

    def discard(self) -> None:
        if self._retained_copy is not None:
            self.endpoint.queue.undo_sent(self.endpoint, self._retained_copy)
        self.endpoint.unsent -= 1
        self.endpoint.service.database.broker.changed(self.endpoint)


class _Move:
    """Until the commit the endpoint is in both groups, and the mover holds both locks."""

    def __init__(self, lifecycle: Lifecycle, endpoint: Endpoint, destination: Group) -> None:
        self._lifecycle = lifecycle
        self._endpoint = endpoint
        self._origin = endpoint.group
        self._earlier_origin = endpoint.moved_from
        destination.add(endpoint)
        endpoint.moved_from = endpoint.moved_from or endpoint.group
        endpoint.group = destination
        self._show_move()

    def apply(self) -> None:
        self._origin.remove(self._endpoint)
        self._endpoint.moved_from = None
        self._lifecycle.refresh_rows(self._endpoint)
        self._endpoint.queue.wake_readers()  # a reader may be waiting on the new group

    def discard(self) -> None:
        endpoint = self._endpoint
        if endpoint.state is State.REMOVED:
            self._origin.remove(endpoint)
            return
        endpoint.group.remove(endpoint)
        endpoint.group = self._origin
        endpoint.moved_from = self._earlier_origin
        self._show_move()

    def _show_move(self) -> None:
        self._lifecycle.refresh_rows(self._endpoint)
        self._endpoint.queue.make_ready(self._endpoint)

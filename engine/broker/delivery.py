"""Carries committed messages to the far endpoint.

A message is delivered, held or refused. None of these fails the sender's commit: a held message
waits in the transmission queue, and a refused one comes back as an Error message.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.engine.broker.endpoints import CAN_SEND, Endpoint, Group, State
from dialogsql.engine.broker.events import Held, Refused
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.routing import Obstacle, Refusal, Router, broker_disabled, obstacle_at
from dialogsql.engine.broker.validation import NOT_EMPTY, validate
from dialogsql.engine.schema_objects import bracketed

if TYPE_CHECKING:
    from dialogsql.engine.broker.lifecycle import Lifecycle
    from dialogsql.engine.broker.timers import Timers
    from dialogsql.engine.broker.transmission import TransmissionQueue
    from dialogsql.engine.instance import Engine

_FAR_SIDE_GONE = -8462
_CAN_TRANSMIT = (State.CONVERSING, State.DISCONNECTED_OUTBOUND)


class Delivery:
    def __init__(
        self, engine: Engine, transmission: TransmissionQueue, lifecycle: Lifecycle, timers: Timers
    ) -> None:
        self._engine = engine
        self._events = engine.events
        self._router = Router(engine)
        self._transmission = transmission
        self._lifecycle = lifecycle
        self._timers = timers

    def transmit(self, sender: Endpoint, message: Message) -> None:
        if sender in self._transmission.outboxes:
            self._hold(sender, message, self._transmission.outboxes[sender].obstacle)
        elif setback := self._attempt(sender, message):
            self._hold(sender, message, _as_obstacle(setback))
            if isinstance(setback, Refusal):
                self._refuse(sender, message, setback)

    def retry_held(self) -> None:
        """Try again whatever is held. DDL that may have removed an obstacle calls this."""
        outboxes = self._transmission.outboxes
        for sender, message in self._transmission.in_sending_order():
            outbox = outboxes.get(sender)
            is_next = outbox is not None and outbox.messages[0][1] is message
            if outbox is None or not is_next or sender.state not in _CAN_TRANSMIT:
                continue
            if setback := self._attempt(sender, message):
                self._still_held(sender, message, setback)
                continue
            outbox.messages.popleft()
            if not outbox.messages:
                self._transmission.discard(sender)

    def _attempt(self, sender: Endpoint, message: Message) -> Obstacle | Refusal | None:
        if not sender.service.database.options.committed.is_broker_enabled:
            return broker_disabled(sender.service.database)
        receiver = sender.far
        if receiver is None:
            return self._start_target(sender, message)
        if receiver.state in CAN_SEND:
            if setback := obstacle_at(receiver.service) or _admit(message, receiver.service):
                return setback
        elif receiver.state is State.REMOVED and sender.state is State.CONVERSING:
            reason = "The far side of the dialog was removed without a word."
            return Refusal(_FAR_SIDE_GONE, reason, "end dialogs without CLEANUP")
        self._hand_over(sender, receiver, message)
        return None

    def _start_target(self, sender: Endpoint, message: Message) -> Obstacle | Refusal | None:
        """A dialog has no target endpoint until its first message is accepted."""
        if sender.state not in _CAN_TRANSMIT:
            reason = "The dialog failed before this message left."
            return Obstacle(reason, "END CONVERSATION", is_final=True)
        service = self._router.find_target(sender)
        if not isinstance(service, Service):
            return service
        name = sender.contract.name
        contracts = service.settings.committed.contracts
        contract = next((each for each in contracts if each.name == name), None)
        if contract is None:
            return Refusal(
                -8408,
                f'Service "{service.name}" does not accept contract "{name}".',
                f"ALTER SERVICE {bracketed(service.name)} (ADD CONTRACT {bracketed(name)})",
            )
        if refusal := _admit(message, service):
            return refusal
        guids = self._engine.guids
        group = Group(guids.new(), service)
        receiver = Endpoint(
            guids.new(),
            sender.dialog,
            group,
            contract,
            sender.service.name,
            None,
            is_initiator=False,
        )
        sender.far, receiver.far = receiver, sender
        if sender.expiry is not None:
            self._timers.watch_lifetime(receiver)
        self._hand_over(sender, receiver, message)
        return None

    def _hand_over(self, sender: Endpoint, receiver: Endpoint, message: Message) -> None:
        self._lifecycle.arrive(sender, receiver, message)
        if message.type.signal is not None:  # the sender's last word
            self._lifecycle.close(sender)

    def _hold(self, sender: Endpoint, message: Message, obstacle: Obstacle) -> None:
        message.time = self._engine.clock.now()
        self._transmission.hold(sender, message, obstacle)
        if Held in self._events.wanted and not obstacle.is_final:
            self._events.emit(Held(sender, message, obstacle))

    def _still_held(self, sender: Endpoint, message: Message, setback: Obstacle | Refusal) -> None:
        outbox = self._transmission.outboxes[sender]
        before, outbox.obstacle = outbox.obstacle, _as_obstacle(setback)
        if isinstance(setback, Refusal):
            self._refuse(sender, message, setback)
        elif setback != before and Held in self._events.wanted:
            self._events.emit(Held(sender, message, setback))

    def _refuse(self, sender: Endpoint, message: Message, refusal: Refusal) -> None:
        if Refused in self._events.wanted:
            self._events.emit(Refused(sender, message, refusal))
        receiver = sender.far
        if receiver is None or receiver.state is State.REMOVED:
            self._lifecycle.fail(sender, refusal.code, refusal.reason)
            return
        # Once the dialog is under way, the cause goes to the side that found it.
        code = -8499 if refusal.code == NOT_EMPTY else refusal.code
        self._lifecycle.fail(receiver, code, refusal.reason)
        self._lifecycle.fail(sender, _FAR_SIDE_GONE, f"The far side gave up. {refusal.reason}")


def _admit(message: Message, service: Service) -> Refusal | None:
    """Check the message by the receiving database's definition of its type, which it takes on."""
    name = message.type.name
    message_type = service.database.broker.message_types.get(None, name)
    if message_type is None:
        reason = f'Database "{service.database.name}" has no message type "{name}".'
        return Refusal(-8428, reason, "create the same types and contract in both databases")
    if message_type.signal is None and (refusal := validate(message_type, message.body)):
        return refusal
    message.type = message_type
    return None


def _as_obstacle(setback: Obstacle | Refusal) -> Obstacle:
    """A refused message stays in the transmission queue until its sender ends the dialog."""
    if isinstance(setback, Obstacle):
        return setback
    return Obstacle(setback.reason, "END CONVERSATION", is_final=True)

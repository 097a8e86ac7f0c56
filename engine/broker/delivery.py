"""Carries committed messages to the far endpoint.

A message is delivered, held or refused. None of these fails the sender's commit: a held message
waits in the transmission queue, and a refused one comes back as an Error message.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from heapq import heappop, heappush

from dialogsql.engine.broker.contracts import Contract, Validation
from dialogsql.engine.broker.endpoints import CAN_SEND, Endpoint, Group, State
from dialogsql.engine.broker.events import Held, Refused
from dialogsql.engine.broker.lifecycle import Lifecycle
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.routing import Obstacle, Refusal, Router, broker_disabled, obstacle_at
from dialogsql.engine.broker.timers import Timers
from dialogsql.engine.broker.transmission import TransmissionQueue
from dialogsql.engine.broker.validation import NOT_EMPTY, validate
from dialogsql.engine.clock import Clock
from dialogsql.engine.guids import GuidSource
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.schema_objects import bracketed

_FAR_SIDE_GONE = -8462
_STEPS_PER_DELIVERY = 5
_ANY_BODY = Validation.NONE
_CAN_TRANSMIT = (State.CONVERSING, State.DISCONNECTED_OUTBOUND)


@dataclass(eq=False, repr=False)
class Delivery:
    _clock: Clock
    _events: Events
    _guids: GuidSource
    _scheduler: Scheduler
    _router: Router
    _transmission: TransmissionQueue
    _lifecycle: Lifecycle
    _timers: Timers

    def transmit(self, sender: Endpoint, message: Message) -> None:
        if sender in self._transmission.outboxes:
            self._hold(sender, message, self._transmission.outboxes[sender].obstacle)
        elif problem := self._attempt(sender, message):
            self._hold(sender, message, _as_obstacle(problem))
            if isinstance(problem, Refusal):
                self._refuse(sender, message, problem)

    def retry_held(self, service_names: Iterable[str] | None = None) -> None:
        """After DDL, try again what is held for these services, or with None for any."""
        outboxes = self._transmission.outboxes
        senders = list(outboxes) if service_names is None else []
        for name in service_names or ():
            senders += self._transmission.senders_to(name)
        # A heap of each outbox's first message keeps the sending order across dialogs.
        heads = sorted((*outboxes[sender].messages[0], sender) for sender in senders)
        while heads:
            # Others may run here, and even retry too, so each message is checked afresh.
            self._scheduler.uninterruptible_step(_STEPS_PER_DELIVERY)
            _, message, sender = heappop(heads)
            outbox = outboxes.get(sender)
            is_next = outbox is not None and outbox.messages[0][1] is message
            if not is_next or sender.state not in _CAN_TRANSMIT:
                continue
            if problem := self._attempt(sender, message):
                self._still_held(sender, message, problem)
                continue
            self._transmission.remove_first(sender)
            if sender in outboxes:
                heappush(heads, (*outboxes[sender].messages[0], sender))

    def _attempt(self, sender: Endpoint, message: Message) -> Obstacle | Refusal | None:
        if not sender.service.database.options.committed.is_broker_enabled:
            return broker_disabled(sender.service.database)
        receiver = sender.far
        if receiver is None:
            return self._start_target(sender, message)
        if receiver.state in CAN_SEND:
            if problem := obstacle_at(receiver.service) or _check_message(
                message, sender, receiver.service, receiver.contract
            ):
                return problem
        elif receiver.state is State.REMOVED and sender.state is State.CONVERSING:
            reason = "The far side of the dialog was removed without a word."
            return Refusal(_FAR_SIDE_GONE, reason, "end dialogs without CLEANUP")
        self._deliver(sender, receiver, message)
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
        if refusal := _check_message(message, sender, service, contract):
            return refusal
        group = Group(self._guids.new(), self._guids.group_number(), service)
        receiver = Endpoint(
            self._guids.new(),
            sender.dialog,
            group,
            contract,
            sender.service.name,
            None,
            is_initiator=False,
        )
        sender.far, receiver.far = receiver, sender
        if sender.expiry is not None:
            self._timers.start_lifetime(receiver)
        self._deliver(sender, receiver, message)
        return None

    def _deliver(self, sender: Endpoint, receiver: Endpoint, message: Message) -> None:
        self._lifecycle.arrive(sender, receiver, message)
        if message.type.signal is not None:  # EndDialog or Error: the sender has ended
            self._lifecycle.close(sender)

    def _hold(self, sender: Endpoint, message: Message, obstacle: Obstacle) -> None:
        message.time = self._clock.now()
        self._transmission.hold(sender, message, obstacle)
        if Held in self._events.wanted and not obstacle.is_final:
            self._events.emit(Held(sender, message, obstacle))

    def _still_held(self, sender: Endpoint, message: Message, problem: Obstacle | Refusal) -> None:
        outbox = self._transmission.outboxes[sender]
        before, outbox.obstacle = outbox.obstacle, _as_obstacle(problem)
        if isinstance(problem, Refusal):
            self._refuse(sender, message, problem)
        elif problem != before and Held in self._events.wanted:
            self._events.emit(Held(sender, message, problem))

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


def _check_message(
    message: Message, sender: Endpoint, service: Service, contract: Contract
) -> Refusal | None:
    """Check the message by the receiving database's definitions, and give it that type."""
    name = message.type.name
    message_type = service.database.broker.message_types.get(None, name)
    if message_type is None:
        reason = f'Database "{service.database.name}" has no message type "{name}".'
        return Refusal(-8428, reason, "create the same types and contract in both databases")
    if message_type.signal is None:
        if contract is not sender.contract and (refusal := _check_usage(name, sender, contract)):
            return refusal
        if message_type.validation is not _ANY_BODY and (
            refusal := validate(message_type, message.body)
        ):
            return refusal
    message.type = message_type
    return None


def _check_usage(name: str, sender: Endpoint, contract: Contract) -> Refusal | None:
    """Each database has its own copy of a contract, and the two may differ."""
    usage = contract.usages.get(name)
    theirs, remedy = f'the far side\'s contract "{contract.name}"', "make the two copies the same"
    if usage is None:
        return Refusal(-8498, f'Message type "{name}" is not part of {theirs}.', remedy)
    if usage.by_initiator if sender.is_initiator else usage.by_target:
        return None
    code, side = (-8457, "TARGET") if sender.is_initiator else (-8437, "INITIATOR")
    return Refusal(code, f'Message type "{name}" is SENT BY {side} in {theirs}.', remedy)


def _as_obstacle(problem: Obstacle | Refusal) -> Obstacle:
    """A refused message stays in the transmission queue until its sender ends the dialog."""
    if isinstance(problem, Obstacle):
        return problem
    return Obstacle(problem.reason, "END CONVERSATION", is_final=True)

"""Changes to an endpoint's committed state. None of them takes a lock."""

from dataclasses import dataclass
from functools import partial

from dialogsql.engine.broker.built_ins import QUERY_SERVICE
from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import CAN_SEND, HAS_ENDED, Endpoint, State
from dialogsql.engine.broker.events import Delivered, Dropped, StateChanged
from dialogsql.engine.broker.messages import ERROR_SEQUENCE, Message
from dialogsql.engine.broker.system_names import SystemNames
from dialogsql.engine.broker.transmission import TransmissionQueue
from dialogsql.engine.clock import MINUTE, Clock
from dialogsql.engine.observers import Events

# A closed target is remembered, so that a replay of the first message cannot start it again.
CLOSED_TARGET_STAYS = 30 * MINUTE


def system_message(
    endpoint: Endpoint, signal: Signal, sequence: int, body: bytes | None = None
) -> Message:
    return Message(endpoint.service.database.broker.signals[signal], body, sequence)


@dataclass(eq=False, repr=False)
class Lifecycle:
    _clock: Clock
    _events: Events
    _names: SystemNames
    _transmission: TransmissionQueue

    def set_state(self, endpoint: Endpoint, state: State) -> None:
        before, endpoint.state = endpoint.state, state
        endpoint.service.database.broker.changed(endpoint)
        if endpoint.is_ending:
            self._transmission.sender_changed(endpoint)
        if StateChanged in self._events.wanted:
            self._events.emit(StateChanged(endpoint, before))

    def refresh_rows(self, endpoint: Endpoint) -> None:
        """An END or a MOVE was issued, applied or undone, which changes what SELECT shows."""
        endpoint.service.database.broker.changed(endpoint)
        self._transmission.sender_changed(endpoint)
        if endpoint.queue.messages.is_indexed:
            endpoint.queue.messages.update_all(endpoint)

    def arrive(self, sender: Endpoint | None, receiver: Endpoint, message: Message) -> None:
        """Queue the message. An Error or EndDialog changes the state now, not when it is read."""
        signal = message.type.signal
        if receiver.state not in CAN_SEND and signal is not Signal.TIMER:
            self._drop(receiver, message, was_queued=False)
            if signal is Signal.ERROR and receiver.state is State.DISCONNECTED_OUTBOUND:
                self.close(receiver)
            return
        message.time = self._clock.now()
        if message.sequence >= 0:
            receiver.receive_sequence = message.sequence + 1
        if Delivered in self._events.wanted:
            self._events.emit(Delivered(sender, receiver, message))
        if signal is not None and signal is not Signal.TIMER:
            is_error = signal is Signal.ERROR
            if not is_error and receiver.is_initiator and receiver.service.name == QUERY_SERVICE:
                self.remove(receiver)  # nobody reads that service's queue, so it ends by itself
                return
            self.set_state(receiver, State.ERROR if is_error else State.DISCONNECTED_INBOUND)
        receiver.queue.enqueue(receiver, message)

    def error_message(self, endpoint: Endpoint, code: int, description: str) -> Message:
        body = self._names.error_body(code, description)
        return system_message(endpoint, Signal.ERROR, ERROR_SEQUENCE, body)

    def fail(self, endpoint: Endpoint, code: int, description: str) -> None:
        """Give the endpoint an Error from the broker itself."""
        self.arrive(None, endpoint, self.error_message(endpoint, code, description))

    def stop_receiving(self, endpoint: Endpoint) -> None:
        """This side has ended: its unread messages and its timer go."""
        for message in endpoint.queue.remove_messages(endpoint):
            self._drop(endpoint, message, was_queued=True)
        self._clock.alarms.cancel(endpoint.timer)
        endpoint.timer = None

    def close(self, endpoint: Endpoint) -> None:
        if endpoint.is_initiator:
            self.remove(endpoint)
            return
        self._stop_traffic(endpoint)
        self.set_state(endpoint, State.CLOSED)
        endpoint.closed_until = self._clock.now() + CLOSED_TARGET_STAYS
        self._clock.cleanups.set(endpoint.closed_until, partial(self.remove, endpoint))

    def remove(self, endpoint: Endpoint) -> None:
        if endpoint.state is State.REMOVED:
            return
        self._stop_traffic(endpoint)
        endpoint.service.database.broker.remove(endpoint)
        endpoint.group.remove(endpoint)
        if endpoint.is_committed:
            self.set_state(endpoint, State.REMOVED)
        endpoint.state = State.REMOVED
        endpoint.far = None

    def _stop_traffic(self, endpoint: Endpoint) -> None:
        if endpoint.state not in HAS_ENDED:
            self.stop_receiving(endpoint)
        self._clock.alarms.cancel(endpoint.expiry)
        self._transmission.discard(endpoint)

    def _drop(self, endpoint: Endpoint, message: Message, *, was_queued: bool) -> None:
        if Dropped in self._events.wanted:
            self._events.emit(Dropped(endpoint, message, was_queued))

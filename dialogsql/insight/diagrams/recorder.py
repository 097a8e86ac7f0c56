"""Turns the engine's events into the marks of a diagram.

What a session does is a note on its own lane. A message is an arrow between two services, drawn at
the commit that delivers it. Reading it is another arrow, from the service to the reader, because
that may come much later, more than once, or never.
"""

from dialogsql.engine import events as core
from dialogsql.engine.broker import events as broker
from dialogsql.engine.broker.contracts import DEFAULT, Signal
from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND
from dialogsql.insight import wording
from dialogsql.insight.diagrams.diagram import Kind, Lane, Span
from dialogsql.insight.diagrams.timeline import MAX_MARKS, Timeline
from dialogsql.insight.diagrams.transactions import TransactionRecorder, Undoing, service_lane
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.interpreter.server import Server

_REMINDER = 24  # characters of a body that its arrow has shown already


class Recorder:
    def __init__(
        self, server: Server, most_marks: int = MAX_MARKS, *, keeps_earliest: bool = False
    ) -> None:
        self._engine = engine = server.engine
        self.timeline = self._timeline = Timeline(engine.clock, most_marks, keeps_earliest)
        self._transactions = TransactionRecorder(server, self.timeline)
        self._jumped = 0  # the length of the latest run of the clock's jumps
        subscribe = engine.events.subscribe
        subscribe(broker.DialogBegun, self._begun)
        subscribe(broker.Sent, self._sent)
        subscribe(broker.Received, self._received)
        subscribe(broker.Moved, self._moved)
        subscribe(broker.TimerSet, self._timer_set)
        subscribe(broker.EndIssued, self._ended)
        subscribe(broker.Delivered, self._delivered)
        subscribe(broker.Held, self._held)
        subscribe(broker.Refused, self._refused)
        subscribe(broker.Dropped, self._dropped)
        subscribe(broker.QueuePoisoned, self._poisoned)
        subscribe(broker.ReaderStarted, self._activated)
        subscribe(core.NotifyIssued, self._notify_issued)
        subscribe(core.ListeningChanged, self._listening_changed)
        subscribe(core.Notified, self._notified)
        subscribe(core.Heard, self._heard)
        subscribe(core.Disconnected, self._disconnected)
        subscribe(core.ClockJumped, self._clock_jumped)

    # What a session does with dialogs.

    def _begun(self, event: broker.DialogBegun) -> None:
        client, endpoint = event
        self._act(client, f"BEGIN DIALOG {dialog_name(endpoint)} in {group_name(endpoint.group)}")

    def _sent(self, event: broker.Sent) -> None:
        client, endpoint, message = event
        label = _label(endpoint, message)
        is_pending = self._timeline.is_in_transaction(client)
        self._act(client, f"SEND {label if is_pending else dialog_name(endpoint)}")
        lanes = service_lane(endpoint.service), self._far_lane(endpoint)
        self._transactions.if_undone(
            client, Undoing(Kind.STOPPED, f"{label} (rolled back)", *lanes)
        )

    def _received(self, event: broker.Received) -> None:
        client, endpoint, message = event
        is_untyped = message.type.name == DEFAULT and message.body is not None
        what = wording.body_words(message, _REMINDER) if is_untyped else wording.type_name(message)
        label = f"{dialog_name(endpoint)}: {what}"
        service, session = service_lane(endpoint.service), self._timeline.lane_of(client)
        self._timeline.add(Kind.RECEIPT, [f"RECEIVE {label}"], service, session)
        undoing = Undoing(Kind.TROUBLE, f"{label} is back in the queue", service)
        self._transactions.if_undone(client, undoing)

    def _moved(self, event: broker.Moved) -> None:
        client, endpoint, _ = event
        self._act(client, f"MOVE {dialog_name(endpoint)} to {group_name(endpoint.group)}")

    def _timer_set(self, event: broker.TimerSet) -> None:
        delay = wording.duration_words(event.seconds * SECOND)
        self._act(event.client, f"TIMER {dialog_name(event.endpoint)} {delay}")

    def _ended(self, event: broker.EndIssued) -> None:
        client, endpoint, code, is_cleanup = event
        side = f"{dialog_name(endpoint)} at {endpoint.service.name}"
        self._act(client, f"END {side}{wording.end_words(code, is_cleanup)}")

    # What becomes of messages.

    def _delivered(self, event: broker.Delivered) -> None:
        sender, receiver, message = event
        kind = Kind.MESSAGE if message.type.signal is None else Kind.SYSTEM_MESSAGE
        # With no sender it is the broker's own message, drawn from the target to itself.
        lanes = service_lane((sender or receiver).service), service_lane(receiver.service)
        self._timeline.add(kind, [_label(receiver, message)], *lanes)

    def _held(self, event: broker.Held) -> None:
        self._stopped(event.sender, event.message, f"(held) {event.obstacle.reason}")

    def _refused(self, event: broker.Refused) -> None:
        self._stopped(event.sender, event.message, f"(refused) {event.refusal.reason}")

    def _dropped(self, event: broker.Dropped) -> None:
        endpoint, message, was_queued = event
        lane = service_lane(endpoint.service)
        if was_queued:  # its body is on its arrow
            words = f"{dialog_name(endpoint)}: {wording.type_name(message)} (dropped unread)"
            self._timeline.add(Kind.TROUBLE, [words], lane)
            return
        lines = [_label(endpoint, message), "(dropped) The receiver's side is over."]
        if message.type.signal is Signal.ERROR:  # the far side may have had no part in it
            self._timeline.add(Kind.TROUBLE, lines, lane)
        else:
            self._timeline.add(Kind.STOPPED, lines, self._far_lane(endpoint), lane)

    def _poisoned(self, event: broker.QueuePoisoned) -> None:
        words = f"queue {event.queue.name} is turned off by {ROLLBACK_LIMIT} rollbacks"
        if endpoint := next(iter(event.queue.occupied), None):
            self._timeline.add(Kind.TROUBLE, [words], service_lane(endpoint.service))

    def _activated(self, event: broker.ReaderStarted) -> None:
        self._act(event.reader, "activated")

    # Notifications.

    def _notify_issued(self, event: core.NotifyIssued) -> None:
        client, notification, merged = event
        words = f"NOTIFY {wording.notification_words(notification)}"
        if merged:
            self._act(client, f"{words} (merged)")
            return
        if self._timeline.is_in_transaction(client):
            self._timeline.open(client, Span.HELD_BACK, subject="outgoing")
            self._act(client, f"{words} (held back until COMMIT)")
        lane = self._timeline.lane_of(client)
        self._transactions.if_undone(client, Undoing(Kind.TROUBLE, f"{words} is undone", lane))

    def _listening_changed(self, event: core.ListeningChanged) -> None:
        self._act(event.client, f"{'LISTEN' if event.is_listening else 'UNLISTEN'} {event.channel}")

    def _notified(self, event: core.Notified) -> None:
        client, notification, listeners = event
        timeline, words = self._timeline, f"NOTIFY {wording.notification_words(notification)}"
        if not listeners:
            timeline.note(client, Kind.TROUBLE, f"{words} (nobody listens)")
        for listener in listeners:
            lanes = timeline.lane_of(client), timeline.lane_of(listener)
            timeline.add(Kind.NOTIFICATION, [words], *lanes)
            if timeline.is_in_transaction(listener):
                timeline.open(listener, Span.HELD_BACK, subject="incoming")
                timeline.note(listener, Kind.TROUBLE, "held back until this transaction ends")

    def _heard(self, event: core.Heard) -> None:
        words = f"hears {wording.notification_words(event.notification)}"
        self._timeline.note(event.client, Kind.SUCCESS, words)

    # The rest.

    def _disconnected(self, event: core.Disconnected) -> None:
        client, timeline = event.client, self._timeline
        if timeline.close(client, *Span) or client in self._engine.notifications.listeners:
            timeline.note(client, Kind.TROUBLE, "disconnects")
        timeline.forget(client)

    def _clock_jumped(self, event: core.ClockJumped) -> None:
        timeline = self._timeline
        if not timeline.marks:
            return
        if not timeline.keeps_earliest and timeline.marks[-1].kind is Kind.CLOCK:
            timeline.marks.pop()
            timeline.count -= 1
        else:
            self._jumped = 0
        self._jumped += event.end - event.start
        timeline.add(Kind.CLOCK, [f"clock jumps {wording.duration_words(self._jumped)}"], None)

    def _act(self, client: Client, words: str) -> None:
        self._timeline.note(client, Kind.ACTION, words)

    def _stopped(self, sender: Endpoint, message: Message, cause: str) -> None:
        lanes = service_lane(sender.service), self._far_lane(sender)
        self._timeline.add(Kind.STOPPED, [_label(sender, message), cause], *lanes)

    def _far_lane(self, sender: Endpoint) -> Lane:
        """Before the first delivery, the far side is only a name, and may not exist."""
        if sender.far is not None:
            return service_lane(sender.far.service)
        name, home = sender.far_service, sender.service.database
        databases = [home, *self._engine.databases.all(None)]
        found = next((each for each in databases if each.broker.services.get(None, name)), home)
        return Lane(name, found.name)


def _label(endpoint: Endpoint, message: Message) -> str:
    is_untyped = message.type.name == DEFAULT and message.body is not None
    words = wording.body_words(message) if is_untyped else wording.message_words(message)
    return f"{dialog_name(endpoint)}: {words}"

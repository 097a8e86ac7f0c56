"""Keeps what has happened as the rows of the view dialogsql.events, for a script's own checks."""

from collections import deque

from dialogsql.engine import events as core
from dialogsql.engine.broker import events as broker
from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.clients import Client
from dialogsql.engine.locks import Deadlocked, Lockable
from dialogsql.insight import wording
from dialogsql.insight.bodies import body_text
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.interpreter.runtime.events import PastEvent
from dialogsql.interpreter.server import Server

MAX_EVENTS = 100_000
_LONGEST_BODY = 4_000

# What a transaction does, and may yet undo.
_INTENTS = {
    broker.DialogBegun: "begun",
    broker.Sent: "sent",
    broker.Received: "received",
    broker.Moved: "moved",
    broker.TimerSet: "timer",
    broker.EndIssued: "ended",
    core.NotifyIssued: "notify",
}
_FACTS = {
    broker.Delivered: "delivered",
    broker.Held: "held",
    broker.Refused: "refused",
    broker.Dropped: "dropped",
    broker.QueuePoisoned: "poisoned",
    broker.ReaderStarted: "activated",
    core.Heard: "heard",
    core.Waiting: "blocked",
    Deadlocked: "deadlock",
}


class History:
    def __init__(self, server: Server) -> None:
        self._engine = engine = server.engine
        self._events = server.state.history = deque[PastEvent](maxlen=MAX_EVENTS)
        # Each with how many changes its transaction had, counting its own.
        self._open: dict[Client, deque[tuple[int, PastEvent]]] = {}
        for kind in (*_INTENTS, *_FACTS):
            engine.events.subscribe(kind, self._hear)
        engine.events.subscribe(core.Committed, self._committed)
        engine.events.subscribe(core.RolledBack, self._rolled_back)

    def _hear(self, event: object) -> None:
        if isinstance(event, core.Waiting) and not isinstance(event.wait.subject, Lockable):
            return
        kind, client = type(event), _client_in(event)
        number = self._events[-1].number + 1 if self._events else 1
        past = PastEvent(number, self._engine.clock.now(), _INTENTS.get(kind) or _FACTS[kind])
        past.session = None if client is None else client.name
        _describe(past, event)
        if client is not None and kind in _INTENTS:
            transaction = self._engine.transactions[client.pid]
            past.transaction, past.status = f"{client.pid}.{transaction.number}", "open"
            intents = self._open.setdefault(client, deque(maxlen=MAX_EVENTS))
            intents.append((len(transaction.changes), past))
        self._events.append(past)

    def _committed(self, event: core.Committed) -> None:
        for _, past in self._open.pop(event.client, ()):
            past.status = "committed"

    def _rolled_back(self, event: core.RolledBack) -> None:
        kept = len(self._engine.transactions[event.client.pid].changes)
        intents = self._open.get(event.client)
        while intents and intents[-1][0] > kept:
            intents.pop()[1].status = "rolled back"


def _client_in(event: object) -> Client | None:
    found = (getattr(event, name, None) for name in ("client", "reader", "victim"))
    return next((each for each in found if isinstance(each, Client)), None)


def _describe(past: PastEvent, event: object) -> None:
    found = (getattr(event, name, None) for name in ("endpoint", "receiver", "sender"))
    if endpoint := next((each for each in found if isinstance(each, Endpoint)), None):
        past.dialog, past.group = dialog_name(endpoint), group_name(endpoint.group)
        past.service, past.queue = endpoint.service.name, endpoint.queue.name
    if isinstance(message := getattr(event, "message", None), Message):
        number = wording.sent_number(message)
        text = str(number) if number is not None else message.body and body_text(message.body)
        past.message_type = wording.type_name(message)
        past.body = text[:_LONGEST_BODY] if isinstance(text, str) else None
    match event:
        case core.NotifyIssued() | core.Heard():
            past.channel, past.body = event.notification.channel, event.notification.payload
        case broker.QueuePoisoned() | broker.ReaderStarted():
            past.queue = event.queue.name
        case broker.TimerSet():
            past.body = str(event.seconds)
        case broker.EndIssued():
            past.body = wording.end_words(event.error_code, event.is_cleanup).strip() or None

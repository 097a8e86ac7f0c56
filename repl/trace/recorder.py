"""Turns the engine's events into the marks of a diagram.

An arrow is a message leaving at commit and reaching a queue. Reading it is a mark of its own, on
the reader's lane, because it may come much later, more than once, or never.
"""

from dialogsql.engine import events as core
from dialogsql.engine.broker import events as broker
from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import DEFAULT, Service, Signal
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND
from dialogsql.engine.instance import Engine
from dialogsql.engine.locks import Lockable
from dialogsql.repl.display.text import counted
from dialogsql.repl.trace import wording
from dialogsql.repl.trace.diagram import Diagram, Kind, Lane, Mark
from dialogsql.repl.trace.history import History
from dialogsql.repl.trace.names import names_of

_UNDONE = "(rolled back)"
_REMINDER = 24  # characters of a body that its arrow has shown already


class Recorder:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._names = names_of(engine)
        self._history = History()
        self._notifier: Lane | None = None  # where the latest commit's notifications start
        self._jumped = 0  # the length of the latest run of clock jumps
        subscribe = engine.events.subscribe
        subscribe(broker.DialogBegun, self._begun)
        subscribe(broker.Sent, self._sent)
        subscribe(broker.Received, self._received)
        subscribe(broker.Moved, self._moved)
        subscribe(broker.TimerSet, self._timer_set)
        subscribe(broker.EndIssued, self._ended)
        subscribe(core.NotifyIssued, self._notify_issued)
        subscribe(core.Committed, self._committed)
        subscribe(core.RolledBack, self._rolled_back)
        subscribe(broker.Delivered, self._delivered)
        subscribe(broker.Held, self._held)
        subscribe(broker.Refused, self._refused)
        subscribe(broker.Dropped, self._dropped)
        subscribe(broker.QueuePoisoned, self._poisoned)
        subscribe(broker.ReaderStarted, self._activated)
        subscribe(core.ListeningChanged, self._listening_changed)
        subscribe(core.Notified, self._notified)
        subscribe(core.Heard, self._heard)
        subscribe(core.Disconnected, self._disconnected)
        subscribe(broker.NothingReceived, self._nothing_received)
        subscribe(core.Waiting, self._waiting)
        subscribe(core.Resumed, self._resumed)
        subscribe(core.ClockJumped, self._clock_jumped)

    def diagram(self) -> Diagram:
        return self._history.diagram()

    def clear(self) -> None:
        self._history = History()

    # What a transaction does.

    def _begun(self, event: broker.DialogBegun) -> None:
        endpoint = event.endpoint
        words = (
            f"BEGIN DIALOG {self._names.dialog(endpoint)} in {self._names.group(endpoint.group)}"
        )
        self._act(event.client, _lane(endpoint.service), words)

    def _sent(self, event: broker.Sent) -> None:
        client, endpoint, message = event
        heading, *body = self._label(endpoint, message)
        note = self._mark(Kind.ACTION, [f"SEND {heading}", *body], _lane(endpoint.service), client)

        def undone(mark: Mark) -> Mark:
            lines = (heading, *body, _UNDONE)
            return mark._replace(kind=Kind.STOPPED, lines=lines, target=self._far_lane(endpoint))

        self._history.add_intent(self._engine.transactions[client.pid], note, undone, message)

    def _received(self, event: broker.Received) -> None:
        client, endpoint, message = event
        is_untyped = message.type.name == DEFAULT and message.body is not None
        what = wording.body_words(message, _REMINDER) if is_untyped else wording.type_name(message)
        words = f"RECEIVE {self._names.dialog(endpoint)} {what}"
        note = self._mark(Kind.RECEIPT, [words], _lane(endpoint.service), client)
        self._history.add_intent(self._engine.transactions[client.pid], note, None)

    def _moved(self, event: broker.Moved) -> None:
        endpoint = event.endpoint
        words = f"MOVE {self._names.dialog(endpoint)} to {self._names.group(endpoint.group)}"
        self._act(event.client, _lane(endpoint.service), words)

    def _timer_set(self, event: broker.TimerSet) -> None:
        delay = wording.duration_words(event.seconds * SECOND)
        words = f"TIMER {self._names.dialog(event.endpoint)} {delay}"
        self._act(event.client, _lane(event.endpoint.service), words)

    def _ended(self, event: broker.EndIssued) -> None:
        client, endpoint, code, is_cleanup = event
        words = f"END {self._names.dialog(endpoint)}{wording.end_words(code, is_cleanup)}"
        self._act(client, _lane(endpoint.service), words, endpoint)

    def _notify_issued(self, event: core.NotifyIssued) -> None:
        client, notification, merged = event
        words = f"NOTIFY {wording.notification_words(notification)}"
        if merged:
            self._act(client, self._lane_of(client), f"{words} (merged)")
        else:
            self._act(client, self._lane_of(client), words, notification)

    def _committed(self, event: core.Committed) -> None:
        self._notifier = self._lane_of(event.client)
        if lane := self._history.commit(self._engine.transactions[event.client.pid]):
            self._history.add(self._mark(Kind.ACTION, ["COMMIT"], lane, event.client))

    def _rolled_back(self, event: core.RolledBack) -> None:
        undone = self._history.roll_back(self._engine.transactions[event.client.pid])
        if not undone:
            return
        lines = ["ROLLBACK (in part)" if event.is_partial else "ROLLBACK"]
        returned = [each for each in undone if each.slot.mark.kind is Kind.RECEIPT]
        if returned:
            lines.append(f"{counted(len(returned), 'message')} back in the queue")
        lane = (returned or undone)[0].slot.mark.lane
        self._history.add(self._mark(Kind.TROUBLE, lines, lane, event.client))

    # What becomes of messages.

    def _delivered(self, event: broker.Delivered) -> None:
        sender, receiver, message = event
        self._names.group(receiver.group)  # named now, as the trace would, so that both agree
        kind = Kind.MESSAGE if message.type.signal is None else Kind.SYSTEM_MESSAGE
        self._arrow(kind, sender, _lane(receiver.service), message, self._label(receiver, message))

    def _held(self, event: broker.Held) -> None:
        self._stopped(event.sender, event.message, f"(held) {event.obstacle.reason}")

    def _refused(self, event: broker.Refused) -> None:
        self._stopped(event.sender, event.message, f"(refused) {event.refusal.reason}")

    def _dropped(self, event: broker.Dropped) -> None:
        endpoint, message, was_queued = event
        label, lane = self._label(endpoint, message), _lane(endpoint.service)
        if was_queued:  # its body is on its arrow
            self._history.add(self._mark(Kind.TROUBLE, [label[0], "(dropped unread)"], lane))
            return
        label.append("(dropped) The receiver's side is over.")
        if message.type.signal is Signal.ERROR:  # the far side may have had no part in it
            self._history.add(self._mark(Kind.TROUBLE, label, lane))
        else:
            arrow = self._mark(Kind.STOPPED, label, self._far_lane(endpoint))
            self._history.add_outcome(message, arrow._replace(target=lane))

    def _poisoned(self, event: broker.QueuePoisoned) -> None:
        words = f"queue {event.queue.name} turned off by {ROLLBACK_LIMIT} rollbacks"
        self._note_at_queue(Kind.TROUBLE, event.queue, words, None)

    def _activated(self, event: broker.ReaderStarted) -> None:
        self._note_at_queue(Kind.ACTION, event.queue, "activated", event.reader)

    # What becomes of notifications.

    def _listening_changed(self, event: core.ListeningChanged) -> None:
        words = f"{'LISTEN' if event.is_listening else 'UNLISTEN'} {event.channel}"
        self._history.add(self._mark(Kind.ACTION, [words], Lane(event.client.name), event.client))

    def _notified(self, event: core.Notified) -> None:
        client, notification, listeners = event
        words = f"NOTIFY {wording.notification_words(notification)}"
        if not listeners:
            unheard = self._mark(Kind.TROUBLE, [words, "(nobody listens)"], self._notifier, client)
            self._history.add_outcome(notification, unheard)
        for listener in listeners:
            arrow = self._mark(Kind.NOTIFICATION, [words], self._notifier, client)
            self._history.add_outcome(notification, arrow._replace(target=Lane(listener.name)))

    def _heard(self, event: core.Heard) -> None:
        words = f"hears {wording.notification_words(event.notification)}"
        self._history.add(self._mark(Kind.RECEIPT, [words], Lane(event.client.name), event.client))

    def _disconnected(self, event: core.Disconnected) -> None:
        client = event.client
        if client in self._engine.notifications.listeners:
            self._history.add(self._mark(Kind.TROUBLE, ["disconnects"], Lane(client.name), client))

    # Waiting.

    def _nothing_received(self, event: broker.NothingReceived) -> None:
        self._note_locked_out(event.client, event.queue, "RECEIVE finds nothing")

    def _waiting(self, event: core.Waiting) -> None:
        client, wait = event
        if isinstance(wait.subject, Queue):
            self._note_locked_out(client, wait.subject, "waits for a message")
        elif isinstance(wait.subject, Lockable):
            words = f"waits for {wording.wait_words(wait, self._names)}"
            lane = self._lane_of_lock(wait.subject, client)
            self._history.add(self._mark(Kind.TROUBLE, [words], lane, client))

    def _resumed(self, event: core.Resumed) -> None:
        client, wait, timed_out = event
        if isinstance(wait.subject, Lockable):
            kind = Kind.TROUBLE if timed_out else Kind.ACTION
            words = "gives up on the lock" if timed_out else "gets the lock"
            lane = self._lane_of_lock(wait.subject, client)
            self._history.add(self._mark(kind, [words], lane, client))

    def _clock_jumped(self, event: core.ClockJumped) -> None:
        latest = self._history.latest
        if latest is None:
            return
        goes_on = latest.mark.kind is Kind.CLOCK
        self._jumped = event.end - event.start + (self._jumped if goes_on else 0)
        words = f"clock jumps {wording.duration_words(self._jumped)}"
        mark = Mark(Kind.CLOCK, (words,), time=event.end)
        if goes_on:
            latest.mark = mark
        else:
            self._history.add(mark)

    # Making marks.

    def _mark(
        self, kind: Kind, lines: list[str], lane: Lane | None, client: Client | None = None
    ) -> Mark:
        session = "" if client is None else wording.printable(client.name)
        text = tuple(map(wording.printable, lines))
        return Mark(kind, text, lane, None, session, self._engine.clock.now())

    def _label(self, endpoint: Endpoint, message: Message) -> list[str]:
        heading = f"{self._names.dialog(endpoint)} {wording.type_name(message)}"
        return [heading] if message.body is None else [heading, wording.body_words(message)]

    def _act(self, client: Client, lane: Lane, words: str, subject: object = None) -> None:
        note = self._mark(Kind.ACTION, [words], lane, client)
        self._history.add_intent(self._engine.transactions[client.pid], note, _undone, subject)

    def _arrow(
        self, kind: Kind, sender: Endpoint | None, target: Lane, message: Message, lines: list[str]
    ) -> None:
        """With no sender, it is the broker's own message, drawn from the target to itself."""
        task = self._engine.scheduler.current
        source = target if sender is None else _lane(sender.service)
        mark = self._mark(kind, lines, source, task.client if task and sender else None)
        # An EndDialog or an Error stands for the END CONVERSATION that sent it.
        subject = message if message.type.signal is None else sender
        self._history.add_outcome(subject, mark._replace(target=target))

    def _stopped(self, sender: Endpoint, message: Message, cause: str) -> None:
        lines = [*self._label(sender, message), cause]
        self._arrow(Kind.STOPPED, sender, self._far_lane(sender), message, lines)

    def _note_at_queue(self, kind: Kind, queue: Queue, words: str, client: Client | None) -> None:
        if endpoint := next(iter(queue.occupied), None):
            self._history.add(self._mark(kind, [words], _lane(endpoint.service), client))

    def _note_locked_out(self, client: Client, queue: Queue, words: str) -> None:
        if locked := wording.locked_out_of(queue, client):
            lock = wording.lock_words(locked.group, self._names)
            lines = [words, f"({self._names.dialog(locked)}'s group {lock})"]
            note = self._mark(Kind.TROUBLE, lines, _lane(locked.service), client)
            latest = self._history.latest
            if latest is None or latest.mark._replace(time=note.time) != note:  # a loop may poll
                self._history.add(note)

    # Finding lanes.

    def _lane_of(self, client: Client) -> Lane:
        """The service that the client's transaction is acting for, or else the session itself."""
        intents = self._history.intents_of(self._engine.transactions[client.pid])
        return (intents[-1].slot.mark.lane if intents else None) or Lane(client.name)

    def _lane_of_lock(self, thing: Lockable, waiter: Client) -> Lane:
        return _lane(thing.service) if isinstance(thing, Group) else self._lane_of(waiter)

    def _far_lane(self, sender: Endpoint) -> Lane:
        """Before the first delivery, the far side is only a name, and may not exist."""
        if sender.far is not None:
            return _lane(sender.far.service)
        name, home = sender.far_service, sender.service.database
        databases = [home, *self._engine.databases.all(None)]
        found = next((each for each in databases if each.broker.services.get(None, name)), home)
        return Lane(name, found.name)


def _lane(service: Service) -> Lane:
    return Lane(service.name, service.database.name)


def _undone(note: Mark) -> Mark:
    return note._replace(kind=Kind.TROUBLE, lines=(*note.lines, _UNDONE))

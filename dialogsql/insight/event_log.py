"""The event log that --trace shows: one line for each event, as it happens.

It is about messaging. A transaction that only changes tables is left out, and so is a lock on a
row or a name unless someone has to wait for it.
"""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from dialogsql.engine import events as core
from dialogsql.engine.broker import events as broker
from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.poison import ROLLBACK_LIMIT
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND
from dialogsql.engine.instance import Engine
from dialogsql.insight import wording
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.insight.text import counted, printable, width

# The events that happen inside a transaction, and make its end worth a line.
_INTENTS = (
    broker.DialogBegun,
    broker.Sent,
    broker.Received,
    broker.Moved,
    broker.TimerSet,
    broker.EndIssued,
    core.Locked,
    core.NotifyIssued,
)
_OUTCOMES = (
    broker.Delivered,
    broker.Held,
    broker.Refused,
    broker.Dropped,
    broker.StateChanged,
    broker.QueuePoisoned,
    broker.ReaderStarted,
    broker.ReaderExited,
    core.ListeningChanged,
    core.Notified,
    core.Heard,
    core.Disconnected,
)
_PROGRESS = (
    core.Committed,
    core.RolledBack,
    broker.NothingReceived,
    core.Waiting,
    core.Resumed,
    core.ClockJumped,
)
_TROUBLE = ("held", "refused", "dropped", "rolled back", "poisoned", "waiting", "timed out")
_SESSION_COLUMNS = 8
_VERB_COLUMNS = len("rolled back")

Line = tuple[str, str]  # a verb, and the rest


class EventLog:
    def __init__(self, engine: Engine, write: Callable[[str], None], has_colour: bool) -> None:
        self._engine = engine
        self._write_line = write
        self._has_colour = has_colour
        self._session_columns = _SESSION_COLUMNS
        self._last_line: tuple[str, Line] | None = None
        # For each client, the number of its latest transaction that has had a line.
        self._mentioned = WeakKeyDictionary(
            {each: each.number for each in engine.transactions.values() if each.changes}
        )
        for kind in _INTENTS + _OUTCOMES + _PROGRESS:
            engine.events.subscribe(kind, self._hear)

    def stop(self) -> None:
        for kind in _INTENTS + _OUTCOMES + _PROGRESS:
            self._engine.events.unsubscribe(kind, self._hear)

    def _hear(self, event: object) -> None:
        task = self._engine.scheduler.current
        client: Client | None = getattr(event, "client", None) or (task.client if task else None)
        if isinstance(event, _INTENTS):
            if line := self._intent(event):
                transaction = self._engine.transactions[event.client.pid]
                self._mentioned[transaction] = transaction.number
        else:
            line = self._outcome(event) if isinstance(event, _OUTCOMES) else self._progress(event)
        if line is not None:
            self._write("-" if client is None else client.name, line)

    def _intent(self, event: object) -> Line | None:
        match event:
            case broker.DialogBegun(_, endpoint):
                contract, group = endpoint.contract.name, group_name(endpoint.group)
                return "begun", f"{self._route(endpoint)}, on contract {contract}, in {group}"
            case broker.Sent(_, endpoint, message):
                return "sent", f"{self._route(endpoint)}: {wording.message_words(message)}"
            case broker.Received(_, endpoint, message):
                return "received", f"{self._side(endpoint)}: {wording.message_words(message)}"
            case broker.Moved(_, endpoint, origin):
                move = f"from {group_name(origin)} to {group_name(endpoint.group)}"
                return "moved", f"{self._side(endpoint)}, {move}"
            case broker.TimerSet(_, endpoint, seconds):
                delay = wording.duration_words(seconds * SECOND)
                return "timer", f"{self._side(endpoint)}, set for {delay}"
            case broker.EndIssued(_, endpoint, code, is_cleanup):
                return "ended", self._side(endpoint) + wording.end_words(code, is_cleanup)
            case core.Locked(_, Group() as group):
                return "locked", f"{group_name(group)} at {group.service.name}"
            case core.NotifyIssued(_, notification, merged):
                words = wording.notification_words(notification)
                return ("merged", f"{words}, with an equal one") if merged else ("notify", words)
        return None

    def _outcome(self, event: object) -> Line | None:
        match event:
            case broker.Delivered(_, receiver, message) if message.type.signal is Signal.TIMER:
                return "timer", f"{self._side(receiver)}, fired into queue {receiver.queue.name}"
            case broker.Delivered(_, receiver, message):
                place = f"queue {receiver.queue.name}, in {group_name(receiver.group)}"
                return "delivered", f"{self._brief(receiver, message)} to {place}"
            case broker.Held(sender, message, obstacle):
                return "held", f"{self._brief(sender, message)}: {obstacle.reason}"
            case broker.Refused(sender, message, refusal):
                return "refused", f"{self._brief(sender, message)}: {refusal.reason}"
            case broker.Dropped(endpoint, message, was_queued):
                cause = "unread when the dialog ended" if was_queued else "the dialog is over here"
                words = wording.message_words(message)
                return "dropped", f"{self._side(endpoint)}: {words} ({cause})"
            case broker.StateChanged(endpoint, before):
                change = " -> ".join(map(wording.state_words, (before, endpoint.state)))
                return "state", f"{self._side(endpoint)}: {change}"
            case broker.QueuePoisoned(queue):
                return "poisoned", f"queue {queue.name} is off after {ROLLBACK_LIMIT} rollbacks"
            case broker.ReaderStarted(queue, reader):
                return "activated", f"{reader.name} (PID {reader.pid}), for queue {queue.name}"
            case broker.ReaderExited(_, reader, ran_receive, failed):
                manner = "with an error" if failed else "" if ran_receive else "with no RECEIVE"
                return "exited", f"{reader.name} (PID {reader.pid}) {manner}".rstrip()
            case core.ListeningChanged(_, _, channel, is_listening):
                return "listen" if is_listening else "unlisten", channel
            case core.Notified(_, notification, listeners):
                audience = ", ".join(each.name for each in listeners) or "nobody"
                return "notified", f"{wording.notification_words(notification)} to {audience}"
            case core.Disconnected(client) if not client.is_background:
                return "closed", ""
            case core.Heard(_, notification):
                return "heard", wording.notification_words(notification)
        return None

    def _progress(self, event: object) -> Line | None:
        match event:
            case core.Committed(client, changes) if self._is_mentioned(client):
                return "committed", counted(changes, "change")
            case core.RolledBack(client, changes, is_partial) if self._is_mentioned(client):
                extent = ", to a savepoint or the start of the statement" if is_partial else ""
                return "rolled back", counted(changes, "change") + extent
            case broker.NothingReceived(client, queue):
                locked = wording.locked_out_of(queue, client)
                cause = f": {wording.lock_words(locked.group)}" if locked else ""
                return "empty", f"nothing to receive from queue {queue.name}{cause}"
            case core.Waiting(_, wait):
                return "waiting", f"for {wording.wait_words(wait)}"
            case core.Resumed(_, wait, timed_out):
                return "timed out" if timed_out and wait.subject else "resumed", ""
            case core.ClockJumped(start, end):
                return "clock", f"jumped {wording.duration_words(end - start)}"
        return None

    def _is_mentioned(self, client: Client) -> bool:
        transaction = self._engine.transactions[client.pid]
        return self._mentioned.get(transaction) == transaction.number

    def _route(self, sender: Endpoint) -> str:
        return f"{dialog_name(sender)} {sender.service.name} -> {sender.far_service}"

    def _side(self, endpoint: Endpoint) -> str:
        return f"{dialog_name(endpoint)} at {endpoint.service.name}"

    def _brief(self, endpoint: Endpoint, message: Message) -> str:
        """A message's body has had its line already, unless the broker made it."""
        words = wording.message_words if message.type.signal else wording.type_name
        return f"{dialog_name(endpoint)} {words(message)}"

    def _write(self, session: str, line: Line) -> None:
        verb, rest = line
        if verb == "empty" and (session, line) == self._last_line:
            return  # a loop that polls
        self._last_line = session, line
        session = printable(session)
        self._session_columns = max(self._session_columns, width(session))
        session += " " * (self._session_columns - width(session))
        time = wording.time_of_day(self._engine.clock.now(), "milliseconds")
        padding = " " * (_VERB_COLUMNS - len(verb))
        if self._has_colour:
            time = f"\x1b[2m{time}\x1b[0m"
            verb = f"\x1b[{33 if verb in _TROUBLE else 36}m{verb}\x1b[0m"
        text = f"{time}  {session}  {verb}{padding}  {printable(rest)}"
        self._write_line(text.rstrip() + "\n")

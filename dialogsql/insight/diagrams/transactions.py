"""The part of a diagram that shows transactions, locks, waits and the use of tables."""

from collections import deque
from typing import NamedTuple

from dialogsql.engine import events as core
from dialogsql.engine.broker.endpoints import Group
from dialogsql.engine.broker.events import NothingReceived
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.locks import Deadlocked, Lockable
from dialogsql.engine.rows import RowsRead, RowStore, RowWritten
from dialogsql.grammar import nodes
from dialogsql.insight import wording
from dialogsql.insight.diagrams.diagram import Kind, Lane, Span
from dialogsql.insight.diagrams.timeline import MAX_MARKS, Timeline
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.interpreter.runtime.events import Demarcated
from dialogsql.interpreter.server import Server

_GROUPS_NAMED = 3
_WRITING = (nodes.Insert, nodes.Update, nodes.Delete, nodes.Merge)


class Undoing(NamedTuple):
    """What to draw if a change is rolled back."""

    kind: Kind
    words: str
    lane: Lane
    target: Lane | None = None


class _Work:
    """What is known of one client's present transaction."""

    def __init__(self, number: int) -> None:
        self.number = number
        # Each with how many changes the transaction had, counting its own.
        self.undoings: deque[tuple[int, Undoing]] = deque(maxlen=MAX_MARKS)
        self.table_notes: set[str] = set()


class TransactionRecorder:
    def __init__(self, server: Server, timeline: Timeline) -> None:
        self._server = server
        self._timeline = timeline
        self._work: dict[Client, _Work] = {}
        self._victims: set[Client] = set()
        for connection in server.connections.values():
            if connection.transaction_depth:
                timeline.open(connection.client, Span.TRANSACTION)
        subscribe = server.engine.events.subscribe
        subscribe(Demarcated, self._demarcated)
        subscribe(core.Committed, self._committed)
        subscribe(core.RolledBack, self._rolled_back)
        subscribe(core.Locked, self._locked)
        subscribe(core.Waiting, self._waiting)
        subscribe(core.Resumed, self._resumed)
        subscribe(NothingReceived, self._nothing_received)
        subscribe(Deadlocked, self._deadlocked)
        subscribe(RowsRead, self._read)
        subscribe(RowWritten, self._written)
        subscribe(core.Disconnected, lambda event: self._forget(event.client))

    def if_undone(self, client: Client, undoing: Undoing) -> None:
        changes = len(self._server.engine.transactions[client.pid].changes)
        self._work_of(client).undoings.append((changes, undoing))

    def _work_of(self, client: Client) -> _Work:
        number = self._server.engine.transactions[client.pid].number
        if client not in self._work or self._work[client].number != number:
            self._work[client] = _Work(number)
        return self._work[client]

    def _forget(self, client: Client) -> None:
        self._work.pop(client, None)
        self._victims.discard(client)

    # Beginning and ending.

    def _demarcated(self, event: Demarcated) -> None:
        client, change = event
        if change == "BEGIN":
            self._victims.discard(client)
            self._timeline.open(client, Span.TRANSACTION)
            self._timeline.note(client, Kind.ACTION, "BEGIN")
        else:
            self._end(client, change)

    def _committed(self, event: core.Committed) -> None:
        """This comes before the deliveries, so it is where a COMMIT that changes anything goes."""
        self._end(event.client, "COMMIT")

    def _end(self, client: Client, verb: str) -> None:
        if not self._timeline.close(client, Span.TRANSACTION):
            return
        if client in self._victims:
            verb += " (deadlock victim)"
        elif client.pid not in self._server.connections:
            verb += " (the session ended)"
        kind = Kind.SUCCESS if verb == "COMMIT" else Kind.TROUBLE
        self._timeline.note(client, kind, verb + self._let_go(client))

    def _let_go(self, client: Client) -> str:
        bars = self._timeline.close(client, Span.HOLD, Span.HELD_BACK)
        groups = [bar.subject for bar in bars if bar.span is Span.HOLD]
        named = groups if len(groups) <= _GROUPS_NAMED else [f"{len(groups)} groups"]
        return f", frees {', '.join(named)}" if groups else ""

    def _rolled_back(self, event: core.RolledBack) -> None:
        client, timeline = event.client, self._timeline
        changes = len(self._server.engine.transactions[client.pid].changes)
        undoings, undone = self._work_of(client).undoings, []
        while undoings and undoings[-1][0] > changes:
            undone.append(undoings.pop()[1])
        if timeline.is_in_transaction(client) and not event.is_partial:
            cause = "deadlock victim" if client in self._victims else "error"
            timeline.note(client, Kind.TROUBLE, f"{cause}: all is undone{self._let_go(client)}")
        elif undone and event.is_partial:
            timeline.note(client, Kind.TROUBLE, "ROLLBACK (in part)")
        for kind, words, lane, target in reversed(undone):
            timeline.add(kind, [words], lane, target)

    # Locks and waits.

    def _locked(self, event: core.Locked) -> None:
        client, group = event
        if isinstance(group, Group) and self._timeline.is_in_transaction(client):
            lane, name = service_lane(group.service), group_name(group)
            self._timeline.open(client, Span.HOLD, lane, name)
            holder = self._timeline.lane_of(client).name
            self._timeline.add(Kind.ACTION, [f"{name} is locked by {holder}"], lane)

    def _waiting(self, event: core.Waiting) -> None:
        client, wait = event
        if not isinstance(wait.subject, Queue | Lockable):
            return
        words = f"waits for {wording.wait_words(wait)}"
        if wait.deadline is not None:
            words += f", until {wording.time_of_day(wait.deadline)}"
        self._timeline.open(client, Span.WAIT)
        if not self._timeline.is_repeat(client, words):
            self._timeline.note(client, Kind.TROUBLE if wait.holders() else Kind.ACTION, words)

    def _resumed(self, event: core.Resumed) -> None:
        client, wait, timed_out = event
        if not self._timeline.close(client, Span.WAIT) or client in self._victims:
            return
        if timed_out:
            self._timeline.note(client, Kind.TROUBLE, "times out")
        elif isinstance(wait.subject, Lockable):
            self._timeline.note(client, Kind.SUCCESS, "gets the lock")

    def _nothing_received(self, event: NothingReceived) -> None:
        client, queue = event
        if locked := wording.locked_out_of(queue, client):
            lock = wording.lock_words(locked.group)
            words = f"RECEIVE finds nothing: {dialog_name(locked)}'s group {lock}"
            if not self._timeline.is_repeat(client, words):
                self._timeline.note(client, Kind.TROUBLE, words)

    def _deadlocked(self, event: Deadlocked) -> None:
        victim, cycle = event
        self._victims.add(victim)
        for request, blocker in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
            lanes = self._timeline.lane_of(request.client), self._timeline.lane_of(blocker.client)
            words = f"deadlock: waits for {wording.locked_thing_words(request.thing)}"
            self._timeline.add(Kind.DEADLOCK, [words], *lanes)

    # Tables.

    def _read(self, event: RowsRead) -> None:
        connection = self._server.running_connection()
        if connection is not None and not isinstance(connection.statement, _WRITING):
            self._note_table(connection.client, "reads", event.store)

    def _written(self, event: RowWritten) -> None:
        transaction, write = event
        verb = "inserts into" if write.before is None else "updates"
        verb = "deletes from" if write.after is None else verb
        self._note_table(transaction.client, verb, write.row.store)

    def _note_table(self, client: Client, verb: str, store: RowStore) -> None:
        """Once in a transaction, and not where a lone session could be racing with nobody."""
        is_open = self._timeline.is_in_transaction(client)
        if store.comparable is None or not (is_open or len(self._server.connections) > 1):
            return
        words = f"{verb} {wording.table_name(store)}"
        said = self._work_of(client).table_notes if is_open else set()
        if words not in said and not self._timeline.is_repeat(client, words):
            said.add(words)
            self._timeline.note(client, Kind.ACTION, words)


def service_lane(service: Service) -> Lane:
    return Lane(service.name, service.database.name)

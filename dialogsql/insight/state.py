r"""The state of an instance at one moment, as small tables of text.

\state prints them, and the replay page shows them after each step. Looking takes no lock and
changes nothing, and a table's length is bounded however much there is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from dialogsql.engine.broker.dialogs import UncommittedSend
from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.instance import Engine
from dialogsql.engine.lock_modes import Mode
from dialogsql.insight import wording
from dialogsql.insight.catalog import all_endpoints
from dialogsql.insight.row_log import RowLog
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.insight.text import printable
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.server import Server

MOST_ROWS = 20
_MOST_LOOKED_AT = 1_000  # of one transaction's locks or changes
_LONGEST_BODY = 40
# Every lock on a row comes with one of these on its table, which matters only to who waits for it.
_INTENTIONS = Mode.INTENT_SHARED | Mode.INTENT_EXCLUSIVE

Row = tuple[str, ...]


class Panel(NamedTuple):
    title: str
    headings: str  # separated by commas
    rows: tuple[Row, ...]
    is_cut: bool


def panels(server: Server, row_log: RowLog) -> list[Panel]:
    """Those that have any rows, and one for each queue."""
    engine, endpoints = server.engine, all_endpoints(server.engine)
    sessions = (
        (each.name, session_state(each))
        for each in server.connections.values()
        if each.wait is not None or each.transaction_depth
    )
    changes = ((each.client.name, each.table, each.words, each.status) for each in row_log.latest)
    others = [
        _panel("Sessions", "Session, State", sessions),
        _panel("Locks", "Lock on, Held by, Waiting", lock_rows(server, in_brief=True)),
        _panel("Uncommitted sends", "Session, Dialog, To, Message", _sends(engine)),
        _panel("Held messages", "Dialog, To, Message, Reason", _held(engine)),
        _panel("Pending notifications", "Notification, Waits for", _notifications(server)),
        _panel("Timers", "Dialog, Service, Fires in", _timers(endpoints, engine)),
        _panel("Changed rows", "Session, Table, Change, Status", changes),
        _panel("Endpoints", "Dialog, Service, Group, State", _endpoints(endpoints)),
    ]
    queues = [
        _panel(_title_of(queue), "Dialog, Group, Message, Status", _messages(queue))
        for queue in islice(_queues(engine), MOST_ROWS)
    ]
    return queues + [each for each in others if each.rows]


def session_state(session: Connection) -> str:
    if session.wait is not None:
        return f"waiting for {wording.wait_words(session.wait)}"
    if session.cannot_commit:
        return "in a failed transaction"
    return "in a transaction" if session.transaction_depth else ""


def lock_rows(server: Server, *, in_brief: bool = False) -> list[Row]:
    """What is locked, by whom, and who waits for it.

    In brief, a table's lock is left out if it only announces locks on rows, and counts are cut.
    """
    engine = server.engine
    most = _MOST_LOOKED_AT if in_brief else None
    waiters: dict[object, list[str]] = {}
    for waiter, request in engine.locks.waiting.items():
        waiters.setdefault(request.thing, []).append(waiter.name)
    for each in server.connections.values():
        for group in _groups_in_the_way(each):
            waiters.setdefault(group, []).append(each.name)
    # Many rows of one table would be many equal lines.
    held = Counter(
        (wording.locked_thing_words(thing), each.client.name, ", ".join(waiters.get(thing, ())))
        for each in engine.transactions.values()
        for thing in islice(each.locks, most)
        if not in_brief or thing in waiters or engine.locks.modes_of(each, thing) & ~_INTENTIONS
    )
    is_cut = most is not None and any(len(t.locks) > most for t in engine.transactions.values())
    bound = "at least " if is_cut else ""
    return [
        (what if count == 1 else f"{what} ({bound}{count} of them)", holder, waiting)
        for (what, holder, waiting), count in held.items()
    ]


def _panel(title: str, headings: str, rows: Iterable[Row]) -> Panel:
    found = [tuple(map(printable, row)) for row in islice(rows, MOST_ROWS + 1)]
    return Panel(printable(title), headings, tuple(found[:MOST_ROWS]), len(found) > MOST_ROWS)


def _queues(engine: Engine) -> Iterator[Queue]:
    for database in engine.databases.all(None):
        for each in database.objects.all(None):
            if isinstance(each, Queue) and not each.is_built_in:
                yield each


def _title_of(queue: Queue) -> str:
    home = "" if queue.database.name == "master" else f" in {queue.database.name}"
    return f"Queue {queue.name}{home}" + ("" if queue.settings.committed.is_on else " (off)")


def _messages(queue: Queue) -> Iterator[Row]:
    """In the order of one RECEIVE after another: group by group, and dialog by dialog."""
    groups: dict[Group, list[Endpoint]] = {}
    for endpoint in queue.occupied:
        for message in endpoint.inbox.taken or ():
            holder = " and ".join(each.name for each in endpoint.group.holding_clients())
            status = f"received by {holder}, not committed"
            yield *_names(endpoint), wording.message_words(message, _LONGEST_BODY), status
        if endpoint.inbox.first is not None:
            groups.setdefault(endpoint.group, []).append(endpoint)
    first = nsmallest(MOST_ROWS + 1, groups, key=lambda each: min(map(Endpoint.rank, groups[each])))
    for group in first:
        status = "ready" if group.holder is None else f"locked by {group.holder.client.name}"
        for endpoint in sorted(groups[group], key=Endpoint.rank):
            for message in endpoint.inbox:
                yield *_names(endpoint), wording.message_words(message, _LONGEST_BODY), status


def _names(endpoint: Endpoint) -> tuple[str, str]:
    return dialog_name(endpoint), group_name(endpoint.group)


def _endpoints(endpoints: Iterable[Endpoint]) -> Iterator[Row]:
    for each in endpoints:
        state, own = each.state_seen_by(None), each.state_seen_by(each.group.holder)
        words = wording.state_words(state)
        if own is not state:
            change = wording.state_words(own) + " (not committed)"
            words = change if state is State.REMOVED else f"{words} -> {change}"
        yield dialog_name(each), each.service.name, group_name(each.group), words


def _timers(endpoints: Iterable[Endpoint], engine: Engine) -> Iterator[Row]:
    timers = []
    for each in endpoints:
        if each.timer is not None and each.timer.action is not None:
            timers.append((each.timer.due, each, ""))
        if each.pending_timer is not None:
            timers.append((each.pending_timer, each, " (not committed)"))
    for due, endpoint, remark in nsmallest(MOST_ROWS + 1, timers, key=lambda timer: timer[0]):
        left = wording.duration_words(max(0, due - engine.clock.now()))
        yield dialog_name(endpoint), endpoint.service.name, left + remark


def _sends(engine: Engine) -> Iterator[Row]:
    for transaction in engine.transactions.values():
        for change in transaction.changes[:_MOST_LOOKED_AT]:
            if isinstance(change, UncommittedSend):
                sender, words = (
                    change.endpoint,
                    wording.message_words(change.message, _LONGEST_BODY),
                )
                yield transaction.client.name, dialog_name(sender), sender.far_service, words


def _held(engine: Engine) -> Iterator[Row]:
    for sender, outbox in engine.broker.transmission.outboxes.items():
        for _, message in outbox.messages:
            words = wording.message_words(message, _LONGEST_BODY)
            yield dialog_name(sender), sender.far_service, words, outbox.obstacle.reason


def _notifications(server: Server) -> Iterator[Row]:
    notifications = server.engine.notifications
    for transaction, pending in notifications.pending.items():
        for each in pending.notifications:
            yield wording.notification_words(each), f"{transaction.client.name} to commit"
    for client, listener in notifications.listeners.items():
        is_deaf = not server.connections[client.pid].autocommits
        awaited = f"{client.name} to {'end its transaction' if is_deaf else 'hear it'}"
        for _, each in listener.unheard:
            yield wording.notification_words(each), awaited


def _groups_in_the_way(session: Connection) -> set[Group]:
    """RECEIVE skips a locked group, so a reader waits on the queue and stands in no lock's line."""
    wait = session.wait
    if wait is None or not isinstance(wait.subject, Queue):
        return set()
    inboxes = (each for each in wait.subject.occupied if each.inbox.first or each.inbox.taken)
    return {each.group for each in inboxes if each.group.holder is not session.transaction}

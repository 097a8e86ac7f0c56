"""Commands that show what is going on now. They take no lock, and change nothing."""

from collections import Counter

from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clock import SECOND, as_datetime
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.binary import hex_text
from dialogsql.interpreter.values.display import displayer
from dialogsql.repl.catalog import matches, user_objects
from dialogsql.repl.commands.table import Before, command
from dialogsql.repl.display.bodies import body_text, indented
from dialogsql.repl.display.listing import show_listing
from dialogsql.repl.display.text import counted
from dialogsql.repl.script.words import unquoted_name
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import ShellError
from dialogsql.repl.trace.names import names_of

_PEEKED_MESSAGES = "20"
_SHORT_GUID = 8


@command(r"\peek", "QUEUE [N]", "a queue's messages, without receiving them", completes="queue")
def peek(shell: Shell, name: str, limit: str = _PEEKED_MESSAGES) -> None:
    session = shell.runner.current
    if not limit.isdecimal() or len(limit) > 18:
        raise ShellError(f'\\peek: "{limit}" is not a number of messages')
    found = user_objects(session, Queue, name)
    if not found:
        hint = did_you_mean(unquoted_name(name), (q.name for q in user_objects(session, Queue)))
        raise ShellError(f'queue "{unquoted_name(name)}" does not exist', hint)
    for queue in found:
        queued = queue.rows(session.transaction)
        rows = [
            (
                endpoint.handle[:_SHORT_GUID],
                message.sequence,
                message.type.name.rpartition("/SQL/ServiceBroker/")[2],
                _locker(endpoint) or status.name.lower(),
                _body(message, indents=shell.printer.options.format == "rich"),
            )
            for status, endpoint, message in queued[: int(limit)]
        ]
        more = f"({len(rows)} of {len(queued)} rows; \\peek {name} {len(queued)} shows all)"
        notes = [more] if len(queued) > len(rows) else None
        headings = "Handle, Number, Type, Status, Body"
        show_listing(shell.printer, f'Messages in "{queue.key}"', headings, rows, notes)


@command(r"\dialogs, \dd", "[SERVICE]", "each side of each dialog", completes="service")
def dialogs(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    transaction, names = session.transaction, names_of(session.engine)
    rows = [
        (
            names.dialog(endpoint),
            endpoint.handle[:_SHORT_GUID],
            names.group(endpoint.group_seen_by(transaction)),
            "initiator" if endpoint.is_initiator else "target",
            endpoint.service.name,
            endpoint.far_service,
            state.name,
        )
        for endpoint in session.database.broker.endpoints.values()
        if (state := endpoint.state_seen_by(transaction)) is not State.REMOVED
        and matches(pattern, endpoint.service.name, endpoint.far_service)
    ]
    headings = "Dialog, Handle, Group, Side, Service, Far service, State"
    show_listing(shell.printer, "List of dialogs", headings, rows)


@command(r"\sessions", "", "sessions, and what each waits for", before=Before.START)
def sessions(shell: Shell) -> None:
    rows = [
        (
            each.client.pid,
            each.name + (" *" if each is shell.runner.current else ""),
            each.database.name,
            each.control.depth,
            len(each.transaction.locks),
            _state(each),
        )
        for each in shell.runner.server.sessions.values()
    ]
    headings = "PID, Name, Database, Depth, Locks, State"
    show_listing(shell.printer, "List of sessions", headings, rows)


@command(r"\locks", "", "locks, their holders and who waits", before=Before.START)
def locks(shell: Shell) -> None:
    engine = shell.runner.server.engine
    waiters: dict[object, list[str]] = {}
    for waiter, thing in engine.locks.awaited.items():
        waiters.setdefault(thing, []).append(waiter.client.name)
    for each in shell.runner.server.sessions.values():
        for group in _groups_in_the_way(each):
            waiters.setdefault(group, []).append(each.name)
    # Many rows of one table would be many equal lines.
    held = Counter(
        (thing.describe(), transaction.client.name, ", ".join(waiters.get(thing, ())))
        for transaction in engine.transactions.values()
        for thing in transaction.locks
    )
    rows = [
        (what if count == 1 else f"{what} ({count} of them)", holder, waiting)
        for (what, holder, waiting), count in held.items()
    ]
    show_listing(shell.printer, "List of locks", "Lock on, Held by, Waiting", rows)


@command(r"\timers", "", "conversation timers, soonest first")
def timers(shell: Shell) -> None:
    session = shell.runner.current
    now = session.engine.clock.now()
    pending = [
        (endpoint.timer.due, endpoint)
        for endpoint in session.database.broker.endpoints.values()
        if endpoint.timer is not None and endpoint.timer.action is not None
    ]
    rows = [
        (
            endpoint.handle[:_SHORT_GUID],
            endpoint.service.name,
            endpoint.queue.name,
            f"{as_datetime(due):%Y-%m-%d %H:%M:%S}",
            round((due - now) / SECOND),
        )
        for due, endpoint in sorted(pending, key=lambda timer: timer[0])
    ]
    headings = "Handle, Service, Queue, Due (UTC), Seconds left"
    show_listing(shell.printer, "List of timers", headings, rows)


@command(r"\listeners", "", "who listens where, and what is still unheard")
def listeners(shell: Shell) -> None:
    notifications = shell.runner.server.engine.notifications
    rows = []
    for client, listener in notifications.listeners.items():
        unheard = Counter((each.database, each.channel) for each in notifications.backlog(listener))
        rows += [
            (channel, database.name, client.name, client.pid, unheard[database, channel])
            for database, channel in listener.channels
        ]
    headings = "Channel, Database, Session, PID, Unheard"
    show_listing(shell.printer, "List of listeners", headings, sorted(rows))


@command(r"\variables, \vars", "", "this session's @variables, which last until GO")
def variables(shell: Shell) -> None:
    session = shell.runner.current
    rows = []
    for name, value_type in session.scope.variables.items():
        value = session.frame.values.get(name)
        rows.append(
            (name, str(value_type), None if value is None else displayer(value_type)(value))
        )
    for name, definition in session.scope.table_variables.items():
        rows.append((name, "table", counted(len(definition.columns), "column")))
    rows += [(name, "cursor", None) for name in sorted(session.scope.cursor_variables)]
    show_listing(shell.printer, "List of variables", "Name, Type, Value", rows)


def _groups_in_the_way(session: Session) -> set[Group]:
    """RECEIVE skips a locked group, so a reader waits on the queue and stands in no lock's line."""
    wait = None if session.task is None else session.task.wait
    if wait is None or not isinstance(wait.subject, Queue):
        return set()
    groups = {endpoint.group for _, endpoint, _ in wait.subject.rows(None)}
    return {group for group in groups if group.holder is not session.transaction}


def _body(message: Message, *, indents: bool) -> str | None:
    if message.body is None:
        return None
    text = body_text(message.body)
    if text is None:
        return hex_text(message.body)
    return indented(text) if indents else text


def _locker(endpoint: Endpoint) -> str | None:
    holder = endpoint.group.holder
    return None if holder is None else f"locked by {holder.client.name}"


def _state(session: Session) -> str:
    if session.task is not None and not session.task.is_done:
        return "running" if session.task.wait is None else f"waiting for {session.task.wait}"
    if session.control.is_failed or session.control.is_doomed:
        return "idle in a failed transaction"
    return "idle in a transaction" if session.control.depth else "idle"

"""Commands that show what is going on now. They take no lock, and change nothing."""

from collections import Counter

from dialogsql.engine.broker.endpoints import Endpoint, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clock import SECOND, as_datetime
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.insight.bodies import body_text, indented
from dialogsql.insight.catalog import matches, unquoted_name, user_objects
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.insight.state import lock_rows, panels, session_state
from dialogsql.insight.text import counted
from dialogsql.insight.wording import sent_number
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import VARBINARY_MAX
from dialogsql.script.commands.table import Before, command
from dialogsql.script.display.listing import show_listing
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell

_PEEKED_MESSAGES = "20"
_SHORT_GUID = 8


@command(r"\state", "", "queues, locks, timers and all else under way", before=Before.ASK)
def state(shell: Shell) -> None:
    found = panels(shell.runner.server, shell.tracing.log_rows())
    with shell.printer.console.as_one_page():
        for title, headings, rows, is_cut in found:
            if rows or shell.printer.options.tuples_only:
                show_listing(shell.printer, title, headings, rows, ["(and more)"] * is_cut)
            else:
                shell.printer.say(f"{title} is empty.\n")
    if not found:
        shell.printer.say("Nothing is going on.")


@command(
    r"\peek",
    "QUEUE [N]",
    "a queue's messages, without receiving them",
    completes="queue",
    before=Before.LOOK,
)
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
                dialog_name(endpoint),
                group_name(endpoint.group),
                message.sequence,
                message.type.name.rpartition("/SQL/ServiceBroker/")[2],
                _locker(endpoint, message) or status.name.lower(),
                _body(message, indents=shell.printer.options.format == "rich"),
            )
            for status, endpoint, message in queued[: int(limit)]
        ]
        more = f"({len(rows)} of {len(queued)} rows; \\peek {name} {len(queued)} shows all)"
        notes = [more] if len(queued) > len(rows) else None
        headings = "Dialog, Group, Number, Type, Status, Body"
        show_listing(shell.printer, f'Messages in "{queue.key}"', headings, rows, notes)


@command(
    r"\dialogs, \dd",
    "[SERVICE]",
    "each side of each dialog",
    completes="service",
    before=Before.LOOK,
)
def dialogs(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    transaction = session.transaction
    rows = [
        (
            dialog_name(endpoint),
            endpoint.handle[:_SHORT_GUID],
            group_name(endpoint.group_seen_by(transaction)),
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


@command(r"\sessions", "", "sessions, and what each waits for", before=Before.GLANCE)
def sessions(shell: Shell) -> None:
    rows = [
        (
            each.client.pid,
            each.name + (" *" if each is shell.runner.current else ""),
            each.database.name,
            each.transaction_depth,
            len(each.transaction.locks),
            _state(each),
        )
        for each in shell.runner.server.connections.values()
    ]
    headings = "PID, Name, Database, Depth, Locks, State"
    show_listing(shell.printer, "List of sessions", headings, rows)


@command(r"\locks", "", "locks, their holders and who waits", before=Before.GLANCE)
def locks(shell: Shell) -> None:
    rows = lock_rows(shell.runner.server)
    show_listing(shell.printer, "List of locks", "Lock on, Held by, Waiting", rows)


@command(r"\timers", "", "conversation timers, soonest first", before=Before.LOOK)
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
            dialog_name(endpoint),
            endpoint.service.name,
            endpoint.queue.name,
            f"{as_datetime(due):%Y-%m-%d %H:%M:%S}",
            round((due - now) / SECOND),
        )
        for due, endpoint in sorted(pending, key=lambda timer: timer[0])
    ]
    headings = "Dialog, Service, Queue, Due (UTC), Seconds left"
    show_listing(shell.printer, "List of timers", headings, rows)


@command(r"\listeners", "", "who listens where, and what is still unheard", before=Before.LOOK)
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


@command(
    r"\variables, \vars", "", "this session's @variables, which last until GO", before=Before.LOOK
)
def variables(shell: Shell) -> None:
    rows: list[tuple[str, str, str | None]] = []
    for name, (kind, value, columns) in shell.runner.current.variables().items():
        if kind is not None:
            rows.append((name, str(kind), None if value is None else displayer(kind)(value)))
        elif columns is not None:
            rows.append((name, "table", counted(len(columns), "column")))
        else:
            rows.append((name, "cursor", None))
    show_listing(shell.printer, "List of variables", "Name, Type, Value", rows)


def _body(message: Message, *, indents: bool) -> str | None:
    if message.body is None:
        return None
    if (number := sent_number(message)) is not None:
        return str(number)
    text = body_text(message.body)
    if text is None:
        return displayer(VARBINARY_MAX)(message.body)
    return indented(text) if indents else text


def _locker(endpoint: Endpoint, message: Message) -> str | None:
    holder = endpoint.group.holder
    verb = "received" if message in (endpoint.inbox.taken or ()) else "locked"
    return None if holder is None else f"{verb} by {holder.client.name}"


def _state(session: Connection) -> str:
    if session.is_busy:
        return "running" if session.wait is None else f"waiting for {session.wait}"
    return f"idle {session_state(session)}".rstrip()

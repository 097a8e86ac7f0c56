r"""\why: the findings about everything, or about one queue, service, dialog, group or channel."""

import re
from collections.abc import Iterable, Iterator

from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.instance import Engine
from dialogsql.engine.suggestions import nearest
from dialogsql.engine.transactions import Transaction
from dialogsql.insight.catalog import all_endpoints, matches, service_names
from dialogsql.insight.hints.channel_findings import channel_findings, unheard_findings
from dialogsql.insight.hints.findings import BrokerFindings, Finding
from dialogsql.insight.hints.notes import endpoint_notes, trigger_notes
from dialogsql.insight.hints.phrases import (
    capitalized,
    channel_identifier,
    dialog_words,
    session_words,
    statement_words,
)
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.insight.short_names import SHORT_NAME, dialog_name, group_name, is_given
from dialogsql.insight.text import counted, printable

_MOST_FINDINGS = 40
_GUID_START = re.compile(r"[0-9A-F]{8}[-0-9A-F]*")  # \dialogs shows eight digits


def explain(watcher: Watcher, reader: Transaction | None) -> str:
    return _joined(_listed(all_findings(watcher, reader)) or ["Nothing is stuck."])


def explain_with_notes(watcher: Watcher, reader: Transaction | None) -> str:
    notes = [*endpoint_notes(all_endpoints(watcher.server.engine)), *trigger_notes(watcher)]
    return "\n".join([explain(watcher, reader), *map(printable, notes[:_MOST_FINDINGS])])


def all_findings(watcher: Watcher, reader: Transaction | None) -> list[Finding]:
    """In any database. The `reader` also sees its own uncommitted objects."""
    engine = watcher.server.engine
    return [
        *BrokerFindings(watcher, _queues(engine, reader), all_endpoints(engine)),
        *channel_findings(watcher, lambda channel: True),
        *_blocked_sessions(watcher),
    ]


def explain_one(watcher: Watcher, reader: Transaction | None, name: str) -> str:
    """A name that names things of several kinds gets an answer for each."""
    answers = [
        *_about_dialogs(watcher, name),
        *_about_queues(watcher, reader, name),
        *_about_channel(watcher, name),
    ]
    return _joined(answers or _about_nothing(watcher, reader, name))


def _about_dialogs(watcher: Watcher, name: str) -> Iterator[str]:
    engine = watcher.server.engine
    everyone = all_endpoints(engine)
    found = [
        each for each in everyone if name.lower() in (dialog_name(each), group_name(each.group))
    ]
    if _GUID_START.fullmatch(start := name.upper()):
        found += [
            each
            for each in everyone
            if any(guid.startswith(start) for guid in (each.handle, each.group.id, each.dialog.id))
        ]
    dialogs = {each.dialog for each in found}
    sides = [each for each in everyone if each.dialog in dialogs]
    if sides:
        yield from (_side_words(each) for each in sides[:_MOST_FINDINGS])
        yield from _verdict(
            BrokerFindings(watcher, dict.fromkeys(each.queue for each in sides), sides)
        )
        yield from endpoint_notes(sides)


def _side_words(endpoint: Endpoint) -> str:
    side = "initiator" if endpoint.is_initiator else "target"
    group = group_name(endpoint.group)
    words = f"{capitalized(dialog_words(endpoint))}: the {side}, in {group}, "
    words += f"is in state {endpoint.state.name}."
    if endpoint.state is State.STARTED_OUTBOUND:
        words += " The target knows nothing of it until a SEND commits."
    return words


def _about_queues(watcher: Watcher, reader: Transaction | None, name: str) -> Iterator[str]:
    """A service stands for its queue."""
    engine = watcher.server.engine
    for queue in _queues(engine, reader):
        services = service_names(queue, reader)
        if not matches(name, queue.name, queue.key, *services):
            continue
        involved = [
            each
            for each in all_endpoints(engine)
            if each.queue is queue or _is_sending_to(each, services, engine)
        ]
        served = " and ".join(f'"{each}"' for each in services) or "no service"
        count = counted(len(queue.rows(None)), "message")
        home = f'in database "{queue.database.name}"'
        yield f'Queue "{queue.name}" {home} serves {served}, and has {count}.'
        if not services:
            yield from _listed(
                [Finding("Nothing can reach it.", f"CREATE SERVICE ... ON QUEUE {queue.quoted}.")]
            )
        else:
            yield from _verdict(BrokerFindings(watcher, [queue], involved))
            yield from endpoint_notes(involved)


def _is_sending_to(sender: Endpoint, services: list[str], engine: Engine) -> bool:
    """Whether it has messages on their way to one of these, or to a misspelling of one."""
    outbox = engine.broker.transmission.outboxes.get(sender)
    if outbox is not None and outbox.obstacle.missing_service is not None:
        return nearest(sender.far_service, services) is not None
    return sender.far_service in services and (outbox is not None or sender.unsent > 0)


def _about_channel(watcher: Watcher, name: str) -> Iterator[str]:
    def is_wanted(channel: str) -> bool:
        return channel.lower() == name.lower()

    listening: dict[tuple[str, str], list[str]] = {}
    for client, listener in watcher.server.engine.notifications.listeners.items():
        for database, channel in listener.channels:
            if is_wanted(channel):
                listening.setdefault((channel, database.name), []).append(client.name)
    findings = [*channel_findings(watcher, is_wanted), *unheard_findings(watcher, is_wanted)]
    for (channel, database_name), sessions in listening.items():
        home = f'in database "{database_name}"'
        yield f'Channel "{channel}" {home} is heard by {session_words(sessions)}.'
    if findings and not listening:
        yield f'Nobody listens on channel "{name}".'
    if findings or listening:
        yield from _verdict(findings)


def _about_nothing(watcher: Watcher, reader: Transaction | None, name: str) -> list[str]:
    engine = watcher.server.engine
    end, span = watcher.dialogs.end_of(name.upper())
    if end is not None:
        dialog = capitalized(dialog_words(end.endpoint))
        ending = statement_words("END CONVERSATION", span)
        return [f"{dialog} is over. This side ended with {ending}."]
    if is_given(name, engine):
        return [f"{name} is over, and nothing is left of it."]
    if SHORT_NAME.fullmatch(name):
        return [f"Nothing is called {name} yet. \\why alone names what is stuck."]
    if senders := [each for each in all_endpoints(engine) if each.far_service == name]:
        verdict = _verdict(BrokerFindings(watcher, [], senders))
        return [f'There is no service "{name}".', *verdict]
    if _GUID_START.fullmatch(name.upper()):
        return [f"No dialog or conversation group has the id {name}."]
    listeners = engine.notifications.listeners.values()
    known = [each.name for each in _queues(engine, reader)]
    known += [channel for listener in listeners for _, channel in listener.channels]
    match = nearest(name, known)
    advice = (
        f'Did you mean "{match}"?' if match else f"To hear it: LISTEN {channel_identifier(name)}."
    )
    return [
        f'There is no queue or service "{name}", and nobody listens on such a channel. {advice}'
    ]


def _blocked_sessions(watcher: Watcher) -> Iterator[Finding]:
    """Waits for a conversation group are told with its lock."""
    for session in watcher.server.connections.values():
        wait = session.wait
        if wait is None or wait.subject is None or isinstance(wait.subject, Group):
            continue
        holders = [each.name for each in wait.holders()]
        if not isinstance(wait.subject, Queue):
            fix = f"COMMIT or ROLLBACK in {session_words(holders)}." if holders else ""
            yield Finding(f'Session "{session.name}" waits for {wait.awaited}.', fix)
        elif not holders and not session.client.is_background:
            yield Finding(f'Session "{session.name}" waits for {wait.awaited}.')


def _queues(engine: Engine, reader: Transaction | None) -> dict[Queue, None]:
    databases = engine.databases.all(reader)
    objects = (each for database in databases for each in database.objects.all(reader))
    return {each: None for each in objects if isinstance(each, Queue)}


def _verdict(findings: Iterable[Finding]) -> list[str]:
    return _listed(list(findings)) or ["Nothing is stuck there."]


def _listed(findings: list[Finding]) -> list[str]:
    lines = []
    for cause, fix in findings[:_MOST_FINDINGS]:
        lines += [f"- {cause}", f"  Fix: {fix}"] if fix else [f"- {cause}"]
    if len(findings) > _MOST_FINDINGS:
        more = len(findings) - _MOST_FINDINGS
        lines.append(f"- And {more:,} more. \\why NAME tells of one queue, dialog or channel.")
    return lines


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines))

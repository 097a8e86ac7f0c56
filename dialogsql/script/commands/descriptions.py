r"""What `\d NAME` says about each kind of object."""

from collections.abc import Iterator

from dialogsql.engine.broker.contracts import Contract, MessageType
from dialogsql.engine.broker.messages import Status
from dialogsql.engine.broker.objects import EventNotification, Priority, Route, Service
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject
from dialogsql.engine.suggestions import nearest
from dialogsql.insight.catalog import matches, service_names, unquoted_name
from dialogsql.insight.hints.phrases import capitalized
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.inspection import (
    Description,
    describe_object,
    list_properties,
    system_views,
    yes_or_no,
)
from dialogsql.script.errors import ShellError

Named = Service | Contract | MessageType | Route | Priority | EventNotification


def describe(session: Connection, pattern: str) -> list[Description]:
    """Of every object that matches. Built-in ones match only their whole name."""
    built_in = "*" not in pattern and "?" not in pattern
    objects = [each for each in session.objects() if built_in or not each.is_built_in]
    named = list(broker_objects(session, built_in=built_in))
    found = [
        _schema_object(each, session)
        for each in objects
        if matches(pattern, each.name, _full_name(each, session))
    ]
    found += [
        _broker_object(f'{kind.capitalize()} "{name}"', each, session)
        for kind, name, each in named
        if matches(pattern, name)
    ]
    found += [
        view._replace(title=f'View "{view.title}"')
        for name, view in system_views().items()
        if (built_in or "sys." in pattern) and matches(pattern, name)
    ]
    if found:
        return found
    known = [each.name for each in objects] + [name for _, name, _ in named] + list(system_views())
    match = nearest(unquoted_name(pattern), known)
    hint = "\\d alone lists them." if match is None else f'Did you mean "{match}"?'
    raise ShellError(f'did not find any object named "{unquoted_name(pattern)}"', hint)


def broker_objects(session: Connection, *, built_in: bool) -> Iterator[tuple[str, str, Named]]:
    """The kind and name of each object that belongs to no schema."""
    broker = session.database.broker
    for namespace in (
        broker.services,
        broker.contracts,
        broker.message_types,
        broker.routes,
        broker.priorities,
        broker.event_notifications,
    ):
        each: Named
        for each in namespace.all(session.transaction):
            if built_in or (each.id >= FIRST_USER_ID and each.name != "AutoCreatedLocal"):
                yield namespace.kind, each.name, each


def depth(queue: Queue, session: Connection) -> int:
    return sum(status is Status.READY for status, _, _ in queue.rows(session.transaction))


def queue_status(queue: Queue, session: Connection) -> str:
    settings = queue.settings.get(session.transaction)
    if settings.is_on:
        return "on"
    return "off (poison message)" if settings.was_poisoned else "off"


def activation(queue: Queue, session: Connection) -> str | None:
    is_on, procedure, most, _ = queue.settings.get(session.transaction).activation
    if procedure is None:
        return None
    running = 0 if queue.monitor is None else len(queue.monitor.readers)
    return f"{procedure.name} ({f'{running} of {most} running' if is_on else 'off'})"


def senders(contract: Contract) -> Iterator[tuple[str, str]]:
    for name, usage in contract.usages.items():
        one_side = "INITIATOR" if usage.by_initiator else "TARGET"
        yield name, "ANY" if usage.by_initiator and usage.by_target else one_side


def validation(message_type: MessageType) -> str:
    collection = message_type.collection
    return message_type.validation.name + ("" if collection is None else f" ({collection.key})")


def schema_shown(found: SchemaObject, session: Connection) -> str | None:
    is_public = found.schema == DEFAULT_SCHEMA and session.dialect == "postgres"
    return "public" if is_public else found.schema


def _full_name(found: SchemaObject, session: Connection) -> str:
    return (schema_shown(found, session) or "") + found.key.removeprefix(found.schema or "")


def _schema_object(found: SchemaObject, session: Connection) -> Description:
    title = f'{capitalized(found.noun)} "{_full_name(found, session)}"'
    if isinstance(found, Queue):
        return list_properties(title, _queue_properties(found, session))
    return describe_object(title, found, session)


def _broker_object(title: str, found: Named, session: Connection) -> Description:
    properties: dict[str, object]
    match found:
        case Contract():
            return Description(title, "Message type, Sent by", list(senders(found)))
        case Service():
            queue, contracts = found.settings.get(session.transaction)
            names = "\n".join(each.name for each in contracts) or "none, so it only begins dialogs"
            properties = {"Queue": queue.key, "Contracts": names}
        case MessageType():
            known = session.database.broker.contracts.all(session.transaction)
            names = "\n".join(each.name for each in known if found.name in each.usages)
            properties = {"Validation": validation(found), "Contracts": names}
        case Route():
            properties = {"Address": found.address, "Service": found.service_name or "any"}
            properties["Broker instance"] = found.broker_instance or "any"
        case Priority():
            labels = ("Contract", "Local service", "Remote service")
            criteria = [wanted or "any" for wanted in found.criteria]
            properties = {"Level": found.level, **dict(zip(labels, criteria, strict=True))}
        case EventNotification():
            properties = {
                "Queue": found.scope if isinstance(found.scope, str) else found.scope.key,
                "Events": ", ".join(sorted(found.events)),
            }
            properties["To service"] = found.service_name
    return list_properties(title, properties)


def _queue_properties(queue: Queue, session: Connection) -> dict[str, object]:
    transaction = session.transaction
    settings = queue.settings.get(transaction)
    return {
        "Messages": depth(queue, session),
        "Status": queue_status(queue, session),
        "Services": "\n".join(service_names(queue, transaction)),
        "Activation": activation(queue, session),
        "Retention": yes_or_no(settings.retains),
        "Poison message handling": yes_or_no(settings.handles_poison),
    }

r"""What `\d NAME` says about each kind of object."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialogsql.engine.broker.messages import Status
from dialogsql.engine.broker.objects import (
    Contract,
    EventNotification,
    MessageType,
    Priority,
    Route,
    Service,
)
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.suggestions import nearest
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import Synonym
from dialogsql.interpreter.queries.objects import View
from dialogsql.interpreter.routines import Routine
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.system_views.registry import all_views
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.tables.sequences import SequenceObject
from dialogsql.interpreter.tables.shapes import TableColumn
from dialogsql.interpreter.tables.triggers import triggers_of
from dialogsql.interpreter.user_types import AliasType, TableType
from dialogsql.interpreter.values.types import Collation, Value
from dialogsql.repl.catalog import all_objects, matches
from dialogsql.repl.script.words import unquoted_name
from dialogsql.repl.signals import ShellError

Named = Service | Contract | MessageType | Route | Priority | EventNotification


class Description(NamedTuple):
    title: str
    headings: str
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()


def describe(session: Session, pattern: str) -> list[Description]:
    """Of every object that matches. Built-in ones match only their whole name."""
    built_in = "*" not in pattern and "?" not in pattern
    objects = [each for each in all_objects(session) if built_in or not each.is_built_in]
    named = list(broker_objects(session, built_in=built_in))
    found = [
        _schema_object(each, session) for each in objects if matches(pattern, each.name, each.key)
    ]
    found += [
        _broker_object(f'{kind.capitalize()} "{name}"', each, session)
        for kind, name, each in named
        if matches(pattern, name)
    ]
    found += [
        Description(f'View "{view.name}"', "Column, Type", _typed(view.columns))
        for name, view in all_views().items()
        if (built_in or "sys." in pattern) and matches(pattern, name)
    ]
    if found:
        return found
    known = [each.name for each in objects] + [name for _, name, _ in named] + list(all_views())
    match = nearest(unquoted_name(pattern), known)
    hint = "\\d alone lists them." if match is None else f'Did you mean "{match}"?'
    raise ShellError(f'did not find any object named "{unquoted_name(pattern)}"', hint)


def broker_objects(session: Session, *, built_in: bool) -> Iterator[tuple[str, str, Named]]:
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


def depth(queue: Queue, session: Session) -> int:
    return sum(status is Status.READY for status, _, _ in queue.rows(session.transaction))


def queue_status(queue: Queue, session: Session) -> str:
    settings = queue.settings.get(session.transaction)
    if settings.is_on:
        return "on"
    return "off (poison message)" if settings.was_poisoned else "off"


def activation(queue: Queue, session: Session) -> str | None:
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


def _schema_object(found: SchemaObject, session: Session) -> Description:
    title = f'{found.noun[0].upper()}{found.noun[1:]} "{found.key}"'
    match found:
        case Table():
            rows = [_column_row(column) for column in found.shape.columns]
            headings = "Column, Type, Collation, Nullable, Default"
            return Description(title, headings, rows, _table_notes(found, session))
        case Queue():
            return _properties(title, _queue_properties(found, session))
        case Routine() | View() | TableType():
            return _source(title, found.definition.span.text)
        case SchemaCollection():
            return _source(title, found.text)
        case AliasType():
            return _properties(title, {"Type": found.base, "Nullable": _yes(found.nullable)})
        case Synonym():
            return _properties(title, {"Stands for": found.target})
        case SequenceObject():
            properties = {"Type": found.type, "Next": found.counter.peek()}
            properties |= {"Minimum": found.minimum, "Maximum": found.maximum}
            return _properties(title, properties | {"Cycles": _yes(found.cycles)})
    parents = (each.key for each in all_objects(session) if each.object_id == found.parent_id)
    return _properties(title, {"Type": found.type_description, "Table": next(parents, None)})


def _broker_object(title: str, found: Named, session: Session) -> Description:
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
            properties = {"Queue": found.queue.key, "Events": ", ".join(sorted(found.events))}
            properties["To service"] = found.service_name
    return _properties(title, properties)


def _queue_properties(queue: Queue, session: Session) -> dict[str, object]:
    transaction = session.transaction
    settings = queue.settings.get(transaction)
    services = session.database.broker.services.all(transaction)
    return {
        "Messages": depth(queue, session),
        "Status": queue_status(queue, session),
        "Services": "\n".join(
            each.name for each in services if each.settings.get(transaction).queue is queue
        ),
        "Activation": activation(queue, session),
        "Retention": _yes(settings.retains),
        "Poison message handling": _yes(settings.handles_poison),
    }


def _column_row(column: TableColumn) -> tuple[str, ...]:
    default = "" if column.default is None else column.default.span.text
    if column.identity is not None:
        default = f"identity({column.identity.seed}, {column.identity.increment})"
    elif column.computed is not None:
        default = f"computed as {column.computed.span.text}"
    collation = "binary" if column.type.collation is Collation.CHOSEN_BINARY else ""
    return column.name, str(column.type), collation, "" if column.nullable else "not null", default


def _table_notes(table: Table, session: Session) -> list[str]:
    shape = table.shape
    sections = {
        "Indexes": [
            f'"{key.name}" {"UNIQUE" if key.kind == "INDEX" and key.is_unique else key.kind} '
            f"({', '.join(shape.columns[position].name for position in key.columns)})"
            for key in shape.keys
            if key.kind != "FOREIGN KEY"
        ],
        "Check constraints": [
            f'"{each.name}" CHECK ({each.condition.span.text})'
            for each in shape.definition.constraints
            if isinstance(each, nodes.CheckConstraint)
        ],
        "Foreign-key constraints": [
            f'"{each.name}" ({", ".join(each.columns)}) REFERENCES {each.table}'
            for each in shape.foreign_keys
        ],
        "Triggers": [
            f"{each.name} {each.timing} {', '.join(sorted(each.events))}"
            + ("" if each.is_enabled else " (disabled)")
            for each in triggers_of(table, session.transaction)
        ],
    }
    notes = []
    for heading, lines in sections.items():
        notes += [f"{heading}:", *(f"    {line}" for line in lines)] if lines else []
    return notes


def _typed(columns: Sequence[tuple[str, object]]) -> list[tuple[str, str]]:
    return [(name, str(column_type)) for name, column_type in columns]


def _properties(title: str, properties: dict[str, object]) -> Description:
    rows = [(name, None if value is None else str(value)) for name, value in properties.items()]
    return Description(title, "Property, Value", rows)


def _source(title: str, text: str) -> Description:
    return Description(title, "Definition", [(text.strip(),)])


def _yes(truth: bool) -> str:
    return "yes" if truth else "no"

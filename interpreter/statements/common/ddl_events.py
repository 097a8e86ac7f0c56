"""Tells event notifications and DDL triggers what a statement has done.

A trigger runs at once, inside the statement's transaction. A notification is sent at the commit,
so DDL that is rolled back sends none.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from dialogsql.engine.broker.event_notifications import elements, fanned_in, notifications_in
from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA
from dialogsql.engine.transactions import OnCommit
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.event_types import DATABASE_EVENTS, DDL_EVENTS
from dialogsql.interpreter.catalog.names import database_of, find_object, is_temporary
from dialogsql.interpreter.catalog.triggers import EVENT_DATA, DdlTrigger, ddl_triggers
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.dml.triggers import run_trigger
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

_NOUNS: dict[type[nodes.Node], str] = {
    nodes.CreateTable: "TABLE",
    nodes.CreateView: "VIEW",
    nodes.CreateProcedure: "PROCEDURE",
    nodes.CreateScalarFunction: "FUNCTION",
    nodes.CreateInlineFunction: "FUNCTION",
    nodes.CreateTableFunction: "FUNCTION",
    nodes.CreateTrigger: "TRIGGER",
    nodes.CreateDdlTrigger: "TRIGGER",
    nodes.CreateTableType: "TYPE",
    nodes.CreateAliasType: "TYPE",
    nodes.CreateSequence: "SEQUENCE",
    nodes.CreateSynonym: "SYNONYM",
    nodes.CreateSchema: "SCHEMA",
    nodes.CreateXmlSchemaCollection: "XML SCHEMA COLLECTION",
    nodes.CreateMessageType: "MESSAGE TYPE",
    nodes.CreateContract: "CONTRACT",
    nodes.CreateQueue: "QUEUE",
    nodes.CreateService: "SERVICE",
    nodes.CreatePriority: "BROKER PRIORITY",
    nodes.CreateRoute: "ROUTE",
    nodes.CreateEventNotification: "EVENT NOTIFICATION",
    nodes.CreateDatabase: "DATABASE",
}
_OBJECTS = ("TABLE", "VIEW", "PROCEDURE", "FUNCTION", "TRIGGER", "SEQUENCE", "SYNONYM", "QUEUE")
_IN_A_SCHEMA = (*_OBJECTS, "INDEX", "TYPE", "XML SCHEMA COLLECTION")


class DdlEvent(NamedTuple):
    type: str  # such as CREATE_TABLE
    database: Database
    details: dict[str, str]  # its own elements of EVENT_INSTANCE


class _Change(NamedTuple):
    verb: str
    noun: str
    name: nodes.Name | None
    table: nodes.Name | None = None  # of an index or a trigger


def system_database(name: str, scope: Scope) -> Database:
    database = scope.session.engine.databases.get(None, name)
    assert database is not None
    return database


@contextmanager
def announcing(node: nodes.Node, scope: Scope) -> Iterator[None]:
    """Run DDL inside this. Its listeners are those that there were when it began."""
    events = [event for change in _changes(node, scope) if (event := _event(change, scope))]
    announcements = [prepare_announcement(event, node.span.text, scope) for event in events]
    changes_before = len(scope.transaction.changes)
    yield
    did_nothing = isinstance(node, nodes.Drop) and len(scope.transaction.changes) == changes_before
    for announce in () if did_nothing else announcements:
        announce()


def prepare_announcement(event: DdlEvent, text: str, scope: Scope) -> Callable[[], None]:
    session, transaction = scope.session, scope.transaction
    notifier = session.engine.broker.notifier
    notifications = notifications_in(transaction, system_database("msdb", scope), "SERVER")
    triggers = ddl_triggers(system_database("master", scope), "SERVER", transaction)
    if event.type in DATABASE_EVENTS:
        notifications += notifications_in(transaction, event.database, "DATABASE")
        triggers += ddl_triggers(event.database, "DATABASE", transaction)

    def announce() -> None:
        quoted = "ON" if session.options.quoted_identifier else "OFF"
        command = (
            '<TSQLCommand><SetOptions ANSI_NULLS="ON" ANSI_NULL_DEFAULT="ON" ANSI_PADDING="ON" '
            f'QUOTED_IDENTIFIER="{quoted}" ENCRYPTED="FALSE"/>'
            f"{elements(CommandText=text)}</TSQLCommand>"
        )
        document = notifier.event_instance(event.type, elements(**event.details) + command)
        for each in fanned_in(n for n in notifications if event.type in n.events):
            if each in notifications_in(transaction, each.database, each.scope):
                transaction.changes.append(OnCommit(partial(notifier.send, each, document)))
        for trigger in triggers:
            if event.type in trigger.events and _may_fire(trigger, session):
                body = body_of(trigger, session)
                frame = body.new_frame()
                frame.values[EVENT_DATA] = document
                run_trigger(trigger, body, frame)

    return announce


def _may_fire(trigger: DdlTrigger, session: Session) -> bool:
    is_there = trigger.database.ddl_triggers.get(session.transaction, trigger.key) is trigger
    is_running = any(frame.routine is trigger for frame in session.calls)
    return trigger.is_enabled and is_there and not is_running


def _changes(node: Any, scope: Scope) -> list[_Change]:
    if (noun := _NOUNS.get(type(node))) is not None:
        verb = getattr(node, "mode", "CREATE")
        if verb == "CREATE OR ALTER":
            verb = "ALTER" if find_object(node.name, scope) else "CREATE"
        return [_Change(verb, noun, node.name, getattr(node, "table", None))]
    match node:
        case nodes.CreateIndex():
            return [_Change("CREATE", "INDEX", nodes.Name(node.span, (node.name,)), node.table)]
        case nodes.AlterTableAdd() | nodes.AlterTableDrop() | nodes.AlterColumn():
            return [_Change("ALTER", "TABLE", node.table)]
        case nodes.EnableConstraints():
            return [_Change("ALTER", "TABLE", node.table)]
        case nodes.AlterService():
            return [_Change("ALTER", "SERVICE", node.name)]
        case nodes.AlterDatabase():
            return [_Change("ALTER", "DATABASE", node.name)]
        case nodes.Drop():
            is_sought = node.kind in _OBJECTS and node.scope is None
            names = [each for each in node.names if not is_sought or find_object(each, scope)]
            table = node.on if node.kind == "INDEX" else None
            return [_Change("DROP", node.kind, name, table) for name in names]
        case nodes.NoEffect(verb="GRANT" | "DENY" | "REVOKE"):
            return [_Change(node.verb, "DATABASE", None)]
        case nodes.NoEffect():
            return [_Change(node.verb, node.kind, node.name)]
    return []


def _event(change: _Change, scope: Scope) -> DdlEvent | None:
    verb, noun, name, table = change
    kind, located_by = f"{verb}_{noun}".replace(" ", "_"), table or name
    if kind not in DDL_EVENTS or (located_by is not None and is_temporary(located_by)):
        return None
    database = (located_by and database_of(located_by, scope)) or scope.database
    if kind not in DATABASE_EVENTS:
        written = database.name if name is None else name.name
        if noun == "DATABASE":
            return DdlEvent(kind, database, {"DatabaseName": written})
        return DdlEvent(kind, database, {"ObjectName": written, "ObjectType": noun})

    details = {"UserName": "dbo", "DatabaseName": database.name}
    found = find_object(located_by, scope, follow_synonym=False) if located_by else None
    if located_by is not None and noun in _IN_A_SCHEMA:
        details["SchemaName"] = found.schema if found else located_by.schema or DEFAULT_SCHEMA
    is_itself = found is not None and table is None and noun in _OBJECTS
    details["ObjectName"] = (
        found.name if found and is_itself else name.name if name else database.name
    )
    details["ObjectType"] = noun
    if table is not None:
        details |= {"TargetObjectName": table.name, "TargetObjectType": "TABLE"}
    return DdlEvent(kind, database, details)

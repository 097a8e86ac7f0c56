"""The names of each kind that completion offers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import editing
from dialogsql.interpreter.functions.registry import AGGREGATES, SCALARS, TABLE_FUNCTIONS
from dialogsql.interpreter.queries.objects import UserFunction, View
from dialogsql.interpreter.routines import Procedure
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.system_views.queues import QUEUE_COLUMNS
from dialogsql.interpreter.system_views.registry import all_views
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.user_types import AliasType, TableType
from dialogsql.interpreter.values.type_names import TYPE_NAMES
from dialogsql.repl.catalog import user_objects
from dialogsql.repl.descriptions import broker_objects
from dialogsql.repl.script.words import unquoted_name

_SCHEMA_OBJECTS: dict[str, tuple[type[SchemaObject], ...]] = {
    "object": (SchemaObject,),
    "queue": (Queue,),
    "table": (Table, View, Queue),
    "procedure": (Procedure,),
    "function": (UserFunction,),
    "type": (AliasType, TableType),
}
_BROKER_OBJECTS = {
    "service": "service",
    "service_string": "service",
    "contract": "contract",
    "message_type": "message type",
    "route": "route",
    "priority": "broker priority",
}


class Name(NamedTuple):
    text: str
    kind: str
    schema: str | None = None


def names_of(session: Session, kind: str) -> list[Name]:
    names = [Name(text, kind) for text in _plain_names(session, kind)]
    if kind in _SCHEMA_OBJECTS:
        names += [
            Name(each.name, "user function" if kind == "function" else each.noun, each.schema)
            for each in user_objects(session, SchemaObject)
            if isinstance(each, _SCHEMA_OBJECTS[kind])
        ]
    if kind in _BROKER_OBJECTS or kind == "object":
        names += [
            Name(name, noun if kind == "object" else kind)
            for noun, name, _ in broker_objects(session, built_in=False)
            if _BROKER_OBJECTS.get(kind, noun) == noun
        ]
    if kind in ("table", "object"):
        for view in all_views().values():
            schema, _, name = view.name.rpartition(".")
            names.append(Name(name, "view", schema or None))
    if kind == "table":
        names += [Name(each.name, "function") for each in TABLE_FUNCTIONS.all()]
    return names


def columns_in_reach(session: Session, sql: str, qualifier: Sequence[str]) -> list[Name]:
    """The columns of what the text names. A qualifier picks one, by its name or by its alias."""
    words = [
        unquoted_name(sql[piece.start : piece.end]).lower()
        for piece in editing.tokens(sql)
        if piece.kind != "comment"
    ]
    words = [word for word in words if word != "as"]
    if qualifier:
        wanted = qualifier[-1].lower()
        words = [word for word, alias in pairwise(words) if alias == wanted]
        words.append(wanted)
    mentioned = set(words)
    columns: list[str] = []
    for each in user_objects(session, SchemaObject):
        if each.name.lower() in mentioned and isinstance(each, Table):
            columns += [column.name for column in each.shape.columns]
        elif each.name.lower() in mentioned and isinstance(each, Queue):
            columns += [name for name, _ in QUEUE_COLUMNS]
    if "receive" in mentioned:  # its columns are typed before its queue is named
        columns += [name for name, _ in QUEUE_COLUMNS]
    for name, definition in session.scope.table_variables.items():
        columns += [column.name for column in definition.columns if name in mentioned]
    for view in all_views().values():
        if view.name.rpartition(".")[2].lower() in mentioned:
            columns += [name for name, _ in view.columns]
    return [Name(column, "column") for column in columns]


def _plain_names(session: Session, kind: str) -> Iterable[str]:
    match kind:
        case "variable":
            scope = session.scope
            return [*scope.variables, *scope.table_variables, *scope.cursor_variables]
        case "channel":
            listeners = session.engine.notifications.listeners.values()
            return [channel for listener in listeners for _, channel in listener.channels]
        case "database":
            return [each.name for each in session.engine.databases.all(session.transaction)]
        case "cursor":
            return [*session.cursors, *session.frame.cursors]
        case "type":
            return sorted(TYPE_NAMES)
        case "function":
            return sorted(each.name for table in (SCALARS, AGGREGATES) for each in table.all())
        case "contract" | "message_type":
            return ["DEFAULT"]
    return []

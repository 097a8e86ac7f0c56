"""The names of each kind that completion offers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import editing
from dialogsql.insight.catalog import unquoted_name, user_objects
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.inspection import built_in_names, column_names, is_a, system_views
from dialogsql.script.commands.descriptions import broker_objects

_SCHEMA_OBJECTS = ("object", "queue", "table", "procedure", "function", "type")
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


def names_of(session: Connection, kind: str) -> list[Name]:
    names = [Name(text, kind) for text in _plain_names(session, kind)]
    if kind in _SCHEMA_OBJECTS:
        names += [
            Name(each.name, "user function" if kind == "function" else each.noun, each.schema)
            for each in user_objects(session, SchemaObject)
            if is_a("relation" if kind == "table" else kind, each)
        ]
    if kind in _BROKER_OBJECTS or kind == "object":
        names += [
            Name(name, noun if kind == "object" else kind)
            for noun, name, _ in broker_objects(session, built_in=False)
            if _BROKER_OBJECTS.get(kind, noun) == noun
        ]
    if kind in ("table", "object"):
        for view in system_views().values():
            schema, _, name = view.title.rpartition(".")
            names.append(Name(name, "view", schema or None))
    if kind == "table":
        names += [Name(name, "function") for name in built_in_names("table function")]
    return names


def columns_in_reach(session: Connection, sql: str, qualifier: Sequence[str]) -> list[Name]:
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
        columns += column_names(each) if each.name.lower() in mentioned else []
    if "receive" in mentioned:  # its columns are typed before its queue is named
        columns += built_in_names("queue column")
    for name, variable in session.variables().items():
        columns += variable.columns or [] if name in mentioned else []
    for view in system_views().values():
        if view.title.rpartition(".")[2].lower() in mentioned:
            columns += [name for name, _ in view.rows]
    return [Name(column, "column") for column in columns]


def _plain_names(session: Connection, kind: str) -> Iterable[str]:
    match kind:
        case "variable":
            return session.variables()
        case "channel":
            listeners = session.engine.notifications.listeners.values()
            return [channel for listener in listeners for _, channel in listener.channels]
        case "database":
            return [each.name for each in session.engine.databases.all(session.transaction)]
        case "cursor":
            return session.cursor_names()
        case "contract" | "message_type":
            return ["DEFAULT"]
    return built_in_names(kind)

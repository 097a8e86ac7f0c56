r"""Answers the questions of \d, \h and completion about objects, as plain values.

Nothing here takes a lock or changes anything. It loads much of the interpreter, so a front end
imports it only when it has such a question.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.instance import Engine
from dialogsql.engine.rows import RowStore
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import Synonym
from dialogsql.interpreter.catalog.queue_columns import QUEUE_COLUMNS
from dialogsql.interpreter.catalog.routines import Procedure, Routine, UserFunction, View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import Key, Shape, TableColumn
from dialogsql.interpreter.catalog.system_views import SYSTEM_VIEWS
from dialogsql.interpreter.catalog.tables import ConstraintName, Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.catalog.user_types import AliasType, TableType
from dialogsql.interpreter.compiler.functions import AGGREGATES, SCALARS, TABLE_FUNCTIONS, TABLES
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.values.type_names import TYPE_NAMES
from dialogsql.interpreter.values.types import Collation, Value

_KINDS: dict[str, tuple[type[SchemaObject], ...]] = {
    "constraint": (ConstraintName,),
    "function": (UserFunction,),
    "object": (SchemaObject,),
    "procedure": (Procedure,),
    "queue": (Queue,),
    "relation": (Table, View, Queue),
    "routine": (Routine,),
    "table": (Table,),
    "type": (AliasType, TableType),
    "view": (View,),
}


class Description(NamedTuple):
    title: str
    headings: str
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()


def is_a(kind: str, found: SchemaObject) -> bool:
    return isinstance(found, _KINDS[kind])


def column_names(found: SchemaObject) -> list[str]:
    if isinstance(found, Table):
        return [column.name for column in found.shape.columns]
    return built_in_names("queue column") if isinstance(found, Queue) else []


def stored_columns(store: RowStore, engine: Engine, reader: Transaction) -> Sequence[TableColumn]:
    """Those of the table whose rows are in this store. A table variable's are not known."""
    for database in engine.databases.all(reader):
        for each in database.objects.all(reader):
            if isinstance(each, Table) and each.storage.store is store:
                return each.shape.columns
    return ()


def system_views() -> dict[str, Description]:
    """By lower-case name. Each row is a column's name and type."""
    return {
        key: Description(
            view.name, "Column, Type", [(each.name, str(each.type)) for each in view.columns]
        )
        for key, view in SYSTEM_VIEWS.all().items()
    }


def built_in_names(kind: str) -> list[str]:
    match kind:
        case "type":
            return sorted(TYPE_NAMES)
        case "function":
            return sorted(each.name for table in (SCALARS, AGGREGATES) for each in table.all())
        case "table function":
            return [each.name for each in TABLE_FUNCTIONS.all()]
        case "queue column":
            return [each.name for each in QUEUE_COLUMNS]
    return []


def function_help(name: str) -> tuple[str, str, str] | None:
    """A built-in function's own name, what it does, and its signature."""
    found = next(filter(None, (table.find(name) for table in TABLES)), None)
    return None if found is None else (found.name, found.help, found.signature)


def describe_object(title: str, found: SchemaObject, connection: Connection) -> Description:
    match found:
        case Table():
            written = {each.name: each for each in found.shape.definition.columns}
            rows = [_column_row(each, written.get(each.name)) for each in found.shape.columns]
            headings = "Column, Type, Collation, Nullable, Default"
            return Description(title, headings, rows, _table_notes(found, connection))
        case Routine() | View() | TableType():
            return _source(title, found.definition.span.text)
        case SchemaCollection():
            return _source(title, found.text)
        case AliasType():
            return list_properties(
                title, {"Type": found.base, "Nullable": yes_or_no(found.nullable)}
            )
        case Synonym():
            return list_properties(title, {"Stands for": found.target})
        case SequenceObject():
            properties = {"Type": found.type, "Next": found.counter.peek()}
            properties |= {"Minimum": found.minimum, "Maximum": found.maximum}
            return list_properties(title, properties | {"Cycles": yes_or_no(found.cycles)})
    parents = (each.key for each in connection.objects() if each.object_id == found.parent_id)
    return list_properties(title, {"Type": found.type_description, "Table": next(parents, None)})


def source_of(found: SchemaObject) -> str | None:
    return found.definition.span.text.strip() if isinstance(found, Routine | View) else None


def _column_row(column: TableColumn, written: nodes.ColumnDefinition | None) -> tuple[str, ...]:
    default = "" if column.default is None else column.default.span.text
    if written is not None and written.generation is not None:
        default = (
            f"generated {'always' if written.generation.is_always else 'by default'} as identity"
        )
    elif written is not None and column.default is not None and column.default.span == written.span:
        default = "serial"  # whose call of nextval is written nowhere
    elif column.identity is not None:
        default = f"identity({column.identity.seed}, {column.identity.increment})"
    elif column.computed is not None:
        default = f"computed as {column.computed.span.text}"
    collation = "binary" if column.type.collation is Collation.CHOSEN_BINARY else ""
    return column.name, str(column.type), collation, "" if column.nullable else "not null", default


def _table_notes(table: Table, connection: Connection) -> list[str]:
    shape = table.shape
    sections = {
        "Indexes": [
            f'"{key.name}" {"UNIQUE" if key.kind == "INDEX" and key.is_unique else key.kind} '
            + _key_words(key, shape)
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
            for each in triggers_of(table, connection.transaction)
        ],
    }
    notes = []
    for heading, lines in sections.items():
        notes += [f"{heading}:", *(f"    {line}" for line in lines)] if lines else []
    return notes


def _key_words(key: Key, shape: Shape) -> str:
    parts = [shape.columns[position].name for position in key.columns]
    index = next((each for each in shape.indexes if each.name == key.name), None)
    if index is None:
        return f"({', '.join(parts)})"
    parts += [each.span.text for each in index.expressions]
    where = "" if index.where is None else f" WHERE {index.where.span.text}"
    return f"({', '.join(parts)}){where}"


def list_properties(title: str, properties: dict[str, object]) -> Description:
    rows = [(name, None if value is None else str(value)) for name, value in properties.items()]
    return Description(title, "Property, Value", rows)


def _source(title: str, text: str) -> Description:
    return Description(title, "Definition", [(text.strip(),)])


def announces_changes(trigger: SchemaObject) -> bool:
    """Whether the trigger's own body, or its function's, has a SEND, a NOTIFY or pg_notify."""
    routine: SchemaObject | None = trigger
    if isinstance(trigger, PostgresTrigger):
        routine = trigger.database.objects.get(None, trigger.function_key)
    if not isinstance(routine, Routine):
        return False
    return re.search(r"(?i)\b(SEND\s+ON|(pg_)?notify)\b", routine.definition.span.text) is not None


def yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"

"""information_schema, as PostgreSQL fills it."""

from collections.abc import Iterator

from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.builtins.postgres.views.defining import (
    Seen,
    columns_of,
    constraint_kind,
    constraints_of,
    name_of,
    objects,
    schema_of,
    view,
)
from dialogsql.interpreter.builtins.postgres.views.objects import schema_name, schemas
from dialogsql.interpreter.catalog.routines import PostgresFunction, View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.system_views import Viewer
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.values.postgres.types import bare, shown, typname
from dialogsql.interpreter.values.types import MAX, Family


def _catalog(row: Seen) -> str:
    return row.viewer.database.name


def _table_type(row: Seen) -> str:
    if isinstance(row.it, View):
        return "VIEW"
    return "LOCAL TEMPORARY" if row.it.schema.startswith("pg_temp") else "BASE TABLE"


def _data_type(row: Seen) -> str:
    kind = bare(row.part.type)
    return "ARRAY" if kind.element else "USER-DEFINED" if kind.defined else shown(kind)


def _type_name(row: Seen) -> str:
    kind = bare(row.part.type)
    own = (kind.element or kind).defined
    return (
        "_" * bool(kind.element) + own.name.rpartition(".")[2].strip('"') if own else typname(kind)
    )


def _length(row: Seen) -> int | None:
    kind = row.part.type
    return kind.length if kind.family is Family.STRING and kind.length != MAX else None


def _trigger_events(viewer: Viewer) -> Iterator[Seen]:
    for row in objects(PostgresTrigger)(viewer):
        table = row.it.table(viewer.transaction)
        events = (each for each in ("INSERT", "DELETE", "UPDATE") if each in row.it.events)
        yield from (Seen(viewer, table, (row.it, event)) for event in events)


view("information_schema.schemata", schemas, schema_name=("name", schema_name))
view(
    "information_schema.tables",
    objects(Table, View),
    table_catalog=("name", _catalog),
    table_schema=("name", schema_of),
    table_name=("name", name_of),
    table_type=("varchar", _table_type),
)
view(
    "information_schema.columns",
    columns_of,
    table_catalog=("name", _catalog),
    table_schema=("name", schema_of),
    table_name=("name", name_of),
    column_name=("name", lambda row: str(as_postgres_has_it(row.part.name))),
    ordinal_position=("int4", lambda row: row.number),
    is_nullable=(
        "varchar",
        lambda row: "YES" if isinstance(row.it, View) or row.part.nullable else "NO",
    ),
    data_type=("varchar", _data_type),
    character_maximum_length=("int4", _length),
    udt_name=("name", _type_name),
)
view(
    "information_schema.table_constraints",
    constraints_of,
    constraint_schema=("name", schema_of),
    constraint_name=("name", lambda row: row.part.name),
    table_schema=("name", schema_of),
    table_name=("name", name_of),
    constraint_type=("varchar", constraint_kind),
)
view(
    "information_schema.key_column_usage",
    lambda viewer: [
        Seen(viewer, row.it, (row.part.name, column), number)
        for row in constraints_of(viewer)
        for number, column in enumerate(getattr(row.part, "columns", ()), 1)
    ],
    constraint_schema=("name", schema_of),
    constraint_name=("name", lambda row: row.part[0]),
    table_schema=("name", schema_of),
    table_name=("name", name_of),
    column_name=("name", lambda row: row.part[1]),
    ordinal_position=("int4", lambda row: row.number),
)
view(
    "information_schema.triggers",
    _trigger_events,
    trigger_catalog=("name", _catalog),
    trigger_schema=("name", schema_of),
    trigger_name=("name", lambda row: row.part[0].name),
    event_manipulation=("varchar", lambda row: row.part[1]),
    event_object_schema=("name", schema_of),
    event_object_table=("name", name_of),
    action_orientation=("varchar", lambda row: row.part[0].level),
    action_timing=("varchar", lambda row: row.part[0].timing),
)
view(
    "information_schema.routines",
    objects(PostgresFunction),
    routine_catalog=("name", _catalog),
    routine_schema=("name", schema_of),
    routine_name=("name", name_of),
    routine_type=(
        "varchar",
        lambda row: "PROCEDURE" if row.it.definition.is_procedure else "FUNCTION",
    ),
)
view(
    "information_schema.sequences",
    objects(SequenceObject),
    sequence_schema=("name", schema_of),
    sequence_name=("name", name_of),
)

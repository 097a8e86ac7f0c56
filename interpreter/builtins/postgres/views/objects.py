"""pg_class, pg_type and the other views of what a database holds."""

from collections.abc import Iterator

from dialogsql.engine.databases import Schema
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.builtins.postgres.views.defining import (
    OWNER_OID,
    Seen,
    columns_of,
    constraint_kind,
    constraints_of,
    name_of,
    namespace_of,
    objects,
    schema_of,
    view,
)
from dialogsql.interpreter.catalog.foreign_keys import find_parent
from dialogsql.interpreter.catalog.postgres_names import user_of
from dialogsql.interpreter.catalog.postgres_types import (
    PG_CATALOG,
    PUBLIC_OID,
    DefinedType,
    all_types,
    schema_oid,
)
from dialogsql.interpreter.catalog.routines import PostgresFunction, View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import columns_used
from dialogsql.interpreter.catalog.system_views import Viewer
from dialogsql.interpreter.catalog.tables import Table, owned_by
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.compiler.postgres.routines import is_input
from dialogsql.interpreter.values.postgres import types as table
from dialogsql.interpreter.values.types import Column, FromZero, SqlType

_OF_TSQL = ("guest", "sys")
_KINDS = {"U": "r", "V": "v", "SO": "S", "PK": "i", "UQ": "i", "IX": "i", "TY": "c"}
_ACTIONS = {"NO ACTION": "a", "RESTRICT": "r", "CASCADE": "c", "SET NULL": "n", "SET DEFAULT": "d"}


def schemas(viewer: Viewer) -> list[Schema]:
    own = viewer.database.schemas.all(viewer.transaction)
    return [PG_CATALOG, *(each for each in own if each.name not in _OF_TSQL)]


def schema_name(schema: Schema) -> str:
    return "public" if schema.name == DEFAULT_SCHEMA else str(as_postgres_has_it(schema.name))


view(
    "pg_namespace",
    schemas,
    oid=("oid", schema_oid),
    nspname=("name", schema_name),
    nspowner=("oid", OWNER_OID),
)


def _relations(viewer: Viewer) -> list[Seen]:
    types = (
        each
        for each in viewer.database.types.all(viewer.transaction)
        if isinstance(each, DefinedType)
    )
    composites = [Seen(viewer, each) for each in types if each.type.fields and each.base is None]
    return [row for row in objects(SchemaObject)(viewer) if row.it.type_code in _KINDS] + composites


def _row_type(row: Seen) -> int:
    if isinstance(row.it, Table | View):
        return row.it.object_id + table.ROW_OFFSET
    return row.it.object_id if isinstance(row.it, DefinedType) else 0


def _has_triggers(row: Seen) -> bool:
    return isinstance(row.it, Table) and bool(triggers_of(row.it, row.viewer.transaction))


view(
    "pg_class",
    _relations,
    oid=("oid", lambda row: row.it.object_id),
    relname=("name", name_of),
    relnamespace=("oid", namespace_of),
    reltype=("oid", _row_type),
    relowner=("oid", OWNER_OID),
    relkind=("char", lambda row: _KINDS[row.it.type_code]),
    relpersistence=("char", lambda row: "t" if row.it.schema.startswith("pg_temp") else "p"),
    relispartition=("bool", False),
    relrowsecurity=("bool", False),
    relhastriggers=("bool", _has_triggers),
)
view(
    "pg_tables",
    objects(Table),
    schemaname=("name", schema_of),
    tablename=("name", name_of),
    tableowner=("name", lambda row: user_of(row.viewer.session)),
    hastriggers=("bool", _has_triggers),
)
view("pg_views", objects(View), schemaname=("name", schema_of), viewname=("name", name_of))
view(
    "pg_sequences",
    objects(SequenceObject),
    schemaname=("name", schema_of),
    sequencename=("name", name_of),
)


def _indexes(viewer: Viewer) -> Iterator[Seen]:
    """Each with the oid of its name, if it has one."""
    for row in objects(Table)(viewer):
        owned = {each.name: each.object_id for each in owned_by(row.it, viewer.transaction)}
        for key in row.it.shape.keys:
            if key.kind != "FOREIGN KEY":
                yield Seen(viewer, row.it, key, owned.get(key.name, 0))


view(
    "pg_indexes",
    _indexes,
    schemaname=("name", schema_of),
    tablename=("name", name_of),
    indexname=("name", lambda row: row.part.name),
)


view(
    "pg_index",
    _indexes,
    indexrelid=("oid", lambda row: row.number),
    indrelid=("oid", lambda row: row.it.object_id),
    indisunique=("bool", lambda row: row.part.is_unique),
    indisprimary=("bool", lambda row: row.part.kind == "PRIMARY KEY"),
    indisvalid=("bool", True),
    indkey=("_int2", lambda row: FromZero(each + 1 for each in row.part.columns)),
)


def _attributes(viewer: Viewer) -> Iterator[Seen]:
    yield from columns_of(viewer)
    for each in viewer.database.types.all(viewer.transaction):
        fields = each.type.fields if isinstance(each, DefinedType) else ()
        yield from (Seen(viewer, each, Column(*field), at) for at, field in enumerate(fields, 1))


view(
    "pg_attribute",
    _attributes,
    attrelid=("oid", lambda row: row.it.object_id),
    attname=("name", lambda row: str(as_postgres_has_it(row.part.name))),
    atttypid=("oid", lambda row: table.oid_of(row.part.type)),
    attnum=("int2", lambda row: row.number),
    atttypmod=("int4", lambda row: table.modifier_of(row.part.type)),
    attnotnull=("bool", lambda row: isinstance(row.it, Table) and not row.part.nullable),
    attisdropped=("bool", False),
)


def _key_positions(row: Seen) -> tuple[int, ...]:
    is_check = isinstance(row.part, nodes.CheckConstraint)
    names = [each.name for each in columns_used(row.part)] if is_check else row.part.columns
    return tuple(dict.fromkeys(row.it.shape.find(name) + 1 for name in names))


def _parent_id(row: Seen) -> int:
    is_foreign = isinstance(row.part, nodes.ForeignKey)
    return find_parent(row.it, row.part, row.viewer.transaction).object_id if is_foreign else 0


view(
    "pg_constraint",
    constraints_of,
    conname=("name", lambda row: row.part.name),
    connamespace=("oid", namespace_of),
    contype=("char", lambda row: constraint_kind(row)[0].lower()),
    condeferrable=("bool", lambda row: getattr(row.part, "is_deferrable", False)),
    condeferred=("bool", lambda row: getattr(row.part, "is_deferred", False)),
    conrelid=("oid", lambda row: row.it.object_id),
    confrelid=("oid", _parent_id),
    confupdtype=("char", lambda row: _ACTIONS.get(getattr(row.part, "on_update", ""), " ")),
    confdeltype=("char", lambda row: _ACTIONS.get(getattr(row.part, "on_delete", ""), " ")),
    conkey=("_int2", _key_positions),
)


def _types(viewer: Viewer) -> Iterator[Seen]:
    """Each type is the `part`, beside the object that defines it."""
    for kind, definer in all_types(viewer.database, viewer.transaction):
        yield Seen(viewer, definer, kind)
        if _array_oid(kind):
            yield Seen(viewer, definer, table.array_of(kind))


def _array_oid(kind: SqlType) -> int:
    return 0 if kind.element or table.is_unknown(kind) else table.oid_of(table.array_of(kind))


def _is_array(row: Seen) -> bool:
    return row.part.element is not None and row.part.domain is None


def _type_name(row: Seen) -> str:
    return "_" * _is_array(row) + name_of(row) if row.it else table.typname(row.part)


def _type_kind(row: Seen) -> str:
    by_category = {"E": "e", "C": "c", "P": "p", "X": "p"}
    return "d" if row.part.domain else by_category.get(table.category(row.part), "b")


def _size(row: Seen) -> int:
    built_in = table.BUILT_INS.get(table.typname(row.part))
    return built_in.size if built_in else 4 if table.is_enum(row.part) else -1


view(
    "pg_type",
    _types,
    oid=("oid", lambda row: table.oid_of(row.part)),
    typname=("name", _type_name),
    typnamespace=("oid", lambda row: namespace_of(row) if row.it else PG_CATALOG.schema_id),
    typowner=("oid", OWNER_OID),
    typlen=("int2", _size),
    typtype=("char", _type_kind),
    typcategory=("char", lambda row: table.category(row.part)),
    typdelim=("char", ","),
    typrelid=("oid", lambda row: row.it.object_id if _type_kind(row) == "c" else 0),
    typelem=("oid", lambda row: table.oid_of(row.part.element) if _is_array(row) else 0),
    typarray=("oid", lambda row: _array_oid(row.part)),
    typbasetype=("oid", lambda row: table.oid_of(row.it.base) if row.part.domain else 0),
)
# There are no range types, but asyncpg joins this to pg_type.
view(
    "pg_range",
    lambda viewer: (),
    rngtypid=("oid", 0),
    rngsubtype=("oid", 0),
    rngmultitypid=("oid", 0),
)


def _labels(viewer: Viewer) -> Iterator[Seen]:
    for each in viewer.database.types.all(viewer.transaction):
        if isinstance(each, DefinedType) and each.labels is not None:
            yield from (
                Seen(viewer, each, pair) for pair in each.labels.get(viewer.transaction).items()
            )


view(
    "pg_enum",
    _labels,
    enumtypid=("oid", lambda row: row.it.object_id),
    enumsortorder=("float4", lambda row: float(row.part[1])),
    enumlabel=("name", lambda row: row.part[0]),
)
view(
    "pg_proc",
    objects(PostgresFunction),
    oid=("oid", lambda row: row.it.object_id),
    proname=("name", name_of),
    pronamespace=("oid", namespace_of),
    proowner=("oid", OWNER_OID),
    prokind=("char", lambda row: "p" if row.it.definition.is_procedure else "f"),
    proisstrict=("bool", lambda row: row.it.definition.is_strict),
    proretset=("bool", lambda row: row.it.definition.returns_set),
    provolatile=("char", lambda row: row.it.definition.volatility[0].lower()),
    pronargs=("int2", lambda row: sum(map(is_input, row.it.definition.parameters))),
    prosrc=("text", lambda row: row.it.definition.body.text),
)


def _trigger_type(row: Seen) -> int:
    bits = {"ROW": 1, "BEFORE": 2, "INSERT": 4, "DELETE": 8, "UPDATE": 16, "TRUNCATE": 32}
    return sum(bits.get(each, 0) for each in (row.it.level, row.it.timing, *row.it.events))


def _function_id(row: Seen) -> int:
    found = row.viewer.database.objects.get(row.viewer.transaction, row.it.function_key)
    return found.object_id if found else 0


view(
    "pg_trigger",
    objects(PostgresTrigger),
    oid=("oid", lambda row: row.it.object_id),
    tgrelid=("oid", lambda row: row.it.parent_id),
    tgname=("name", lambda row: row.it.name),
    tgfoid=("oid", _function_id),
    tgtype=("int2", _trigger_type),
    tgenabled=("char", lambda row: row.it.fires_in[0] if row.it.is_enabled else "D"),
    tgisinternal=("bool", False),
    tgdeferrable=("bool", lambda row: row.it.definition.is_deferrable),
    tginitdeferred=("bool", lambda row: row.it.definition.is_deferred),
    tgnargs=("int2", lambda row: len(row.it.definition.arguments)),
)


def _names_of(kind: str, viewer: Viewer) -> list[str]:
    return [
        each.name for each in viewer.database.labels.all(viewer.transaction) if each.kind == kind
    ]


def _roles(viewer: Viewer) -> list[str]:
    return [user_of(viewer.session), *_names_of("ROLE", viewer)]


view(
    "pg_extension",
    lambda viewer: ["plpgsql", *_names_of("EXTENSION", viewer)],
    extname=("name", str),
    extnamespace=("oid", lambda name: PG_CATALOG.schema_id if name == "plpgsql" else PUBLIC_OID),
    extversion=("text", {"plpgsql": "1.0", "pgcrypto": "1.4", "uuid-ossp": "1.1"}.get),
)
view("pg_language", lambda viewer: ["internal", "sql", "plpgsql"], lanname=("name", str))
view("pg_roles", _roles, rolname=("name", str))
view("pg_user", _roles, usename=("name", str))
view(
    "pg_database",
    lambda viewer: viewer.session.engine.databases.all(viewer.transaction),
    oid=("oid", lambda database: database.database_id),
    datname=("name", lambda database: database.name),
    datistemplate=("bool", False),
    datallowconn=("bool", True),
)

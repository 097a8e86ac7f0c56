"""Views of tables, their columns and types, and the other objects that hold no code."""

from typing import NamedTuple

from dialogsql.engine.schema_objects import SchemaObject, bracketed, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.builtins.system_views.objects import (
    OBJECT_FIELDS,
    by_object_id,
    by_object_name,
    objects_of,
    schema_id,
)
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import TableColumn
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.user_types import AliasType
from dialogsql.interpreter.values.sizes import SYSTEM_TYPES, bytes_in, precision_of, system_type
from dialogsql.interpreter.values.types import (
    BIT,
    INT,
    NVARCHAR_MAX,
    SERVER_COLLATION,
    SMALLINT,
    SQL_VARIANT,
    SYSNAME,
    TINYINT,
    Family,
    nvarchar,
    varchar,
)

_SYS_SCHEMA_ID = 4
_SYSNAME_ID = 256
_TABLE_TYPE_ID = 243


def tables_in(viewer: Viewer) -> list[Table]:
    return [each for each in objects_of("U")(viewer) if isinstance(each, Table)]


define_view(
    "sys.tables",
    tables_in,
    **OBJECT_FIELDS,
    max_column_id_used=(INT, lambda table: len(table.shape.columns)),
    is_replicated=(BIT, 0),
    is_tracked_by_cdc=(BIT, 0),
    is_memory_optimized=(BIT, 0),
    temporal_type=(TINYINT, 0),
)
define_view(
    "INFORMATION_SCHEMA.TABLES",
    objects_of("U", "V"),
    TABLE_CATALOG=(SYSNAME, lambda item: item.database.name),
    TABLE_SCHEMA=(SYSNAME, lambda item: item.schema),
    TABLE_NAME=OBJECT_FIELDS["name"],
    TABLE_TYPE=(varchar(10), lambda item: "BASE TABLE" if item.type_code == "U" else "VIEW"),
)


class _ColumnRow(NamedTuple):
    table: Table
    number: int
    column: TableColumn
    viewer: Viewer


def _columns(viewer: Viewer) -> list[_ColumnRow]:
    return [
        _ColumnRow(table, number, column, viewer)
        for table in tables_in(viewer)
        for number, column in enumerate(table.shape.columns, 1)
    ]


def _collation(row: _ColumnRow) -> str | None:
    return SERVER_COLLATION if row.column.type.family is Family.STRING else None


def _default_object_id(row: _ColumnRow) -> int:
    table = row.table
    for each in table.shape.definition.constraints:
        if isinstance(each, nodes.DefaultConstraint) and each.value is row.column.default:
            key = qualified(table.schema, each.name or "")
            found = table.database.objects.get(row.viewer.transaction, key)
            return 0 if found is None else found.object_id
    return 0


_COLUMN_FIELDS: dict[str, Field] = {
    "object_id": (INT, lambda row: row.table.object_id, by_object_id),
    "name": (SYSNAME, lambda row: row.column.name),
    "column_id": (INT, lambda row: row.number),
    "system_type_id": (TINYINT, lambda row: system_type(row.column.type).type_id),
    "user_type_id": (INT, lambda row: system_type(row.column.type).type_id),
    "max_length": (SMALLINT, lambda row: bytes_in(row.column.type)),
    "precision": (TINYINT, lambda row: precision_of(row.column.type)),
    "scale": (TINYINT, lambda row: row.column.type.scale or 0),
    "collation_name": (SYSNAME, _collation),
    "is_nullable": (BIT, lambda row: row.column.nullable),
    "is_identity": (BIT, lambda row: row.column.identity is not None),
    "is_computed": (BIT, lambda row: row.column.computed is not None),
    "default_object_id": (INT, _default_object_id),
}
define_view("sys.columns", _columns, **_COLUMN_FIELDS)
define_view("sys.all_columns", _columns, **_COLUMN_FIELDS)
define_view(
    "sys.syscolumns",
    _columns,
    name=_COLUMN_FIELDS["name"],
    id=_COLUMN_FIELDS["object_id"],
    xtype=_COLUMN_FIELDS["system_type_id"],
    xusertype=_COLUMN_FIELDS["user_type_id"],
    length=_COLUMN_FIELDS["max_length"],
    colid=_COLUMN_FIELDS["column_id"],
    isnullable=_COLUMN_FIELDS["is_nullable"],
)
define_view(
    "sys.identity_columns",
    lambda viewer: [row for row in _columns(viewer) if row.column.identity],
    **_COLUMN_FIELDS,
    seed_value=(SQL_VARIANT, lambda row: row.column.identity.seed),
    increment_value=(SQL_VARIANT, lambda row: row.column.identity.increment),
    last_value=(SQL_VARIANT, lambda row: row.table.storage.identity.last),
)
define_view(
    "sys.computed_columns",
    lambda viewer: [row for row in _columns(viewer) if row.column.computed],
    **_COLUMN_FIELDS,
    definition=(NVARCHAR_MAX, lambda row: as_written(row.column.computed)),
    is_persisted=(BIT, None),  # which has no effect here, and is not kept
)
define_view(
    "INFORMATION_SCHEMA.COLUMNS",
    _columns,
    TABLE_CATALOG=(SYSNAME, lambda row: row.table.database.name),
    TABLE_SCHEMA=(SYSNAME, lambda row: row.table.schema),
    TABLE_NAME=(SYSNAME, lambda row: row.table.name, by_object_name),
    COLUMN_NAME=_COLUMN_FIELDS["name"],
    ORDINAL_POSITION=_COLUMN_FIELDS["column_id"],
    COLUMN_DEFAULT=(NVARCHAR_MAX, lambda row: as_written(row.column.default)),
    IS_NULLABLE=(varchar(3), lambda row: "YES" if row.column.nullable else "NO"),
    DATA_TYPE=(SYSNAME, lambda row: row.column.type.name),
    CHARACTER_MAXIMUM_LENGTH=(INT, lambda row: row.column.type.length),
    NUMERIC_PRECISION=(
        TINYINT,
        lambda row: row.column.type.precision if row.column.type.is_number else None,
    ),
    NUMERIC_SCALE=(INT, lambda row: row.column.type.scale if row.column.type.is_number else None),
    DATETIME_PRECISION=(
        SMALLINT,
        lambda row: row.column.type.scale if row.column.type.is_temporal else None,
    ),
    COLLATION_NAME=(SYSNAME, _collation),
)


def as_written(expression: nodes.Expression | None) -> str | None:
    return None if expression is None else f"({expression.span.text})"


class _TypeRow(NamedTuple):
    name: str
    system_type_id: int
    user_type_id: int
    max_length: int
    precision: int = 0
    is_nullable: bool = True
    defined: SchemaObject | None = None


def _types(viewer: Viewer) -> list[_TypeRow]:
    rows = [
        _TypeRow(name, each.type_id, each.type_id, each.size, each.precision)
        for name, each in SYSTEM_TYPES.items()
    ]
    rows.append(_TypeRow("sysname", system_type(SYSNAME).type_id, _SYSNAME_ID, 256, 0, False))
    for each in viewer.database.types.all(viewer.transaction):
        row = _TypeRow(each.name, _TABLE_TYPE_ID, each.object_id, -1, 0, False, each)
        if isinstance(each, AliasType):
            row = row._replace(
                system_type_id=system_type(each.base).type_id,
                max_length=bytes_in(each.base),
                precision=precision_of(each.base),
                is_nullable=each.nullable,
            )
        rows.append(row)
    return rows


_TYPE_FIELDS: dict[str, Field] = {
    "name": (SYSNAME, lambda row: row.name),
    "system_type_id": (TINYINT, lambda row: row.system_type_id),
    "user_type_id": (INT, lambda row: row.user_type_id),
    "schema_id": (INT, lambda row: schema_id(row.defined) if row.defined else _SYS_SCHEMA_ID),
    "max_length": (SMALLINT, lambda row: row.max_length),
    "precision": (TINYINT, lambda row: row.precision),
    "is_nullable": (BIT, lambda row: row.is_nullable),
    "is_user_defined": (BIT, lambda row: row.defined is not None),
    "is_table_type": (BIT, lambda row: row.system_type_id == _TABLE_TYPE_ID),
}
define_view("sys.types", _types, **_TYPE_FIELDS)
define_view(
    "sys.table_types",
    lambda viewer: [row for row in _types(viewer) if row.system_type_id == _TABLE_TYPE_ID],
    **_TYPE_FIELDS,
)


def _current_value(sequence: SequenceObject) -> int:
    return sequence.counter.start if sequence.counter.last is None else sequence.counter.last


define_view(
    "sys.sequences",
    objects_of("SO"),
    **OBJECT_FIELDS,
    start_value=(SQL_VARIANT, lambda each: each.counter.start),
    increment=(SQL_VARIANT, lambda each: each.counter.increment),
    minimum_value=(SQL_VARIANT, lambda each: each.minimum),
    maximum_value=(SQL_VARIANT, lambda each: each.maximum),
    is_cycling=(BIT, lambda each: each.cycles),
    system_type_id=(TINYINT, lambda each: system_type(each.type).type_id),
    current_value=(SQL_VARIANT, _current_value),
    last_used_value=(SQL_VARIANT, lambda each: each.counter.last),
)
define_view(
    "sys.synonyms",
    objects_of("SN"),
    **OBJECT_FIELDS,
    base_object_name=(
        nvarchar(1035),
        lambda each: ".".join(part and bracketed(part) for part in each.target.parts),
    ),
)

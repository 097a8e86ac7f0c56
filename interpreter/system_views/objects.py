"""Views of databases, schemas and the objects in them."""

from collections.abc import Callable
from typing import NamedTuple

from dialogsql.engine.databases import Database, DatabaseOptions
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.system_views.registry import Field, Viewer, define_view, moment
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    GUID,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SYSNAME,
    TINYINT,
    char,
    nvarchar,
    varbinary,
)

DESCRIPTION = nvarchar(60)
COLLATION = "SQL_Latin1_General_CP1_CI_AS"


def schema_id(item: SchemaObject) -> int | None:
    schemas = item.database.schemas
    schema = schemas.get(None, item.schema) or schemas.pending(item.schema)
    return None if schema is None else schema.schema_id


def definition_of(item: SchemaObject) -> str | None:
    definition = getattr(item, "definition", None)
    return definition.span.text if isinstance(definition, nodes.Statement) else None


# The columns with which every view of schema objects begins.
OBJECT_FIELDS: dict[str, Field] = {
    "name": (SYSNAME, lambda item: item.name),
    "object_id": (INT, lambda item: item.object_id),
    "principal_id": (INT, None),
    "schema_id": (INT, schema_id),
    "parent_object_id": (INT, lambda item: item.parent_id),
    "type": (char(2), lambda item: item.type_code.ljust(2)),
    "type_desc": (DESCRIPTION, lambda item: item.type_description),
    "create_date": (DATETIME, lambda item: moment(item.created)),
    "modify_date": (DATETIME, lambda item: moment(item.created)),
    "is_ms_shipped": (BIT, lambda item: item.is_built_in),
    "is_published": (BIT, 0),
    "is_schema_published": (BIT, 0),
}


def objects_of(*type_codes: str) -> Callable[[Viewer], list[SchemaObject]]:
    """The items of a view of objects of these types, or of all."""

    def items(viewer: Viewer) -> list[SchemaObject]:
        found = viewer.database.objects.all(viewer.transaction)
        if viewer.database.name == "tempdb":
            found += viewer.session.temporary_objects.all(viewer.transaction)
        return [each for each in found if not type_codes or each.type_code in type_codes]

    return items


define_view("sys.objects", objects_of(), **OBJECT_FIELDS)
define_view("sys.all_objects", objects_of(), **OBJECT_FIELDS)
define_view("sys.views", objects_of("V"), **OBJECT_FIELDS)
define_view("sys.procedures", objects_of("P"), **OBJECT_FIELDS, is_auto_executed=(BIT, 0))
define_view(
    "sys.sysobjects",
    objects_of(),
    name=OBJECT_FIELDS["name"],
    id=OBJECT_FIELDS["object_id"],
    xtype=OBJECT_FIELDS["type"],
    uid=(SMALLINT, schema_id),
    parent_obj=OBJECT_FIELDS["parent_object_id"],
    crdate=OBJECT_FIELDS["create_date"],
    type=OBJECT_FIELDS["type"],
)
define_view(
    "sys.sql_modules",
    objects_of("P", "V", "FN", "IF", "TF", "TR"),
    object_id=OBJECT_FIELDS["object_id"],
    definition=(NVARCHAR_MAX, definition_of),
)
define_view(
    "INFORMATION_SCHEMA.ROUTINES",
    objects_of("P", "FN", "IF", "TF"),
    SPECIFIC_CATALOG=(SYSNAME, lambda item: item.database.name),
    SPECIFIC_SCHEMA=(SYSNAME, lambda item: item.schema),
    SPECIFIC_NAME=OBJECT_FIELDS["name"],
    ROUTINE_CATALOG=(SYSNAME, lambda item: item.database.name),
    ROUTINE_SCHEMA=(SYSNAME, lambda item: item.schema),
    ROUTINE_NAME=OBJECT_FIELDS["name"],
    ROUTINE_TYPE=(nvarchar(20), lambda item: "PROCEDURE" if item.type_code == "P" else "FUNCTION"),
    ROUTINE_DEFINITION=(NVARCHAR_MAX, definition_of),
)


def _schemas(viewer: Viewer) -> list[object]:
    return list(viewer.database.schemas.all(viewer.transaction))


define_view(
    "sys.schemas",
    _schemas,
    name=(SYSNAME, lambda schema: schema.name),
    schema_id=(INT, lambda schema: schema.schema_id),
    principal_id=(INT, 1),
)
define_view("INFORMATION_SCHEMA.SCHEMATA", _schemas, SCHEMA_NAME=(SYSNAME, lambda each: each.name))
define_view(
    "sys.xml_schema_collections",
    lambda viewer: viewer.database.broker.schema_collections.all(viewer.transaction),
    xml_collection_id=OBJECT_FIELDS["object_id"],
    schema_id=OBJECT_FIELDS["schema_id"],
    principal_id=(INT, None),
    name=OBJECT_FIELDS["name"],
    create_date=OBJECT_FIELDS["create_date"],
    modify_date=OBJECT_FIELDS["modify_date"],
)


class _DatabaseRow(NamedTuple):
    database: Database
    options: DatabaseOptions


def _databases(viewer: Viewer) -> list[_DatabaseRow]:
    databases = viewer.session.engine.databases.all(viewer.transaction)
    return [_DatabaseRow(each, each.options.get(viewer.transaction)) for each in databases]


define_view(
    "sys.databases",
    _databases,
    name=(SYSNAME, lambda row: row.database.name),
    database_id=(INT, lambda row: row.database.database_id),
    owner_sid=(varbinary(85), b"\x01"),
    create_date=(DATETIME, lambda row: moment(row.database.created)),
    compatibility_level=(TINYINT, 160),
    collation_name=(SYSNAME, COLLATION),
    user_access_desc=(DESCRIPTION, "MULTI_USER"),
    is_read_only=(BIT, 0),
    state=(TINYINT, 0),
    state_desc=(DESCRIPTION, "ONLINE"),
    is_read_committed_snapshot_on=(BIT, 1),
    recovery_model_desc=(DESCRIPTION, "SIMPLE"),
    is_trustworthy_on=(BIT, lambda row: row.options.is_trustworthy),
    is_db_chaining_on=(BIT, 0),
    is_master_key_encrypted_by_server=(BIT, lambda row: row.options.has_master_key),
    service_broker_guid=(GUID, lambda row: row.options.broker_id),
    is_broker_enabled=(BIT, lambda row: row.options.is_broker_enabled),
    is_honor_broker_priority_on=(BIT, lambda row: row.options.honors_priority),
)
define_view(
    "sys.sysdatabases",
    _databases,
    name=(SYSNAME, lambda row: row.database.name),
    dbid=(SMALLINT, lambda row: row.database.database_id),
)
define_view(
    "sys.master_files",
    _databases,
    database_id=(INT, lambda row: row.database.database_id),
    file_id=(INT, 1),
    type=(TINYINT, 0),
    type_desc=(DESCRIPTION, "ROWS"),
    name=(SYSNAME, lambda row: row.database.name),
    # There is no such file. Scripts read this to work out where a new database's should go.
    physical_name=(nvarchar(260), lambda row: f"memory:\\{row.database.name}.mdf"),
)

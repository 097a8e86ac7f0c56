"""Views of databases, schemas and the objects in them."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.catalog.routines import definition_of
from dialogsql.interpreter.catalog.system_views import (
    SYSTEM_VIEWS,
    Field,
    Viewer,
    define_view,
    moment,
    name_key,
)
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SYSNAME,
    TINYINT,
    char,
    nvarchar,
)

DESCRIPTION = nvarchar(60)
_INTERNAL_IDS = 1_000_000_000
_STATUS_CODES = {"V": 2, "U": 3, "P": 4, "TR": 8}  # the low bits of sysobjects.sysstat


def schema_id(item: SchemaObject) -> int | None:
    schemas = item.database.schemas
    schema = schemas.get(None, item.schema) or schemas.pending(item.schema)
    return None if schema is None else schema.schema_id


# A queue also answers for its internal table.


def by_object_name(item: SchemaObject) -> list[Hashable]:
    return [name_key(item.name), _internal_name(item)]


def by_object_id(item: SchemaObject) -> list[Hashable]:
    return [item.object_id, item.object_id + _INTERNAL_IDS]


def by_parent_id(item: SchemaObject) -> list[Hashable]:
    return [item.parent_id, item.object_id]


def _internal_name(queue: SchemaObject) -> str:
    return f"queue_messages_{queue.object_id}"


# The columns with which every view of schema objects begins.
OBJECT_FIELDS: dict[str, Field] = {
    "name": (SYSNAME, lambda item: item.name, by_object_name),
    "object_id": (INT, lambda item: item.object_id, by_object_id),
    "principal_id": (INT, None),
    "schema_id": (INT, schema_id),
    "parent_object_id": (INT, lambda item: item.parent_id, by_parent_id),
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
        found = viewer.objects(viewer.database.objects)
        if viewer.database.name == "tempdb":
            found += viewer.objects(viewer.session.owned.temporary_objects)
        return [each for each in found if not type_codes or each.type_code in type_codes]

    return items


class InternalTable(NamedTuple):
    """Where SQL Server keeps a queue's messages. Scripts count them through its partition."""

    queue: Queue
    database: Database
    object_id: int
    name: str
    parent_id: int
    created: int
    is_built_in: bool
    schema: str = "sys"
    type_code: str = "IT"
    type_description: str = "INTERNAL_TABLE"


def internal_tables(viewer: Viewer) -> list[InternalTable]:
    return [
        InternalTable(
            each,
            each.database,
            each.object_id + _INTERNAL_IDS,
            _internal_name(each),
            each.object_id,
            each.created,
            is_built_in=True,
        )
        for each in objects_of("SQ")(viewer)
        if isinstance(each, Queue)
    ]


def _all_objects(viewer: Viewer) -> list[object]:
    return [*objects_of()(viewer), *internal_tables(viewer)]


define_view("sys.objects", _all_objects, **OBJECT_FIELDS)
define_view("sys.all_objects", _all_objects, **OBJECT_FIELDS)
define_view(
    "sys.internal_tables",
    internal_tables,
    **OBJECT_FIELDS,
    internal_type=(TINYINT, 201),
    internal_type_desc=(DESCRIPTION, "QUEUE_MESSAGES"),
    parent_id=OBJECT_FIELDS["parent_object_id"],
    parent_minor_id=(INT, 0),
)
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
    status=(INT, 0),
    sysstat=(SMALLINT, lambda item: _STATUS_CODES.get(item.type_code, 0)),
    category=(INT, lambda item: 2 * item.is_built_in),
)

_modules = objects_of("P", "V", "FN", "IF", "TF", "TR")
define_view(
    "sys.syscomments", _modules, id=OBJECT_FIELDS["object_id"], text=(NVARCHAR_MAX, definition_of)
)
define_view(
    "INFORMATION_SCHEMA.VIEWS",
    objects_of("V"),
    TABLE_CATALOG=(SYSNAME, lambda item: item.database.name),
    TABLE_SCHEMA=(SYSNAME, lambda item: item.schema),
    TABLE_NAME=OBJECT_FIELDS["name"],
    VIEW_DEFINITION=(NVARCHAR_MAX, definition_of),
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
    lambda viewer: viewer.objects(viewer.database.broker.schema_collections),
    xml_collection_id=OBJECT_FIELDS["object_id"],
    schema_id=OBJECT_FIELDS["schema_id"],
    principal_id=(INT, None),
    name=OBJECT_FIELDS["name"],
    create_date=OBJECT_FIELDS["create_date"],
    modify_date=OBJECT_FIELDS["modify_date"],
)

define_view(
    "sys.system_views",
    lambda viewer: [each for each in SYSTEM_VIEWS.all().values() if each.name.startswith("sys.")],
    name=(SYSNAME, lambda view: view.name.removeprefix("sys.")),
    schema_id=(INT, 4),
    type=(char(2), "V "),
    type_desc=(DESCRIPTION, "VIEW"),
    is_ms_shipped=(BIT, 1),
)

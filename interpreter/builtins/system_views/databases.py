"""Views of the instance and its databases."""

from typing import NamedTuple

from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.databases import Database, DatabaseOptions
from dialogsql.interpreter.builtins.system_views.objects import DESCRIPTION
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view, moment
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    GUID,
    INT,
    SERVER_COLLATION,
    SMALLINT,
    SYSNAME,
    TINYINT,
    nvarchar,
    varbinary,
)

_ENGLISH = 1033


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
    source_database_id=(INT, None),
    owner_sid=(varbinary(85), b"\x01"),
    create_date=(DATETIME, lambda row: moment(row.database.created)),
    compatibility_level=(TINYINT, 160),
    collation_name=(SYSNAME, SERVER_COLLATION),
    user_access=(TINYINT, lambda row: int(row.options.is_single_user)),
    user_access_desc=(
        DESCRIPTION,
        lambda row: "SINGLE_USER" if row.options.is_single_user else "MULTI_USER",
    ),
    is_read_only=(BIT, 0),
    state=(TINYINT, 0),
    state_desc=(DESCRIPTION, "ONLINE"),
    snapshot_isolation_state=(TINYINT, lambda row: int(row.options.allows_snapshot)),
    snapshot_isolation_state_desc=(
        DESCRIPTION,
        lambda row: "ON" if row.options.allows_snapshot else "OFF",
    ),
    is_read_committed_snapshot_on=(BIT, lambda row: row.options.reads_committed_snapshot),
    recovery_model=(TINYINT, 3),
    recovery_model_desc=(DESCRIPTION, "SIMPLE"),
    is_recursive_triggers_on=(BIT, lambda row: row.options.has_recursive_triggers),
    is_trustworthy_on=(BIT, lambda row: row.options.is_trustworthy),
    is_db_chaining_on=(BIT, 0),
    is_master_key_encrypted_by_server=(BIT, lambda row: row.options.has_master_key),
    service_broker_guid=(GUID, lambda row: row.options.broker_id),
    is_broker_enabled=(BIT, lambda row: row.options.is_broker_enabled),
    log_reuse_wait_desc=(DESCRIPTION, "NOTHING"),
    is_cdc_enabled=(BIT, 0),
    is_encrypted=(BIT, 0),
    is_honor_broker_priority_on=(BIT, lambda row: row.options.honors_priority),
)
define_view(
    "sys.sysdatabases",
    _databases,
    name=(SYSNAME, lambda row: row.database.name),
    dbid=(SMALLINT, lambda row: row.database.database_id),
)

_FILE_FIELDS: dict[str, Field] = {
    "file_id": (INT, 1),
    "type": (TINYINT, 0),
    "type_desc": (DESCRIPTION, "ROWS"),
    "name": (SYSNAME, lambda row: row.database.name),
    # There is no such file. Scripts read this to work out where a new database's should go.
    "physical_name": (nvarchar(260), lambda row: f"memory:\\{row.database.name}.mdf"),
}
define_view(
    "sys.master_files",
    _databases,
    database_id=(INT, lambda row: row.database.database_id),
    **_FILE_FIELDS,
)
define_view(
    "sys.database_files",
    lambda viewer: [row for row in _databases(viewer) if row.database is viewer.database],
    **_FILE_FIELDS,
)
define_view(
    "sys.filegroups",
    lambda viewer: [viewer.database],
    name=(SYSNAME, "PRIMARY"),
    data_space_id=(INT, 1),
    is_default=(BIT, 1),
)
define_view(
    "sys.servers",
    lambda viewer: [viewer.session.server],
    server_id=(INT, 0),
    name=(SYSNAME, SERVER_NAME),
    is_linked=(BIT, 0),
)
define_view(
    "sys.messages",
    lambda viewer: list(viewer.session.server.messages.items()),
    message_id=(INT, lambda message: message[0]),
    language_id=(SMALLINT, _ENGLISH),
    text=(nvarchar(2048), lambda message: message[1]),
)

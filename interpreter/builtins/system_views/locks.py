"""Views of the locks that are held and wanted, and of who waits for whom."""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.engine.application_locks import ApplicationLock
from dialogsql.engine.broker.endpoints import Group
from dialogsql.engine.clients import Client
from dialogsql.engine.databases import Database
from dialogsql.engine.isolation.locking import RangeLocks
from dialogsql.engine.lock_modes import Mode, strongest
from dialogsql.engine.locks import Lockable, Request
from dialogsql.engine.rows import Definition, EndOfTable, RowStore, StoredRow
from dialogsql.interpreter.catalog.system_views import Viewer, define_view
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.values.types import BIGINT, INT, SMALLINT, nvarchar

_WORD = nvarchar(60)
_CODES = {
    Mode.ACCESS_SHARE: "Sch-S",
    Mode.KEY_SHARE: "S",
    Mode.INTENT_SHARED: "IS",
    Mode.SHARED: "S",
    Mode.UPDATE: "U",
    Mode.INTENT_EXCLUSIVE: "IX",
    Mode.SHARE_UPDATE_EXCLUSIVE: "IX",
    Mode.SHARED_INTENT_EXCLUSIVE: "SIX",
    Mode.EXCLUSIVE: "X",
    Mode.KEY_UPDATE: "X",
    Mode.ACCESS_EXCLUSIVE: "Sch-M",
}


class LockRow(NamedTuple):
    client: Client
    thing: Lockable
    modes: int
    status: str  # GRANT, WAIT, or CONVERT for a wait to strengthen a lock
    is_sessions_own: bool
    database: Database
    table: Table | None


def lock_rows(viewer: Viewer) -> Iterator[LockRow]:
    engine = viewer.session.engine
    tables = {
        each.storage.store.definition: each
        for database in engine.databases.all(None)
        for reader in (viewer.transaction, None)
        for each in database.objects.all(reader)
        if isinstance(each, Table)
    }
    for session in list(viewer.session.server.sessions.values()):
        wanted = engine.locks.waiting.get(session.client)
        for owner in (session.transaction, session.owned.lasting_locks):
            entries = [(each, engine.locks.modes_of(owner, each), "GRANT") for each in owner.locks]
            if wanted is not None and wanted.transaction is owner:
                status = "CONVERT" if wanted.thing in owner.locks else "WAIT"
                entries.append((wanted.thing, wanted.mode, status))
            for thing, modes, status in entries:
                store = _store_of(thing)
                table = None if store is None else tables.get(store.definition)
                home = thing.service.database if isinstance(thing, Group) else session.database
                is_own = owner is not session.transaction
                database = home if table is None else table.database
                yield LockRow(session.client, thing, modes, status, is_own, database, table)


def _store_of(thing: Lockable) -> RowStore | None:
    is_of_table = isinstance(thing, StoredRow | Definition | EndOfTable | RangeLocks)
    return getattr(thing, "store", None) if is_of_table else None


def _resource_type(row: LockRow) -> str:
    match row.thing:
        case Definition():
            return "OBJECT"
        case StoredRow(store=store):
            return "KEY" if store.indexes else "RID"
        case EndOfTable() | RangeLocks():
            return "KEY"
        case ApplicationLock():
            return "APPLICATION"
    return "METADATA"


def _description(row: LockRow) -> str:
    """A row is told by its primary key, which is more use than SQL Server's hash of it."""
    thing = row.thing
    if isinstance(thing, StoredRow) and row.table is not None:
        shape, values = row.table.shape, thing.committed or thing.pending
        primary = next((key.columns for key in shape.keys if key.kind == "PRIMARY KEY"), ())
        if values is not None and primary:
            key = ", ".join(f"{shape.columns[each].name} = {values[each]}" for each in primary)
            return f"{thing.describe()} ({key})"[:256]
    return thing.describe()[:256]


def _mode_code(thing: Lockable, modes: int) -> str:
    code = _CODES[strongest(modes)]
    if isinstance(thing, RangeLocks):
        return "RangeS-S" if code == "X" else "RangeI-N"  # a writer waits for the owner
    if isinstance(thing, EndOfTable):
        return f"RangeS-{code}"
    if code == "IX" and modes & (Mode.SHARED | Mode.UPDATE):
        return "UIX" if modes & Mode.UPDATE else "SIX"
    return code


define_view(
    "sys.dm_tran_locks",
    lock_rows,
    resource_type=(_WORD, _resource_type),
    resource_subtype=(_WORD, lambda row: "CONVERSATION_GROUP" * isinstance(row.thing, Group)),
    resource_database_id=(INT, lambda row: row.database.database_id),
    resource_description=(nvarchar(256), _description),
    resource_associated_entity_id=(BIGINT, lambda row: row.table.object_id if row.table else 0),
    resource_lock_partition=(INT, 0),
    request_mode=(_WORD, lambda row: _mode_code(row.thing, row.modes)),
    request_type=(_WORD, "LOCK"),
    request_status=(_WORD, lambda row: row.status),
    request_reference_count=(SMALLINT, 1),
    request_session_id=(INT, lambda row: row.client.pid),
    request_exec_context_id=(INT, 0),
    request_request_id=(INT, 0),
    request_owner_type=(_WORD, lambda row: "SESSION" if row.is_sessions_own else "TRANSACTION"),
)


class _Blocked(NamedTuple):
    request: Request
    blocker: Client


def _blocked(viewer: Viewer) -> list[_Blocked]:
    locks = viewer.session.engine.locks
    return [
        _Blocked(request, blocker)
        for request in locks.waiting.values()
        for blocker in dict.fromkeys(locks.blockers(request))
    ]


def wait_type(request: Request) -> str:
    code = _mode_code(request.thing, request.mode).upper()
    return "LCK_M_" + code.replace("RANGEI-N", "RIn_NL").replace("RANGES", "RS").replace("-", "_")


define_view(
    "sys.dm_os_waiting_tasks",
    _blocked,
    session_id=(SMALLINT, lambda row: row.request.client.pid),
    exec_context_id=(INT, 0),
    wait_type=(_WORD, lambda row: wait_type(row.request)),
    blocking_session_id=(SMALLINT, lambda row: row.blocker.pid),
    resource_description=(nvarchar(3072), lambda row: row.request.thing.describe()),
)

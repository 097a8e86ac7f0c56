"""Views of the sessions: what each is doing, which locks it has, and its settings."""

from collections.abc import Iterator
from datetime import UTC

from dialogsql.engine.application_locks import ApplicationLock
from dialogsql.engine.clock import as_datetime
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import Lockable
from dialogsql.engine.rows import Definition
from dialogsql.interpreter.builtins.postgres.views.defining import view
from dialogsql.interpreter.builtins.system_views.locks import LockRow, lock_rows
from dialogsql.interpreter.catalog.postgres_names import user_of
from dialogsql.interpreter.catalog.system_views import Viewer
from dialogsql.interpreter.runtime.session import Session

_MODES = {
    Mode.ACCESS_SHARE: "AccessShareLock",
    Mode.INTENT_SHARED: "RowShareLock",
    Mode.INTENT_EXCLUSIVE: "RowExclusiveLock",
    Mode.SHARED: "ShareLock",
    Mode.SHARE_UPDATE_EXCLUSIVE: "ShareUpdateExclusiveLock",
    Mode.SHARED_INTENT_EXCLUSIVE: "ShareRowExclusiveLock",
    Mode.EXCLUSIVE: "ExclusiveLock",
    Mode.ACCESS_EXCLUSIVE: "AccessExclusiveLock",
}


def _state(session: Session) -> str:
    if session.is_busy:
        return "active"
    if session.control.is_failed:
        return "idle in transaction (aborted)"
    return "idle in transaction" if session.control.depth else "idle"


def _lock_type(thing: Lockable) -> str:
    """PostgreSQL keeps a row's lock in the row, and a session waits for the one that holds it."""
    if isinstance(thing, ApplicationLock):
        return "advisory"
    return "relation" if isinstance(thing, Definition) else "transactionid"


def _wait(session: Session) -> tuple[str | None, str | None]:
    if not session.is_busy:
        return "Client", "ClientRead"
    if request := session.engine.locks.waiting.get(session.client):
        return "Lock", _lock_type(request.thing)
    wait = session.running.task and session.running.task.wait
    return ("Timeout", "PgSleep") if "pg_sleep" in str(wait) else (None, None)


def _query(session: Session) -> str:
    statement = session.running.top_statement
    return "" if statement is None else statement.span.text


view(
    "pg_stat_activity",
    lambda viewer: viewer.session.server.sessions.values(),
    datid=("oid", lambda session: session.database.database_id),
    datname=("name", lambda session: session.database.name),
    pid=("int4", lambda session: session.client.pid),
    usename=("name", user_of),
    application_name=("text", lambda session: session.settings.read("application_name")),
    backend_start=("timestamptz", lambda session: as_datetime(session.opened).replace(tzinfo=UTC)),
    xact_start=("timestamptz", lambda session: session.control.now),
    query_start=("timestamptz", lambda session: session.running.started),
    wait_event_type=("text", lambda session: _wait(session)[0]),
    wait_event=("text", lambda session: _wait(session)[1]),
    state=("text", _state),
    query=("text", _query),
    backend_type=(
        "text",
        lambda session: "background worker" if session.client.is_background else "client backend",
    ),
)


def _locks(viewer: Viewer) -> Iterator[LockRow]:
    """One for each mode. A lock on a row shows only while it is waited for."""
    for row in lock_rows(viewer):
        if _lock_type(row.thing) != "transactionid":
            yield from (row._replace(modes=mode) for mode in _MODES if mode & row.modes)
        elif row.status != "GRANT":
            yield row._replace(modes=Mode.SHARED, table=None)


def _key_part(row: LockRow, position: int) -> int | None:
    """An advisory lock's key: its upper half, its lower half, and how many numbers it was."""
    key = row.thing.name if isinstance(row.thing, ApplicationLock) else ""
    if isinstance(key, str):
        return None
    halves = key if len(key) == 2 else (key[0] >> 32, key[0])
    return (*halves, len(key))[position] % 2**32


view(
    "pg_locks",
    _locks,
    locktype=("text", lambda row: _lock_type(row.thing)),
    database=("oid", lambda row: row.database.database_id),
    relation=("oid", lambda row: row.table.object_id if row.table else None),
    classid=("oid", lambda row: _key_part(row, 0)),
    objid=("oid", lambda row: _key_part(row, 1)),
    objsubid=("int2", lambda row: _key_part(row, 2)),
    pid=("int4", lambda row: row.client.pid),
    mode=("text", lambda row: _MODES[row.modes]),
    granted=("bool", lambda row: row.status == "GRANT"),
)
view(
    "pg_settings",
    lambda viewer: sorted(viewer.session.settings.all().items()),
    name=("text", lambda pair: pair[0]),
    setting=("text", lambda pair: pair[1]),
)

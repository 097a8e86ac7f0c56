"""Views of what is running now, across all databases: sessions, monitors and their readers."""

from typing import NamedTuple

from dialogsql.engine.broker.activation import Monitor, Reader
from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.system_views.broker_objects import principal_id
from dialogsql.interpreter.system_views.registry import Field, Viewer, define_view, moment
from dialogsql.interpreter.values.types import BIT, DATETIME, INT, SMALLINT, SYSNAME, nvarchar


class _Watched(NamedTuple):
    queue: Queue
    monitor: Monitor


class _Activated(NamedTuple):
    queue: Queue
    client: Client
    reader: Reader


def _monitors(viewer: Viewer) -> list[_Watched]:
    return [
        _Watched(queue, queue.monitor)
        for database in viewer.session.engine.databases.all(None)
        for queue in database.objects.all(None)
        if isinstance(queue, Queue) and queue.monitor is not None
    ]


def _procedure_name(row: _Activated) -> str | None:
    procedure = row.reader.activation.procedure
    return None if procedure is None else procedure.quoted


define_view(
    "sys.dm_broker_queue_monitors",
    _monitors,
    database_id=(INT, lambda row: row.queue.database.database_id),
    queue_id=(INT, lambda row: row.queue.object_id),
    state=(nvarchar(32), lambda row: row.monitor.state.name),
    last_empty_rowset_time=(DATETIME, lambda row: moment(row.monitor.last_empty)),
    last_activated_time=(DATETIME, lambda row: moment(row.monitor.last_activated)),
    tasks_waiting=(INT, lambda row: len(row.queue.waiting)),
)
define_view(
    "sys.dm_broker_activated_tasks",
    lambda viewer: [
        _Activated(queue, client, reader)
        for queue, monitor in _monitors(viewer)
        for client, reader in monitor.readers.items()
    ],
    spid=(INT, lambda row: row.client.pid),
    database_id=(SMALLINT, lambda row: row.queue.database.database_id),
    queue_id=(INT, lambda row: row.queue.object_id),
    procedure_name=(nvarchar(650), _procedure_name),
    execute_as=(INT, lambda row: principal_id(row.queue, row.reader.activation.execute_as)),
)


def _sessions(viewer: Viewer) -> list[Session]:
    return list(viewer.session.server.sessions.values())


def _blocker(session: Session) -> int:
    wait = None if session.task is None else session.task.wait
    holders = [] if wait is None else wait.holders()
    return holders[0].pid if holders else 0


def _status(session: Session) -> str:
    if session.task is None or session.task.is_done:
        return "sleeping"
    return "running" if session.task.wait is None else "suspended"


_SESSION_ID: Field = (SMALLINT, lambda session: session.client.pid)
_DATABASE_ID: Field = (SMALLINT, lambda session: session.database.database_id)
_OPEN_TRANSACTIONS: Field = (INT, lambda session: session.control.depth)

define_view(
    "sys.dm_exec_sessions",
    _sessions,
    session_id=_SESSION_ID,
    login_time=(DATETIME, lambda session: moment(session.opened)),
    host_name=(SYSNAME, SERVER_NAME),
    program_name=(SYSNAME, lambda session: session.name),
    login_name=(SYSNAME, "sa"),
    status=(nvarchar(30), lambda session: "running" if session.is_busy else "sleeping"),
    is_user_process=(BIT, lambda session: not session.client.is_background),
    original_login_name=(SYSNAME, "sa"),
    database_id=_DATABASE_ID,
    open_transaction_count=_OPEN_TRANSACTIONS,
)
define_view(
    "sys.dm_exec_requests",
    lambda viewer: [session for session in _sessions(viewer) if session.is_busy],
    session_id=_SESSION_ID,
    request_id=(INT, 0),
    status=(nvarchar(30), _status),
    database_id=_DATABASE_ID,
    blocking_session_id=(SMALLINT, _blocker),
    wait_resource=(nvarchar(256), lambda each: each.task.wait.awaited if each.task.wait else ""),
    open_transaction_count=_OPEN_TRANSACTIONS,
)
define_view(
    "sys.sysprocesses",
    _sessions,
    spid=_SESSION_ID,
    blocked=(SMALLINT, _blocker),
    dbid=_DATABASE_ID,
    login_time=(DATETIME, lambda session: moment(session.opened)),
    open_tran=_OPEN_TRANSACTIONS,
    status=(nvarchar(30), _status),
    hostname=(SYSNAME, SERVER_NAME),
    program_name=(SYSNAME, lambda session: session.name),
    loginame=(SYSNAME, "sa"),
)

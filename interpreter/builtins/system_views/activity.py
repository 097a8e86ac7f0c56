"""Views of what is running now, across all databases: sessions, monitors and their readers."""

import re
from typing import NamedTuple

from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.broker.queues import Monitor, Queue, Reader
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MILLISECOND
from dialogsql.grammar import nodes
from dialogsql.interpreter.builtins.system_views.broker_objects import principal_id
from dialogsql.interpreter.builtins.system_views.locks import wait_type
from dialogsql.interpreter.catalog.routines import handle_of
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view, moment
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    INT,
    SMALLINT,
    SYSNAME,
    nvarchar,
    varbinary,
)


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


def blocker_of(session: Session) -> int:
    wait = None if session.running.task is None else session.running.task.wait
    holders = [] if wait is None else wait.holders()
    return holders[0].pid if holders else 0


def status_of(session: Session) -> str:
    if session.running.task is None or session.running.task.is_done:
        return "sleeping"
    return "running" if session.running.task.wait is None else "suspended"


def _wait_type(session: Session) -> str | None:
    if (request := session.engine.locks.waiting.get(session.client)) is not None:
        return wait_type(request)
    wait = None if session.running.task is None else session.running.task.wait
    if wait is None:
        return None
    return "BROKER_RECEIVE_WAITFOR" if isinstance(wait.subject, Queue) else "WAITFOR"


def _lock_timeout(session: Session) -> int:
    timeout = session.client.lock_timeout
    return -1 if timeout is None else timeout // MILLISECOND


_LEVEL: Field = (SMALLINT, lambda session: session.isolation.regime(session.dialect).level.value)


def _command(session: Session) -> str | None:
    statement = session.running.statement
    if not isinstance(statement, nodes.Statement):
        return None if statement is None else "CONDITIONAL"
    return next(re.finditer(r"\w+", statement.span.text))[0].upper()


def _offset(session: Session, edge: str) -> int:
    """In bytes of UTF-16, into the text that sys.dm_exec_sql_text gives."""
    statement = session.running.statement
    return 0 if statement is None else 2 * int(getattr(statement.span, edge))


_SQL_HANDLE: Field = (varbinary(64), handle_of)
_SESSION_ID: Field = (SMALLINT, lambda session: session.client.pid)
_HOST: Field = (SYSNAME, lambda session: session.owned.login.host or SERVER_NAME)
_PROGRAM: Field = (SYSNAME, lambda session: session.owned.login.program or session.name)
_DATABASE_ID: Field = (SMALLINT, lambda session: session.database.database_id)
_OPEN_TRANSACTIONS: Field = (INT, lambda session: session.control.depth)

define_view(
    "sys.dm_exec_sessions",
    _sessions,
    session_id=_SESSION_ID,
    login_time=(DATETIME, lambda session: moment(session.opened)),
    host_name=_HOST,
    program_name=_PROGRAM,
    login_name=(SYSNAME, "sa"),
    status=(nvarchar(30), lambda session: "running" if session.is_busy else "sleeping"),
    is_user_process=(BIT, lambda session: not session.client.is_background),
    transaction_isolation_level=_LEVEL,
    lock_timeout=(INT, _lock_timeout),
    deadlock_priority=(INT, lambda session: session.client.deadlock_priority),
    original_login_name=(SYSNAME, "sa"),
    database_id=_DATABASE_ID,
    open_transaction_count=_OPEN_TRANSACTIONS,
)
define_view(
    "sys.dm_exec_requests",
    lambda viewer: [session for session in _sessions(viewer) if session.is_busy],
    session_id=_SESSION_ID,
    request_id=(INT, 0),
    status=(nvarchar(30), status_of),
    database_id=_DATABASE_ID,
    blocking_session_id=(SMALLINT, blocker_of),
    wait_type=(nvarchar(60), _wait_type),
    transaction_isolation_level=_LEVEL,
    command=(nvarchar(32), _command),
    sql_handle=_SQL_HANDLE,
    statement_start_offset=(INT, lambda session: _offset(session, "start")),
    statement_end_offset=(INT, lambda session: _offset(session, "end") - 2),
    wait_resource=(
        nvarchar(256),
        lambda each: each.running.task.wait.awaited if each.running.task.wait else "",
    ),
    open_transaction_count=_OPEN_TRANSACTIONS,
)
define_view(
    "sys.sysprocesses",
    _sessions,
    spid=_SESSION_ID,
    blocked=(SMALLINT, blocker_of),
    dbid=_DATABASE_ID,
    login_time=(DATETIME, lambda session: moment(session.opened)),
    open_tran=_OPEN_TRANSACTIONS,
    status=(nvarchar(30), status_of),
    hostname=_HOST,
    program_name=_PROGRAM,
    loginame=(SYSNAME, "sa"),
    sql_handle=_SQL_HANDLE,
)

define_view(
    "sys.dm_exec_connections",
    lambda viewer: [each for each in _sessions(viewer) if not each.client.is_background],
    session_id=(INT, lambda session: session.client.pid),
    most_recent_session_id=(INT, lambda session: session.client.pid),
    connect_time=(DATETIME, lambda session: moment(session.opened)),
    most_recent_sql_handle=_SQL_HANDLE,
)

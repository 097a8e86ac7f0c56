"""Functions and @@variables that read the running session."""

from collections.abc import Callable

from dialogsql.engine.application_locks import COMPATIBLE_MODES, lock_named
from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.registry import ANY, scalar
from dialogsql.interpreter.postgres_settings import FIXED_SETTINGS, all_settings, read_setting
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SQL_VARIANT,
    SYSNAME,
    TEXT,
    VOID,
    SqlType,
    Value,
    nvarchar,
    varbinary,
)

_XACT_ABORT_OPTION = 16384
_USUAL_OPTIONS = 5496
_SERVER_PROPERTIES = {
    "collation": "SQL_Latin1_General_CP1_CI_AS",
    "edition": "dialogsql",
    "engineedition": 3,
    "instancedefaultdatapath": "memory:\\",
    "instancedefaultlogpath": "memory:\\",
    "isclustered": 0,
    "ishadrenabled": 0,
    "machinename": SERVER_NAME,
    "productmajorversion": "16",
    "productlevel": "RTM",
    "productversion": "16.0.0.0",
    "servername": SERVER_NAME,
}


def _reading(name: str, returns: SqlType, read: Callable[[Frame], Value], help: str) -> None:
    scalar(name, returns=returns, needs_frame=True, help=help)(read)


def _fixed(name: str, returns: SqlType, value: Value) -> None:
    _reading(name, returns, lambda frame: value, f"Always {value}.")


def _of_error(name: str, returns: SqlType, read: Callable[[SqlError], Value], what: str) -> None:
    def read_caught(frame: Frame) -> Value:
        return read(frame.session.caught[-1]) if frame.session.caught else None

    _reading(name, returns, read_caught, f"In CATCH, the error's {what}. Elsewhere, NULL.")


def _xact_state(frame: Frame) -> int:
    control = frame.session.control
    return -1 if control.is_doomed else min(control.depth, 1)


def _lock_timeout(frame: Frame) -> int:
    timeout = frame.session.client.lock_timeout
    return -1 if timeout is None else timeout // MILLISECOND


def _row_count(frame: Frame) -> int:
    return frame.session.row_count


_reading("@@ROWCOUNT", INT, _row_count, "How many rows the last statement read or changed.")
_reading("ROWCOUNT_BIG", BIGINT, _row_count, "@@ROWCOUNT as a bigint.")
_reading("@@ERROR", INT, lambda f: f.session.last_error, "The last statement's error number, or 0.")
_reading("@@TRANCOUNT", INT, lambda f: f.session.control.depth, "How deeply transactions nest now.")
_reading("XACT_STATE", SMALLINT, _xact_state, "1 in a transaction, -1 in a doomed one, else 0.")
_reading("@@SPID", SMALLINT, lambda f: f.session.client.pid, "This session's number.")
_reading("@@NESTLEVEL", INT, lambda f: len(f.session.calls), "How deeply routines nest now.")
_reading("@@PROCID", INT, lambda f: f.routine and f.routine.object_id, "The running routine's id.")
_reading("@@LOCK_TIMEOUT", INT, _lock_timeout, "SET LOCK_TIMEOUT's milliseconds, or -1.")
_reading(
    "@@OPTIONS",
    INT,
    lambda frame: _USUAL_OPTIONS + _XACT_ABORT_OPTION * frame.session.options.xact_abort,
    "The SET options, as bits.",
)
_reading(
    "CONTEXT_INFO", varbinary(128), lambda f: f.session.context_info, "SET CONTEXT_INFO's value."
)

_of_error("ERROR_NUMBER", INT, lambda error: error.number, "number")
_of_error("ERROR_MESSAGE", nvarchar(4000), lambda error: error.message, "text")
_of_error("ERROR_SEVERITY", INT, lambda error: error.severity, "severity")
_of_error("ERROR_STATE", INT, lambda error: error.state, "state")
_of_error("ERROR_LINE", INT, lambda error: error.batch_line, "line in its batch or routine")
_of_error("ERROR_PROCEDURE", SYSNAME, lambda error: error.procedure or None, "routine")

for _name in ("@@SERVERNAME", "@@SERVICENAME", "@@VERSION", "HOST_NAME", "APP_NAME"):
    _fixed(_name, SYSNAME, SERVER_NAME)
for _name in ("SYSTEM_USER", "ORIGINAL_LOGIN"):
    _fixed(_name, SYSNAME, "sa")
for _name in ("USER", "CURRENT_USER", "SESSION_USER"):
    _fixed(_name, SYSNAME, "dbo")
_fixed("@@LANGUAGE", SYSNAME, "us_english")
_fixed("@@DATEFIRST", INT, 7)
_fixed("@@MAX_PRECISION", INT, 38)
_fixed("@@MICROSOFTVERSION", INT, 16 << 24)
_fixed("ORIGINAL_DB_NAME", SYSNAME, "master")
_fixed("HOST_ID", SYSNAME, "1")
_fixed("version", TEXT, f"PostgreSQL {FIXED_SETTINGS['server_version']}")


def _for_anyone(name: str, returns: SqlType, value: Value) -> None:
    """Permissions are not checked, so everyone is the administrator."""
    shown = f"0x{value.hex()}" if isinstance(value, bytes) else "NULL" if value is None else value

    @scalar(name, ANY, returns=returns, takes_nulls=True, help=f"Always {shown}.")
    def answer(*arguments: Value) -> Value:
        return value


_for_anyone("SUSER_SNAME", SYSNAME, "sa")
_for_anyone("SUSER_NAME", SYSNAME, "sa")
_for_anyone("USER_NAME", SYSNAME, "dbo")
for _name in ("IS_MEMBER", "IS_ROLEMEMBER", "IS_SRVROLEMEMBER", "HAS_PERMS_BY_NAME"):
    _for_anyone(_name, INT, 1)
_for_anyone("SUSER_SID", varbinary(85), b"\x01")
_for_anyone("CONNECTIONPROPERTY", SQL_VARIANT, None)
_for_anyone("FULLTEXTSERVICEPROPERTY", INT, 0)


@scalar("SERVERPROPERTY", SYSNAME, returns=SQL_VARIANT, help="A fact about the server, or NULL.")
def server_property(name: str) -> Value:
    return _SERVER_PROPERTIES.get(name.lower())


@scalar(
    "SESSION_CONTEXT",
    SYSNAME,
    returns=SQL_VARIANT,
    needs_frame=True,
    help="The value that sp_set_session_context stored.",
)
def session_context(frame: Frame, key: str) -> Value:
    return frame.session.context.get(key)


@scalar(
    "current_setting", TEXT, BOOLEAN, returns=TEXT, needs_frame=True, help="What SHOW would show."
)
def current_setting(frame: Frame, name: str, missing_ok: bool = False) -> str | None:
    if missing_ok and name.lower() not in all_settings(frame.session):
        return None
    return read_setting(frame.session, name)


@scalar(
    "APPLOCK_MODE",
    SYSNAME,
    NVARCHAR_MAX,
    returns=nvarchar(32),
    needs_frame=True,
    help="The mode in which this session holds an application lock, or NoLock.",
)
def applock_mode(frame: Frame, principal: str, resource: str, owner: str) -> str:
    from dialogsql.interpreter.system_procedures import lock_owner

    lock = lock_named(frame.session.database.application_locks, resource)
    grant = lock.grant_to(lock_owner(frame.session, owner))
    return min(grant.modes, key=lambda mode: len(COMPATIBLE_MODES[mode])) if grant else "NoLock"


@scalar(
    "APPLOCK_TEST",
    SYSNAME,
    NVARCHAR_MAX,
    returns=SMALLINT,
    needs_frame=True,
    help="1 if an application lock could be had without a wait, else 0.",
)
def applock_test(frame: Frame, principal: str, resource: str, mode: str, owner: str) -> int:
    from dialogsql.interpreter.system_procedures import lock_mode, lock_owner

    lock = lock_named(frame.session.database.application_locks, resource)
    return int(not lock.conflicts(lock_owner(frame.session, owner), lock_mode(mode)))


@scalar(
    "pg_advisory_unlock_all",
    returns=VOID,
    needs_frame=True,
    help="Releases the application locks that the session owns.",
)
def pg_advisory_unlock_all(frame: Frame) -> str:
    frame.session.lasting_locks.rollback()
    return ""

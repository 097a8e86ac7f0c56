"""Functions and @@variables that read the running session."""

from collections.abc import Callable

from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import ANY, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.postgres_settings import FIXED_SETTINGS
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    INT,
    SERVER_COLLATION,
    SMALLINT,
    SQL_VARIANT,
    SYSNAME,
    TEXT,
    SqlType,
    Value,
    nvarchar,
    varbinary,
)

# Drivers look for the first word, and for the number after the dash.
_TSQL_VERSION = f"Microsoft SQL Server as {SERVER_NAME} imitates it - 16.0.0.0"
_OPTION_BITS = {
    "implicit_transactions": 2,
    "cursor_close_on_commit": 4,
    "no_count": 512,
    "xact_abort": 16384,
}
_USUAL_OPTIONS = 5496
_SERVER_PROPERTIES = {
    "collation": SERVER_COLLATION,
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
    scalar(name, returns=returns, help=help)(read)


def _fixed(name: str, returns: SqlType, value: Value) -> None:
    _reading(name, returns, lambda frame: value, f"Always {value}.")


def _of_error(name: str, returns: SqlType, read: Callable[[SqlError], Value], what: str) -> None:
    def read_caught(frame: Frame) -> Value:
        return read(frame.session.errors.caught[-1]) if frame.session.errors.caught else None

    _reading(name, returns, read_caught, f"In CATCH, the error's {what}. Elsewhere, NULL.")


def _xact_state(frame: Frame) -> int:
    control = frame.session.control
    return -1 if control.is_doomed else min(control.depth, 1)


def _lock_timeout(frame: Frame) -> int:
    timeout = frame.session.client.lock_timeout
    return -1 if timeout is None else timeout // MILLISECOND


def _options(frame: Frame) -> int:
    options = frame.session.options
    return _USUAL_OPTIONS + sum(bit for name, bit in _OPTION_BITS.items() if getattr(options, name))


def _row_count(frame: Frame) -> int:
    return frame.session.last.row_count


_reading("@@ROWCOUNT", INT, _row_count, "How many rows the last statement read or changed.")
_reading("ROWCOUNT_BIG", BIGINT, _row_count, "@@ROWCOUNT as a bigint.")
_reading(
    "@@ERROR",
    INT,
    lambda frame: frame.session.last.error_number,
    "The last statement's error number, or 0.",
)
_reading(
    "@@TRANCOUNT",
    INT,
    lambda frame: frame.session.control.depth,
    "How deeply transactions nest now.",
)
_reading("XACT_STATE", SMALLINT, _xact_state, "1 in a transaction, -1 in a doomed one, else 0.")
_reading("@@SPID", SMALLINT, lambda frame: frame.session.client.pid, "This session's number.")
_reading(
    "@@NESTLEVEL", INT, lambda frame: len(frame.session.calls), "How deeply routines nest now."
)
_reading(
    "@@PROCID",
    INT,
    lambda frame: frame.routine and frame.routine.object_id,
    "The running routine's id.",
)
_reading("@@LOCK_TIMEOUT", INT, _lock_timeout, "SET LOCK_TIMEOUT's milliseconds, or -1.")
_reading(
    "@@OPTIONS",
    INT,
    _options,
    "The SET options, as bits.",
)
_reading(
    "CONTEXT_INFO",
    varbinary(128),
    lambda frame: frame.session.owned.context_info,
    "SET CONTEXT_INFO's value.",
)

_of_error("ERROR_NUMBER", INT, lambda error: error.number, "number")
_of_error("ERROR_MESSAGE", nvarchar(4000), lambda error: error.message, "text")
_of_error("ERROR_SEVERITY", INT, lambda error: error.severity, "severity")
_of_error("ERROR_STATE", INT, lambda error: error.state, "state")
_of_error("ERROR_LINE", INT, lambda error: error.batch_line, "line in its batch or routine")
_of_error("ERROR_PROCEDURE", SYSNAME, lambda error: error.procedure or None, "routine")

for _name in ("@@SERVERNAME", "@@SERVICENAME"):
    _fixed(_name, SYSNAME, SERVER_NAME)
_reading(
    "@@VERSION",
    nvarchar(300),
    lambda frame: _TSQL_VERSION if frame.session.dialect.name == "tsql" else SERVER_NAME,
    "The server's name, and in the tsql dialect the version of SQL Server that it imitates.",
)
_reading(
    "APP_NAME",
    SYSNAME,
    lambda frame: frame.session.owned.login.program or SERVER_NAME,
    "The program that a SQL Server client named at its login, or dialogsql.",
)
_reading(
    "HOST_NAME",
    SYSNAME,
    lambda frame: frame.session.owned.login.host or SERVER_NAME,
    "The machine that a SQL Server client named at its login, or dialogsql.",
)
_reading(
    "ORIGINAL_DB_NAME",
    SYSNAME,
    lambda frame: frame.session.owned.login.database,
    "The database that a SQL Server client logged in to, or master.",
)
for _name in ("SYSTEM_USER", "ORIGINAL_LOGIN"):
    _fixed(_name, SYSNAME, "sa")
for _name in ("USER", "CURRENT_USER", "SESSION_USER"):
    _fixed(_name, SYSNAME, "dbo")
_fixed("@@LANGUAGE", SYSNAME, "us_english")
_fixed("@@DATEFIRST", INT, 7)
_fixed("@@MAX_PRECISION", INT, 38)
_fixed("@@MICROSOFTVERSION", INT, 16 << 24)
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
    help="The value that sp_set_session_context stored.",
)
def session_context(frame: Frame, key: str) -> Value:
    return frame.session.owned.context.get(key)


@scalar("current_setting", TEXT, BOOLEAN, returns=TEXT, help="What SHOW would show.")
def current_setting(frame: Frame, name: str, missing_ok: bool = False) -> str | None:
    if missing_ok and name.lower() not in frame.session.settings.all():
        return None
    return frame.session.settings.read(name)

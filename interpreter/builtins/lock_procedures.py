"""Application locks, and sp_who, which shows who blocks whom."""

from collections.abc import Sequence

from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.clock import MILLISECOND, as_datetime
from dialogsql.engine.deadlocks import DEADLOCK
from dialogsql.engine.errors import SqlError
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import LOCK_TIMEOUT
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.builtins.system_views.activity import blocker_of, status_of
from dialogsql.interpreter.catalog.system_procedures import procedure
from dialogsql.interpreter.runtime.handlers import keywords_of
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, SMALLINT, SYSNAME, Column, Value


@procedure(
    2,
    resource=NVARCHAR_MAX,
    lockmode=NVARCHAR_MAX,
    lockowner=NVARCHAR_MAX,
    locktimeout=INT,
    dbprincipal=NVARCHAR_MAX,
)
def sp_getapplock(
    session: Session,
    resource: str,
    lockmode: str,
    lockowner: str | None = None,
    locktimeout: int | None = None,
    **unused: Value,
) -> int:
    """0: granted. 1: granted after a wait. -1: timed out. -3: deadlock."""
    mode = lock_mode(lockmode)
    owner = lock_owner(session, lockowner)
    deadline = None
    if locktimeout is not None and locktimeout >= 0:
        deadline = session.engine.clock.now() + locktimeout * MILLISECOND
    try:
        waited = session.database.application_locks.named(resource).take(owner, mode, deadline)
    except SqlError as error:
        if error.number not in (LOCK_TIMEOUT, DEADLOCK):
            raise
        return -1 if error.number == LOCK_TIMEOUT else -3
    return int(waited)


@procedure(1, resource=NVARCHAR_MAX, lockowner=NVARCHAR_MAX, dbprincipal=NVARCHAR_MAX)
def sp_releaseapplock(
    session: Session, resource: str, lockowner: str | None = None, **unused: Value
) -> None:
    owner = lock_owner(session, lockowner)
    if not session.database.application_locks.named(resource).give_back(owner):
        raise SqlError(1223, f'application lock "{resource}" is not held', sqlstate="55000")


APPLOCK_MODES = {
    "IntentShared": Mode.INTENT_SHARED,
    "Shared": Mode.SHARED,
    "Update": Mode.UPDATE,
    "IntentExclusive": Mode.INTENT_EXCLUSIVE,
    "Exclusive": Mode.EXCLUSIVE,
}


def lock_mode(written: str | None) -> Mode:
    for name, mode in APPLOCK_MODES.items():
        if name.lower() == (written or "").lower():
            return mode
    message = f'"{written}" is not a mode of application locks'
    hint = f"The modes are {', '.join(APPLOCK_MODES)}."
    raise SqlError(15625, message, sqlstate="22023", hint=hint)


def lock_owner(session: Session, kind: str | None) -> Transaction:
    if (kind or "").lower() == "session":
        return session.owned.lasting_locks
    if not session.control.depth:
        hint = "BEGIN TRANSACTION first, or pass @LockOwner = 'Session'."
        raise SqlError(
            1227, "this application lock needs a transaction", sqlstate="25P01", hint=hint
        )
    return session.transaction


@procedure(0, loginame=SYSNAME)
def sp_who(session: Session, loginame: str | None = None) -> None:
    rows = [
        (
            each.client.pid,
            0,
            status_of(each),
            "sa",
            each.owned.login.host or SERVER_NAME,
            str(blocker_of(each)),
            each.database.name,
            _command(each),
            0,
        )
        for each in _sessions_named(loginame, session)
    ]
    names = "spid ecid status loginame hostname blk dbname cmd request_id"
    _show(session, names, ("spid", "ecid", "request_id"), rows)


@procedure(0, loginame=SYSNAME)
def sp_who2(session: Session, loginame: str | None = None) -> None:
    rows = [
        (
            str(each.client.pid),
            status_of(each).upper() if each.is_busy else "sleeping",
            "sa",
            each.owned.login.host or SERVER_NAME,
            str(blocker_of(each) or "."),
            each.database.name,
            _command(each),
            "0",
            "0",
            f"{as_datetime(each.opened):%m/%d %H:%M:%S}",
            each.owned.login.program or each.name,
            str(each.client.pid),
            "0",
        )
        for each in _sessions_named(loginame, session)
    ]
    names = (
        "SPID Status Login HostName BlkBy DBName Command CPUTime DiskIO LastBatch ProgramName "
        "SPID REQUESTID"
    )
    _show(session, names, (), rows)


def _sessions_named(wanted: str | None, asker: Session) -> list[Session]:
    """All of them, the active ones, or the one with a given number."""
    sessions = list(asker.server.sessions.values())
    word = (wanted or "sa").strip().lower()
    if word == "active":
        return [each for each in sessions if each.is_busy]
    if word.isdecimal():
        return [each for each in sessions if str(each.client.pid) == word]
    if word != "sa":
        raise SqlError(15007, f'"{wanted}" is not a login: everyone is sa', sqlstate="42704")
    return sessions


def _command(session: Session) -> str:
    statement = session.running.statement
    if not session.is_busy:
        return "AWAITING COMMAND"
    if isinstance(statement, nodes.Statement) and not isinstance(statement, nodes.Query):
        return keywords_of(statement)
    return "SELECT" if isinstance(statement, nodes.Query) else "CONDITIONAL"


def _show(
    session: Session, names: str, numbers: Sequence[str], rows: Sequence[Sequence[Value]]
) -> None:
    columns = [Column(name, SMALLINT if name in numbers else SYSNAME) for name in names.split()]
    session.emit(ResultSet(columns, rows))

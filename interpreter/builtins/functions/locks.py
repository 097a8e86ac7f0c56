"""Functions on locks: application locks, PostgreSQL's advisory locks, and who blocks whom."""

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.builtins.lock_procedures import APPLOCK_MODES, lock_mode, lock_owner
from dialogsql.interpreter.compiler.functions import scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.killing import kill
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SYSNAME,
    VOID,
    nvarchar,
)


@scalar(
    "APPLOCK_MODE",
    SYSNAME,
    NVARCHAR_MAX,
    returns=nvarchar(32),
    help="The mode in which this session holds an application lock, or NoLock.",
)
def applock_mode(frame: Frame, principal: str, resource: str, owner: str) -> str:
    lock = frame.session.database.application_locks.named(resource)
    held = frame.session.engine.locks.modes_of(lock_owner(frame.session, owner), lock)
    return next((name for name, mode in reversed(APPLOCK_MODES.items()) if mode & held), "NoLock")


@scalar(
    "APPLOCK_TEST",
    SYSNAME,
    NVARCHAR_MAX,
    returns=SMALLINT,
    help="1 if an application lock could be had without a wait, else 0.",
)
def applock_test(frame: Frame, principal: str, resource: str, mode: str, owner: str) -> int:
    session = frame.session
    lock = session.database.application_locks.named(resource)
    would_wait = session.engine.locks.would_wait(lock_owner(session, owner), lock, lock_mode(mode))
    return int(not would_wait)


def _key(first: int, second: int | None) -> tuple[int, ...]:
    return (first,) if second is None else (first, second)


def _define_advisory_locks(suffix: str, mode: Mode, *, lasts: bool) -> None:
    family = "advisory_lock" if lasts else "advisory_xact_lock"
    until = "it is unlocked" if lasts else "the transaction ends"
    what = f"{'a shared' if suffix else 'an exclusive'} lock on a number, until {until}"

    def owner(session: Session) -> Transaction:
        return session.owned.lasting_locks if lasts else session.transaction

    @scalar(f"pg_{family}{suffix}", BIGINT, returns=VOID, help=f"Waits for {what}.")
    def take(frame: Frame, key: int, second_key: int | None = None) -> str:
        lock = frame.session.database.application_locks.named(_key(key, second_key))
        lock.take(owner(frame.session), mode, None)
        return ""

    @scalar(f"pg_try_{family}{suffix}", BIGINT, returns=BOOLEAN, help=f"Takes {what}, if free.")
    def try_to_take(frame: Frame, key: int, second_key: int | None = None) -> bool:
        session = frame.session
        lock = session.database.application_locks.named(_key(key, second_key))
        is_free = not session.engine.locks.would_wait(owner(session), lock, mode)
        if is_free:
            lock.take(owner(session), mode, None)
        return is_free


def _define_advisory_unlock(suffix: str, mode: Mode) -> None:
    help = f"Undoes one pg_advisory_lock{suffix}."

    @scalar(f"pg_advisory_unlock{suffix}", BIGINT, returns=BOOLEAN, help=help)
    def unlock(frame: Frame, key: int, second_key: int | None = None) -> bool:
        session = frame.session
        lock = session.database.application_locks.named(_key(key, second_key))
        was_held = lock.give_back(session.owned.lasting_locks, mode)
        if not was_held:
            kind = "ShareLock" if suffix else "ExclusiveLock"
            session.warn(SqlWarning(f"you don't own a lock of type {kind}"))
        return was_held


for _suffix, _mode in (("", Mode.EXCLUSIVE), ("_shared", Mode.SHARED)):
    _define_advisory_locks(_suffix, _mode, lasts=True)
    _define_advisory_locks(_suffix, _mode, lasts=False)
    _define_advisory_unlock(_suffix, _mode)


@scalar(
    "pg_advisory_unlock_all",
    returns=VOID,
    help="Releases the advisory and application locks that the session owns.",
)
def pg_advisory_unlock_all(frame: Frame) -> str:
    frame.session.owned.lasting_locks.rollback()
    return ""


@scalar("pg_terminate_backend", INT, BIGINT, returns=BOOLEAN, help="Ends a session, as KILL does.")
def pg_terminate_backend(frame: Frame, pid: int, timeout: int = 0) -> bool:
    if timeout < 0:
        raise SqlError(UNNUMBERED, '"timeout" must not be negative', sqlstate="22003")
    if (victim := _session_with(pid, frame.session)) is not None:
        kill(victim, frame.session)
    return victim is not None


@scalar("pg_cancel_backend", INT, returns=BOOLEAN, help="Cancels a session's statement.")
def pg_cancel_backend(frame: Frame, pid: int) -> bool:
    if (victim := _session_with(pid, frame.session)) is not None:
        victim.cancel()
        frame.session.engine.scheduler.check_interruption()
    return victim is not None


def _session_with(pid: int, asker: Session) -> Session | None:
    found = asker.server.sessions.get(pid)
    if found is None:
        asker.warn(SqlWarning(f"PID {pid} is not a PostgreSQL backend process"))
    return found

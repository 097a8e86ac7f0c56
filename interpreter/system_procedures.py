"""The procedures that SQL Server ships: a few that work, some with no effect, the rest refused."""

from collections.abc import Callable
from typing import NamedTuple

from dialogsql.engine import application_locks
from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.locks import DEADLOCK, LOCK_TIMEOUT
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.arguments import match_arguments, missing_argument
from dialogsql.interpreter.dynamic_sql import run_text
from dialogsql.interpreter.expressions.compiler import compile_as
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import database_of
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, SQL_VARIANT, SqlType, Value

NO_EFFECT = frozenset(
    {
        "sp_addextendedproperty",
        "sp_addrole",
        "sp_addrolemember",
        "sp_addsrvrolemember",
        "sp_adduser",
        "sp_changedbowner",
        "sp_configure",
        "sp_db_vardecimal_storage_format",
        "sp_dbcmptlevel",
        "sp_dboption",
        "sp_delete_database_backuphistory",
        "sp_dropextendedproperty",
        "sp_droprolemember",
        "sp_droprole",
        "sp_dropuser",
        "sp_fulltext_database",
        "sp_grantdbaccess",
        "sp_procoption",
        "sp_recompile",
        "sp_refreshsqlmodule",
        "sp_refreshview",
        "sp_tableoption",
        "sp_updateextendedproperty",
        "sp_updatestats",
    }
)
_REFUSED = {
    "xp_": "an extended procedure",
    "sp_oa": "OLE automation",
    "sp_send_dbmail": "Database Mail",
    "sysmail_": "Database Mail",
    "sp_add_job": "an Agent job",
    "sp_add_schedule": "an Agent job",
    "sp_attach_schedule": "an Agent job",
    "sp_delete_job": "an Agent job",
    "sp_start_job": "an Agent job",
    "sp_update_job": "an Agent job",
    "sp_addlinked": "a linked server",
    "sp_rename": "renaming",
    "sp_help": "the help procedure",
    "sp_spaceused": "the help procedure",
    "sp_settriggerorder": "an order of triggers",
    "sp_msforeach": "a loop over databases or tables",
    "sp_who": "the help procedure",
}


class _Procedure(NamedTuple):
    parameters: dict[str, SqlType]
    required: int
    run: Callable[..., int | None]


_PROCEDURES: dict[str, _Procedure] = {}


def _procedure(
    required: int, **parameters: SqlType
) -> Callable[[Callable[..., int | None]], Callable[..., int | None]]:
    """Define a procedure, named as its function is, which takes the session and each value."""

    def register(run: Callable[..., int | None]) -> Callable[..., int | None]:
        keyed = {f"@{name}": each for name, each in parameters.items()}
        _PROCEDURES[run.__name__] = _Procedure(keyed, required, run)
        return run

    return register


def compile_system_procedure(
    name: nodes.Name, node: nodes.Execute, scope: Scope
) -> Evaluate | None:
    key = name.name.lower()
    if key == "sp_executesql":
        return _compile_executesql(name, node, scope)
    if key in NO_EFFECT:
        return lambda frame: 0
    for prefix, feature in _REFUSED.items():
        if key.startswith(prefix):
            raise at(name.span, unsupported(f"{feature} ({name.name})"))
    if key not in _PROCEDURES:
        return None
    procedure = _PROCEDURES[key]
    names = list(procedure.parameters)
    matched = match_arguments(key, names, node.arguments)
    for parameter in set(names[: procedure.required]).difference(matched):
        raise missing_argument(key, parameter)
    values = {
        parameter.removeprefix("@"): compile_as(each.value, procedure.parameters[parameter], scope)
        for parameter, each in matched.items()
    }

    def invoke(frame: Frame) -> int:
        given = {parameter: value.evaluate(frame) for parameter, value in values.items()}
        return procedure.run(scope.session, **given) or 0

    return invoke


def _compile_executesql(name: nodes.Name, node: nodes.Execute, scope: Scope) -> Evaluate:
    if not node.arguments:
        raise missing_argument("sp_executesql", "@stmt")
    texts = [compile_as(each.value, NVARCHAR_MAX, scope) for each in node.arguments[:2]]
    session = scope.session
    database = database_of(name, scope) or scope.database

    def invoke(frame: Frame) -> int:
        text, declarations = [each.evaluate(frame) or "" for each in texts] + [""] * (
            2 - len(texts)
        )
        usual, session.database = session.database, database
        try:
            run_text(text, node.span, scope, frame, declarations, node.arguments[2:])
        finally:
            session.database = usual
        return 0

    return invoke


@_procedure(2, key=NVARCHAR_MAX, value=SQL_VARIANT, read_only=INT)
def sp_set_session_context(session: Session, key: str, value: Value, read_only: int = 0) -> None:
    if read_only:
        raise unsupported("a read-only session context")
    session.context[key] = value


@_procedure(
    3,
    msgnum=INT,
    severity=INT,
    msgtext=NVARCHAR_MAX,
    lang=NVARCHAR_MAX,
    with_log=NVARCHAR_MAX,
    replace=NVARCHAR_MAX,
)
def sp_addmessage(session: Session, msgnum: int, msgtext: str, **unused: Value) -> None:
    session.server.messages[msgnum] = msgtext or ""


@_procedure(1, msgnum=INT, lang=NVARCHAR_MAX)
def sp_dropmessage(session: Session, msgnum: int, **unused: Value) -> None:
    session.server.messages.pop(msgnum, None)


@_procedure(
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
        locks = session.database.application_locks
        waited = application_locks.acquire(locks, resource, owner, mode, deadline)
    except SqlError as error:
        if error.number not in (LOCK_TIMEOUT, DEADLOCK):
            raise
        return -1 if error.number == LOCK_TIMEOUT else -3
    return int(waited)


@_procedure(1, resource=NVARCHAR_MAX, lockowner=NVARCHAR_MAX, dbprincipal=NVARCHAR_MAX)
def sp_releaseapplock(
    session: Session, resource: str, lockowner: str | None = None, **unused: Value
) -> None:
    owner = lock_owner(session, lockowner)
    lock = session.database.application_locks.get(resource)
    if lock is None or (grant := lock.grant_to(owner)) is None:
        raise SqlError(1223, f'application lock "{resource}" is not held', sqlstate="55000")
    grant.requests -= 1
    if not grant.requests:
        session.engine.locks.release(owner, grant)


def lock_mode(written: str | None) -> str:
    for mode in application_locks.COMPATIBLE_MODES:
        if mode.lower() == (written or "").lower():
            return mode
    message = f'"{written}" is not a mode of application locks'
    hint = f"The modes are {', '.join(application_locks.COMPATIBLE_MODES)}."
    raise SqlError(15625, message, sqlstate="22023", hint=hint)


def lock_owner(session: Session, kind: str | None) -> Transaction:
    if (kind or "").lower() == "session":
        return session.lasting_locks
    if not session.control.depth:
        hint = "BEGIN TRANSACTION first, or pass @LockOwner = 'Session'."
        raise SqlError(
            1227, "this application lock needs a transaction", sqlstate="25P01", hint=hint
        )
    return session.transaction

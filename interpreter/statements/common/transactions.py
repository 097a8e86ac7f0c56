"""The transaction statements of both families. `transaction_control` keeps their state."""

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import folded
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.isolation import Level, level_named
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import TSQL

_NO_TRANSACTION = SqlWarning("there is no transaction in progress", "25P01")
_LONGEST_NAME = 32


def set_isolation(words: str, scope: Scope) -> None:
    """SET TRANSACTION ISOLATION LEVEL, which each family has with a meaning of its own."""
    session, level = scope.session, level_named(words)
    is_postgres = scope.dialect.error_fails_transaction
    if session.isolation.is_in_block and (is_postgres or not session.calls):
        session.isolation.choose_for_block(level)
    elif is_postgres:
        message = "SET TRANSACTION can only be used in transaction blocks"
        session.warn(SqlWarning(message, "25P01"))
    else:
        session.isolation.choose(
            None if level is session.isolation.default and not session.calls else level
        )


def _name(name: nodes.Name | nodes.Variable, frame: Frame) -> str:
    text = frame.values[name.key] if isinstance(name, nodes.Variable) else name.name
    return str(text)[:_LONGEST_NAME]


@command(nodes.BeginTransaction, "BEGIN")
def begin(node: nodes.BeginTransaction, scope: Scope, frame: Frame) -> None:
    scope.session.control.begin(
        None if node.name is None else _name(node.name, frame), scope.dialect
    )


@command(nodes.StartTransaction, lambda node, session: node.tag)
def start(node: nodes.StartTransaction, scope: Scope, frame: Frame) -> None:
    control = scope.session.control
    if control.depth:
        scope.session.warn(SqlWarning("there is already a transaction in progress", "25001"))
    else:
        control.begin(dialect=scope.dialect.for_syntax(is_postgres=True))
    if node.read_only is not None:
        control.set_read_only(node.read_only)
    if node.isolation is not None:
        set_isolation(node.isolation, scope)


@command(nodes.Commit, lambda node, session: "ROLLBACK" if session.control.is_failed else "COMMIT")
def commit(node: nodes.Commit, scope: Scope, frame: Frame) -> None:
    control = scope.session.control
    if not _has_transaction(node, scope.session):
        return
    was_read_only, level = control.is_read_only, scope.session.isolation.regime(scope.dialect).level
    if control.is_failed:
        control.rollback()
    else:
        control.commit(whole=node.chain)
    if node.chain:
        _chain(scope.session, was_read_only, level)


@command(nodes.Rollback)
def rollback(node: nodes.Rollback, scope: Scope, frame: Frame) -> None:
    control = scope.session.control
    if not _has_transaction(node, scope.session):
        return
    name = None if node.name is None else _name(node.name, frame)
    if name is not None and (name != control.name or control.has_savepoint(name)):
        control.rollback_to(name, keep=False)
        return
    was_read_only, level = control.is_read_only, scope.session.isolation.regime(scope.dialect).level
    control.rollback()
    if node.chain:
        _chain(scope.session, was_read_only, level)


def _chain(session: Session, read_only: bool, level: Level) -> None:
    session.control.begin(dialect=session.dialect.for_syntax(is_postgres=True))
    session.control.set_read_only(read_only)
    session.isolation.choose_for_block(level)


def _has_transaction(node: nodes.Commit | nodes.Rollback, session: Session) -> bool:
    if session.control.depth:
        return True
    verb, number = ("COMMIT", 3902) if isinstance(node, nodes.Commit) else ("ROLLBACK", 3903)
    if node.chain:
        raise _outside_block(f"{verb} AND CHAIN")
    if not node.bare or node is not session.running.top_statement or session.dialect is TSQL:
        raise SqlError(number, f"{verb} has no matching BEGIN TRANSACTION", sqlstate="25P01")
    session.warn(_NO_TRANSACTION)
    return False


@command(nodes.SaveTransaction, "SAVEPOINT")
def save(node: nodes.SaveTransaction, scope: Scope, frame: Frame) -> None:
    if not scope.session.control.depth:
        raise SqlError(628, "SAVE TRANSACTION needs an open transaction", sqlstate="25P01")
    scope.session.control.save(_name(node.name, frame))


@command(nodes.Savepoint)
def savepoint(node: nodes.Savepoint, scope: Scope, frame: Frame) -> None:
    _require_block("SAVEPOINT", scope.session)
    scope.session.control.save(folded(node.name))


@command(nodes.ReleaseSavepoint, "RELEASE")
def release(node: nodes.ReleaseSavepoint, scope: Scope, frame: Frame) -> None:
    _require_block("RELEASE SAVEPOINT", scope.session)
    scope.session.control.release(folded(node.name))


@command(nodes.RollbackToSavepoint, "ROLLBACK")
def rollback_to(node: nodes.RollbackToSavepoint, scope: Scope, frame: Frame) -> None:
    _require_block("ROLLBACK TO SAVEPOINT", scope.session)
    scope.session.control.rollback_to(folded(node.name), keep=True)


@command(nodes.PrepareTransaction, "ROLLBACK")
def prepare(node: nodes.PrepareTransaction, scope: Scope, frame: Frame) -> None:
    """Two-phase commit is off, so this always ends in a rollback."""
    session = scope.session
    if not session.control.depth:
        session.warn(_NO_TRANSACTION)
        return
    had_failed = session.control.is_failed
    used_notify = session.transaction in session.engine.notifications.pending
    session.control.rollback()
    if had_failed:
        return
    if used_notify:
        message = "cannot PREPARE a transaction that has executed LISTEN, UNLISTEN, or NOTIFY"
        raise SqlError(UNNUMBERED, message, sqlstate="0A000")
    detail = "The transaction is rolled back."
    raise SqlError(
        UNNUMBERED, "prepared transactions are disabled", sqlstate="55000", detail=detail
    )


def _require_block(statement: str, session: Session) -> None:
    if not session.control.depth:
        raise _outside_block(statement)


def _outside_block(statement: str) -> SqlError:
    message = f"{statement} can only be used in transaction blocks"
    return SqlError(UNNUMBERED, message, sqlstate="25P01")

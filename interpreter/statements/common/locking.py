"""LOCK TABLE, and KILL, which ends a blocking chain."""

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.lock_modes import Mode
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, not_found
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.killing import kill
from dialogsql.interpreter.runtime.scopes import Scope

_TABLE_MODES = {
    "ACCESS SHARE": Mode.ACCESS_SHARE,
    "ROW SHARE": Mode.INTENT_SHARED,
    "ROW EXCLUSIVE": Mode.INTENT_EXCLUSIVE,
    "SHARE UPDATE EXCLUSIVE": Mode.SHARE_UPDATE_EXCLUSIVE,
    "SHARE": Mode.SHARED,
    "SHARE ROW EXCLUSIVE": Mode.SHARED_INTENT_EXCLUSIVE,
    "EXCLUSIVE": Mode.EXCLUSIVE,
    "ACCESS EXCLUSIVE": Mode.ACCESS_EXCLUSIVE,
}


@command(nodes.LockTable)
def lock_table(node: nodes.LockTable, scope: Scope, frame: Frame) -> None:
    if node.mode not in _TABLE_MODES:
        hint = f"The modes are {', '.join(_TABLE_MODES)}."
        raise SqlError(102, f"{node.mode} is not a lock mode", sqlstate="42601", hint=hint)
    if scope.session.control.autocommits:
        message = "LOCK TABLE can only be used in transaction blocks"
        raise SqlError(UNNUMBERED, message, sqlstate="25P01")

    for name in node.names:
        table = find_object(name, scope)
        if not isinstance(table, Table):
            raise not_found(name, scope, "table")
        deadline = 0 if node.nowait else None
        table.storage.store.claim(scope.transaction, _TABLE_MODES[node.mode], deadline)


@command(nodes.Kill)
def kill_session(node: nodes.Kill, scope: Scope, frame: Frame) -> None:
    session = scope.session
    victim = session.server.sessions.get(node.pid)
    if session.control.depth:
        raise SqlError(6115, "KILL cannot run inside a transaction", sqlstate="25001")
    if victim is session:
        raise SqlError(6104, "a session cannot KILL itself", sqlstate="55006")
    if victim is None:
        hint = "EXEC sp_who2 lists the sessions."
        raise SqlError(6106, f"there is no session {node.pid}", sqlstate="42704", hint=hint)
    kill(victim, session)

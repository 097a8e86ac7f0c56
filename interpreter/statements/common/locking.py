"""LOCK TABLE, and KILL, which ends a blocking chain."""

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.lock_modes import Mode
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, not_found
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.dml.writing import retrying
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.killing import kill
from dialogsql.interpreter.runtime.scopes import Scope

_TABLE_MODES = {
    "ACCESS SHARE": [Mode.ACCESS_SHARE],
    "ROW SHARE": [Mode.INTENT_SHARED],
    "ROW EXCLUSIVE": [Mode.INTENT_EXCLUSIVE],
    "SHARE": [Mode.SHARED],
    "SHARE ROW EXCLUSIVE": [Mode.UPDATE, Mode.INTENT_EXCLUSIVE],
    "EXCLUSIVE": [Mode.EXCLUSIVE],
    "ACCESS EXCLUSIVE": [Mode.ACCESS_EXCLUSIVE],
}


@command(nodes.LockTable)
def lock_table(node: nodes.LockTable, scope: Scope, frame: Frame) -> None:
    if node.mode not in _TABLE_MODES:
        hint = f"The modes are {', '.join(_TABLE_MODES)}."
        raise unsupported(f"LOCK TABLE IN {node.mode} MODE", hint)
    if scope.session.control.autocommits:
        message = "LOCK TABLE can only be used in transaction blocks"
        raise SqlError(UNNUMBERED, message, sqlstate="25P01")

    def lock_all() -> None:
        for name in node.names:
            table = find_object(name, scope)
            if not isinstance(table, Table):
                raise not_found(name, scope, "table")
            for mode in _TABLE_MODES[node.mode]:
                table.storage.store.claim(scope.transaction, mode, 0 if node.nowait else None)

    retrying(frame, lock_all)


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

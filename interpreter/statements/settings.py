"""SET, SHOW and RESET. An option that would change results is never silently ignored."""

from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_as, compile_expression
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command
from dialogsql.interpreter.output import Column, ResultSet
from dialogsql.interpreter.postgres_settings import all_settings, change_setting, read_setting
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Options, Session
from dialogsql.interpreter.statements.transactions import request_isolation
from dialogsql.interpreter.tables.inserting import set_identity_insert
from dialogsql.interpreter.values.types import INT, TEXT, SqlType, Value, varbinary

_NO_EFFECT = {
    "ANSI_NULL_DFLT_ON",
    "ARITHABORT",
    "DEADLOCK_PRIORITY",
    "NOCOUNT",
    "QUERY_GOVERNOR_COST_LIMIT",
    "REMOTE_PROC_TRANSACTIONS",
    "STATISTICS IO",
    "STATISTICS TIME",
    "TEXTSIZE",
}
# Generated scripts turn these off out of habit, so that draws only a warning.
_ALWAYS_ON = {
    "ANSI_NULLS",
    "ANSI_PADDING",
    "ANSI_WARNINGS",
    "CONCAT_NULL_YIELDS_NULL",
    "QUOTED_IDENTIFIER",
}
_ONLY_VALUES = {"DATEFIRST": ("7",), "DATEFORMAT": ("MDY",), "LANGUAGE": ("US_ENGLISH", "ENGLISH")}


@command(nodes.SetOption, lambda node, session: "SET" if node.postgres else None)
def set_options(node: nodes.SetOption, scope: Scope, frame: Frame) -> None:
    for name in node.names:
        if node.postgres:
            change_setting(scope.session, name, _text(node, scope, frame))
        else:
            _set_option(name, node, scope, frame)


def _set_option(name: str, node: nodes.SetOption, scope: Scope, frame: Frame) -> None:
    session = scope.session
    match name:
        case "XACT_ABORT":
            session.options = session.options._replace(xact_abort=_is_on(node))
        case "LOCK_TIMEOUT":
            milliseconds = _value(node, INT, scope, frame)
            session.client.lock_timeout = None if milliseconds < 0 else milliseconds * MILLISECOND
        case "ROWCOUNT":
            limit = max(0, _value(node, INT, scope, frame))
            session.options = session.options._replace(row_limit=limit or None)
        case "CONTEXT_INFO":
            session.context_info = _value(node, varbinary(128), scope, frame).ljust(128, b"\0")
        case "IDENTITY_INSERT" if node.table is not None:
            set_identity_insert(node.table, _is_on(node), scope)
        case "TRANSACTION ISOLATION LEVEL":
            request_isolation(str(node.value), session)
        case "TRANSACTION READ ONLY":
            session.control.set_read_only(_is_on(node) and session.control.depth > 0)
        case _ if name in _ALWAYS_ON:
            if not _is_on(node):
                session.warn(SqlWarning(f"{name} OFF has no effect: it is always ON", once=True))
        case _ if name not in _NO_EFFECT and node.value is not False:
            given = _text(node, scope, frame).upper()
            if given not in _ONLY_VALUES.get(name, ()):
                raise unsupported(f"SET {name} {given}")


def _is_on(node: nodes.SetOption) -> bool:
    if not isinstance(node.value, bool):
        raise SqlError(102, f"SET {node.names[0]} takes ON or OFF", sqlstate="42601")
    return node.value


def _value(node: nodes.SetOption, wanted: SqlType, scope: Scope, frame: Frame) -> Value:
    given = node.value
    value = (
        compile_as(given, wanted, scope).evaluate(frame) if isinstance(given, nodes.Node) else None
    )
    if value is None:
        raise SqlError(102, f"SET {node.names[0]} takes a value of type {wanted}", sqlstate="42601")
    return value


def _text(node: nodes.SetOption, scope: Scope, frame: Frame) -> str:
    if isinstance(node.value, bool):
        return "on" if node.value else "off"
    if isinstance(node.value, str):
        return node.value.lower()
    return str(compile_expression(node.value, scope).evaluate(frame))


@command(nodes.Show)
def show(node: nodes.Show, scope: Scope, frame: Frame) -> int:
    session = scope.session
    if node.name != "all":
        session.emit(ResultSet([Column(node.name, TEXT)], [(read_setting(session, node.name),)]))
        return 1
    rows = sorted(all_settings(session).items())
    session.emit(ResultSet([Column("name", TEXT), Column("setting", TEXT)], rows))
    return len(rows)


def _reset_tag(node: nodes.ResetSession, session: Session) -> str:
    if node.verb == "RESET":
        return "RESET"
    return "CLOSE CURSOR ALL" if node.verb == "CLOSE" else f"{node.verb} {node.name or 'ALL'}"


@command(nodes.ResetSession, _reset_tag)
def reset(node: nodes.ResetSession, scope: Scope, frame: Frame) -> None:
    """What connection pools send before they lend a connection again."""
    session = scope.session
    discards_all = node.verb == "DISCARD" and node.name is None
    if discards_all:
        if session.control.depth:
            message = "DISCARD ALL cannot run inside a transaction block"
            raise SqlError(UNNUMBERED, message, sqlstate="25001")
        session.engine.notifications.unlisten(scope.transaction, scope.database, None)
        session.options = Options()
    if discards_all or (node.verb == "DISCARD" and node.name in ("TEMP", "TEMPORARY")):
        for table in session.temporary_objects.all(scope.transaction):
            session.temporary_objects.put(scope.transaction, table.key, None)
    if discards_all or node.verb == "CLOSE":
        session.cursors.clear()
    if discards_all or node.verb == "RESET":
        for name in [node.name] if node.name else list(session.settings):
            change_setting(session, name, "default")

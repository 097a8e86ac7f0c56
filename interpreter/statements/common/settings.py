"""SET, SHOW and RESET. An option that would change results is never silently ignored."""

from collections.abc import Sequence

from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError, SqlWarning, unsupported
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.dml.inserting import set_identity_insert
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, command, statement
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.postgres_settings import FIXED_SETTINGS
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.runtime.session_state import Options
from dialogsql.interpreter.statements.common.creation import drop_temporary_objects
from dialogsql.interpreter.statements.common.implicit_transactions import opening_a_transaction
from dialogsql.interpreter.statements.common.transactions import set_isolation
from dialogsql.interpreter.values.types import INT, TEXT, Column, Row, SqlType, Value, varbinary

_NO_EFFECT = {
    "ARITHABORT",
    "QUERY_GOVERNOR_COST_LIMIT",
    "REMOTE_PROC_TRANSACTIONS",
    "STATISTICS IO",
    "STATISTICS TIME",
}
# Generated scripts turn these off out of habit, so that draws only a warning.
_ALWAYS_ON = {
    "ANSI_NULLS",
    "ANSI_PADDING",
    "ANSI_WARNINGS",
    "CONCAT_NULL_YIELDS_NULL",
    "ANSI_NULL_DFLT_ON",
}
_ANSI_DEFAULTS = (
    "CURSOR_CLOSE_ON_COMMIT",
    "IMPLICIT_TRANSACTIONS",
    "QUOTED_IDENTIFIER",
    *sorted(_ALWAYS_ON),
)
# What follows one of these was not meant to run, so refusing it ends the batch.
_KEEP_FROM_RUNNING = {"FMTONLY", "NOEXEC", "PARSEONLY"}
_ALWAYS_OFF = {"ANSI_NULL_DFLT_OFF", "ARITHIGNORE", "FORCEPLAN", *_KEEP_FROM_RUNNING}
_ALWAYS_OFF |= {"NO_BROWSETABLE", "NUMERIC_ROUNDABORT", "STATISTICS PROFILE", "STATISTICS XML"}
_ALWAYS_OFF |= {"SHOWPLAN_ALL", "SHOWPLAN_TEXT", "SHOWPLAN_XML", "FIPS_FLAGGER"}
_DRIVERS_TEXT_SIZE = 4096  # the least that a driver asks for by itself, as it connects
_ONLY_VALUES = {"DATEFIRST": ("7",), "DATEFORMAT": ("MDY",), "LANGUAGE": ("US_ENGLISH", "ENGLISH")}


@command(nodes.SetOption, lambda node, session: "SET" if node.postgres else "SET OPTION")
def set_options(node: nodes.SetOption, scope: Scope, frame: Frame) -> None:
    for name in node.names:
        if node.is_local or (node.postgres and scope.is_postgres):
            text = _text(node, scope, frame)
            scope.session.settings.change_in(scope.transaction, name, text, is_local=node.is_local)
        elif node.postgres:
            scope.session.settings.change(name, _text(node, scope, frame))
        else:
            _set_option(name, node, scope, frame)


def _set_option(name: str, node: nodes.SetOption, scope: Scope, frame: Frame) -> None:
    session = scope.session
    match name:
        case "XACT_ABORT":
            session.set_options(xact_abort=_is_on(node))
        case "NOCOUNT":
            session.set_options(no_count=_is_on(node))
        case "CURSOR_CLOSE_ON_COMMIT":
            session.set_options(cursor_close_on_commit=_is_on(node))
        case "IMPLICIT_TRANSACTIONS":
            session.set_options(implicit_transactions=_is_on(node))
            if session.options.implicit_transactions:
                session.wrap_statements(opening_a_transaction)
        case "ANSI_DEFAULTS":
            for each in _ANSI_DEFAULTS if _is_on(node) else _ANSI_DEFAULTS[:3]:
                _set_option(each, node, scope, frame)
        case "QUOTED_IDENTIFIER":
            if scope.routine is None:  # a routine keeps the setting that it was created with
                session.set_options(quoted_identifier=_is_on(node))
        case "LOCK_TIMEOUT":
            milliseconds = _value(node, INT, scope, frame)
            session.client.lock_timeout = None if milliseconds < 0 else milliseconds * MILLISECOND
        case "ROWCOUNT":
            limit = max(0, _value(node, INT, scope, frame))
            session.set_options(row_limit=limit or None)
        case "TEXTSIZE":
            if 0 < _value(node, INT, scope, frame) < _DRIVERS_TEXT_SIZE:
                ignore("SET TEXTSIZE", "Long values are returned whole.", session)
        case "CONTEXT_INFO":
            session.owned.context_info = _value(node, varbinary(128), scope, frame).ljust(
                128, b"\0"
            )
        case "IDENTITY_INSERT" if node.table is not None:
            set_identity_insert(node.table, _is_on(node), scope)
        case "TRANSACTION ISOLATION LEVEL":
            set_isolation(str(node.value), scope)
        case "DEADLOCK_PRIORITY":
            session.client.deadlock_priority = _priority(_text(node, scope, frame))
        case "TRANSACTION READ ONLY":
            session.control.set_read_only(_is_on(node) and session.control.depth > 0)
        case _ if name in _ALWAYS_ON:
            session.set_options(turned_off=session.options.turned_off - {name})
            if not _is_on(node):
                session.set_options(turned_off=session.options.turned_off | {name})
                session.warn(SqlWarning(f"{name} OFF has no effect: it is always ON", once=True))
        case _ if name in _ALWAYS_OFF:
            if _is_on(node):
                error = unsupported(f"SET {name} ON")
                if name in _KEEP_FROM_RUNNING:
                    error.aborts = Aborts.BATCH
                raise error
        case _ if name in _ONLY_VALUES:
            if (given := _text(node, scope, frame).upper()) not in _ONLY_VALUES[name]:
                raise unsupported(f"SET {name} {given}")
        case _ if name not in _NO_EFFECT:
            hint = did_you_mean(name, [*_NO_EFFECT, *_ALWAYS_ON, "NOCOUNT", "XACT_ABORT"])
            raise compile_error(node, 195, f"{name} is not a SET option", "42704", hint, 15)


def _priority(written: str) -> int:
    known = {"low": -5, "normal": 0, "high": 5} | {str(each): each for each in range(-10, 11)}
    if written.lower() not in known:
        message = f"DEADLOCK_PRIORITY must be LOW, NORMAL, HIGH or from -10 to 10, not {written}"
        raise SqlError(2755, message, sqlstate="22023")
    return known[written.lower()]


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


@statement(nodes.Show)
def show(node: nodes.Show, scope: Scope) -> Action:
    settings = scope.session.settings
    names = ["name", "setting"] if node.name == "all" else [node.name]
    read = settings.read
    if scope.is_postgres:
        spelled = {name.lower(): name for name in FIXED_SETTINGS}
        names, read = [spelled.get(each, each) for each in names], settings.read_in_postgres
    write = scope.result_writer([Column(name, TEXT) for name in names])

    def run(frame: Frame) -> int:
        rows: Sequence[Row] = (
            sorted(settings.all().items()) if node.name == "all" else [(read(node.name),)]
        )
        write(rows)
        return len(rows)

    return run


def _reset_kind(node: nodes.ResetSession, session: Session) -> str:
    if node.verb == "RESET":
        return "RESET"
    return "CLOSE CURSOR ALL" if node.verb == "CLOSE" else f"{node.verb} {node.name or 'ALL'}"


@command(nodes.ResetSession, _reset_kind)
def reset(node: nodes.ResetSession, scope: Scope, frame: Frame) -> None:
    """What connection pools send before they lend a connection again."""
    session = scope.session
    discards_all = node.verb == "DISCARD" and node.name is None
    if discards_all:
        if session.control.depth:
            message = "DISCARD ALL cannot run inside a transaction block"
            raise SqlError(UNNUMBERED, message, sqlstate="25001")
        session.engine.notifications.unlisten(scope.transaction, scope.database, None)
        session.set_options(**Options()._asdict())
        session.isolation.choose(None)
        session.owned.lasting_locks.rollback()
    if discards_all or (node.verb == "DISCARD" and node.name in ("TEMP", "TEMPORARY")):
        for table in session.owned.temporary_objects.all(scope.transaction):
            session.owned.temporary_objects.put(scope.transaction, table.key, None)
        drop_temporary_objects(scope.database, scope)
    if discards_all or node.verb == "CLOSE":
        session.owned.cursors.clear()
    if discards_all or node.verb == "RESET":
        for name in [node.name] if node.name else list(session.settings.changed):
            session.settings.change(name, "default")


def is_refused(node: nodes.SetOption) -> bool:
    """Whether it asks for a value that we do not have, as far as its text shows."""
    given = node.value.value if isinstance(node.value, nodes.Literal) else node.value
    if node.postgres or isinstance(given, nodes.Node):
        return False
    return any(
        (name in _ALWAYS_OFF and given is True)
        or (name in _ONLY_VALUES and str(given).upper() not in _ONLY_VALUES[name])
        for name in node.names
    )

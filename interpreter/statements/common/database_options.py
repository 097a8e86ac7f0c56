"""CREATE DATABASE and ALTER DATABASE. An option that is not listed here draws a warning."""

import re
from functools import partial
from typing import Any

from dialogsql.engine.clock import SECOND
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.scheduler import Wait
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.access import others_in
from dialogsql.interpreter.catalog.names import checked_length
from dialogsql.interpreter.runtime.departures import be_kind, ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common.databases import find_database, refuse_in_transaction

_ENABLING = ("ENABLE_BROKER", "NEW_BROKER", "ERROR_BROKER_CONVERSATIONS")
_ACCESS = ("SINGLE_USER", "MULTI_USER")
_SWITCHES = {
    "TRUSTWORTHY": "is_trustworthy",
    "HONOR_BROKER_PRIORITY": "honors_priority",
    "RECURSIVE_TRIGGERS": "has_recursive_triggers",
    "READ_COMMITTED_SNAPSHOT": "reads_committed_snapshot",
    "ALLOW_SNAPSHOT_ISOLATION": "allows_snapshot",
}
# SQL Server sets these only while no other session is in the database.
_NEED_IT_ALONE = (*_ENABLING, "DISABLE_BROKER", "SINGLE_USER")

# These are about files, recovery and plans, or are defaults that every client overrides.
_INERT = frozenset(
    {"RECOVERY", "PAGE_VERIFY", "TORN_PAGE_DETECTION", "TARGET_RECOVERY_TIME", "FILESTREAM"}
    | {"AUTO_CLOSE", "AUTO_SHRINK", "AUTO_CREATE_STATISTICS", "AUTO_UPDATE_STATISTICS"}
    | {"AUTO_UPDATE_STATISTICS_ASYNC", "AUTOMATIC_TUNING", "DATE_CORRELATION_OPTIMIZATION"}
    | {"PARAMETERIZATION", "QUERY_STORE", "DELAYED_DURABILITY", "MIXED_PAGE_ALLOCATION"}
    | {"ACCELERATED_DATABASE_RECOVERY", "ENCRYPTION", "DB_CHAINING", "CONTAINMENT", "OWNER"}
    | {"ANSI_NULL_DEFAULT", "ANSI_NULLS", "ANSI_PADDING", "ANSI_WARNINGS", "ARITHABORT"}
    | {"CONCAT_NULL_YIELDS_NULL", "QUOTED_IDENTIFIER", "RESTRICTED_USER"}
    | {"ONLINE", "READ_WRITE", "DEFAULT_FULLTEXT_LANGUAGE", "TEMPORAL_HISTORY_RETENTION"}
)
# These are inert with the value that every database has here.
_USUAL = {
    "CATALOG_COLLATION": "DATABASE_DEFAULT",
    "CHANGE_TRACKING": "OFF",
    "COLLATE": ".*_CI_AS(_.*)?",
    "COMPATIBILITY_LEVEL": "1[3-9]0",
    "CURSOR_CLOSE_ON_COMMIT": "OFF",
    "CURSOR_DEFAULT": "GLOBAL",
    "LEDGER": "OFF",
    "NUMERIC_ROUNDABORT": "OFF",
}


@command(nodes.CreateDatabase)
def create_database(node: nodes.CreateDatabase, scope: Scope, frame: Frame) -> None:
    engine = scope.session.engine
    name = checked_length(node.name)
    refuse_in_transaction("CREATE DATABASE", 226, scope)
    if engine.databases.lock(scope.transaction, name) is not None:
        raise SqlError(1801, f'database "{name}" already exists', sqlstate="42P04")
    database = engine.new_database(name)
    engine.databases.put(scope.transaction, name, database)
    for option in node.options:
        _set_option(database, option, scope)


@command(nodes.AlterDatabase)
def alter_database(node: nodes.AlterDatabase, scope: Scope, frame: Frame) -> None:
    refuse_in_transaction("ALTER DATABASE", 226, scope)
    database = scope.database
    if node.name is not None:
        database = find_database(node.name, scope, 5011, Aborts.STATEMENT)
    if any(option.name in _NEED_IT_ALONE for option in node.options):
        _have_alone(database, node, scope.session)
    for option in node.options:
        _set_option(database, option, scope)


def _set_option(database: Database, option: nodes.DatabaseOption, scope: Scope) -> None:
    engine, name = scope.session.engine, option.name
    administration = engine.broker.administration
    changes: dict[str, Any] = {}
    if name in _SWITCHES:
        if option.value not in ("ON", "OFF"):
            raise compile_error(option, 102, f"{name} takes ON or OFF", "42601", severity=15)
        changes[_SWITCHES[name]] = option.value == "ON"
    elif name in _ACCESS:
        changes["is_single_user"] = name == "SINGLE_USER"
    elif name in (*_ENABLING, "DISABLE_BROKER"):
        changes["is_broker_enabled"] = name in _ENABLING
    elif name not in _INERT and not re.fullmatch(_USUAL.get(name, "-"), option.value or ""):
        written = " ".join(filter(None, [name, option.value]))
        ignore(f"the database option {written}", "The database stays as it was.", scope.session)

    if name == "NEW_BROKER":
        changes["broker_id"] = engine.guids.new()
        administration.remove_all_dialogs(scope.transaction, database)
    elif name == "ERROR_BROKER_CONVERSATIONS":
        administration.fail_all_dialogs(scope.transaction, database)
    if changes:
        administration.alter_database(
            scope.transaction, database, lambda old: old._replace(**changes)
        )


def _have_alone(database: Database, node: nodes.AlterDatabase, session: Session) -> None:
    """Wait for the other sessions to leave the database, or disconnect them if so asked."""
    if not others_in(database, session):
        return
    if node.rollback_after is not None:
        summary = "disconnect the other sessions in the database, and roll back their work"
        remedy = "close those sessions first"
    else:
        summary = "not set this option until the other sessions have left the database"
        remedy = "set it before they connect, or add WITH ROLLBACK IMMEDIATE"
    if be_kind(summary, remedy, session):
        return
    if node.no_wait:
        message = (
            f'database "{database.name}" is in use by {others_in(database, session)[0].client}'
        )
        raise SqlError(5070, message, sqlstate="55006")

    clock = session.engine.clock
    deadline = None if node.rollback_after is None else clock.now() + node.rollback_after * SECOND
    while others_in(database, session) and (deadline is None or clock.now() < deadline):
        _wait_for_departure(database, deadline, session)
    for other in others_in(database, session):
        session.server.disconnect(other)


def _wait_for_departure(database: Database, deadline: int | None, session: Session) -> None:
    scheduler, waiting = session.engine.scheduler, session.server.state.awaiting_departure
    wake = partial(scheduler.wake, scheduler.running_task())
    waiting.append(wake)
    try:
        scheduler.block(
            Wait(
                f'sole use of database "{database.name}"',
                lambda: [each.client for each in others_in(database, session)],
                deadline=deadline,
            )
        )
    finally:
        if wake in waiting:
            waiting.remove(wake)

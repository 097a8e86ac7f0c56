"""CREATE, ALTER, DROP, ENABLE and DISABLE of triggers ON DATABASE and ON ALL SERVER."""

from copy import copy

from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.event_types import events_named
from dialogsql.interpreter.catalog.names import checked_length
from dialogsql.interpreter.catalog.triggers import DdlTrigger, ddl_triggers
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.early_binding import check_routine
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.ddl_events import announcing, system_database
from dialogsql.interpreter.statements.common.modules import prepare_module


def _home(trigger_scope: str, scope: Scope) -> Database:
    return system_database("master", scope) if trigger_scope == "SERVER" else scope.database


def _key(trigger_scope: str, name: nodes.Name) -> str:
    if len(name.parts) > 1:
        message = "a trigger on a database or the server belongs to no schema"
        raise compile_error(name, 1094, message, "42601", severity=15)
    return f"{trigger_scope} {name.name}"


@command(nodes.CreateDdlTrigger, mode_kind("TRIGGER"))
def create_trigger(node: nodes.CreateDdlTrigger, scope: Scope, frame: Frame) -> None:
    trigger = DdlTrigger(_home(node.scope, scope), DEFAULT_SCHEMA, checked_length(node.name))
    trigger.key = _key(node.scope, node.name)
    prepare_module(trigger, node, scope)
    trigger.body = node.body
    trigger.events = events_named(sorted(node.events), node.scope, node)
    body_of(trigger, scope.session)
    check_routine(trigger, scope.session)

    triggers = trigger.database.ddl_triggers
    existing = triggers.lock(scope.transaction, trigger.key)
    if existing is None and node.mode == "ALTER":
        raise _missing(208, node.name, node.scope)
    if existing is not None and node.mode == "CREATE":
        raise SqlError(2714, f'trigger "{trigger.name}" already exists', sqlstate="42710")
    if existing is not None:
        trigger.object_id, trigger.created = existing.object_id, existing.created
    triggers.put(scope.transaction, trigger.key, trigger)
    scope.session.server.state.watch_ddl = announcing


@drops("DDL TRIGGER")
def drop_trigger(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    assert node.scope is not None
    triggers, key = _home(node.scope, scope).ddl_triggers, _key(node.scope, name)
    if triggers.lock(scope.transaction, key) is not None:
        triggers.put(scope.transaction, key, None)
    elif not node.if_exists:
        raise _missing(3701, name, node.scope)


@command(
    nodes.EnableDdlTriggers,
    lambda node, session: "ENABLE TRIGGER" if node.enable else "DISABLE TRIGGER",
)
def enable_triggers(node: nodes.EnableDdlTriggers, scope: Scope, frame: Frame) -> None:
    database = _home(node.scope, scope)
    found = {
        each.name.lower(): each for each in ddl_triggers(database, node.scope, scope.transaction)
    }
    for name in node.names:
        if name.name.lower() not in found:
            raise _missing(1088, name, node.scope)
    for key in [name.name.lower() for name in node.names] or found:
        changed = copy(found[key])
        changed.is_enabled = node.enable
        database.ddl_triggers.put(scope.transaction, changed.key, changed)


def _missing(number: int, name: nodes.Name, trigger_scope: str) -> SqlError:
    message = f'the {trigger_scope.lower()} has no trigger "{name}"'
    level = 11 if number == 3701 else 16
    return at(name.span, SqlError(number, message, sqlstate="42704", severity=level))

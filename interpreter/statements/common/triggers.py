"""CREATE, ALTER, DROP, ENABLE and DISABLE TRIGGER."""

from copy import copy

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    checked_length,
    define_object,
    find_object,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import Trigger, triggers_of
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.early_binding import check_routine
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import at, bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common.alteration import locked_table
from dialogsql.interpreter.statements.common.modules import prepare_module


def table_for_trigger(name: nodes.Name, scope: Scope) -> Table:
    found = find_object(name, scope)
    if found is not None and found.noun == "view":
        raise at(name.span, unsupported("a trigger on a view"))
    table = locked_table(name, scope, 8197, lets_read=scope.is_postgres)
    if table.is_temporary:
        raise bad_definition(name, 167, "a temporary table cannot have a trigger", "42809")
    return table


@command(nodes.CreateTrigger, mode_kind("TRIGGER"))
def create_trigger(node: nodes.CreateTrigger, scope: Scope, frame: Frame) -> None:
    table = table_for_trigger(node.table, scope)
    if (node.name.schema or table.schema).lower() != table.schema.lower():
        raise bad_definition(node.name, 2103, "a trigger must be in the schema of its table")
    trigger = Trigger(table.database, table.schema, checked_length(node.name))
    prepare_module(trigger, node, scope)
    trigger.body = node.body
    trigger.parent_id = table.object_id
    trigger.table_key = table.key
    trigger.timing = node.timing
    trigger.events = node.events
    _refuse_clash(trigger, table, node, scope)
    define_object(trigger, node.mode, scope)
    body_of(trigger, scope.session)
    check_routine(trigger, scope.session)


def _refuse_clash(trigger: Trigger, table: Table, node: nodes.CreateTrigger, scope: Scope) -> None:
    namesake = table.database.objects.get(scope.transaction, trigger.key)
    if node.mode != "CREATE" and isinstance(namesake, Trigger) and namesake.table_key != table.key:
        raise bad_definition(node.table, 2110, f'trigger "{trigger.name}" is on another table')
    for other in triggers_of(table, scope.transaction):
        shared = other.events & trigger.events
        if other is not namesake and shared and other.timing == trigger.timing == "INSTEAD OF":
            message = f'table "{table.name}" already has an INSTEAD OF {min(shared)} trigger'
            raise bad_definition(node.name, 2111, f'{message}, "{other.name}"')


@drops("TRIGGER")
def drop_trigger(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if node.on is None:
        if trigger := object_to_drop(name, scope, Trigger, if_exists=node.if_exists):
            remove_object(trigger, scope)
        return
    if node.if_exists and find_object(node.on, scope) is None:
        return
    table = locked_table(node.on, scope, 3701)
    for trigger in triggers_of(table, scope.transaction):
        if trigger.is_called(name):
            table.database.objects.lock(scope.transaction, trigger.key)
            remove_object(trigger, scope)
            return
    if not node.if_exists:
        raise _not_on_table(name, node.on, 3701)


def _enable_kind(node: nodes.EnableTriggers, session: Session) -> str:
    if node.span.text.upper().startswith("ALTER"):
        return "ALTER TABLE"
    return "ENABLE TRIGGER" if node.enable else "DISABLE TRIGGER"


@command(nodes.EnableTriggers, _enable_kind)
def enable_triggers(node: nodes.EnableTriggers, scope: Scope, frame: Frame) -> None:
    table = locked_table(node.table, scope, 1088)
    triggers = triggers_of(table, scope.transaction)
    for name in node.names:
        if not any(each.is_called(name) for each in triggers):
            raise _not_on_table(name, node.table, 4920)
    for trigger in triggers:
        if node.names and not any(map(trigger.is_called, node.names)):
            continue
        changed = copy(trigger)
        changed.is_enabled = node.enable
        table.database.objects.put(scope.transaction, changed.key, changed)


def _not_on_table(name: nodes.Name, table: nodes.Name, number: int) -> SqlError:
    return bad_definition(name, number, f'table "{table}" has no trigger "{name.name}"', "42704")

"""ALTER TABLE in the `postgres` dialect. Its actions run in turn, each on a new version."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import links_from, links_to
from dialogsql.interpreter.catalog.names import find_object, remove_object
from dialogsql.interpreter.catalog.postgres_types import conversions_of
from dialogsql.interpreter.catalog.routines import View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import Table, owned_by
from dialogsql.interpreter.catalog.triggers import triggers_of
from dialogsql.interpreter.catalog.user_types import ResolvedType
from dialogsql.interpreter.compiler.stored.row_expressions import RowExpressions
from dialogsql.interpreter.runtime.deferral import deferred_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import bad_definition, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.alteration import Alteration, locked_table
from dialogsql.interpreter.statements.common.sequences import define_sequence
from dialogsql.interpreter.statements.common.table_definitions import skip_existing
from dialogsql.interpreter.statements.postgres import dependencies, renaming
from dialogsql.interpreter.statements.postgres.tables import (
    NO_TABLE,
    resolved_type,
    sequence_default,
    with_types,
)
from dialogsql.interpreter.values.postgres.types import ROW_OFFSET
from dialogsql.interpreter.values.types import Value

_RESHAPING = nodes.AddColumn | nodes.DropColumn | nodes.ChangeColumn | nodes.RenameColumn


def skip(message: str, scope: Scope) -> None:
    scope.session.warn(SqlWarning(f"{message}, skipping", "00000", level="NOTICE"))


@command(nodes.AlterTable)
def alter_table(node: nodes.AlterTable, scope: Scope, frame: Frame) -> None:
    found = find_object(node.table, scope)
    if found is None and node.if_exists:
        skip(f'relation "{node.table.name}" does not exist', scope)
        return
    if found is not None and not node.actions:  # pg_dump gives views and sequences an owner so too
        return
    if isinstance(found, View | SequenceObject):
        action = node.actions[0]
        if not isinstance(action, nodes.RenameTable) or action.name is None:
            raise unsupported(f"ALTER TABLE of a {found.noun}")
        name = nodes.Name(node.span, (found.schema, action.name))
        renaming.rename_relation(found, name, scope)
        return
    _refuse_using_a_changed_column(node.actions)

    lets_read = all(map(_lets_read, node.actions))
    table = locked_table(node.table, scope, NO_TABLE, lets_read=lets_read)
    if deferred_of(scope.session).has_work_on(table.object_id):
        message = f'cannot ALTER TABLE "{table.name}" because it has pending trigger events'
        raise SqlError(UNNUMBERED, message, sqlstate="55006")
    _refuse_if_its_row_is_stored(node, table, scope)
    for action in node.actions:
        with located(action):
            latest = locked_table(node.table, scope, NO_TABLE, lets_read=lets_read)
            _ACTIONS[type(action)](action, latest, scope, frame)


def _lets_read(action: nodes.Node) -> bool:
    if isinstance(action, nodes.AddConstraint):
        return isinstance(action.constraint, nodes.ForeignKey)
    return isinstance(action, nodes.SwitchTriggers | nodes.ValidateConstraint)


def _refuse_using_a_changed_column(actions: Sequence[nodes.Node]) -> None:
    """In PostgreSQL, each USING sees the row as it was before any of the actions."""
    changed: set[str] = set()
    for action in actions:
        if isinstance(action, nodes.ChangeColumn) and action.change == "TYPE":
            for part in nodes.walk(action.using) if action.using else ():
                if isinstance(part, nodes.Column) and part.name in changed:
                    raise unsupported("USING a column whose type the same statement changes")
            changed.add(action.name)


def _refuse_if_its_row_is_stored(node: nodes.AlterTable, table: Table, scope: Scope) -> None:
    if not any(isinstance(each, _RESHAPING) for each in node.actions):
        return
    for other in table.database.objects.all(scope.transaction):
        for column in other.shape.columns if isinstance(other, Table) else ():
            defined = (column.type.element or column.type).defined
            if defined and defined.oid == table.object_id + ROW_OFFSET:
                raise unsupported("changing the columns of a table whose row type a column has")


def _add_column(node: nodes.AddColumn, table: Table, scope: Scope, frame: Frame) -> None:
    name = node.definition.columns[0].name
    if table.shape.find(name) is not None:
        column = f'column "{name}" of relation "{table.name}"'
        if not node.if_not_exists:
            raise bad_definition(node, 2705, f"{column} already exists", "42701")
        skip_existing(column, scope, "42701")
        return
    definition = with_types(node.definition, table, scope, frame)
    alteration = Alteration(table, scope)
    alteration.columns += definition.columns
    alteration.added = definition.constraints
    written = definition.columns[0]
    has_default = any(isinstance(each, nodes.DefaultConstraint) for each in definition.constraints)
    domain = isinstance(written.type, ResolvedType) and written.type.resolved.domain
    if domain and not (has_default or written.computed):
        alteration.values_for[name] = lambda row: domain.check(None)
    alteration.apply()


def _add_constraint(node: nodes.AddConstraint, table: Table, scope: Scope, frame: Frame) -> None:
    alteration = Alteration(table, scope)
    alteration.added = [node.constraint]
    alteration.apply(verify_added=node.is_verified)


def _validate(node: nodes.ValidateConstraint, table: Table, scope: Scope, frame: Frame) -> None:
    alteration = Alteration(table, scope)
    alteration.to_verify = {(renaming.constraint_named(node.name, table).name or "").lower()}
    alteration.apply()


def _drop_column(node: nodes.DropColumn, table: Table, scope: Scope, frame: Frame) -> None:
    if node.if_exists and table.shape.find(node.name) is None:
        skip(f'column "{node.name}" of relation "{table.name}" does not exist', scope)
        return
    table.shape.position(node.name, node)
    dependencies.drop_column(table, node.name, scope, cascades=node.cascades)


def _drop_constraint(node: nodes.DropConstraint, table: Table, scope: Scope, frame: Frame) -> None:
    if node.if_exists and all(
        each.name != node.name for each in table.shape.definition.constraints
    ):
        skip(f'constraint "{node.name}" of relation "{table.name}" does not exist', scope)
        return
    constraint = renaming.constraint_named(node.name, table)
    dependencies.drop_constraint(table, constraint, scope, cascades=node.cascades)


def _change_column(node: nodes.ChangeColumn, table: Table, scope: Scope, frame: Frame) -> None:
    position = table.shape.position(node.name, node)
    alteration = Alteration(table, scope)
    column = alteration.columns[position]
    is_identity = column.generation is not None
    if node.change in ("DEFAULT", "NULL", "ADD IDENTITY") and is_identity:
        state = "55000" if node.change == "ADD IDENTITY" else "42601"
        raise bad_definition(node, UNNUMBERED, f'column "{node.name}" is an identity column', state)
    if node.change in ("DROP IDENTITY", "RESTART") and not is_identity:
        if node.value is True:  # IF EXISTS
            return
        raise bad_definition(
            node, UNNUMBERED, f'column "{node.name}" is not an identity column', "55000"
        )
    if node.change in ("DEFAULT", "DROP IDENTITY"):
        alteration.constraints = [
            each
            for each in alteration.constraints
            if not (isinstance(each, nodes.DefaultConstraint) and each.column == column.name)
        ]

    match node.change, node.value:
        case "TYPE", nodes.TypeName() as written:
            column = replace(column, type=_new_type(node, written, alteration, scope, frame))
        case "DEFAULT", nodes.Expression() as value:
            alteration.added = [nodes.DefaultConstraint(node.span, None, column.name, value)]
        case "NULL" | "NOT NULL", _:
            is_in_key = any(
                key.kind == "PRIMARY KEY" and position in key.columns for key in table.shape.keys
            )
            if is_in_key and node.change == "NULL":
                raise bad_definition(node, UNNUMBERED, f'column "{node.name}" is in a primary key')
            column = replace(column, nullable=None if node.change == "NULL" else False)
        case "ADD IDENTITY", nodes.Generation() as generation:
            if table.shape.columns[position].nullable or table.shape.columns[position].default:
                message = f'column "{node.name}" must be NOT NULL, and have no default'
                raise bad_definition(node, UNNUMBERED, message, "55000")
            column = replace(column, generation=generation)
            alteration.added = [sequence_default(column, table, scope, frame)]
        case "DROP IDENTITY", _:
            remove_object(_sequence_of(table, column.name, scope), scope)
            column = replace(column, generation=None)
        case "RESTART", int() | None as start:
            sequence = _sequence_of(table, column.name, scope)
            name = nodes.Name(node.span, (sequence.schema, sequence.name))
            define_sequence(
                nodes.CreateSequence(node.span, "ALTER", name, None, start, True), scope, frame
            )
    alteration.columns[position] = column
    alteration.apply()


def _sequence_of(table: Table, column: str, scope: Scope) -> SequenceObject:
    owned = owned_by(table, scope.transaction)
    return next(
        each for each in owned if isinstance(each, SequenceObject) and each.column == column
    )


def _new_type(
    node: nodes.ChangeColumn,
    written: nodes.TypeName,
    alteration: Alteration,
    scope: Scope,
    frame: Frame,
) -> nodes.TypeName:
    table, target = alteration.old, resolved_type(written, node.name, scope)
    if users := dependencies.users_of_column(table, node.name, scope):
        message = f"cannot alter type of a column used by {users[0].noun} {users[0].name}"
        raise SqlError(UNNUMBERED, message, sqlstate="0A000")
    position = table.shape.position(node.name, node)
    links = (*links_from(table, scope.transaction), *links_to(table, scope.transaction))
    is_linked = any(
        side.table is table and position in side.key.columns
        for link in links
        for side in (link.child, link.parent)
    )
    if is_linked and table.shape.columns[position].type.family is not target.resolved.family:
        raise SqlError(
            UNNUMBERED, "a foreign key of this column cannot be implemented", sqlstate="42804"
        )

    expressions = RowExpressions(table.name, table.shape.result_columns, scope)
    value = expressions.value(node.using or nodes.Column(node.span, (node.name,)))
    try:
        evaluate = conversions_of(scope).convert(value, target.resolved).evaluate
    except SqlError as error:
        error.hint = f'You might need to specify "USING {node.name}::{written.span.text}".'
        raise

    own = Frame(frame.session)

    def new_value(row: tuple[Value, ...]) -> Value:
        own.rows[expressions.slot] = row
        return evaluate(own)

    alteration.values_for[node.name] = new_value
    alteration.to_verify = {(each.name or "").lower() for each in alteration.constraints}
    return target


def _switch_triggers(node: nodes.SwitchTriggers, table: Table, scope: Scope, frame: Frame) -> None:
    triggers = triggers_of(table, scope.transaction)
    for name in node.names:
        triggers = [each for each in triggers if each.is_called(name)]
        if not triggers:
            message = f'trigger "{name}" for table "{table.name}" does not exist'
            raise bad_definition(name, 4920, message, "42704")
    for trigger in triggers:
        changed = copy(trigger)
        changed.is_enabled = node.mode != "DISABLE"
        changed.fires_in = node.mode.partition(" ")[2] or "ORIGIN"
        table.database.objects.put(scope.transaction, changed.key, changed)


_ACTIONS: dict[type, Callable[[Any, Table, Scope, Frame], None]] = {
    nodes.AddColumn: _add_column,
    nodes.AddConstraint: _add_constraint,
    nodes.ValidateConstraint: _validate,
    nodes.DropColumn: _drop_column,
    nodes.DropConstraint: _drop_constraint,
    nodes.ChangeColumn: _change_column,
    nodes.SwitchTriggers: _switch_triggers,
    nodes.RenameTable: renaming.rename_table,
    nodes.RenameColumn: renaming.rename_column,
    nodes.RenameConstraint: renaming.rename_constraint,
}

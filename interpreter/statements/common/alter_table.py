"""ALTER TABLE."""

from dataclasses import replace

from dialogsql.engine.errors import SqlError
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.dependencies import refuse_bound_column
from dialogsql.interpreter.catalog.foreign_keys import links_from, links_to
from dialogsql.interpreter.catalog.shapes import columns_used, default_name
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.alteration import (
    Alteration,
    locked_table,
    refuse_referenced_key,
)
from dialogsql.interpreter.statements.common.creation import release_name
from dialogsql.interpreter.statements.common.table_definitions import skip_existing

_NO_SUCH_TABLE = 4902


@command(nodes.AlterTableAdd, "ALTER TABLE")
def add(node: nodes.AlterTableAdd, scope: Scope, frame: Frame) -> None:
    alteration = Alteration(locked_table(node.table, scope, _NO_SUCH_TABLE), scope)
    added = node.definition.columns
    if node.if_not_exists and added and alteration.old.shape.find(added[0].name) is not None:
        skip_existing(f'column "{added[0].name}"', scope, "42701")
        return
    _reject_nullable_key(node, alteration.old, scope)
    alteration.columns += added
    alteration.added = node.definition.constraints
    alteration.indexes += node.definition.indexes
    alteration.apply(verify_added=node.check_existing)


def _reject_nullable_key(node: nodes.AlterTableAdd, table: Table, scope: Scope) -> None:
    """PostgreSQL makes the columns NOT NULL."""
    for key in node.definition.constraints:
        for name in key.columns if isinstance(key, nodes.KeyConstraint) and key.primary else ():
            position = table.shape.find(name)
            if position is not None and table.shape.columns[position].nullable:
                message = f'column "{name}" allows NULL, so it cannot be in a primary key'
                scope.reject_as_tsql(key, 8111, message, "ALTER it to NOT NULL first.")


@command(nodes.AlterColumn, "ALTER TABLE")
def alter_column(node: nodes.AlterColumn, scope: Scope, frame: Frame) -> None:
    table = locked_table(node.table, scope, _NO_SUCH_TABLE)
    position = table.shape.position(node.column.name, node.column, 4924)
    column = table.shape.columns[position]
    if column.computed is not None or column.is_row_version:
        message = f'column "{column.name}" fills itself, so it cannot be altered'
        raise bad_definition(node.column, 4928, message)
    refuse_bound_column(table, column.name, scope)
    alteration = Alteration(table, scope)
    alteration.columns[position] = replace(node.column, name=column.name, identity=column.identity)
    alteration.apply()
    altered = locked_table(node.table, scope, _NO_SUCH_TABLE)
    if altered.shape.columns[position].type.family is column.type.family:
        return
    for link in (*links_from(altered, scope.transaction), *links_to(altered, scope.transaction)):
        if any(
            side.table is altered and position in side.key.columns
            for side in (link.child, link.parent)
        ):
            raise _depends(f'constraint "{link.child.key.name}"', column.name)


@command(nodes.AlterTableDrop, "ALTER TABLE")
def drop_parts(node: nodes.AlterTableDrop, scope: Scope, frame: Frame) -> None:
    for part in node.parts:
        alteration = Alteration(locked_table(node.table, scope, _NO_SUCH_TABLE), scope)
        shape = alteration.old.shape
        if part.kind == "COLUMN":
            if part.if_exists and shape.find(part.name) is None:
                continue
            _drop_column(alteration, shape.position(part.name, part, 4924), scope)
        elif constraint := _find_constraint(alteration.old, part.name):
            _drop_constraint(alteration, constraint, scope)
        elif not part.if_exists:
            raise _no_constraint(alteration.old, part.name, part, 3728)
        alteration.apply()


def _drop_constraint(alteration: Alteration, constraint: nodes.Constraint, scope: Scope) -> None:
    name = constraint.name or ""
    refuse_referenced_key(alteration.old, name, scope, 3725)
    release_name(constraint, alteration.old, scope)
    alteration.constraints.remove(constraint)
    alteration.disabled.discard(name.lower())


def _drop_column(alteration: Alteration, position: int, scope: Scope) -> None:
    """Constraints that were never given a name go with the column."""
    table = alteration.old
    name = table.shape.columns[position].name
    if len(table.shape.columns) == 1:
        message = f'column "{name}" is the only one in table "{table.name}"'
        raise SqlError(4923, message, sqlstate="42P16")
    refuse_bound_column(table, name, scope)
    for column in table.shape.columns:
        if column.computed is not None and _uses(column.computed, name):
            raise _depends(f'column "{column.name}"', name)
    for index in alteration.indexes:
        if _uses(index, name):
            raise _depends(f'index "{index.name}"', name)
    for constraint in [each for each in alteration.constraints if _uses(each, name)]:
        if not (constraint.name or "").startswith(default_name(table.name, constraint)):
            raise _depends(f'constraint "{constraint.name}"', name)
        _drop_constraint(alteration, constraint, scope)
    del alteration.columns[position]


def _uses(node: nodes.Node, column: str) -> bool:
    names = [each.name for each in columns_used(node)]
    if isinstance(node, nodes.KeyConstraint | nodes.ForeignKey | nodes.CreateIndex):
        names += (*node.columns, *getattr(node, "included", ()))
    elif isinstance(node, nodes.DefaultConstraint):
        names = [node.column]
    return column.lower() in map(str.lower, names)


def _depends(what: str, column: str) -> SqlError:
    message = f'{what} depends on column "{column}"'
    return SqlError(5074, message, sqlstate="2BP01", hint="Drop it first.")


@command(nodes.EnableConstraints, "ALTER TABLE")
def enable_constraints(node: nodes.EnableConstraints, scope: Scope, frame: Frame) -> None:
    alteration = Alteration(locked_table(node.table, scope, _NO_SUCH_TABLE), scope)
    names = _switchable_names(alteration.old, node)
    alteration.disabled = (
        alteration.disabled - names if node.enable else alteration.disabled | names
    )
    if node.enable and node.check_existing:
        alteration.to_verify = names
    alteration.apply()


def _switchable_names(table: Table, node: nodes.EnableConstraints) -> set[str]:
    switchable = {
        (each.name or "").lower()
        for each in table.shape.definition.constraints
        if isinstance(each, nodes.CheckConstraint | nodes.ForeignKey)
    }
    for name in node.names:
        if _find_constraint(table, name) is None:
            raise _no_constraint(table, name, node, 4917)
        if name.lower() not in switchable:
            message = f'"{name}" cannot be turned off: only a CHECK or a FOREIGN KEY can'
            raise bad_definition(node, 11415, message, "42809")
    return {name.lower() for name in node.names} or switchable


def _find_constraint(table: Table, name: str) -> nodes.Constraint | None:
    constraints = table.shape.definition.constraints
    return next((each for each in constraints if (each.name or "").lower() == name.lower()), None)


def _no_constraint(table: Table, name: str, node: nodes.Node, number: int) -> SqlError:
    error = bad_definition(
        node, number, f'table "{table.name}" has no constraint "{name}"', "42704"
    )
    error.hint = did_you_mean(
        name, (each.name or "" for each in table.shape.definition.constraints)
    )
    return error

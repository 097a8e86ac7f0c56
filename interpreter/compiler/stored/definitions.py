"""From a table's definition to its shape. CREATE and ALTER are checked by this same code."""

from collections.abc import Sequence

from dialogsql.engine.errors import unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape, TableColumn, columns_used
from dialogsql.interpreter.catalog.user_types import (
    AliasType,
    ResolvedType,
    find_user_type,
    sql_type,
)
from dialogsql.interpreter.compiler.stored.keys import keys_of
from dialogsql.interpreter.compiler.stored.row_expressions import RowExpressions
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.comparisons import collate
from dialogsql.interpreter.values.compiled import constant
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import (
    BIGINT,
    INT,
    MAX,
    ROWVERSION,
    SMALLINT,
    Family,
    SqlType,
    compared_exactly,
)

MAX_COLUMNS = 1024

SERIALS = {
    "serial": INT,
    "serial4": INT,
    "bigserial": BIGINT,
    "serial8": BIGINT,
    "smallserial": SMALLINT,
}


def shape_of(
    name: str,
    definition: nodes.TableDefinition,
    scope: Scope,
    indexes: Sequence[nodes.CreateIndex] = (),
    disabled: frozenset[str] = frozenset(),
) -> Shape:
    columns = [_column(column, scope) for column in definition.columns]
    dialect = POSTGRES if scope.is_postgres else scope.session.dialect.for_tsql
    dialect = dialect.for_table(_type_words(definition, columns))
    if dialect.compares_text_exactly:
        columns = [each._replace(type=compared_exactly(each.type)) for each in columns]
    shape = Shape(name, definition, dialect, columns, indexes, disabled)
    _check_columns(shape)
    _add_defaults(shape)
    _add_computed_types(shape, scope)
    shape.keys = keys_of(shape, scope)
    return shape


def _type_words(definition: nodes.TableDefinition, columns: Sequence[TableColumn]) -> set[str]:
    words = {each.type.name for each in columns}
    for written in definition.columns:
        if written.type and written.type.name in SERIALS:
            words.add(written.type.name)
        if written.identity:
            is_standard = written.identity.span.text.upper().startswith("GENERATED")
            words.add("generated" if is_standard else "identity")
    return words


def _check_columns(shape: Shape) -> None:
    written = shape.definition.columns
    if not 0 < len(written) <= MAX_COLUMNS:
        if not written:
            raise unsupported("a table with no columns")
        message = f"a table must have from 1 to {MAX_COLUMNS} columns"
        raise bad_definition(shape.definition, 1702, message, "54011")
    for position, column in enumerate(written):
        if shape.find(column.name) != position:
            message = f'column "{column.name}" is defined twice'
            raise bad_definition(
                written[shape.position(column.name, column)], 2705, message, "42701"
            )
    if sum(column.identity is not None for column in shape.columns) > 1:
        raise bad_definition(shape.definition, 2744, "a table can have only one identity column")
    if sum(column.is_row_version for column in shape.columns) > 1:
        raise bad_definition(shape.definition, 2738, "a table can have only one rowversion column")


def _add_defaults(shape: Shape) -> None:
    for constraint in shape.definition.constraints:
        if not isinstance(constraint, nodes.DefaultConstraint):
            continue
        position = shape.position(constraint.column, constraint, 1752)
        column = shape.columns[position]
        if column.identity or column.computed or column.is_row_version:
            message = f'column "{column.name}" fills itself, so it cannot have a default'
            raise bad_definition(constraint, 1754, message)
        if column.default is not None:
            raise bad_definition(constraint, 1781, f'column "{column.name}" already has a default')
        shape.columns[position] = column._replace(default=constraint.value)


def _add_computed_types(shape: Shape, scope: Scope) -> None:
    for position, column in enumerate(shape.columns):
        if column.computed is None:
            continue
        for used in columns_used(column.computed):
            other = shape.find(used.name)
            if other is not None and shape.columns[other].computed:
                message = f'computed column "{used.name}" cannot be used in another one'
                raise bad_definition(used, 1759, message)
        if shape.definition.columns[position].type is None:
            compiled = RowExpressions(shape.name, shape.result_columns, scope).value(
                column.computed
            )
            shape.columns[position] = column._replace(type=compiled.type)


def _column(node: nodes.ColumnDefinition, scope: Scope) -> TableColumn:
    if node.type is None:
        return TableColumn(node.name, INT, node.nullable is not False, computed=node.computed)
    if isinstance(node.type, ResolvedType):
        if node.identity is not None:
            return _identity_column(node, node.identity, node.type.resolved)
        return TableColumn(
            node.name,
            node.type.resolved,
            node.nullable is not False,
            computed=node.computed,
            is_always_generated=node.generation is not None and node.generation.is_always,
        )
    if node.type.name in SERIALS:
        scope.reject_as_tsql(node.type, 2715, f'"{node.type.name}" is not a type of SQL Server')
        identity = nodes.Identity(node.span)
        return TableColumn(node.name, SERIALS[node.type.name], False, identity, is_serial=True)
    column_type = sql_type(node.type, scope, 1 if scope.dialect.name == "tsql" else MAX)
    if node.collation is not None:
        column_type = collate(constant(None, column_type), node.collation).type
    if node.identity is not None:
        return _identity_column(node, node.identity, column_type)
    nullable = node.nullable
    if nullable is None:
        alias = find_user_type(node.type, scope)
        is_required = column_type == ROWVERSION or node.type.name == "sysname"
        nullable = alias.nullable if isinstance(alias, AliasType) else not is_required
    return TableColumn(node.name, column_type, nullable, computed=node.computed)


def _identity_column(
    node: nodes.ColumnDefinition, identity: nodes.Identity, column_type: SqlType
) -> TableColumn:
    if column_type.family not in (Family.INTEGER, Family.DECIMAL) or column_type.scale:
        message = f'identity column "{node.name}" must hold whole numbers, not {column_type}'
        raise bad_definition(node, 2749, message)
    if node.nullable:
        raise bad_definition(node, 8147, f'identity column "{node.name}" cannot allow NULL')
    if identity.increment == 0:
        raise bad_definition(identity, 2753, "the increment of an identity column cannot be 0")
    is_serial = "DEFAULT" in identity.span.text.upper()  # GENERATED BY DEFAULT
    return TableColumn(node.name, column_type, False, identity, is_serial=is_serial)

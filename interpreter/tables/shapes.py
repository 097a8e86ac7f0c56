"""A shape is a table's definition with its names and types resolved.

It never changes. ALTER TABLE edits the definition and makes a new shape from it, so CREATE and
ALTER are checked by the same code.
"""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.tables import UNLISTED, KeyOf, Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.postgres_tables import SERIALS, is_postgres_table
from dialogsql.interpreter.tables.row_expressions import RowExpressions
from dialogsql.interpreter.user_types import AliasType, find_user_type, sql_type
from dialogsql.interpreter.values.comparisons import collate, equality_key
from dialogsql.interpreter.values.compiled import constant
from dialogsql.interpreter.values.types import (
    INT,
    MAX,
    ROWVERSION,
    Family,
    SqlType,
    Value,
    compared_exactly,
)

MAX_COLUMNS = 1024


class ResolvedType(nodes.TypeName):
    """The type of a column that SELECT ... INTO made, which nobody wrote."""

    resolved: SqlType = INT


class TableColumn(NamedTuple):
    name: str
    type: SqlType
    nullable: bool = True
    identity: nodes.Identity | None = None
    computed: nodes.Expression | None = None
    default: nodes.Expression | None = None
    is_serial: bool = False  # PostgreSQL's identity: only a default, so a value may be given

    @property
    def is_row_version(self) -> bool:
        return self.type == ROWVERSION and self.computed is None


class Key(NamedTuple):
    """What the engine keeps an index for. A shape's keys are in the order of its indexes."""

    name: str
    kind: str  # PRIMARY KEY, UNIQUE, INDEX or FOREIGN KEY
    columns: tuple[int, ...]
    is_unique: bool
    where: nodes.Expression | None
    of_values: Callable[[Sequence[Value]], Hashable]  # from the key's own values, in its order
    of_row: KeyOf


class Shape:
    def __init__(
        self,
        name: str,
        definition: nodes.TableDefinition,
        scope: Scope,
        indexes: Sequence[nodes.CreateIndex] = (),
        disabled: frozenset[str] = frozenset(),
    ) -> None:
        self.name = name
        self.definition = definition
        self.indexes = indexes
        self.disabled = disabled  # the lower-case names of constraints under NOCHECK
        self.columns = [_column(column, scope) for column in definition.columns]
        self._positions = {column.name.lower(): place for place, column in enumerate(self.columns)}
        self.is_postgres = is_postgres_table(definition, [each.type for each in self.columns])
        if self.is_postgres:
            self.columns = [
                each._replace(type=compared_exactly(each.type)) for each in self.columns
            ]
        self._check_columns()
        self._add_defaults()
        self._add_computed_types(scope)
        self.keys = self._keys(scope)

    @property
    def names_and_types(self) -> list[tuple[str, SqlType]]:
        return [(column.name, column.type) for column in self.columns]

    @property
    def identity_position(self) -> int | None:
        return next((place for place, column in enumerate(self.columns) if column.identity), None)

    @property
    def foreign_keys(self) -> list[nodes.ForeignKey]:
        return [each for each in self.definition.constraints if isinstance(each, nodes.ForeignKey)]

    def without_keys(self) -> "Shape":
        bare = copy(self)
        bare.keys = []
        return bare

    def find(self, name: str) -> int | None:
        return self._positions.get(name.lower())

    def position(self, name: str, node: nodes.Node, number: int = 207) -> int:
        """Where the column is. `node` is what names it, and `number` the error if it is missing."""
        if (position := self.find(name)) is None:
            message = f'column "{name}" of table "{self.name}" does not exist'
            hint = did_you_mean(name, (column.name for column in self.columns))
            raise compile_error(node, number, message, "42703", hint)
        return position

    def is_enforced(self, constraint: nodes.Constraint) -> bool:
        return (constraint.name or "").lower() not in self.disabled

    def _check_columns(self) -> None:
        written = self.definition.columns
        if not 0 < len(written) <= MAX_COLUMNS:
            message = f"a table must have from 1 to {MAX_COLUMNS} columns"
            raise bad_definition(self.definition, 1702, message, "54011")
        for position, column in enumerate(written):
            if self.find(column.name) != position:
                message = f'column "{column.name}" is defined twice'
                raise bad_definition(
                    written[self._positions[column.name.lower()]], 2705, message, "42701"
                )
        if sum(column.identity is not None for column in self.columns) > 1:
            raise bad_definition(self.definition, 2744, "a table can have only one identity column")
        if sum(column.is_row_version for column in self.columns) > 1:
            raise bad_definition(
                self.definition, 2738, "a table can have only one rowversion column"
            )

    def _add_defaults(self) -> None:
        for constraint in self.definition.constraints:
            if not isinstance(constraint, nodes.DefaultConstraint):
                continue
            position = self.position(constraint.column, constraint, 1752)
            column = self.columns[position]
            if column.identity or column.computed or column.is_row_version:
                message = f'column "{column.name}" fills itself, so it cannot have a default'
                raise bad_definition(constraint, 1754, message)
            if column.default is not None:
                raise bad_definition(
                    constraint, 1781, f'column "{column.name}" already has a default'
                )
            self.columns[position] = column._replace(default=constraint.value)

    def _add_computed_types(self, scope: Scope) -> None:
        for position, column in enumerate(self.columns):
            if column.computed is None:
                continue
            for used in columns_used(column.computed):
                other = self.find(used.name)
                if other is not None and self.columns[other].computed:
                    message = f'computed column "{used.name}" cannot be used in another one'
                    raise bad_definition(used, 1759, message)
            if self.definition.columns[position].type is None:
                compiled = RowExpressions(self.name, self.names_and_types, scope).value(
                    column.computed
                )
                self.columns[position] = column._replace(type=compiled.type)

    def _keys(self, scope: Scope) -> list[Key]:
        keys: list[Key] = []
        for node in self.definition.constraints:
            if isinstance(node, nodes.KeyConstraint):
                key = self._key(node, "PRIMARY KEY" if node.primary else "UNIQUE", is_unique=True)
                if node.primary:
                    self._make_primary(node, key, keys)
                keys.append(key)
            elif isinstance(node, nodes.ForeignKey):
                keys.append(self._key(node, "FOREIGN KEY", is_unique=False))
        for index in self.indexes:
            key = self._key(index, "INDEX", is_unique=index.unique)
            keys.append(key if index.where is None else self._filtered(key, index.where, scope))
        return keys

    def _make_primary(self, node: nodes.KeyConstraint, key: Key, earlier: list[Key]) -> None:
        if any(other.kind == key.kind for other in earlier):
            raise bad_definition(node, 8110, f'table "{self.name}" can have only one primary key')
        for position in key.columns:
            column = self.columns[position]
            if self.definition.columns[position].nullable:
                message = f'column "{column.name}" allows NULL, so it cannot be in a primary key'
                raise bad_definition(node, 8111, message)
            self.columns[position] = column._replace(nullable=False)

    def _key(
        self,
        node: nodes.KeyConstraint | nodes.ForeignKey | nodes.CreateIndex,
        kind: str,
        *,
        is_unique: bool,
    ) -> Key:
        positions = tuple(self.position(name, node, 1911) for name in node.columns)
        if len(set(positions)) < len(positions):
            raise bad_definition(node, 1909, "a key cannot have the same column twice", "42701")
        for column in (self.columns[position] for position in positions):
            if column.type.family is Family.XML:
                message = f'column "{column.name}" is xml, which cannot be part of a key'
                raise bad_definition(node, 1919, message)
        of_values, of_row = _key_functions(
            positions, [self.columns[place].type for place in positions]
        )
        if self.is_postgres and is_unique and kind != "PRIMARY KEY":
            of_row = _unless_null(of_row, positions)
        name = node.name or default_name(self.name, node)
        return Key(name, kind, positions, is_unique, None, of_values, of_row)

    def _filtered(self, key: Key, where: nodes.Expression, scope: Scope) -> Key:
        # Any session's write evaluates this, in the middle of changing the row.
        for node in nodes.walk(where):
            if isinstance(node, nodes.Query | nodes.Call | nodes.SystemVariable):
                message = "the filter of an index can only compare columns with constants"
                raise bad_definition(node, 10735, message)
        expressions = RowExpressions(self.name, self.names_and_types, scope)
        test = expressions.condition(where).evaluate
        frame = Frame(scope.session)

        def of_row(values: Values) -> Hashable:
            frame.rows[expressions.slot] = values
            return key.of_row(values) if test(frame) else UNLISTED

        return key._replace(where=where, of_row=of_row)


def _key_functions(
    positions: tuple[int, ...], types: list[SqlType]
) -> tuple[Callable[[Sequence[Value]], Hashable], KeyOf]:
    folds = [equality_key(each) or _itself for each in types]
    if len(positions) == 1:
        fold, position = folds[0], positions[0]
        if fold is _itself:
            return (lambda values: values[0]), (lambda row: row[position])
        return (lambda values: fold(values[0])), (lambda row: fold(row[position]))

    def of_values(values: Sequence[Value]) -> Hashable:
        return tuple([each(value) for each, value in zip(folds, values, strict=True)])

    return of_values, lambda row: of_values([row[position] for position in positions])


def _unless_null(of_row: KeyOf, positions: tuple[int, ...]) -> KeyOf:
    """In PostgreSQL no NULL equals another, so a unique key leaves such rows out."""
    return lambda row: UNLISTED if any(row[each] is None for each in positions) else of_row(row)


def _itself(value: Value) -> Value:
    return value


def _column(node: nodes.ColumnDefinition, scope: Scope) -> TableColumn:
    if node.type is None:
        return TableColumn(node.name, INT, node.nullable is not False, computed=node.computed)
    if isinstance(node.type, ResolvedType):
        return TableColumn(node.name, node.type.resolved, node.nullable is not False)
    if node.type.name in SERIALS:
        identity = nodes.Identity(node.span)
        return TableColumn(node.name, SERIALS[node.type.name], False, identity, is_serial=True)
    column_type = sql_type(node.type, scope, MAX)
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


def columns_used(expression: nodes.Node) -> list[nodes.Column]:
    return [node for node in nodes.walk(expression) if isinstance(node, nodes.Column)]


def default_name(table: str, node: nodes.Node) -> str:
    """The name of a constraint that was given none, made as PostgreSQL makes it."""
    match node:
        case nodes.KeyConstraint(primary=True):
            parts = ["pkey"]
        case nodes.KeyConstraint():
            parts = [*node.columns, "key"]
        case nodes.ForeignKey():
            parts = [*node.columns, "fkey"]
        case nodes.DefaultConstraint():
            parts = [node.column, "default"]
        case nodes.CheckConstraint():
            used = {column.name.lower(): column.name for column in columns_used(node.condition)}
            parts = [*used.values(), "check"] if len(used) == 1 else ["check"]
        case _:
            assert isinstance(node, nodes.CreateIndex)
            parts = [*node.columns, "idx"]
    return "_".join([table.lstrip("#@"), *parts])


def bad_definition(
    node: nodes.Node, number: int, message: str, sqlstate: str = "42P16"
) -> SqlError:
    return at(node.span, SqlError(number, message, sqlstate=sqlstate))

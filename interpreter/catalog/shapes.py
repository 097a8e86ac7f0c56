"""A shape is a table's definition with its names and types resolved.

It never changes once it is made. ALTER TABLE edits the definition and makes a new shape from it.
"""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from typing import NamedTuple

from dialogsql.engine.indexes import KeyOf
from dialogsql.engine.rows import Values
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.dialect import Dialect
from dialogsql.interpreter.values.types import (
    ROWVERSION,
    Column,
    SqlType,
    Value,
)


class TableColumn(NamedTuple):
    name: str
    type: SqlType
    nullable: bool = True
    identity: nodes.Identity | None = None
    computed: nodes.Expression | None = None
    default: nodes.Expression | None = None
    is_serial: bool = False  # PostgreSQL's identity: only a default, so a value may be given
    is_always_generated: bool = False  # in the `postgres` dialect, it takes only its default

    @property
    def is_row_version(self) -> bool:
        return self.type.name == ROWVERSION.name and self.computed is None


class KeyExpressions(NamedTuple):
    """The parts of an index's key that are not plain columns."""

    written: Sequence[nodes.Expression]
    types: Sequence[SqlType]
    evaluate: Callable[[Values], Values]


class Key(NamedTuple):
    """What the engine keeps an index for. A shape's keys are in the order of its indexes."""

    name: str
    kind: str  # PRIMARY KEY, UNIQUE, INDEX or FOREIGN KEY
    columns: tuple[int, ...]
    is_unique: bool
    where: nodes.Expression | None
    of_values: Callable[[Sequence[Value]], Hashable]  # from the key's own values, in its order
    of_row: KeyOf
    includes: Callable[[Values], object] | None = None  # the test of `where`
    is_clustered: bool | None = None  # None if it does not say
    ignores_duplicates: bool = False  # IGNORE_DUP_KEY
    expressions: KeyExpressions | None = None
    serves_queries: bool = True  # false if its columns are not all of its key


class Shape:
    def __init__(
        self,
        name: str,
        definition: nodes.TableDefinition,
        dialect: Dialect,
        columns: list[TableColumn],
        indexes: Sequence[nodes.CreateIndex],
        disabled: frozenset[str],
    ) -> None:
        self.name = name
        self.definition = definition
        self.dialect = dialect
        self.columns = columns
        self.indexes = indexes
        self.disabled = disabled  # the lower-case names of constraints under NOCHECK
        self.keys: list[Key] = []
        self._positions = {column.name.lower(): place for place, column in enumerate(columns)}

    @property
    def result_columns(self) -> list[Column]:
        return [Column(column.name, column.type, column.nullable) for column in self.columns]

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


def columns_used(expression: nodes.Node) -> list[nodes.Column]:
    return [node for node in nodes.walk(expression) if isinstance(node, nodes.Column)]


def default_name(table: str, node: nodes.Node) -> str:
    """The name of a constraint that was given none, made as PostgreSQL makes it."""
    return "_".join([table.lstrip("#@"), *name_parts_of(node)])


def name_parts_of(node: nodes.Node) -> list[str]:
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
    return parts

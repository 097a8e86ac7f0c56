"""Tables and their constraints as named objects."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

from dialogsql.engine.counters import Counter
from dialogsql.engine.listings import SortKey
from dialogsql.engine.rows import AppendingStore, Found, Index, RowStore, Values
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.types import Family, SqlType, Value


class Storage(NamedTuple):
    """The contents of a table or a table variable."""

    store: RowStore
    identity: Counter
    sort_keys: dict[Hashable, SortKey[Found]]  # the store knows an order by its function
    # A table variable's changes have a transaction of their own, so ROLLBACK leaves them.
    private: Transaction | None = None


def new_storage(shape: Shape, private: Transaction | None = None) -> Storage:
    comparable = None if private or not _is_shared(shape.name) else _comparable(shape)
    indexes = [Index(key.of_row, is_unique=key.is_unique) for key in shape.keys]
    identity = next((column.identity for column in shape.columns if column.identity), None)
    counter = Counter(identity.seed, identity.increment) if identity else Counter(1, 1)
    store_kind = AppendingStore if shape.dialect.writes_move_rows else RowStore
    return Storage(store_kind(f'table "{shape.name}"', indexes, comparable), counter, {}, private)


def comparison_key(column_type: SqlType) -> Callable[[Value], Value] | None:
    """The sort key of a value, for the types that a predicate may compare."""
    is_simple = column_type.is_number or column_type.is_temporal
    if is_simple or column_type.family in (Family.STRING, Family.GUID, Family.BIT, Family.BOOLEAN):
        return sort_key(column_type) or (lambda value: value)
    return None


def _comparable(shape: Shape) -> Callable[[Values], Values]:
    keys = cache(lambda: [comparison_key(column.type) for column in shape.columns])
    return lambda row: tuple([key and key(value) for key, value in zip(keys(), row, strict=True)])


def _is_shared(name: str) -> bool:
    return not name.startswith("#") or name.startswith("##")


class Table(SchemaObject):
    """One version of a table. DDL puts a new one, with the same id, in the catalog."""

    type_code = "U"
    type_description = "USER_TABLE"
    noun = "table"

    shape: Shape
    storage: Storage
    cached_writer: object = None
    search_path: Sequence[str] | None = None  # only a table of the `postgres` dialect has one
    # A #table belongs to the call that made it, and hides a caller's table of the same name.
    call_depth = 0
    hidden: "Table | None" = None

    @property
    def is_temporary(self) -> bool:
        return self.name.startswith("#")

    @property
    def is_postgres(self) -> bool:
        return self.search_path is not None

    @property
    def is_shared(self) -> bool:
        """Whether other sessions can reach it."""
        return _is_shared(self.name)

    @property
    def server_wide_id(self) -> int:
        """An object id is unique only in its database."""
        return (self.database.database_id << 32) + self.object_id


def definition_scope(table: Table, session: Session) -> Scope:
    """Where the names in a table's defaults and checks are sought."""
    dialect = POSTGRES if table.is_postgres else session.dialect.for_tsql
    return Scope(session, None if table.is_temporary else table, dialect)


def owned_by(table: Table, transaction: Transaction) -> list[SchemaObject]:
    """What goes with the table: its triggers, its sequences, and the names of its parts."""
    return table.database.objects.having(transaction, _parent_ids, table.object_id)


def _parent_ids(found: SchemaObject) -> list[int]:
    return [found.parent_id] if found.parent_id else []


class ConstraintName(SchemaObject):
    """Holds a constraint's name in its schema. The rule itself is in the table's shape."""

    noun = "constraint"

    def describe_as(self, constraint: nodes.Constraint) -> None:
        match constraint:
            case nodes.KeyConstraint(primary=True):
                self.type_code, self.type_description = "PK", "PRIMARY_KEY_CONSTRAINT"
            case nodes.KeyConstraint():
                self.type_code, self.type_description = "UQ", "UNIQUE_CONSTRAINT"
            case nodes.ForeignKey():
                self.type_code, self.type_description = "F", "FOREIGN_KEY_CONSTRAINT"
            case nodes.CheckConstraint():
                self.type_code, self.type_description = "C", "CHECK_CONSTRAINT"
            case _:
                self.type_code, self.type_description = "D", "DEFAULT_CONSTRAINT"


class IndexName(ConstraintName):
    """In the `postgres` dialect, an index's name too is taken in the whole schema."""

    noun = "index"
    type_code = "IX"
    type_description = "INDEX"

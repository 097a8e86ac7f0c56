"""Tables and their constraints as named objects."""

from typing import NamedTuple

from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.tables import AppendingStore, Counter, Index, RowStore
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.shapes import Shape


class Storage(NamedTuple):
    """The contents of a table or a table variable."""

    store: RowStore
    identity: Counter
    # A table variable's changes have a transaction of their own, so ROLLBACK leaves them.
    private: Transaction | None = None


def new_storage(shape: Shape, private: Transaction | None = None) -> Storage:
    indexes = [Index(key.of_row, is_unique=key.is_unique) for key in shape.keys]
    identity = next((column.identity for column in shape.columns if column.identity), None)
    counter = Counter(identity.seed, identity.increment) if identity else Counter(1, 1)
    store_kind = AppendingStore if shape.is_postgres else RowStore
    return Storage(store_kind(f'table "{shape.name}"', indexes), counter, private)


class Table(SchemaObject):
    """One version of a table. DDL puts a new one, with the same id, in the catalog."""

    type_code = "U"
    type_description = "USER_TABLE"
    noun = "table"

    shape: Shape
    storage: Storage
    cached_writer: object = None
    # A #table belongs to the call that made it, and hides a caller's table of the same name.
    call_depth = 0
    hidden: "Table | None" = None

    @property
    def is_temporary(self) -> bool:
        return self.name.startswith("#")

    @property
    def server_wide_id(self) -> int:
        """An object id is unique only in its database."""
        return (self.database.database_id << 32) + self.object_id


def definition_scope(table: Table, session: Session) -> Scope:
    """Where the names in a table's defaults and checks are sought."""
    return Scope(session, None if table.is_temporary else table)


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

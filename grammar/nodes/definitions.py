"""Tables, and the other schema objects that hold no code. Filegroups leave no trace."""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Setting, Statement, TypeName
from dialogsql.grammar.nodes.queries import Query


class Constraint(Node):
    """[CONSTRAINT name] ... One written on a column arrives as if written on the table."""

    name: str | None


class KeyConstraint(Constraint):
    """PRIMARY KEY (columns), UNIQUE (columns)"""

    primary: bool
    columns: tuple[str, ...]
    clustered: bool | None = None  # None if it does not say
    settings: tuple[Setting, ...] = ()
    nulls_differ: bool = True  # false for PostgreSQL's NULLS NOT DISTINCT


class ForeignKey(Constraint):
    """FOREIGN KEY (columns) REFERENCES table [(referenced)] [ON DELETE ...] [ON UPDATE ...]"""

    columns: tuple[str, ...]
    table: Name
    referenced: tuple[str, ...]  # empty means the primary key
    on_delete: str = "NO ACTION"  # or CASCADE, SET NULL, SET DEFAULT
    on_update: str = "NO ACTION"
    is_deferrable: bool = False
    is_deferred: bool = False


class CheckConstraint(Constraint):
    """CHECK (condition)"""

    condition: Expression


class DefaultConstraint(Constraint):
    """DEFAULT value [FOR column] [WITH VALUES]"""

    column: str
    value: Expression
    with_values: bool = False


class Identity(Node):
    """IDENTITY [(seed, increment)], or GENERATED ... AS IDENTITY"""

    seed: int = 1
    increment: int = 1


class ColumnDefinition(Node):
    """name type [options], or name AS computed"""

    name: str
    type: TypeName | None  # None for a computed column
    nullable: bool | None = None  # None if it does not say
    identity: Identity | None = None
    computed: Expression | None = None
    collation: str | None = None
    generation: "Generation | None" = None


class TableDefinition(Node):
    """Columns, and all constraints, defaults among them. An inline UNIQUE index is a key."""

    columns: tuple[ColumnDefinition, ...]
    constraints: tuple[Constraint, ...]
    indexes: tuple["CreateIndex", ...] = ()  # those written inline, which name no table


class CreateTable(Statement):
    """CREATE TABLE [IF NOT EXISTS] name (...)"""

    name: Name
    definition: TableDefinition
    if_not_exists: bool = False
    settings: tuple[Setting, ...] = ()


class AlterTableAdd(Statement):
    """ALTER TABLE table [WITH NOCHECK] ADD columns and constraints"""

    table: Name
    definition: TableDefinition
    check_existing: bool = True
    if_not_exists: bool = False  # of ADD COLUMN


class DroppedPart(Node):
    """COLUMN | CONSTRAINT [IF EXISTS] name"""

    kind: str
    name: str
    if_exists: bool


class AlterTableDrop(Statement):
    """ALTER TABLE table DROP parts"""

    table: Name
    parts: tuple[DroppedPart, ...]


class AlterColumn(Statement):
    """ALTER TABLE table ALTER COLUMN name type [[NOT] NULL]"""

    table: Name
    column: ColumnDefinition


class EnableConstraints(Statement):
    """ALTER TABLE table [WITH CHECK] CHECK | NOCHECK CONSTRAINT names | ALL"""

    table: Name
    names: tuple[str, ...]  # empty means ALL
    enable: bool
    check_existing: bool = False


class CreateIndex(Statement):
    """CREATE [UNIQUE] INDEX [IF NOT EXISTS] name ON table (columns) [WHERE condition]"""

    name: str  # empty if it was left out, as PostgreSQL allows
    table: Name
    columns: tuple[str, ...]
    unique: bool
    where: Expression | None = None
    clustered: bool = False
    if_not_exists: bool = False
    included: tuple[str, ...] = ()
    settings: tuple[Setting, ...] = ()
    expressions: tuple[Expression, ...] = ()  # the parts of the key that are not plain columns
    nulls_differ: bool = True


class CreateView(Statement):
    """CREATE [OR ALTER] | ALTER VIEW name [(columns)] AS query"""

    mode: str  # CREATE, ALTER or CREATE OR ALTER (also for OR REPLACE)
    name: Name
    columns: tuple[str, ...]
    query: Query
    options: frozenset[str] = frozenset()  # ENCRYPTION, SCHEMABINDING, VIEW_METADATA


class CreateTableType(Statement):
    """CREATE TYPE name AS TABLE (...)"""

    name: Name
    definition: TableDefinition


class CreateAliasType(Statement):
    """CREATE TYPE name FROM base [[NOT] NULL]"""

    name: Name
    base: TypeName
    nullable: bool


class CreateSequence(Statement):
    """CREATE | ALTER SEQUENCE name [AS type] [options]. What it does not say is None."""

    mode: str  # CREATE or ALTER
    name: Name
    type: TypeName | None = None
    start: int | None = None  # START WITH, or RESTART WITH
    restart: bool = False
    increment: int | None = None
    minimum: int | None = None
    maximum: int | None = None
    cycle: bool | None = None
    if_not_exists: bool = False


class Generation(Node):
    """GENERATED ... AS IDENTITY in the `postgres` dialect, where a sequence gives the values."""

    is_always: bool
    sequence: CreateSequence  # with no name, unless SEQUENCE NAME gives one


class CreateSynonym(Statement):
    """CREATE SYNONYM name FOR target"""

    name: Name
    target: Name


class CreateSchema(Statement):
    """CREATE SCHEMA [IF NOT EXISTS] name [AUTHORIZATION owner]"""

    name: Name
    if_not_exists: bool = False


class CreateXmlSchemaCollection(Statement):
    """CREATE XML SCHEMA COLLECTION name AS schemas, or ALTER ... ADD schemas"""

    mode: str  # CREATE or ALTER
    name: Name
    schemas: Expression

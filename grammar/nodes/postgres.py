"""What only the `postgres` dialect has, apart from PL/pgSQL. Its names are folded already."""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Predicate, Statement, TypeName
from dialogsql.grammar.nodes.definitions import (
    CheckConstraint,
    Constraint,
    CreateIndex,
    CreateSequence,
    TableDefinition,
)
from dialogsql.grammar.nodes.expressions import Call
from dialogsql.grammar.nodes.plpgsql import CreatePostgresFunction, Local
from dialogsql.grammar.nodes.queries import Query, With

# Expressions


class WithPart(Expression):
    """What `SET array[index] =` or `SET row.field =` assigns: a copy with that part changed."""

    whole: Expression
    part: Expression | str  # an index, or a field's name
    value: Expression


class QuantifiedArray(Predicate):
    """left operator ALL | ANY (array)"""

    operator: str
    left: Expression
    quantifier: str
    array: Expression


# Statements


class WithStatement(Statement):
    """WITH before a change, or with a change inside it. All its parts see the same rows."""

    with_clause: With
    statement: Statement


class Copy(Statement):
    """COPY table [(columns)] | (query) FROM STDIN | TO STDOUT [options]"""

    source: Name | Statement
    columns: tuple[str, ...]
    is_inward: bool
    options: tuple[tuple[str, str], ...]
    data: str | None  # the lines that follow it in a script


class CallProcedure(Statement):
    """CALL procedure(arguments)"""

    call: Call


class Comment(Statement):
    """COMMENT ON kind name IS text"""

    kind: str
    name: Name
    text: str | None


# Definitions


class LikeTable(Node):
    """LIKE table [INCLUDING ...], among a table's columns."""

    table: Name
    included: frozenset[str]
    position: int = 0  # how many columns are written before it


class CreatePostgresTable(Statement):
    """CREATE [TEMP] TABLE [IF NOT EXISTS] name (...) | AS query [WITH NO DATA]"""

    name: Name
    if_not_exists: bool
    is_temporary: bool
    on_commit: str | None  # DROP or DELETE ROWS
    definition: TableDefinition | Query
    likes: tuple[LikeTable, ...] = ()
    has_data: bool = True


class CreatePostgresIndex(Statement):
    """CREATE INDEX [CONCURRENTLY]. Its name is its own in the whole schema."""

    index: CreateIndex
    concurrently: bool


class CreatePostgresSequence(Statement):
    """CREATE | ALTER SEQUENCE [IF EXISTS] ... [OWNED BY table.column]"""

    sequence: CreateSequence
    owner: Name | None = None
    if_exists: bool = False


class CreateRoutine(Statement):
    """CREATE FUNCTION | PROCEDURE, which in this dialect may be one of several overloads."""

    definition: CreatePostgresFunction


class CreateEnum(Statement):
    """CREATE TYPE name AS ENUM (labels)"""

    name: Name
    labels: tuple[str, ...]


class AddEnumValue(Statement):
    """ALTER TYPE name ADD VALUE [IF NOT EXISTS] label [BEFORE | AFTER neighbour]"""

    name: Name
    if_not_exists: bool
    label: str
    neighbour: str | None
    is_before: bool


class CreateComposite(Statement):
    """CREATE TYPE name AS (fields)"""

    name: Name
    fields: tuple[tuple[str, TypeName], ...]


class CreateDomain(Statement):
    """CREATE DOMAIN name AS base [DEFAULT value] [NOT NULL] [CHECK (...)]"""

    name: Name
    base: TypeName
    default: Expression | None
    nullable: bool
    checks: tuple[CheckConstraint, ...]


class CreateNamespace(Statement):
    """CREATE SCHEMA, where `public` is the one that T-SQL calls dbo."""

    if_not_exists: bool
    name: Name


class CreateExtension(Statement):
    """CREATE EXTENSION [IF NOT EXISTS] name"""

    if_not_exists: bool
    name: str


class TableAction(Node):
    """One of the things that an ALTER TABLE does."""


class AddColumn(TableAction):
    """ADD [COLUMN] [IF NOT EXISTS] column"""

    if_not_exists: bool
    definition: TableDefinition


class AddConstraint(TableAction):
    """ADD constraint [NOT VALID]"""

    constraint: Constraint
    is_verified: bool


class DropColumn(TableAction):
    """DROP [COLUMN] [IF EXISTS] name [CASCADE]"""

    if_exists: bool
    name: str
    cascades: bool


class DropConstraint(TableAction):
    """DROP CONSTRAINT [IF EXISTS] name [CASCADE]"""

    if_exists: bool
    name: str
    cascades: bool


class ChangeColumn(TableAction):
    """ALTER [COLUMN] name change"""

    name: str
    change: str  # TYPE, DEFAULT, NULL, NOT NULL, ADD IDENTITY, DROP IDENTITY or RESTART
    value: Node | int | None = None  # the type, the default, the identity or the number
    using: Expression | None = None


class ValidateConstraint(TableAction):
    """VALIDATE CONSTRAINT name"""

    name: str


class SwitchTriggers(TableAction):
    """ENABLE [ALWAYS | REPLICA] | DISABLE TRIGGER name | ALL"""

    mode: str
    names: tuple[Name, ...]


class RenameTable(TableAction):
    """RENAME TO name, or SET SCHEMA schema"""

    name: str | None
    schema: str | None = None


class RenameColumn(TableAction):
    """RENAME [COLUMN] old TO new"""

    old: str
    new: str


class RenameConstraint(TableAction):
    """RENAME CONSTRAINT old TO new"""

    old: str
    new: str


class AlterTable(Statement):
    """ALTER TABLE [IF EXISTS] table actions. One that has no effect, as OWNER TO, is left out."""

    if_exists: bool
    table: Name
    actions: tuple[TableAction, ...]


class Signature(Node):
    """An object's name. A routine's may come with its parameters."""

    name: Name
    parameters: tuple[Local, ...] | None = None


class AlterObject(Statement):
    """ALTER kind [IF EXISTS] name OWNER TO role | RENAME TO new_name"""

    kind: str
    if_exists: bool
    target: Signature
    new_name: str | None
    on: Name | None = None  # a trigger's table


class DropObjects(Statement):
    """DROP kind [CONCURRENTLY] [IF EXISTS] names [ON table] [CASCADE]"""

    kind: str
    concurrently: bool
    if_exists: bool
    targets: tuple[Signature, ...]
    cascades: bool
    on: Name | None = None

"""Statements that change rows."""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement
from dialogsql.grammar.nodes.expressions import Column, Variable
from dialogsql.grammar.nodes.queries import (
    Assignment,
    Item,
    NamedTable,
    Query,
    TableSource,
    Top,
    With,
)
from dialogsql.grammar.nodes.routines import Execute, ExecuteText


class Output(Node):
    """OUTPUT items [INTO table [(columns)]], or PostgreSQL's RETURNING items."""

    items: tuple[Item, ...]
    into: Name | Variable | None = None
    columns: tuple[str, ...] = ()
    returning: bool = False  # then bare columns mean the new row, or in DELETE the old one


class SetColumn(Node):
    """[@variable =] column = value. `c += x` arrives as `c = c + (x)`."""

    column: Column
    value: Expression
    variable: Variable | None = None


class OnConflict(Node):
    """ON CONFLICT [(columns) | ON CONSTRAINT name] DO NOTHING | DO UPDATE SET ... [WHERE ...]"""

    key: tuple[str, ...] | str  # no columns means any unique key
    assignments: tuple[SetColumn, ...] = ()
    where: Expression | None = None
    key_expressions: tuple[Expression, ...] = ()  # with `key_where`, what else the index has
    key_where: Expression | None = None


class Insert(Statement):
    """INSERT [TOP] [INTO] target [(columns)] [OUTPUT] {query | EXEC ... | DEFAULT VALUES}"""

    target: NamedTable
    columns: tuple[str, ...]
    source: Query | Execute | ExecuteText | None  # VALUES is a query whose body is `Values`
    outputs: tuple[Output, ...] = ()
    top: Top | None = None
    with_clause: With | None = None
    on_conflict: OnConflict | None = None
    overrides: bool = False  # OVERRIDING SYSTEM VALUE


class Update(Statement):
    """UPDATE [TOP] target SET ... [OUTPUT] [FROM source] [WHERE condition | CURRENT OF cursor]"""

    target: NamedTable
    assignments: tuple[SetColumn | Assignment, ...]
    source: TableSource | None
    where: Expression | None
    outputs: tuple[Output, ...] = ()
    top: Top | None = None
    with_clause: With | None = None
    current_of: Name | Variable | None = None


class Delete(Statement):
    """DELETE [TOP] [FROM] target [OUTPUT] [FROM source] [WHERE condition | CURRENT OF cursor]"""

    target: NamedTable
    source: TableSource | None
    where: Expression | None
    outputs: tuple[Output, ...] = ()
    top: Top | None = None
    with_clause: With | None = None
    current_of: Name | Variable | None = None


class Truncate(Statement):
    """TRUNCATE [TABLE] tables [RESTART IDENTITY] [CASCADE]"""

    tables: tuple[Name, ...]
    restarts: bool = False
    cascades: bool = False


class MergeClause(Node):
    """WHEN case [AND condition] THEN UPDATE SET ... | DELETE | INSERT [(columns)] VALUES (...)"""

    case: str  # MATCHED, NOT MATCHED (also for ... BY TARGET) or NOT MATCHED BY SOURCE
    condition: Expression | None
    action: str  # UPDATE, DELETE or INSERT
    assignments: tuple[SetColumn | Assignment, ...] = ()
    columns: tuple[str, ...] = ()
    values: tuple[Expression, ...] | None = None  # None for DEFAULT VALUES


class Merge(Statement):
    """MERGE [TOP] [INTO] target USING source ON condition clauses [OUTPUT]"""

    target: NamedTable
    source: TableSource
    condition: Expression
    clauses: tuple[MergeClause, ...]
    outputs: tuple[Output, ...] = ()
    top: Top | None = None
    with_clause: With | None = None

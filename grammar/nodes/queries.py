"""SELECT and its clauses. Chains of joins and of set operators are flat."""

from __future__ import annotations

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement, TypeName
from dialogsql.grammar.nodes.expressions import Call, Column, OrderItem, Variable, XmlMethod


class Star(Node):
    """[table.]*"""

    qualifier: tuple[str, ...] = ()


class SelectItem(Node):
    """expression [[AS] alias], or alias = expression"""

    expression: Expression
    alias: str | None = None


class Assignment(Node):
    """@variable = value, in SELECT, RECEIVE or UPDATE. `@v += x` arrives as `@v = @v + (x)`."""

    variable: Variable
    value: Expression


Item = Star | SelectItem | Assignment


class Top(Node):
    """TOP (count) [PERCENT] [WITH TIES]"""

    count: Expression
    percent: bool = False
    with_ties: bool = False


class TableSource(Node):
    """Something that FROM can read."""


class NamedTable(TableSource):
    """A table, view, queue, CTE or table variable, with [[AS] alias] [WITH (hints)]."""

    name: Name | Variable
    alias: str | None = None
    hints: tuple[str, ...] = ()  # NOLOCK, UPDLOCK, INDEX...


class DerivedTable(TableSource):
    """(SELECT ... | VALUES ...) [AS] alias [(columns)]"""

    query: Query
    alias: str | None
    columns: tuple[str, ...] = ()
    is_lateral: bool = False


class JsonColumn(Node):
    """name type ['path'] [AS JSON], in OPENJSON's WITH."""

    name: str
    type: TypeName
    path: str | None
    as_json: bool


class FunctionTable(TableSource):
    """function(...) or xml.nodes(...), with [WITH (json_columns)] [[AS] alias [(columns)]]."""

    call: Call | XmlMethod
    alias: str | None = None
    columns: tuple[str, ...] = ()
    json_columns: tuple[JsonColumn, ...] = ()  # or PostgreSQL's list of columns with types
    columns_of: Name | None = None  # OPENXML's WITH table
    with_ordinality: bool = False


class Join(Node):
    """One step of a chain of joins."""

    kind: str  # INNER, LEFT, RIGHT, FULL, CROSS, CROSS APPLY or OUTER APPLY
    source: TableSource
    condition: Expression | None
    using: tuple[str, ...] | None = None  # no columns means NATURAL


class Joined(TableSource):
    """first JOIN ... JOIN ..., to apply from the left. A comma in FROM is a CROSS join."""

    first: TableSource
    joins: tuple[Join, ...]


class Pivot(TableSource):
    """source PIVOT (aggregate FOR column IN (values)) [AS] alias"""

    source: TableSource
    aggregate: Call
    column: Column
    values: tuple[str, ...]
    alias: str


class Unpivot(TableSource):
    """source UNPIVOT (value_column FOR name_column IN (columns)) [AS] alias"""

    source: TableSource
    value_column: str
    name_column: str
    columns: tuple[str, ...]
    alias: str


class GroupingSets(Expression):
    """GROUPING SETS (sets), as an item of GROUP BY. ROLLUP and CUBE arrive as their sets."""

    sets: tuple[tuple[Expression, ...], ...]


class Select(Node):
    """SELECT [DISTINCT] [TOP] items [INTO] [FROM] [WHERE] [GROUP BY] [HAVING]"""

    distinct: bool
    top: Top | None
    items: tuple[Item, ...]
    into: Name | None
    source: TableSource | None
    where: Expression | None
    group_by: tuple[Expression, ...]
    having: Expression | None
    distinct_on: tuple[Expression, ...] = ()


class Values(Node):
    """VALUES (...), (...)"""

    rows: tuple[tuple[Expression, ...], ...]


class SetOperation(Node):
    """a UNION b EXCEPT c, to apply from the left. INTERSECT binds tighter, so it is nested."""

    operands: tuple[QueryBody, ...]
    operators: tuple[str, ...]  # UNION, UNION ALL, EXCEPT or INTERSECT; one fewer than operands


class CommonTable(Node):
    """name [(columns)] AS (query)"""

    name: str
    columns: tuple[str, ...]
    query: Query
    is_materialized: bool | None = None


class ChangingTable(Node):
    """name [(columns)] AS (INSERT | UPDATE | DELETE ...)"""

    name: str
    columns: tuple[str, ...]
    statement: Statement


class XmlNamespace(Node):
    """'uri' AS prefix, or DEFAULT 'uri'"""

    prefix: str | None
    uri: str


class With(Node):
    """WITH [XMLNAMESPACES (...),] [RECURSIVE] common tables"""

    namespaces: tuple[XmlNamespace, ...]
    tables: tuple[CommonTable, ...]
    recursive: bool = False  # whether PostgreSQL's RECURSIVE was written
    max_recursion: int | None = None  # from the OPTION (...) of a statement that changes rows
    changes: tuple[ChangingTable, ...] = ()


class ForClause(Node):
    """FOR XML | JSON mode [('element')] [, ROOT [('root')]] [, options]"""

    format: str  # XML or JSON
    mode: str  # PATH, RAW or AUTO
    element: str | None
    root: str | None  # a bare ROOT is 'root'
    # TYPE, ELEMENTS, XSINIL, ABSENT, BINARY BASE64, INCLUDE_NULL_VALUES, WITHOUT_ARRAY_WRAPPER
    options: frozenset[str]


class Query(Statement):
    """[WITH ...] body [ORDER BY] [OFFSET] [FETCH | LIMIT] [FOR XML | JSON] [OPTION (...)]

    PostgreSQL's FOR UPDATE, SKIP LOCKED and their like arrive as hints on its tables.
    """

    body: QueryBody
    with_clause: With | None = None
    order_by: tuple[OrderItem, ...] = ()
    offset: Expression | None = None
    limit: Expression | None = None
    for_clause: ForClause | None = None
    max_recursion: int | None = None  # the one query hint that has an effect


QueryBody = Select | Values | SetOperation | Query

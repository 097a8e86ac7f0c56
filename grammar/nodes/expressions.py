"""Values and conditions. Parentheses leave no node, and chains of operators are flat."""

from __future__ import annotations

import typing
from decimal import Decimal

from dialogsql.grammar.nodes.base import Expression, Name, Node, Predicate, TypeName

if typing.TYPE_CHECKING:
    from dialogsql.grammar.nodes.queries import Query

LiteralKind = typing.Literal[
    "null", "boolean", "integer", "decimal", "money", "float", "string", "nstring", "binary"
]


class Literal(Expression):
    """A constant. Decimal and money values are `Decimal`; E'', U&'' and $$ are plain strings."""

    kind: LiteralKind
    value: bool | int | Decimal | float | str | bytes | None


class Variable(Expression):
    """@name"""

    name: str  # as written, with its @
    key: str  # the same in lower case


class SystemVariable(Expression):
    """@@ROWCOUNT"""

    name: str  # upper case, with its @@


class Parameter(Expression):
    """`?` or `$1`, whose value the client sends apart from the text."""

    index: int  # from 0


class Column(Expression):
    """[table.]column. The `day` of DATEADD(day, ...) is one too."""

    parts: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.parts[-1]


class AllColumns(Expression):
    """table.*, anywhere but as an item of a select list, where it is a `Star`."""

    parts: tuple[str, ...]


class RowValue(Expression):
    """ROW(a, b), or (a, b)"""

    fields: tuple[Expression, ...]


class Subscript(Expression):
    """array[index]"""

    array: Expression
    index: Expression


class ArrayValue(Expression):
    """ARRAY[items]"""

    items: tuple[Expression, ...]


class ArrayQuery(Expression):
    """ARRAY(query)"""

    query: Query


class Slice(Expression):
    """array[low:high]"""

    array: Expression
    low: Expression | None
    high: Expression | None


class FieldOf(Expression):
    """(row).name, or with no name (row).*"""

    row: Expression
    name: str | None


class NamedArgument(Expression):
    """name => value"""

    name: str  # lower case
    value: Expression


class Default(Expression):
    """DEFAULT, in place of a column's or an argument's value."""


class Unary(Expression):
    """-x, +x, ~x"""

    operator: str
    operand: Expression


class Chain(Expression):
    """a + b - c: operators of one precedence, to apply from the left.

    The levels, tightest first, are `* / %`, then `+ - & | ^ << >>`, then `||`, `->` and the
    rest of PostgreSQL's own.
    """

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]  # one fewer than the operands


class OrderItem(Node):
    """expression [ASC | DESC] [NULLS FIRST | LAST]"""

    expression: Expression
    descending: bool = False
    nulls_first: bool | None = None


class Frame(Node):
    """ROWS | RANGE BETWEEN start AND end"""

    unit: str  # ROWS or RANGE
    start: int | None  # -2 is 2 PRECEDING, 0 is CURRENT ROW, None is UNBOUNDED
    end: int | None


class Window(Node):
    """OVER ([PARTITION BY ...] [ORDER BY ...] [frame])"""

    partition_by: tuple[Expression, ...]
    order_by: tuple[OrderItem, ...]
    frame: Frame | None


class Call(Expression):
    """name([DISTINCT] arguments | *) [WITHIN GROUP (ORDER BY ...)] [OVER (...)]

    Other spellings become calls too: CURRENT_TIMESTAMP and its like have no arguments,
    TRIM(c FROM s) is TRIM(s, c), EXTRACT(part FROM d) is date_part('part', d), and a trigger's
    UPDATE(column) is a call of UPDATE. ORDER BY among the arguments is `within_group`.
    """

    name: Name
    arguments: tuple[Expression, ...]
    distinct: bool = False
    star: bool = False
    over: Window | None = None
    within_group: tuple[OrderItem, ...] = ()
    filter: Expression | None = None  # FILTER (WHERE ...)
    is_variadic: bool = False  # the last argument is an array, written after VARIADIC


class Cast(Expression):
    """[TRY_]CAST(x AS type), [TRY_]CONVERT(type, x [, style]), x::type"""

    operand: Expression
    type: TypeName
    style: Expression | None = None
    is_try: bool = False


class When(Node):
    """WHEN test THEN result"""

    test: Expression  # a condition, or a value if the CASE has an operand
    result: Expression


class Case(Expression):
    """CASE [operand] WHEN ... [ELSE otherwise] END"""

    operand: Expression | None
    branches: tuple[When, ...]
    otherwise: Expression | None


class Iif(Expression):
    """IIF(condition, if_true, if_false)"""

    condition: Expression
    if_true: Expression
    if_false: Expression


class XmlMethod(Expression):
    """target.value(...), and likewise query, exist, nodes and modify."""

    target: Expression
    method: str  # lower case
    arguments: tuple[Expression, ...]


class Collate(Expression):
    """operand COLLATE collation"""

    operand: Expression
    collation: str


class NextValue(Expression):
    """NEXT VALUE FOR sequence"""

    sequence: Name


class Subquery(Expression):
    """(SELECT ...) as a value."""

    query: Query


class Comparison(Predicate):
    """left = right. `!=`, `!<` and `!>` arrive as `<>`, `>=` and `<=`."""

    operator: str
    left: Expression
    right: Expression


class Quantified(Predicate):
    """left = ALL | ANY (SELECT ...)"""

    operator: str
    left: Expression
    quantifier: str  # ALL or ANY (also for SOME)
    query: Query


class And(Predicate):
    """a AND b AND c"""

    operands: tuple[Expression, ...]


class Or(Predicate):
    """a OR b OR c"""

    operands: tuple[Expression, ...]


class Not(Predicate):
    """NOT operand"""

    operand: Expression


class IsNull(Predicate):
    """operand IS [NOT] NULL"""

    operand: Expression
    negated: bool


class IsTruth(Predicate):
    """operand IS [NOT] TRUE | FALSE"""

    operand: Expression
    truth: bool
    negated: bool


class IsDistinct(Predicate):
    """left IS [NOT] DISTINCT FROM right"""

    left: Expression
    right: Expression
    negated: bool


class Between(Predicate):
    """operand [NOT] BETWEEN low AND high"""

    operand: Expression
    low: Expression
    high: Expression
    negated: bool


class InList(Predicate):
    """operand [NOT] IN (values)"""

    operand: Expression
    values: tuple[Expression, ...]
    negated: bool


class InQuery(Predicate):
    """operand [NOT] IN (SELECT ...)"""

    operand: Expression
    query: Query
    negated: bool


class Like(Predicate):
    """operand [NOT] LIKE pattern [ESCAPE escape], or ILIKE, which `ignores_case` in any type."""

    operand: Expression
    pattern: Expression
    escape: Expression | None
    negated: bool
    ignores_case: bool = False


class Exists(Predicate):
    """EXISTS (SELECT ...)"""

    query: Query

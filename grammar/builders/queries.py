"""SELECT and its clauses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.builders import common, expressions, literals, sources
from dialogsql.grammar.builders.registry import Options, RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Query
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import PostgresSource, Span

Limits = tuple[Expression | None, Expression | None]
# The table hints that FOR UPDATE or its like stands for, and the tables that it names.
RowLock = tuple[tuple[str, ...], tuple[nodes.Name, ...]]
Locking = tuple[Sequence[RowLock], Expression | None]  # with a LIMIT that follows
# FOR XML, FOR JSON or FOR UPDATE; then MAXRECURSION.
Endings = tuple[nodes.ForClause | Locking | None, int | None]

refuses("refuse_group_by_all", "GROUP BY ALL")

# By their first words. All but MAXRECURSION only choose a plan.
QUERY_HINTS = frozenset(
    {"MAXRECURSION", "MAXDOP", "RECOMPILE", "FAST", "OPTIMIZE", "FORCE", "DISABLE", "USE", "TABLE"}
    | {"HASH", "ORDER", "CONCAT", "MERGE", "LOOP", "EXPAND", "KEEP", "KEEPFIXED", "ROBUST", "LABEL"}
    | {"MAX_GRANT_PERCENT", "MIN_GRANT_PERCENT", "NO_PERFORMANCE_SPOOL", "PARAMETERIZATION"}
    | {"QUERYTRACEON", "IGNORE_NONCLUSTERED_COLUMNSTORE_INDEX", "DISABLE_OPTIMIZED_PLAN_FORCING"}
)
_FOR_OPTIONS = {
    "XML": {"TYPE", "ELEMENTS", "XSINIL", "ABSENT", "BINARY BASE64"},
    "JSON": {"INCLUDE_NULL_VALUES", "WITHOUT_ARRAY_WRAPPER"},
}


@builds
def bare_query(
    span: Span,
    with_clause: nodes.With | None,
    body: nodes.QueryBody,
    order_by: tuple[nodes.OrderItem, ...],
    limits: Limits,
    endings: Endings,
) -> Query:
    for_clause, max_recursion = endings
    if isinstance(for_clause, tuple):
        row_locks, limit = for_clause
        for hints, names in row_locks:
            body = sources.locking(body, hints, [each.name.lower() for each in names])
        for_clause, limits = None, (limits[0], limit or limits[1])
    return Query(span, body, with_clause, order_by, *limits, for_clause, max_recursion)


@builds
def ordered_query(span: Span, *parts: Any) -> Query:
    return bare_query(span, None, *parts)


@builds
def limit_then_offset(span: Span, limit: Expression | None, offset: Expression) -> Limits:
    return offset, limit


@builds
def set_operation(span: Span, *parts: Any) -> nodes.QueryBody:
    runs: list[list[nodes.QueryBody]] = [[parts[0]]]  # of operands that INTERSECT joins
    operators = []
    for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
        if operator == "INTERSECT":
            runs[-1].append(operand)
        else:
            operators.append(operator)
            runs.append([operand])
    operands = tuple(_intersection(run) for run in runs)
    return nodes.SetOperation(span, operands, tuple(operators)) if operators else operands[0]


def _intersection(run: list[nodes.QueryBody]) -> nodes.QueryBody:
    if len(run) == 1:
        return run[0]
    span = Span(run[0].span.source, run[0].span.start, run[-1].span.end)
    return nodes.SetOperation(span, tuple(run), ("INTERSECT",) * (len(run) - 1))


@builds
def with_tables(
    span: Span, tables: tuple[nodes.CommonTable, ...], recursive: bool = False
) -> nodes.With:
    return nodes.With(span, (), tables, recursive)


variant("with_recursive", with_tables, recursive=True)


@builds
def with_clause(
    span: Span,
    namespaces: tuple[nodes.XmlNamespace, ...],
    tables: tuple[nodes.CommonTable, ...] | None,
) -> nodes.With:
    return nodes.With(span, namespaces, tables or ())


@builds
def xml_namespace(span: Span, uri: str, prefix: str) -> nodes.XmlNamespace:
    return nodes.XmlNamespace(span, prefix, uri)


@builds
def default_namespace(span: Span, uri: str) -> nodes.XmlNamespace:
    return nodes.XmlNamespace(span, None, uri)


@builds
def select_item(span: Span, value: Expression, alias: str | None) -> nodes.Item:
    match value:
        case nodes.AllColumns() if alias is None:
            return nodes.Star(span, value.parts)
        case nodes.Cast(operand=nodes.Literal(value=str(text)), type=type) if alias is None:
            # T-SQL's `Date 'Ordered on'` is a column with an alias, and not a typed literal.
            if type.span.start == span.start and text[:1].isalpha() and type.name != "jsonb":
                return nodes.SelectItem(span, nodes.Column(type.span, (type.span.text,)), text)
    return nodes.SelectItem(span, value, alias)


@builds
def equals_item(span: Span, left: Token, value: Expression, alias: str | None) -> nodes.Item:
    place = Span(span.source, left.start, left.end)
    target: Expression
    if left.kind == scanner.VARIABLE:
        target = literals.variable(place, left)
        if alias is None:
            return nodes.Assignment(span, target, value)
        name = ""
    elif left.kind in (scanner.STRING, scanner.NSTRING):
        name = literals.text(place, left)
        target = nodes.Literal(place, "string", name)
    else:
        name = common.identifier(place, left)
        target = nodes.Column(place, (name,))
    if alias is None and not isinstance(span.source, PostgresSource):
        return nodes.SelectItem(span, value, name)
    return nodes.SelectItem(span, _compared(span, target, value), alias)


def _compared(span: Span, left: Expression, rest: Expression) -> Expression:
    """`left = rest`, where an AND or OR in `rest` binds more loosely than the `=`."""
    equals = span.source.text.index("=", left.span.end)
    if isinstance(rest, nodes.And | nodes.Or):
        is_bare = "(" not in span.source.text[equals : rest.span.start]
        if is_bare:
            head, *others = rest.operands
            return type(rest)(span, (_compared(span, left, head), *others))
    return nodes.Comparison(span, "=", left, rest)


@builds
def changing_item(
    span: Span, variable: nodes.Variable, operator: str, value: Expression
) -> nodes.Assignment:
    return nodes.Assignment(span, variable, expressions.changed(span, variable, operator, value))


@builds
def for_clause(
    span: Span, format: str, mode: str, element: str | None, options: Options
) -> nodes.ForClause:
    if mode == "EXPLICIT":
        raise RefusalError(span, f"FOR {format} EXPLICIT")
    root = (options.pop("ROOT") or "root") if "ROOT" in options else None
    flags = {flag for name in options for flag in (name.split() if "ELEMENTS" in name else [name])}
    for flag in sorted(flags - _FOR_OPTIONS[format]):
        raise ParseError(f"{flag} is not an option of FOR {format}", span)
    return nodes.ForClause(span, format, mode, element, root, frozenset(flags))


@builds
def row_lock(
    span: Span, strength: str, names: tuple[nodes.Name, ...] | None, waiting: str | None
) -> RowLock:
    return (f"FOR {strength}", *filter(None, [waiting])), names or ()


@builds
def for_update(span: Span, *parts: Any) -> Locking:
    return parts[:-1], parts[-1]


@builds
def query_hints(span: Span, hints: tuple[Token, ...]) -> int | None:
    depth = 0
    for position, token in enumerate(hints):
        starts_one = depth == 0 and (position == 0 or hints[position - 1].key == ",")
        if starts_one and token.key not in QUERY_HINTS:
            place = Span(span.source, token.start, token.end)
            raise ParseError(f"{token.text} is not a query hint", place)
        depth += (token.key == "(") - (token.key == ")")
    for hint, value in pairwise(hints):
        if hint.key == "MAXRECURSION" and value.kind == scanner.NUMBER:
            return literals.integer(span, value)
    return None


@builds
def order_item(
    span: Span, value: Expression, descending: bool, nulls_first: bool | None
) -> nodes.OrderItem:
    if nulls_first is None and isinstance(span.source, PostgresSource):
        nulls_first = descending
    return nodes.OrderItem(span, value, descending, nulls_first)

"""SELECT and its clauses."""

from dataclasses import replace
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import sources
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, Query, TableSource
from dialogsql.grammar.postgres.builders.registry import builds, refuses, variant
from dialogsql.grammar.source import Span

CallColumns = tuple[tuple[str, nodes.TypeName | None], ...]

refuses("refuse_order_using", "ORDER BY ... USING")
refuses("refuse_ties", "FETCH ... WITH TIES")
refuses("refuse_sample", "TABLESAMPLE")
refuses("refuse_rows_from", "ROWS FROM")
refuses("refuse_join_alias", "an alias for a join")


class Ending(NamedTuple):
    span: Span
    kind: str  # LIMIT, OFFSET or FOR
    value: Any


@builds
def limit_ending(span: Span, count: Expression | None = None) -> Ending:
    return Ending(span, "LIMIT", count)


@builds
def fetch_ending(span: Span, count: Expression | None = None) -> Ending:
    return Ending(span, "LIMIT", count or nodes.Literal(span, "integer", 1))


@builds
def offset_ending(span: Span, count: Expression) -> Ending:
    return Ending(span, "OFFSET", count)


@builds
def locking_ending(
    span: Span, strength: str, tables: tuple[Name, ...] | None, waiting: str
) -> Ending:
    hints = (f"FOR {strength}", *filter(None, [waiting]))
    return Ending(span, "FOR", (hints, [each.name.lower() for each in tables or ()]))


@builds
def bare_query(
    span: Span,
    with_clause: nodes.With | None,
    body: nodes.QueryBody,
    order_by: tuple[nodes.OrderItem, ...],
    *endings: Ending,
) -> Query:
    counts: dict[str, Expression | None] = {}
    for place, kind, value in endings:
        if kind == "FOR":
            body = sources.locking(body, *value)
        elif kind in counts:
            raise ParseError(f"multiple {kind} clauses not allowed", place)
        else:
            counts[kind] = value
    return Query(span, body, with_clause, order_by, counts.get("OFFSET"), counts.get("LIMIT"))


@builds
def ordered_query(span: Span, *parts: Any) -> Query:
    return bare_query(span, None, *parts)


@builds
def whole_table(span: Span, name: Name) -> nodes.Select:
    source = nodes.NamedTable(span, name)
    return nodes.Select(span, False, None, (nodes.Star(span),), None, source, None, (), None)


@builds
def set_operator(span: Span, *words: Any) -> str:
    operator = " ".join(word.key for word in words).removesuffix(" DISTINCT")
    if operator in ("EXCEPT ALL", "INTERSECT ALL"):
        raise RefusalError(span, operator)
    return operator


@builds
def common_table(
    span: Span, name: str, columns: tuple[str, ...], is_materialized: bool | None, body: Any
) -> nodes.CommonTable | nodes.ChangingTable:
    if isinstance(body, Query):
        return nodes.CommonTable(span, name, columns, body, is_materialized)
    return nodes.ChangingTable(span, name, columns, body)


@builds
def with_tables(span: Span, tables: tuple[nodes.Node, ...], recursive: bool = False) -> nodes.With:
    read = tuple(each for each in tables if isinstance(each, nodes.CommonTable))
    changes = tuple(each for each in tables if isinstance(each, nodes.ChangingTable))
    for place, table in enumerate(read if recursive else ()):
        later = {each.name for each in read[place + 1 :]}
        for part in nodes.walk(table):
            if isinstance(part, nodes.NamedTable) and str(part.name) in later:
                raise RefusalError(part.span, "reading a query that comes later in WITH RECURSIVE")
    return nodes.With(span, (), read, recursive, changes=changes)


variant("with_recursive", with_tables, recursive=True)


@builds
def select(
    span: Span,
    distinct: bool | tuple[Expression, ...],
    items: tuple[nodes.Item, ...] | None,
    into: tuple[bool, Name] | None,
    source: TableSource | None,
    where: Expression | None,
    group_by: tuple[Expression, ...],
    having: Expression | None,
) -> nodes.Select:
    target = None
    if into is not None:
        is_temporary, target = into
        target = replace(target, parts=("pg_temp", target.name)) if is_temporary else target
    on = distinct if isinstance(distinct, tuple) else ()
    return nodes.Select(
        span, distinct is True, None, items or (), target, source, where, group_by, having, on
    )


@builds
def select_item(span: Span, value: Expression, alias: str | None) -> nodes.Item:
    if isinstance(value, nodes.AllColumns):
        return nodes.Star(span, value.parts)
    return nodes.SelectItem(span, value, alias)


@builds
def order_item(
    span: Span, value: Expression, descending: bool, nulls_first: bool | None
) -> nodes.OrderItem:
    return nodes.OrderItem(
        span, value, descending, descending if nulls_first is None else nulls_first
    )


@builds
def join_using(span: Span, kind: str, source: TableSource, columns: tuple[str, ...]) -> nodes.Join:
    return nodes.Join(span, kind.partition(" ")[0] or "INNER", source, None, columns)


variant("natural_join", join_using, columns=())


@builds
def cross_join(span: Span, source: TableSource) -> nodes.Join:
    return nodes.Join(span, "CROSS", source, None)


@builds
def named_table(
    span: Span, name: Name, alias: str | None, columns: tuple[str, ...] | None = None
) -> TableSource:
    if columns:
        return nodes.DerivedTable(span, Query(span, whole_table(span, name)), alias, columns)
    return nodes.NamedTable(span, name, alias)


@builds
def lateral_table(
    span: Span, query: Query, alias: str | None, columns: tuple[str, ...] | None
) -> TableSource:
    return nodes.DerivedTable(span, query, alias, columns or (), is_lateral=True)


@builds
def function_table(
    span: Span, call: Expression, is_counted: bool, alias: str | None, columns: CallColumns | None
) -> TableSource:
    if not isinstance(call, nodes.Call):
        raise RefusalError(span, "a precision in FROM")
    typed = tuple(
        nodes.JsonColumn(span, name, kind, None, False) for name, kind in columns or () if kind
    )
    if typed and len(typed) != len(columns or ()):
        raise ParseError("either every column of this list has a type, or none has", span)
    names = () if typed else tuple(name for name, _ in columns or ())
    return nodes.FunctionTable(span, call, alias, names, typed, with_ordinality=is_counted)


@builds
def unnamed_function_table(
    span: Span, call: Expression, is_counted: bool, columns: CallColumns
) -> TableSource:
    return function_table(span, call, is_counted, None, columns)


@builds
def whole_query(span: Span, statement: nodes.Statement) -> nodes.Statement:
    """A query or a change that is a statement of its own."""
    if isinstance(statement, Query) and (clause := statement.with_clause) and clause.changes:
        return nodes.WithStatement(span, clause, replace(statement, with_clause=None))
    if (
        isinstance(statement, Query)
        and isinstance(body := statement.body, nodes.Select)
        and body.into
    ):
        query = replace(statement, body=replace(body, into=None))
        return nodes.CreatePostgresTable(span, body.into, False, False, None, query)
    return statement

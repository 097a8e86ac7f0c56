"""The clauses of queries and changes that SQL Server rejects."""

from collections.abc import Iterator
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.source import Span
from dialogsql.grammar.tsql_only.checks import checks, foreign, key_at, keys_in

_MOST_VALUES_ROWS = 1000


@checks(nodes.DerivedTable, nodes.Subquery, nodes.CommonTable, nodes.InQuery, nodes.Exists)
@checks(nodes.Quantified, nodes.CreateView, nodes.CreateInlineFunction)
def _nested_query(node: Any) -> Iterator[ParseError]:
    query: nodes.Query = node.query
    is_cut = query.offset or query.limit or query.for_clause or getattr(query.body, "top", None)
    if query.order_by and not is_cut:
        message = "ORDER BY in a view or a subquery needs TOP, OFFSET or FOR XML"
        yield ParseError(message, query.order_by[0].span, 1033)
    if isinstance(node, nodes.DerivedTable) and node.alias is None:
        yield ParseError("a derived table needs an alias", node.span, hint="Add AS name.")
    is_values = isinstance(query.body, nodes.Values)
    if is_values and isinstance(node, nodes.DerivedTable) and not node.columns:
        hint = "Name them after the alias: AS v (a, b)."
        yield ParseError("the columns of this VALUES have no names", node.span, 8155, hint=hint)
    has_tables = query.with_clause is not None and bool(query.with_clause.tables)
    if has_tables and not isinstance(node, nodes.Statement):
        yield foreign(
            query.span, "WITH inside a subquery", "Move it to the statement's start.", 156
        )


@checks(nodes.Query)
def _query(node: nodes.Query) -> Iterator[ParseError]:
    if node.offset is not None and key_at(node.span, node.offset.span.end) not in (
        "ROW",
        "ROWS",
        ")",
    ):
        yield foreign(node.offset.span, "OFFSET without ROWS")
    lacks_clause = (node.offset and not node.order_by) or (node.limit and not node.offset)
    if lacks_clause and "LIMIT" not in keys_in(node.span):
        message = "OFFSET needs ORDER BY before it, and FETCH needs OFFSET"
        yield ParseError(message, node.span, 102 if node.offset else 153)


@checks(nodes.Top)
def _top(node: nodes.Top) -> Iterator[ParseError]:
    if isinstance(node.count, nodes.Variable) and "(" not in node.span.text:
        yield ParseError("a variable after TOP needs parentheses", node.span)


@checks(nodes.Insert, nodes.Update, nodes.Delete)
def _change(node: nodes.Insert | nodes.Update | nodes.Delete) -> Iterator[ParseError]:
    if node.target.alias is not None:
        advice = "Name the alias alone, and give it to the table in FROM."
        yield foreign(node.target.span, "an alias on the table that is changed", advice)
    if node.top is not None and "(" not in node.top.span.text:
        yield ParseError("here the number after TOP needs parentheses", node.top.span)
    source = node.source
    if isinstance(node, nodes.Delete) and source is not None:
        between = Span(node.span.source, node.target.span.end, source.span.start)
        if "USING" in keys_in(between):
            yield foreign(source.span, "DELETE ... USING", "Write a second FROM.")
    rows = getattr(getattr(source, "body", None), "rows", ())
    if isinstance(node, nodes.Insert) and len(rows) > _MOST_VALUES_ROWS:
        message = f"an INSERT takes at most {_MOST_VALUES_ROWS:,} rows of VALUES"
        yield ParseError(message, node.span, 10738)


@checks(nodes.Receive)
def _receive(node: nodes.Receive) -> Iterator[ParseError]:
    for item in node.items:
        if isinstance(item, nodes.SelectItem) and keys_in(item.span)[1:2] == ["="]:
            hint = "Write expression AS alias."
            yield ParseError("RECEIVE does not take alias = expression", item.span, hint=hint)
    if node.top is not None and keys_in(node.span)[2] != "(":
        yield ParseError("here the number after TOP needs parentheses", node.top.span)

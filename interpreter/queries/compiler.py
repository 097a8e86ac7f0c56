"""A whole query: WITH, then a SELECT, VALUES or set operation, then ORDER BY and FOR XML."""

from collections.abc import Iterator

from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries import ordering
from dialogsql.interpreter.queries.common_tables import with_common_tables
from dialogsql.interpreter.queries.documents import as_document
from dialogsql.interpreter.queries.fingerprints import fingerprint
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.order_by import resolve_order
from dialogsql.interpreter.queries.relations import PLAIN_READING, Reading, Relation
from dialogsql.interpreter.queries.scopes import QueryScope, as_query_scope
from dialogsql.interpreter.queries.select_list import compile_items
from dialogsql.interpreter.queries.selects import CompiledQuery, compile_cuts, compile_select
from dialogsql.interpreter.queries.set_operations import combine, compile_values
from dialogsql.interpreter.queries.sorting import sort_key_for
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled


def compile_query(node: nodes.Query, scope: Scope) -> Relation:
    """A query that feeds a statement, such as INSERT or a cursor. Its rows come as a list."""
    query = _without_assignments(compile_outermost(node, scope))
    width = len(query.columns)
    return Relation(query.columns, lambda frame: held(query.rows(frame), width))


def compile_outermost(node: nodes.Query, scope: Scope) -> CompiledQuery:
    """A query that is a statement of its own, and so may set variables."""
    return _compile(node, scope, PLAIN_READING, is_outermost=True)


def compile_nested(
    node: nodes.Query, scope: Scope, reading: Reading = PLAIN_READING
) -> CompiledQuery:
    return _without_assignments(_compile(node, scope, reading, is_outermost=False))


def _compile(
    node: nodes.Query, scope: Scope, reading: Reading, *, is_outermost: bool
) -> CompiledQuery:
    scope = with_common_tables(node.with_clause, scope)
    if node.max_recursion is not None:
        scope = hinted = QueryScope(scope)
        hinted.max_recursion = node.max_recursion
    if node.for_clause is not None:
        reading = reading._replace(traced=False)
    if isinstance(node.body, nodes.Select):
        query = compile_select(node.body, node, scope, reading, is_outermost=is_outermost)
    else:
        body = _compile_body(node.body, scope, reading._replace(traced=False))
        query = _sorted_and_cut(body, node, scope, is_outermost=is_outermost)
    if node.for_clause is None:
        return query
    query = _without_assignments(query)
    return as_document(query, node.for_clause, as_query_scope(scope), is_outermost=is_outermost)


def _compile_body(body: nodes.QueryBody, scope: Scope, reading: Reading) -> CompiledQuery:
    if isinstance(body, nodes.Values):
        return compile_values(body, scope)
    if isinstance(body, nodes.SetOperation):
        return combine(body, [_compile_body(each, scope, reading) for each in body.operands], scope)
    query = body if isinstance(body, nodes.Query) else nodes.Query(body.span, body)
    return compile_nested(query, scope, reading)


def _without_assignments(query: CompiledQuery) -> CompiledQuery:
    if query.assigns:
        message = "only a SELECT that is a whole statement can set variables"
        hint = "Write SET @variable = (SELECT ...)."
        raise compile_error(query.selected[0].node, 141, message, "42601", hint, severity=15)
    return query


def _sorted_and_cut(
    body: CompiledQuery, node: nodes.Query, outer: Scope, *, is_outermost: bool
) -> CompiledQuery:
    """Apply ORDER BY, OFFSET and FETCH to rows that are already made."""
    cuts = compile_cuts(None, node, outer, is_outermost=is_outermost)
    if not node.order_by:
        return CompiledQuery(body.columns, ordering.cut_short(body.rows, cuts), body.selected)

    scope = QueryScope(outer)
    slot = scope.add_source("", body.columns).slot
    keys = [
        sort_key_for(item, _result_column(item.expression, body, node, scope))
        for item in node.order_by
    ]

    def scan(frame: Frame) -> Iterator[None]:
        for row in body.rows(frame):
            frame.rows[slot] = row
            yield

    in_order = ordering.ordered(scan, [slot], keys, cuts)

    def rows(frame: Frame) -> Iterator[Row]:
        return (frame.rows[slot] for _ in in_order(frame))

    return CompiledQuery(body.columns, rows, body.selected)


def _result_column(
    node: nodes.Expression, body: CompiledQuery, query: nodes.Query, scope: QueryScope
) -> Compiled:
    """ORDER BY may also repeat an expression of the first SELECT, such as `t.a`."""
    results = compile_items([nodes.Star(query.span)], scope)
    is_result_name = isinstance(node, nodes.Column) and scope.find_column(node)
    if not is_result_name and not isinstance(node, nodes.Literal):
        for written, result in zip(body.selected, results, strict=False):
            if fingerprint(written.node, scope) == fingerprint(node, scope):
                return result.value
        if isinstance(query.body, nodes.SetOperation):
            message = "after a UNION, EXCEPT or INTERSECT, ORDER BY can only use result columns"
            raise compile_error(node, 104, message, "42P10", severity=15)
    found = resolve_order(node, results, scope, is_distinct=False)
    return results[found].value if isinstance(found, int) else found

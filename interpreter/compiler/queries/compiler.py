"""A whole query: WITH, then a SELECT, VALUES or set operation, then ORDER BY and FOR XML."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.fingerprints import fingerprint
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries import (
    common_tables,
    documents,
    ordering,
    set_operations,
)
from dialogsql.interpreter.compiler.queries.order_by import resolve_order
from dialogsql.interpreter.compiler.queries.planner import with_memo
from dialogsql.interpreter.compiler.queries.select_list import (
    CompiledQuery,
    compile_items,
    fixed_query,
)
from dialogsql.interpreter.compiler.queries.selects import compile_cuts, compile_select
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope, as_query_scope
from dialogsql.interpreter.compiler.relations import PLAIN_READING, AccessPath, Reading, ReadRequest
from dialogsql.interpreter.compiler.sorting import sort_key_for
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Column, Row


def compile_query(
    node: nodes.Query, scope: Scope
) -> tuple[Sequence[Column], Callable[[Frame], list[Row]]]:
    """A query that feeds a statement such as INSERT, which must not see its own writes."""
    query = _without_assignments(compile_outermost(node, scope))
    rows, width = query.all_rows(), len(query.columns)
    return query.columns, lambda frame: held(rows(frame), width)


def compile_outermost(node: nodes.Query, scope: Scope) -> CompiledQuery:
    """A query that is a statement of its own, and so may set variables."""
    return _compile(node, scope, PLAIN_READING, is_outermost=True)


def compile_nested(
    node: nodes.Query, scope: Scope, reading: Reading = PLAIN_READING
) -> CompiledQuery:
    return _without_assignments(_compile(node, scope, reading, is_outermost=False))


def with_common_tables(clause: nodes.With | None, scope: Scope, memo: Memo | None = None) -> Scope:
    return (
        scope
        if clause is None
        else common_tables.define_common_tables(clause, scope, compile_nested, memo)
    )


def _compile_with_memo(node: nodes.Query, outer: Scope, reading: Reading) -> CompiledQuery:
    """PostgreSQL's WITH, whose tables may keep their rows for one run of the query."""
    clause, memo = node.with_clause, Memo(outer)
    if clause is not None and clause.changes:
        message = "WITH clause containing a data-modifying statement must be at the top level"
        raise compile_error(clause, UNNUMBERED, message, "0A000")
    scope = with_common_tables(clause, outer, memo)
    query = _compile(replace(node, with_clause=None), scope, reading, is_outermost=False)

    def read(request: ReadRequest) -> AccessPath:
        path = query.read(request)
        return path._replace(rows=with_memo(path.rows, memo))

    return query._replace(read=read, rounds=None, correlated_values=list)


def _compile(
    node: nodes.Query, scope: Scope, reading: Reading, *, is_outermost: bool
) -> CompiledQuery:
    if node.with_clause is not None and scope.is_postgres:
        return _compile_with_memo(node, scope, reading)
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
    return documents.as_document(
        query, node.for_clause, as_query_scope(scope), is_outermost=is_outermost
    )


def _compile_body(body: nodes.QueryBody, scope: Scope, reading: Reading) -> CompiledQuery:
    if isinstance(body, nodes.Values):
        return set_operations.compile_values(body, scope)
    if isinstance(body, nodes.SetOperation):
        return set_operations.combine(
            body, [_compile_body(each, scope, reading) for each in body.operands], scope
        )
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
    if not node.order_by and not cuts:
        return CompiledQuery(body.columns, body.read, body.selected)
    body_rows = body.all_rows()
    if not node.order_by:
        return fixed_query(body.columns, ordering.cut_short(body_rows, cuts), body.selected)
    scope = QueryScope(outer)
    slot = scope.add_source("", body.columns).slot
    keys = [
        sort_key_for(item, _result_column(item.expression, body, node, scope))
        for item in node.order_by
    ]

    def scan(frame: Frame) -> Iterator[None]:
        for row in body_rows(frame):
            frame.rows[slot] = row
            yield

    in_order = ordering.ordered(scan, [slot], keys, cuts)

    def rows(frame: Frame) -> Iterator[Row]:
        return (frame.rows[slot] for _ in in_order(frame))

    return fixed_query(body.columns, rows, body.selected)


def _result_column(
    node: nodes.Expression, body: CompiledQuery, query: nodes.Query, scope: QueryScope
) -> Compiled:
    """ORDER BY may also repeat an expression of the first SELECT, such as `t.a`."""
    results = compile_items([nodes.Star(query.span)], scope)
    is_result_name = isinstance(node, nodes.Column) and scope.find_column(node)
    if not is_result_name and not isinstance(node, nodes.Literal):
        if scope.is_postgres and isinstance(query.body, nodes.SetOperation):
            compile_expression(node, scope)
            message = "invalid UNION/INTERSECT/EXCEPT ORDER BY clause"
            raise compile_error(node, 104, message, "0A000", "Only result columns can be used.")
        for written, result in zip(body.selected, results, strict=False):
            if fingerprint(written.node, scope) == fingerprint(node, scope):
                return result.value
        if isinstance(query.body, nodes.SetOperation):
            message = "after a UNION, EXCEPT or INTERSECT, ORDER BY can only use result columns"
            raise compile_error(node, 104, message, "42P10", severity=15)
    found = resolve_order(node, results, scope, is_distinct=False)
    return results[found].value if isinstance(found, int) else found

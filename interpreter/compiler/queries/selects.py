"""One SELECT: compiles its clauses, and says how its rows may be read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_condition
from dialogsql.interpreter.compiler.queries import grouping, grouping_sets, ordering, windows
from dialogsql.interpreter.compiler.queries.join_order import Wanted
from dialogsql.interpreter.compiler.queries.order_by import for_distinct_on, resolve_order
from dialogsql.interpreter.compiler.queries.pipeline import Pipeline, expanded
from dialogsql.interpreter.compiler.queries.planner import plan_in
from dialogsql.interpreter.compiler.queries.select_list import (
    CompiledQuery,
    Selected,
    compile_items,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope, Source
from dialogsql.interpreter.compiler.relations import (
    AccessPath,
    Reading,
    ReadRequest,
    Scan,
    SortColumn,
)
from dialogsql.interpreter.compiler.selection import HAVING, ORDER_BY, Selection, is_grouping_call
from dialogsql.interpreter.compiler.sorting import puts_nulls_first
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled

_TOTALS = ("COUNT", "COUNT_BIG", "SUM", "AVG", "MIN", "MAX")


class _Shape(NamedTuple):
    """What a SELECT does to its rows, as far as that limits how they may be read."""

    takes_restrictions: bool
    streams: bool  # each row that comes out is made from one row of FROM alone
    is_sorted: bool
    stops_early: bool
    order: Sequence[tuple[Source, SortColumn]]  # ORDER BY, if an index could give it
    ignores_order: bool  # its one row would be the same whatever order FROM gave


def compile_select(
    select: nodes.Select, query: nodes.Query, outer: Scope, reading: Reading, *, is_outermost: bool
) -> CompiledQuery:
    """`query` supplies ORDER BY, OFFSET and FETCH. SET ROWCOUNT cuts only the outermost."""
    if select.into is not None:
        message = "INTO is only allowed in the first SELECT of a statement"
        raise compile_error(select.into, 196, message, "42601", severity=15)
    scope = QueryScope(outer)
    scope.aliases = [i.alias for i in select.items if isinstance(i, nodes.SelectItem) and i.alias]
    plan = plan_in(
        scope, select.source, select.where, reading, partial(_check_items, select, scope)
    )
    tested = {source: set(source.used) for source in scope.sources}
    group_by = grouping.group_expressions(select, scope) if select.group_by else []
    sets = grouping_sets.Sets(group_by, scope) if group_by and _has_sets(group_by, query) else None
    if sets is not None:
        group_by = sets.expressions
        items, condition, order_by = sets.reading_keys(
            (select.items, select.having, query.order_by)
        )
        select = replace(select, items=items, having=condition)
        query = replace(query, order_by=order_by)
    group_key = grouping.compile_group_key(group_by, scope) if group_by and not sets else None

    selection = scope.selection = Selection(scope, sets.left_out if sets else None)
    selected = compile_items(select.items, scope)
    selection.clause = HAVING
    having = compile_condition(select.having, scope).evaluate if select.having else None
    selection.clause = ORDER_BY
    first_cuts = []
    if select.distinct_on:
        order_by, count = for_distinct_on(select.distinct_on, query.order_by, selected, scope)
        query, first_cuts = replace(query, order_by=order_by), [ordering.first_of_each(count)]
    order = [
        resolve_order(item.expression, selected, scope, is_distinct=select.distinct)
        for item in query.order_by
    ]
    scope.selection = None

    is_grouped = bool(select.group_by or having or selection.aggregates)
    if is_grouped:
        clauses = [*select.items, *query.order_by, *([select.having] if select.having else [])]
        grouping.check_grouped_columns(clauses, group_by, selection, scope)
    # Unless each row that comes out stands on its own stored rows, all that were read are locked.
    merges_rows = is_grouped or select.distinct or bool(selection.expansions or first_cuts)
    if scope.is_postgres and plan.locks and (merges_rows or selection.windows):
        message = "FOR UPDATE is not allowed with grouping, DISTINCT, windows or sets of rows"
        raise compile_error(select, UNNUMBERED, message, "0A000")
    pipeline = Pipeline(plan, selected)
    if merges_rows:
        pipeline.lock()
    if sets is not None:
        pipeline.group_in_sets(sets, selection, having)
    elif is_grouped:
        pipeline.group(group_key, selection, having)
    if selection.windows:
        pipeline.add(
            partial(windows.windowed, slots=pipeline.slots, selection=selection),
            selection.window_slot,
        )
    if selection.expansions:
        pipeline.add(partial(expanded, selection=selection), selection.expansion_slot)
    if select.distinct:
        pipeline.merge_duplicates(select)
    elif select.distinct_on and scope.is_postgres:
        pipeline.evaluate_pure_values()
    cuts = first_cuts + compile_cuts(select.top, query, outer, is_outermost=is_outermost)
    pipeline.sort_and_cut(query, order, cuts, counts_all=bool(select.top and select.top.percent))
    if not merges_rows:
        pipeline.lock()

    is_cut = any((select.top, query.limit, query.offset, first_cuts))
    shape = _Shape(
        # A row that the reader does not want must have no effect on those that it does.
        takes_restrictions=not (is_cut or sets or selection.windows or selection.expansions),
        streams=not (merges_rows or selection.windows),
        is_sorted=bool(order),
        stops_early=bool(select.top or query.limit),
        order=()
        if select.top and (select.top.with_ties or select.top.percent)
        else _sort_columns(query, order, selected, scope),
        ignores_order=not group_by and _only_totals(select, selection),
    )
    compiled = pipeline.finish(traced=reading.traced and not merges_rows)
    read = partial(_read, pipeline, shape, selected)
    if not shape.streams or order:
        return compiled._replace(read=read)

    def rounds() -> Scan:
        if (count := plan.count) and _keeps_a_first_row(select, query):
            return lambda frame: (None,) if count(frame) else ()
        return pipeline.read(Wanted(stops_early=True, columns=tested, ignores_order=True)).rows

    return compiled._replace(read=read, rounds=rounds, correlated_values=plan.correlated_values)


def _check_items(select: nodes.Select, scope: QueryScope) -> None:
    """PostgreSQL finds a mistake in the select list before one in WHERE."""
    if scope.is_postgres:
        scope.selection = Selection(scope, None)
        compile_items(select.items, scope)


def _keeps_a_first_row(select: nodes.Select, query: nodes.Query) -> bool:
    match select.top:
        case None | nodes.Top(count=nodes.Literal(kind="integer", value=1), percent=False):
            return query.limit is None and query.offset is None
    return False


def _only_totals(select: nodes.Select, selection: Selection) -> bool:
    if not selection.aggregates:
        return False
    calls = (
        part for each in select.items for part in nodes.walk(each) if isinstance(part, nodes.Call)
    )
    return len(selection.aggregates) == sum(each.name.name.upper() in _TOTALS for each in calls)


def _has_sets(group_by: Sequence[nodes.Expression], query: nodes.Query) -> bool:
    """GROUPING works on a plain GROUP BY too, which is then the only set."""
    has_several = any(isinstance(each, nodes.GroupingSets) for each in group_by)
    return has_several or (
        "GROUPING" in query.span.text.upper() and any(map(is_grouping_call, nodes.walk(query)))
    )


def _sort_columns(
    query: nodes.Query,
    order: Sequence[int | Compiled],
    selected: Sequence[Selected],
    scope: QueryScope,
) -> list[tuple[Source, SortColumn]]:
    """ORDER BY, if it names only plain columns."""
    columns = []
    for item, resolved in zip(query.order_by, order, strict=True):
        node = item.expression
        reference = selected[resolved].reference if isinstance(resolved, int) else None
        if isinstance(node, nodes.Column) and not isinstance(resolved, int):
            reference = scope.find_column(node)
        if reference is None:
            return []
        columns.append(
            (
                reference.source,
                SortColumn(reference.position, item.descending, puts_nulls_first(item)),
            )
        )
    return columns


def _read(
    pipeline: Pipeline, shape: _Shape, selected: Sequence[Selected], request: ReadRequest
) -> AccessPath:
    """Pass on to FROM what the reader of a view or a derived table wants."""
    references = [each.reference for each in selected]
    restrictions = []
    for each in request.restrictions if shape.takes_restrictions else ():
        behind = references[each.position]
        # Narrowing the optional side of an outer join would make more NULLs.
        if behind and not (each.operator == "IS NULL" and behind.source.is_optional):
            restrictions.append((behind.source, each._replace(position=behind.position)))
    wanted = Wanted(restrictions)
    if shape.streams and shape.is_sorted:
        if shape.order and (shape.stops_early or (request.stops_early and not request.order)):
            wanted = Wanted(restrictions, shape.order, stops_early=True)
    elif shape.streams and request.order and shape.takes_restrictions:
        order = [
            (behind.source, each._replace(position=behind.position))
            for each in request.order
            if (behind := references[each.position])
        ]
        if len(order) == len(request.order) and (
            path := pipeline.read_in_order(Wanted(restrictions, order, True))
        ):
            return pipeline.with_select_list(path)
    elif shape.streams:
        wanted = Wanted(restrictions, stops_early=shape.stops_early or request.stops_early)
    sorted_by = shape.order if shape.streams else ()
    wanted = wanted._replace(sorted_by=sorted_by, ignores_order=shape.ignores_order)
    path = pipeline.with_select_list(pipeline.read(wanted))
    return path._replace(
        is_ordered=False, is_direct=path.is_direct and shape.streams and not shape.is_sorted
    )


def compile_cuts(
    top: nodes.Top | None, query: nodes.Query, scope: Scope, *, is_outermost: bool
) -> list[ordering.Cut]:
    cuts = []
    if top is not None:
        if query.offset is not None or query.limit is not None:
            message = "TOP cannot be used together with OFFSET, FETCH or LIMIT"
            raise compile_error(top, 10741, message, "42601", severity=15)
        cuts.append(ordering.top_cut(top, scope, is_ordered=bool(query.order_by)))
    if query.offset is not None:
        cuts.append(ordering.offset_cut(query.offset, scope))
    if query.limit is not None:
        cuts.append(ordering.limit_cut(query.limit, scope))
    if is_outermost:
        cuts.append(ordering.row_limit)
    return cuts

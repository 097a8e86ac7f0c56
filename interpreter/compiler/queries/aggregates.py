"""Calls of aggregate functions.

An aggregate belongs to the innermost query whose columns it reads, so one inside a subquery may
sum up the groups of the query around it.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.functions import Aggregation, Function
from dialogsql.interpreter.compiler.query_scopes import QueryScope, Source
from dialogsql.interpreter.compiler.relations import SortColumn
from dialogsql.interpreter.compiler.selection import Aggregate
from dialogsql.interpreter.compiler.sorting import (
    SortKey,
    sort_key_for,
    sorted_positions,
    tuple_of,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.compiled import Compiled, Evaluate, literal
from dialogsql.interpreter.values.keys import equality_key, sort_key
from dialogsql.interpreter.values.types import Value

AGGREGATE = "an aggregate"

Reduce = Callable[[list[Value], Frame], Value]


def compile_aggregate(
    node: nodes.Call, function: Function[Aggregation], scope: QueryScope
) -> Compiled:
    bare_before = {
        level: len(level.selection.bare_columns) for level in scope.levels() if level.selection
    }
    mark = scope.mark()
    with scope.selection.inside(AGGREGATE) if scope.selection else nullcontext():
        aggregation = compile_aggregation(node, function, scope)
        order = [
            sort_key_for(item, compile_expression(item.expression, scope))
            for item in node.within_group
        ]
        aggregate = _aggregate(node, function, aggregation, order, scope)
    owner = _owner(scope, scope.reads_since(mark))
    selection = owner.selection
    if selection is None:
        message = f"{function.name} is an aggregate, which is not allowed here"
        hint = "It belongs in the select list, HAVING or ORDER BY. To filter groups, use HAVING."
        raise compile_error(node, 147, message, "42803", hint, severity=15)
    if selection.enclosing_call == AGGREGATE:
        hint = "Work out the inner one in a derived table."
        raise compile_error(node, 130, "an aggregate cannot contain an aggregate", "42803", hint)
    del selection.bare_columns[bare_before[owner] :]

    selection.aggregates.append(aggregate)
    position = len(selection.aggregates) - 1
    return scope.read_slot(selection.aggregate_slot, position, aggregation.type)


def _aggregate(
    node: nodes.Call,
    function: Function[Aggregation],
    aggregation: Aggregation,
    order: Sequence[SortKey],
    scope: QueryScope,
) -> Aggregate:
    reduce = aggregation.reduce
    if node.distinct:
        reduce = _without_repeats(aggregation, sorts=scope.is_postgres and not order)
    aggregate = Aggregate(
        aggregation.argument.evaluate, reduce, node.star, _extreme(node, function, scope)
    )
    if order:
        aggregate = _in_order(aggregate, order)
    if node.filter is None:
        return aggregate
    return Aggregate(*filtered(node, aggregate.collect, aggregate.reduce, scope))


def filtered(
    node: nodes.Call, collect: Evaluate, reduce: Reduce, scope: QueryScope
) -> tuple[Evaluate, Reduce]:
    """FILTER (WHERE ...). The arguments are not evaluated for a row that it leaves out."""
    if node.filter is None:
        return collect, reduce
    test = compile_condition(node.filter, scope).evaluate
    return (
        lambda frame: (collect(frame),) if test(frame) else (),
        lambda kept, frame: reduce([value for each in kept for value in each], frame),
    )


def compile_aggregation(
    node: nodes.Call, function: Function[Aggregation], scope: QueryScope
) -> Aggregation:
    if node.star and not function.name.upper().startswith("COUNT"):
        raise compile_error(node, 102, f"{function.name} does not take *", "42809", severity=15)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    return function.compile([literal(1)] if node.star else arguments, scope.rules)


def _extreme(
    node: nodes.Call, function: Function[Aggregation], scope: QueryScope
) -> tuple[Source, SortColumn] | None:
    match function.name, node.arguments:
        case "MIN" | "MAX", (nodes.Column() as column,) if found := scope.find_column(column):
            return found.source, SortColumn(
                found.position, function.name == "MAX", nulls_first=False
            )
    return None


def _owner(scope: QueryScope, reads: frozenset[int]) -> QueryScope:
    for level in scope.levels():
        if any(source.slot in reads for source in level.sources):
            return level if level.selection else scope
    return scope


def _without_repeats(aggregation: Aggregation, *, sorts: bool) -> Reduce:
    """PostgreSQL finds repeats by sorting, which shows in array_agg and its like."""
    key = equality_key(aggregation.argument.type)
    in_order = sort_key(aggregation.argument.type) or (lambda value: value)

    def reduce(values: list[Value], frame: Frame) -> Value:
        firsts: dict[Value, Value] = {}
        for value in frame.session.engine.scheduler.paced(values):
            firsts.setdefault(key(value) if key else value, value)
        kept = list(firsts.values())
        if sorts:
            kept.sort(key=lambda value: (value is None, in_order(value)))
        return aggregation.reduce(kept, frame)

    return reduce


def _in_order(aggregate: Aggregate, order: Sequence[SortKey]) -> Aggregate:
    def reduce(entries: list[Value], frame: Frame) -> Value:
        scheduler = frame.session.engine.scheduler
        positions = scheduler.paced(sorted_positions(entries, order, scheduler))
        return aggregate.reduce([entries[position][-1] for position in positions], frame)

    return Aggregate(tuple_of([*(key.evaluate for key in order), aggregate.collect]), reduce)

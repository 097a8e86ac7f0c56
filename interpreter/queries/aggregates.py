"""Calls of aggregate functions.

An aggregate belongs to the innermost query whose columns it reads, so one inside a subquery may
sum up the groups of the query around it.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.registry import Aggregation, Function
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.selection import Aggregate
from dialogsql.interpreter.queries.sorting import SortKey, sort_key_for, sorted_positions, tuple_of
from dialogsql.interpreter.values.compiled import Compiled, literal
from dialogsql.interpreter.values.keys import equality_key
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

    reduce = _without_repeats(aggregation) if node.distinct else aggregation.reduce
    aggregate = Aggregate(aggregation.argument.evaluate, reduce)
    selection.aggregates.append(_in_order(aggregate, order) if order else aggregate)
    position = len(selection.aggregates) - 1
    return scope.read_slot(selection.aggregate_slot, position, aggregation.type)


def compile_aggregation(
    node: nodes.Call, function: Function[Aggregation], scope: QueryScope
) -> Aggregation:
    if node.star and not function.name.upper().startswith("COUNT"):
        raise compile_error(node, 102, f"{function.name} does not take *", "42809", severity=15)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    return function.compile([literal(1)] if node.star else arguments, scope.rules)


def _owner(scope: QueryScope, reads: frozenset[int]) -> QueryScope:
    for level in scope.levels():
        if any(source.slot in reads for source in level.sources):
            return level if level.selection else scope
    return scope


def _without_repeats(aggregation: Aggregation) -> Reduce:
    key = equality_key(aggregation.argument.type)

    def reduce(values: list[Value], frame: Frame) -> Value:
        firsts: dict[Value, Value] = {}
        for value in values:
            firsts.setdefault(key(value) if key else value, value)
        return aggregation.reduce(list(firsts.values()), frame)

    return reduce


def _in_order(aggregate: Aggregate, order: Sequence[SortKey]) -> Aggregate:
    def reduce(entries: list[Value], frame: Frame) -> Value:
        positions = sorted_positions(entries, order)
        return aggregate.reduce([entries[position][-1] for position in positions], frame)

    return Aggregate(tuple_of([*(key.evaluate for key in order), aggregate.collect]), reduce)

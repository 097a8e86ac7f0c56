"""Keys by which rows are sorted and told apart. NULL sorts first, and equals NULL."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.sorting import sort_in_turns
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.values.compiled import Compiled, Evaluate, apply
from dialogsql.interpreter.values.keys import equality_key, sort_key
from dialogsql.interpreter.values.types import Row, SqlType, Value, record


class SortKey(NamedTuple):
    evaluate: Evaluate
    descending: bool
    nulls_first: bool


def sort_key_for(item: nodes.OrderItem, value: Compiled) -> SortKey:
    with located(item):
        key = sort_key(value.type)
    keyed = apply(key, value.type, value) if key else value
    return SortKey(keyed.evaluate, item.descending, puts_nulls_first(item))


def puts_nulls_first(item: nodes.OrderItem) -> bool:
    return not item.descending if item.nulls_first is None else item.nulls_first


def sorted_positions(
    key_rows: Sequence[Row], keys: Sequence[SortKey], scheduler: Scheduler
) -> list[int]:
    """The order of rows, given the values of their keys. Rows that tie keep their order."""
    order = list(range(len(key_rows)))
    for position, key in reversed(list(enumerate(keys))):
        values = [row[position] for row in scheduler.paced(key_rows)]
        nulls = [index for index in scheduler.paced(order) if values[index] is None]
        if nulls:
            order = [index for index in scheduler.paced(order) if values[index] is not None]
        sort_in_turns(order, scheduler.scan_step, values.__getitem__, reverse=key.descending)
        order = nulls + order if key.nulls_first else order + nulls
    return order


def equality_keyed(value: Compiled, node: nodes.Node) -> Evaluate:
    with located(node):
        key = equality_key(value.type)
    return (apply(key, value.type, value) if key else value).evaluate


def row_key(types: Sequence[SqlType], node: nodes.Node) -> Callable[[Row], Value]:
    """A hashable key that is equal for rows that DISTINCT would merge."""
    with located(node):
        key = equality_key(record(("", each) for each in types))
    assert key is not None
    return key


def tuple_of(evaluators: Sequence[Evaluate]) -> Evaluate:
    if len(evaluators) == 1:
        only = evaluators[0]
        return lambda frame: (only(frame),)
    if len(evaluators) == 2:
        first, second = evaluators
        return lambda frame: (first(frame), second(frame))
    return lambda frame: tuple([evaluate(frame) for evaluate in evaluators])

"""OVER. Windows are worked out after grouping, and before DISTINCT, ORDER BY and TOP."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.engine.scheduler import Scheduler
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.functions import Aggregation, Partition, Windowing
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.compiler.relations import Scan, bookmark, revisit
from dialogsql.interpreter.compiler.selection import HAVING, Selection, WindowCall
from dialogsql.interpreter.compiler.sorting import (
    equality_keyed,
    sort_key_for,
    sorted_positions,
    tuple_of,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Row, Value


class _Inputs(NamedTuple):
    """What one window call needs to know of one row."""

    partition: Value
    order: Row
    arguments: Row


def compile_window(
    node: nodes.Call, compile_function: Callable[[], Windowing], scope: QueryScope
) -> Compiled:
    window, selection = node.over, scope.selection
    assert window is not None
    if selection is None or selection.clause == HAVING:
        message = "a window function is only allowed in the select list and ORDER BY"
        hint = "To filter on it, select it in a derived table or a common table."
        raise compile_error(node, 4108, message, "42P20", hint, severity=15)
    if selection.enclosing_call is not None:
        message = f"a window function cannot be inside {selection.enclosing_call}"
        raise compile_error(node, 4109, message, "42P20", severity=15)
    if node.distinct or node.within_group:
        message = f"{'DISTINCT' if node.distinct else 'WITHIN GROUP'} is not allowed with OVER"
        raise compile_error(node, 10759, message, "42P20", severity=15)

    with selection.inside("a window function"):
        function = compile_function()
        keys = [equality_keyed(compile_expression(key, scope), key) for key in window.partition_by]
        order = [
            sort_key_for(item, compile_expression(item.expression, scope))
            for item in window.order_by
            if not _is_placeholder(item.expression)
        ]
    if window.frame is not None:
        _check_frame(window.frame, node, function)
    arguments = [argument.evaluate for argument in function.arguments]
    only_counts = node.name.name.upper() == "ROW_NUMBER" and not keys and not order
    selection.windows.append(
        WindowCall(tuple_of(keys), order, window.frame, arguments, function.compute, only_counts)
    )
    return scope.read_slot(selection.window_slot, len(selection.windows) - 1, function.type)


def _is_placeholder(node: nodes.Expression) -> bool:
    """ORDER BY (SELECT NULL) is how T-SQL asks for no particular order."""
    match node:
        case nodes.Subquery(
            query=nodes.Query(
                body=nodes.Select(
                    items=(nodes.SelectItem(expression=nodes.Literal()),), source=None
                )
            )
        ):
            return True
    return False


def _check_frame(frame: nodes.Frame, call: nodes.Call, function: Windowing) -> None:
    if not function.takes_frame:
        message = f"{call.name.name.upper()} does not take {frame.unit}"
        raise compile_error(frame, 10752, message, "42P20", severity=15)
    if frame.unit == "RANGE" and (frame.start or frame.end):
        message = "RANGE only takes UNBOUNDED and CURRENT ROW"
        raise compile_error(frame, 4194, message, "42P20", "To count rows, use ROWS.")
    if frame.start is not None and frame.end is not None and frame.start > 0 >= frame.end:
        raise compile_error(frame, 4193, "the frame starts after it ends", "42P20")


def windowed(scan: Scan, slots: Sequence[int], selection: Selection) -> Scan:
    """The rows come out in the order of the last window, as servers tend to give them."""
    calls, window_slot = selection.windows, selection.window_slot

    def count_rows(frame: Frame) -> Iterator[None]:
        for number, _ in enumerate(scan(frame), 1):
            frame.rows[window_slot] = (number,) * len(calls)
            yield

    def scan_windows(frame: Frame) -> Iterator[None]:
        rows = held((bookmark(frame, slots) for _ in scan(frame)), len(slots) + len(calls))
        scheduler = frame.session.engine.scheduler
        results: list[list[Value]] = [[] for _ in scheduler.paced(rows)]
        order: list[int] = []
        for call in calls:
            order_key = tuple_of([key.evaluate for key in call.order])
            arguments = tuple_of(call.arguments)
            inputs = [
                _Inputs(call.partition_key(frame), order_key(frame), arguments(frame))
                for _ in revisit(frame, slots, rows)
            ]
            order = []
            for members in scheduler.paced(_partitions(inputs, call, scheduler)):
                own = [inputs[row] for row in scheduler.paced(members)]
                values = call.compute(_partition(own, call.frame, scheduler), frame)
                for row, value in zip(scheduler.paced(members), values, strict=True):
                    results[row].append(value)
                order += members
        yield from revisit(frame, [*slots, window_slot], ((*rows[i], results[i]) for i in order))

    return count_rows if all(call.only_counts for call in calls) else scan_windows


def _partitions(inputs: list[_Inputs], call: WindowCall, scheduler: Scheduler) -> list[list[int]]:
    """The positions of each partition's rows, in the window's order."""
    paced = scheduler.paced
    members: dict[Value, list[int]] = {each.partition: [] for each in paced(inputs)}
    order = sorted_positions([each.order for each in paced(inputs)], call.order, scheduler)
    for row in paced(order):
        members[inputs[row].partition].append(row)
    return list(members.values())


def _partition(inputs: list[_Inputs], frame: nodes.Frame | None, scheduler: Scheduler) -> Partition:
    paced = scheduler.paced
    peers: list[range] = []
    for _, tied in groupby(each.order for each in paced(inputs)):
        count = len(list(tied))
        peers += [range(len(peers), len(peers) + count)] * count
    frames = [_frame_of(row, peers, frame) for row in paced(range(len(peers)))]
    arguments = [each.arguments for each in paced(inputs)]
    return Partition(list(zip(*arguments, strict=True)), peers, frames)


def _frame_of(row: int, peers: Sequence[range], frame: nodes.Frame | None) -> range:
    if frame is None:
        return range(peers[row].stop)
    current = peers[row] if frame.unit == "RANGE" else range(row, row + 1)
    start = 0 if frame.start is None else max(current.start + frame.start, 0)
    stop = len(peers) if frame.end is None else min(current.stop + frame.end, len(peers))
    return range(start, max(start, stop))


def aggregate_over(aggregation: Aggregation) -> Windowing:
    """An aggregate of each row's frame. A running total builds on the one before."""
    resume = aggregation.resume

    def compute(rows: Partition, frame: Frame) -> list[Value]:
        values = list(rows.arguments[0])
        results: list[Value] = []
        previous: range | None = None
        state = None
        for within in frame.session.engine.scheduler.paced(rows.frames):
            if within == previous:
                result = results[-1]
            elif resume and previous and previous.start == within.start:
                state, result = resume(state, values[previous.stop : within.stop])
            else:
                frame.session.engine.scheduler.scan_step(len(within) // 10)
                framed = values[within.start : within.stop]
                if resume:
                    state, result = resume(None, framed)
                else:
                    result = aggregation.reduce(framed, frame)
            results.append(result)
            previous = within
        return results

    return Windowing(aggregation.type, [aggregation.argument], compute, takes_frame=True)


def failing_only_if_picked(function: Windowing) -> Windowing:
    """For LAG and the like, whose first argument PostgreSQL evaluates only for the rows picked."""
    value, *others = function.arguments

    def value_or_error(frame: Frame) -> Value:
        try:
            return value.evaluate(frame)
        except SqlError as error:
            if not error.sqlstate.startswith("22"):  # a bad value, and not a cancel or a limit
                raise
            return error

    def compute(rows: Partition, frame: Frame) -> Sequence[Value]:
        picked = function.compute(rows, frame)
        for each in picked:
            if isinstance(each, SqlError):
                raise each
        return picked

    return function._replace(
        arguments=[Compiled(value.type, value_or_error), *others], compute=compute
    )

"""OVER. Windows are worked out after grouping, and before DISTINCT, ORDER BY and TOP."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.windows import Windowing
from dialogsql.interpreter.output import Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.relations import Scan, bookmark, revisit
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.selection import HAVING, Partition, Selection, WindowCall
from dialogsql.interpreter.queries.sorting import (
    equality_keyed,
    sort_key_for,
    sorted_positions,
    tuple_of,
)
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Value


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
        rows = held((bookmark(frame, slots) for _ in scan(frame)), len(slots) + 10 * len(calls))
        results: list[list[Value]] = [[] for _ in rows]
        order: list[int] = []
        for call in calls:
            order_key = tuple_of([key.evaluate for key in call.order])
            arguments = tuple_of(call.arguments)
            inputs = [
                _Inputs(call.partition_key(frame), order_key(frame), arguments(frame))
                for _ in revisit(frame, slots, rows)
            ]
            order = []
            for members in _partitions(inputs, call):
                partition = _partition([inputs[row] for row in members], call.frame)
                for row, value in zip(members, call.compute(partition, frame), strict=True):
                    results[row].append(value)
                order += members
        yield from revisit(frame, [*slots, window_slot], ((*rows[i], results[i]) for i in order))

    return count_rows if all(call.only_counts for call in calls) else scan_windows


def _partitions(inputs: Sequence[_Inputs], call: WindowCall) -> list[list[int]]:
    """The positions of each partition's rows, in the window's order."""
    members: dict[Value, list[int]] = {each.partition: [] for each in inputs}
    for row in sorted_positions([each.order for each in inputs], call.order):
        members[inputs[row].partition].append(row)
    return list(members.values())


def _partition(inputs: Sequence[_Inputs], frame: nodes.Frame | None) -> Partition:
    peers: list[range] = []
    for _, tied in groupby(each.order for each in inputs):
        count = len(list(tied))
        peers += [range(len(peers), len(peers) + count)] * count
    frames = [_frame_of(row, peers, frame) for row in range(len(peers))]
    return Partition(list(zip(*(each.arguments for each in inputs), strict=True)), peers, frames)


def _frame_of(row: int, peers: Sequence[range], frame: nodes.Frame | None) -> range:
    if frame is None:
        return range(peers[row].stop)
    current = peers[row] if frame.unit == "RANGE" else range(row, row + 1)
    start = 0 if frame.start is None else max(current.start + frame.start, 0)
    stop = len(peers) if frame.end is None else min(current.stop + frame.end, len(peers))
    return range(start, max(start, stop))

"""COUNT(*), MIN and MAX with no GROUP BY, worked out without reading every row."""

from collections.abc import Iterator
from itertools import islice

from dialogsql.interpreter.compiler.queries.join_order import Wanted
from dialogsql.interpreter.compiler.queries.planner import Plan
from dialogsql.interpreter.compiler.relations import Scan
from dialogsql.interpreter.compiler.selection import Selection
from dialogsql.interpreter.runtime.frames import Frame


def counted(plan: Plan, selection: Selection) -> Scan | None:
    """The one group, if all that is asked is how many rows a source has."""
    count, aggregates = plan.count, selection.aggregates
    if count is None or not all(each.counts_rows for each in aggregates):
        return None

    def scan(frame: Frame) -> Iterator[None]:
        frame.rows[selection.aggregate_slot] = [count(frame)] * len(aggregates)
        yield

    return scan


def extreme_rows(plan: Plan, selection: Selection) -> Scan | None:
    """The first row in the order of each MIN and MAX. No other row could change their results."""
    paths = []
    for aggregate in selection.aggregates:
        path = aggregate.extreme and plan.read_in_order(
            Wanted((), [aggregate.extreme], True, ignores_order=True)
        )
        if not path:
            return None
        paths.append(path)

    def scan(frame: Frame) -> Iterator[None]:
        for path in paths:
            yield from islice(path.rows(frame), 1)

    return scan if paths else None

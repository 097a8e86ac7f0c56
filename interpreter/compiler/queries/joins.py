"""Joins. Each takes the scan of everything to its left, and adds one input."""

from collections.abc import Iterator, Sequence

from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries.access import (
    Access,
    Input,
    equalities_on,
    hash_keys,
    hash_table,
    passing,
)
from dialogsql.interpreter.compiler.queries.conditions import Condition, all_hold
from dialogsql.interpreter.compiler.query_scopes import Source
from dialogsql.interpreter.compiler.relations import Rows, Scan
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Evaluate, Rules


def first_input(source: Input, access: Access) -> Scan:
    candidates, test = access.path.rows, access.test
    return lambda frame: passing(frame, source, candidates(frame), test)


def filtered(scan: Scan, test: Evaluate | None) -> Scan:
    if test is None:
        return scan
    return lambda frame: (None for _ in scan(frame) if test(frame))


def join(left: Scan, right: Input, access: Access, *, keeps_left: bool) -> Scan:
    """An inner join or CROSS APPLY; if it `keeps_left`, a LEFT JOIN or OUTER APPLY."""
    candidates, test = access.path.rows, access.test
    no_row = _null_rows(right.sources)

    def scan(frame: Frame) -> Iterator[None]:
        step = frame.session.engine.scheduler.scan_step
        bind = right.binder(frame)
        for _ in left(frame):
            is_matched = False
            for row in candidates(frame):
                step()
                bind(row)
                if test is None or test(frame):
                    is_matched = True
                    yield
            if keeps_left and not is_matched:
                frame.rows.update(no_row)
                yield

    return scan


def join_keeping_right(
    left: Scan,
    left_sources: Sequence[Source],
    right: Input,
    right_rows: Rows,
    conditions: Sequence[Condition],
    rules: Rules,
    *,
    keeps_left: bool,
) -> Scan:
    """A RIGHT JOIN; if it `keeps_left`, a FULL JOIN. The unmatched right rows come last."""
    keys = hash_keys(equalities_on(right, conditions), rules)  # with none, all share one bucket
    test = all_hold(conditions)
    no_left, no_right = _null_rows(left_sources), _null_rows(right.sources)

    def scan(frame: Frame) -> Iterator[object]:
        rows = held(right_rows(frame), right.width)
        buckets = hash_table(frame, right, rows, keys)
        matched = set()
        for _ in left(frame):
            is_matched = False
            for row in passing(frame, right, buckets.get(keys.sought(frame), ()), test):
                is_matched = True
                matched.add(id(row))
                yield None
            if keeps_left and not is_matched:
                frame.rows.update(no_right)
                yield None
        frame.rows.update(no_left)
        yield from passing(frame, right, (row for row in rows if id(row) not in matched), None)

    return scan


class _NoRow(tuple[None, ...]):
    """What an outer join puts in place of a row, which a row of NULLs can be told from."""


def is_absent(source: Source, frame: Frame) -> bool:
    return isinstance(frame.rows[source.slot], _NoRow)


def _null_rows(sources: Sequence[Source]) -> dict[int, tuple[None, ...]]:
    """One NULL more than there are columns, to stand for a row's hidden value."""
    return {source.slot: _NoRow([None] * (len(source.columns) + 1)) for source in sources}

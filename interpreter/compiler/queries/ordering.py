"""Which rows come out, and in what order: DISTINCT, ORDER BY, TOP, OFFSET and SET ROWCOUNT."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby, islice, takewhile
from math import ceil
from typing import Any

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.compiler.limits import held, most_rows, too_many_rows
from dialogsql.interpreter.compiler.relations import Scan, bookmark, revisit
from dialogsql.interpreter.compiler.sorting import SortKey, sorted_positions, tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BIGINT, FLOAT, Family, Row, Value

# Passes on some of a sequence's items.
Cut = Callable[[Frame, Iterable[Any]], Iterable[Any]]


def compile_top(top: nodes.Top | None, scope: Scope) -> Cut:
    """TOP and SET ROWCOUNT, for a statement that changes rows."""
    if top is None:
        return row_limit
    cut = top_cut(top, scope, is_ordered=False)
    return lambda frame, items: row_limit(frame, cut(frame, items))


def row_limit(frame: Frame, items: Iterable[Any]) -> Iterable[Any]:
    limit = frame.session.options.row_limit
    return islice(items, limit) if limit else items


def top_cut(top: nodes.Top, scope: Scope, *, is_ordered: bool) -> Cut:
    """If `is_ordered`, each item ends with its sort key, as those that `ordered` cuts do."""
    if top.with_ties and not is_ordered:
        raise compile_error(top, 1062, "WITH TIES needs ORDER BY", "42601", severity=15)
    count = (
        compile_as(top.count, FLOAT, scope).evaluate if top.percent else _count(top.count, scope)
    )

    def cut(frame: Frame, items: Iterable[Any]) -> Iterable[Any]:
        wanted = count(frame)
        if wanted is None:
            raise SqlError(1014, "the count of TOP is NULL", sqlstate="2201W", severity=15)
        if top.percent:
            if not 0 <= wanted <= 100:
                raise SqlError(1031, "a percentage must be from 0 to 100", sqlstate="2201W")
            items = held(items)
            wanted = ceil(Decimal(repr(wanted)) * len(items) / 100)
        if wanted < 0:
            raise SqlError(127, "the count of TOP is negative", sqlstate="2201W", severity=15)
        return _with_ties(iter(items), wanted) if top.with_ties else islice(items, wanted)

    return cut


def _with_ties(items: Iterator[Any], count: int) -> list[Any]:
    kept = list(islice(items, count))
    return kept + list(takewhile(lambda item: item[-1] == kept[-1][-1], items)) if kept else []


def first_of_each(count: int) -> Cut:
    """DISTINCT ON, for items in order. It is on so many of the first values of their sort key."""
    return lambda frame, items: (
        next(tied) for _, tied in groupby(items, lambda item: item[-1][:count])
    )


def offset_cut(node: nodes.Expression, scope: Scope) -> Cut:
    count = _count(node, scope)

    def cut(frame: Frame, items: Iterable[Any]) -> Iterable[Any]:
        if (skipped := count(frame) or 0) < 0:
            raise SqlError(10742, "OFFSET is negative", sqlstate="2201X", severity=15)
        return islice(items, skipped, None)

    return cut


def limit_cut(node: nodes.Expression, scope: Scope) -> Cut:
    """FETCH or LIMIT. As in PostgreSQL, NULL means no limit."""
    count = _count(node, scope)

    def cut(frame: Frame, items: Iterable[Any]) -> Iterable[Any]:
        if (wanted := count(frame)) is not None and wanted < 0:
            message = "the count of FETCH or LIMIT is negative"
            raise SqlError(10744, message, sqlstate="2201W", severity=15)
        return islice(items, wanted)

    return cut


def _count(node: nodes.Expression, scope: Scope) -> Callable[[Frame], int | None]:
    count = compile_expression(node, scope)
    has_fraction = count.type.family is Family.FLOAT or (count.type.is_number and count.type.scale)
    if has_fraction and not scope.is_postgres:
        message = f"a count of rows must be an integer, not {count.type}"
        raise compile_error(node, 1060, message, "42804", severity=15)
    with located(node):
        return convert(count, BIGINT, scope.rules).evaluate


def ordered(scan: Scan, slots: Sequence[int], keys: Sequence[SortKey], cuts: Sequence[Cut]) -> Scan:
    key_of = tuple_of([key.evaluate for key in keys])

    def scan_in_order(frame: Frame) -> Iterator[None]:
        found = ((bookmark(frame, slots), key_of(frame)) for _ in scan(frame))
        entries = held(found, len(slots) + len(keys))
        scheduler = frame.session.engine.scheduler
        positions = sorted_positions([key for _, key in scheduler.paced(entries)], keys, scheduler)
        kept: Iterable[Any] = map(entries.__getitem__, positions)
        for cut in cuts:
            kept = cut(frame, kept)
        return revisit(frame, slots, (rows for rows, _ in kept))

    return scan_in_order


def cut_short(scan: Scan, cuts: Sequence[Cut]) -> Callable[[Frame], Iterable[Any]]:
    """With no order to find, the scan stops as soon as there are enough rows."""

    def scan_some(frame: Frame) -> Iterable[object]:
        kept = scan(frame)
        for cut in cuts:
            kept = cut(frame, kept)
        return kept

    return scan_some if cuts else scan


def distinct(scan: Scan, slot: int, key_of: Callable[[Row], Value], width: int) -> Scan:
    """Keep the first of the rounds that leave equal rows in the slot."""
    limit = most_rows(width)

    def scan_distinct(frame: Frame) -> Iterator[None]:
        seen: set[Value] = set()
        for _ in scan(frame):
            if (key := key_of(frame.rows[slot])) not in seen:
                if len(seen) == limit:
                    raise too_many_rows(limit)
                seen.add(key)
                yield

    return scan_distinct

"""Reads the rows that a `Seek` stands for.

The engine keeps rows sorted by any key that it is given. Here a key has a part for each column:
(1, value) for a value, and (0,) or (2,) for a NULL that comes first or last. The engine is asked
for just the columns and directions that a query needs, so ties keep the table's own order.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, product
from typing import Any

from dialogsql.engine.key_spans import KeySpan
from dialogsql.engine.listings import KeyRange, SortKey
from dialogsql.engine.rows import Found, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import Storage
from dialogsql.interpreter.compiler import relations
from dialogsql.interpreter.compiler.relations import SortColumn
from dialogsql.interpreter.compiler.stored.index_choice import Seek
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.types import SqlType, Value

_NULL_FIRST, _ANY_VALUE, _NULL_LAST = (0,), (1,), (2,)
_ROWS_FOR_A_KEY = 10  # guesses, which only have to tell few rows from many
_SHARE_IN_A_RANGE = 10


class _Descending:
    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    def __eq__(self, other: Any) -> Any:
        return self.value == other.value

    def __lt__(self, other: "_Descending") -> Any:
        return other.value < self.value


def _part_maker(column: SortColumn, column_type: SqlType) -> Callable[[Value], tuple[Any, ...]]:
    key = sort_key(column_type) or (lambda value: value)
    null = _NULL_FIRST if column.nulls_first else _NULL_LAST
    if column.descending:
        return lambda value: null if value is None else (1, _Descending(key(value)))
    return lambda value: null if value is None else (1, key(value))


class Seeker:
    def __init__(self, seek: Seek, shape: Shape) -> None:
        self._seek = seek
        self._prefix = len(seek.equalities)
        # An order that starts descending is its opposite, read backward.
        self._backward = backward = bool(seek.order) and seek.order[0].descending
        columns = [SortColumn(each.position) for each in seek.equalities]
        for position, descending, nulls_first in seek.order:
            nulls_first = nulls_first != backward or not shape.columns[position].nullable
            columns.append(SortColumn(position, descending != backward, nulls_first))
        self._name = (seek.key.name if seek.key.where else None, *columns)
        self._parts = [
            (each.position, _part_maker(each, shape.columns[each.position].type))
            for each in columns
        ]
        self._is_hashed = seek.has_whole_key and not seek.order
        has_list = any(each.operator == "IN" for each in seek.equalities)
        self._always_seeks = any(each.varies for each in seek.equalities) or (
            self._is_hashed and (not has_list or len(seek.key.columns) == 1)
        )

    def estimate(self, size: int) -> int:
        if self._seek.is_one_row:
            return 1
        if self._seek.equalities:
            return min(size, _ROWS_FOR_A_KEY)
        return size // _SHARE_IN_A_RANGE if self._seek.bounds or self._seek.key.where else size

    def find(
        self, frame: Frame, storage: Storage, transaction: Transaction, skips: bool
    ) -> Iterable[Found]:
        """`skips` leaves out the rows that other transactions hold."""
        store = storage.store
        worthwhile = self._always_seeks or len(store.rows) > relations.FEW_ROWS
        prefixes = self._prefixes(frame) if worthwhile else None
        if prefixes is None:
            return self._in_order(store.scan(transaction, skip_locked=skips))
        if self._is_hashed:
            key, index = self._seek.key, store.indexes[self._seek.number]
            sought = [key.of_values(each[: len(key.columns)]) for each in prefixes]
            reads = [
                store.seek(transaction, index, each, skip_locked=skips)
                for each in dict.fromkeys(sought)
            ]
        else:
            sort_key = storage.sort_keys.setdefault(self._name, self._sort_key())
            reads = [
                store.scan_range(
                    transaction, sort_key, within, backward=self._backward, skip_locked=skips
                )
                for within in self._ranges(frame, prefixes)
            ]
        return self._merged(reads, transaction)

    def find_by(
        self, read: Callable[[KeySpan], Iterator[Found]], frame: Frame, storage: Storage
    ) -> Iterable[Found]:
        """Through the index even if the table is small, since `read` may lock all that it meets."""
        if (prefixes := self._prefixes(frame)) is None:
            return self._in_order(read(KeySpan()))
        sort_key = storage.sort_keys.setdefault(self._name, self._sort_key())
        is_one_row = self._seek.key.is_unique and self._seek.has_whole_key
        reads = [
            read(KeySpan(sort_key, within, self._backward, is_one_row))
            for within in self._ranges(frame, prefixes)
        ]
        return self._merged(reads, frame.session.transaction)

    def _in_order(self, rows: Iterator[Found]) -> Iterable[Found]:
        if not (self._seek.is_ordered and self._seek.order):
            return rows
        return sorted(rows, key=self._place_in_order, reverse=self._backward)

    def _merged(self, reads: list[Iterator[Found]], transaction: Transaction) -> Iterable[Found]:
        if len(reads) == 1:
            return reads[0]
        if not self._seek.is_ordered:
            return chain.from_iterable(reads)
        direction = -1 if self._backward else 1
        return heapq.merge(
            *reads,
            key=lambda found: (
                self._place_in_order(found),
                direction * found[0].place_for(transaction),
            ),
            reverse=self._backward,
        )

    def _prefixes(self, frame: Frame) -> list[Values] | None:
        """Each different list of values for the first columns, in ascending order."""
        choices = []
        for equality, (_, part_of) in zip(self._seek.equalities, self._parts, strict=False):
            values = [None] if equality.operator == "IS NULL" else equality.values(frame)
            if values is None:
                return None
            if len(values) > 1:
                different = {part_of(value): value for value in values}
                values = [different[part] for part in sorted(different)]
            choices.append(values)
        return list(product(*choices))

    def _ranges(self, frame: Frame, prefixes: list[Values]) -> list[KeyRange]:
        lows: list[tuple[Any, bool]] = [(_ANY_VALUE, False)]
        highs: list[tuple[Any, bool]] = [(_NULL_LAST, False)]
        for bound in self._seek.bounds:
            if (values := bound.values(frame)) is None:
                continue
            if not values:
                return []  # nothing compares with NULL
            part = self._parts[self._prefix][1](values[0])
            if bound.operator in (">", ">="):
                lows.append((part, bound.operator == ">"))
            else:
                highs.append((part, bound.operator == "<="))
        (low, excludes_low), (high, includes_high) = max(lows), min(highs)
        keys = [
            tuple(
                [part_of(value) for value, (_, part_of) in zip(prefix, self._parts, strict=False)]
            )
            for prefix in prefixes
        ]
        if len(lows) == len(highs) == 1:
            return [KeyRange(key, key) for key in keys]
        return [
            KeyRange((*key, low), (*key, high), excludes_low, not includes_high) for key in keys
        ]

    def _sort_key(self) -> SortKey[Found]:
        parts, includes = self._parts, self._seek.key.includes

        def sort_key(found: Found) -> tuple[Any, ...] | None:
            values = found[1]
            if includes is not None and not includes(values):
                return None
            return tuple([part_of(values[position]) for position, part_of in parts])

        return sort_key

    def _place_in_order(self, found: Found) -> list[Any]:
        return [part_of(found[1][position]) for position, part_of in self._parts[self._prefix :]]

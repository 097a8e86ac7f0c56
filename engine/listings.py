"""Reads a changing collection lazily and in order: a table, a queue, a database's endpoints.

A read gives the rows as they were when it began, however long it is suspended. Its first row costs
O(log n), whatever other transactions have locked or changed. It works like this:

1. An item has versions: usually one that everybody sees, and while a transaction holds the item,
   one for that transaction and one for everybody else.
2. An order keeps the versions in sorted lists, one for each audience. A read merges the lists that
   its transaction sees, so it never steps over rows that it cannot see.
3. A writer only marks the item as stale. The next read to begin brings the lists up to date, and an
   order that nobody has asked for does not exist.
4. An open read ignores entries that are newer than itself, and keeps those that leave the lists.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from sortedcontainers import SortedList

Item = TypeVar("Item")
Row = TypeVar("Row")

# The parts by which a row is sorted, or None to leave the row out.
SortKey = Callable[[Row], tuple[Any, ...] | None]
# The item's holder, and whether this is for the holder alone or for everybody else.
Audience = tuple[Transaction | None, bool]
# Who sees it, its place among rows with an equal sort key, and the row.
Version = tuple[Audience, int, Row]
# The parts of the sort key, the place, a serial number, the audience and the row.
_Entry = tuple[Any, ...]
_SERIAL, _AUDIENCE, _ROW = -3, -2, -1

EVERYBODY: Audience = (None, False)

# What a read takes of an item that another transaction holds: see `Audience`.
Sight = tuple[bool, ...]
COMMITTED_VERSION: Sight = (False,)
UNCOMMITTED_VERSION: Sight = (True,)
BOTH_VERSIONS: Sight = (False, True)
NO_VERSION: Sight = ()

_FIRST_BATCH = 4
_LARGEST_BATCH = 512
_GARBAGE_ALLOWED = 8  # few, since a row may be large
_BATCHES_PER_SORT = 40
_MOST_ORDERS = 16  # each costs memory, and a little time for every write


class KeyRange(NamedTuple):
    """Sort keys between two bounds. A bound may be a prefix of the keys, and () is no bound."""

    low: tuple[Any, ...] = ()
    high: tuple[Any, ...] = ()
    excludes_low: bool = False
    excludes_high: bool = False

    def contains(self, key: tuple[Any, ...]) -> bool:
        low, high = key[: len(self.low)], key[: len(self.high)]
        is_above = self.low < low or (self.low == low and not (self.low and self.excludes_low))
        return is_above and (
            high < self.high or (high == self.high and not (self.high and self.excludes_high))
        )


ALL_KEYS = KeyRange()


def equal_to(part: object) -> KeyRange:
    """The sort keys that begin with this part."""
    return KeyRange((part,), (part,))


class Listing(Generic[Item, Row]):
    """The orders of one collection. Its owner calls `changed` whenever an item's versions do."""

    def __init__(
        self, items: Collection[Item], versions_of: Callable[[Item], Iterable[Version[Row]]]
    ) -> None:
        self._items = items
        self._versions_of = versions_of
        self.orders: dict[tuple[SortKey[Row] | None, bool], _Order[Item, Row]] = {}

    def changed(self, item: Item) -> None:
        for order in self.orders.values():
            order.stale[item] = None

    def removed(self, item: Item) -> None:
        """The item has left the collection."""
        for order in self.orders.values():
            order.forget(item)

    def read(
        self,
        reader: Transaction | None,
        sort_key: SortKey[Row] | None = None,
        within: KeyRange = ALL_KEYS,
        *,
        backward: bool = False,
        sight: Sight = COMMITTED_VERSION,
    ) -> Iterator[Row]:
        """Rows with equal keys come in the order of their places, also when read backward.

        An order is remembered by its `sort_key`, so pass the same function each time.
        """
        order = self._up_to_date(reader, sort_key, backward)
        cursor = _Cursor(order.lists_for(reader, sight), order.serial, within, backward)
        first_rows = cursor.fetch(_FIRST_BATCH)
        if cursor.is_at_end:
            return iter(first_rows)
        order.cursors.add(cursor)
        return cursor.rows_from(first_rows)

    def count(
        self,
        reader: Transaction | None,
        sort_key: SortKey[Row] | None = None,
        within: KeyRange = ALL_KEYS,
    ) -> int:
        start, end = _bounds(within)
        return sum(
            max(0, (entries.bisect_left(end) if end else len(entries)) - entries.bisect_left(start))
            for entries in self._up_to_date(reader, sort_key, False).lists_for(reader)
        )

    def _up_to_date(
        self, reader: Transaction | None, sort_key: SortKey[Row] | None, backward: bool
    ) -> _Order[Item, Row]:
        key = (sort_key, backward)
        while True:
            order = self.orders.pop(key, None) or _Order(self._items, self._versions_of, *key)
            self.orders[key] = order
            if len(self.orders) > _MOST_ORDERS:
                del self.orders[next(iter(self.orders))]  # the one that was used longest ago
            order.catch_up(reader)
            if self.orders.get(key) is order:  # unless it was dropped while others ran
                return order


class _Order(Generic[Item, Row]):
    def __init__(
        self,
        items: Collection[Item],
        versions_of: Callable[[Item], Iterable[Version[Row]]],
        sort_key: SortKey[Row] | None,
        backward: bool,
    ) -> None:
        self._items = items
        self._versions_of = versions_of
        self._sort_key = sort_key
        self._direction = -1 if backward else 1
        self.serial = 0  # of the newest entry
        self.cursors: WeakSet[_Cursor] = WeakSet()  # weak, so that a read can be abandoned
        self._start_afresh()

    def forget(self, item: Item) -> None:
        if item not in self._entries:
            self.stale.pop(item, None)
        elif len(self._entries) > 2 * len(self._items) + _GARBAGE_ALLOWED:
            self._start_afresh()  # free the deleted rows now, in case no read ever comes
        else:
            self.stale[item] = None

    def catch_up(self, reader: Transaction | None) -> None:
        # Others may write while this gives way, so it gives way a bounded number of times.
        for batch in range(1, len(self.stale) // _LARGEST_BATCH + 1):
            self._refresh(_LARGEST_BATCH)
            if not batch % _BATCHES_PER_SORT:
                self._sort_new_entries()
            if reader is not None:
                reader.count_work(_LARGEST_BATCH)
        self._refresh(len(self.stale))
        self._sort_new_entries()

    def lists_for(
        self, reader: Transaction | None, sight: Sight = COMMITTED_VERSION
    ) -> list[SortedList[Any]]:
        return [
            entries
            for (holder, is_private), entries in self._lists.items()
            if holder is None or (is_private if holder is reader else is_private in sight)
        ]

    def _start_afresh(self) -> None:
        """Open reads keep the old lists, which never change again."""
        self.stale: dict[Item, None] = dict.fromkeys(self._items)
        self._entries: dict[Item, tuple[_Entry, ...]] = {}
        self._lists: dict[Audience, SortedList[Any]] = {}
        self._unsorted: dict[Audience, list[_Entry]] = {}  # sorting them together is faster

    def _refresh(self, limit: int) -> None:
        stale, sort_key = self.stale, self._sort_key
        for _ in range(min(limit, len(stale))):
            item = stale.popitem()[0]
            for entry in self._entries.pop(item, ()):
                self._remove(entry)
            if item not in self._items:
                continue
            entries: tuple[_Entry, ...] = ()
            for audience, place, row in self._versions_of(item):
                if (key := () if sort_key is None else sort_key(row)) is not None:
                    self.serial += 1
                    entry = (*key, place * self._direction, self.serial, audience, row)
                    self._unsorted.setdefault(audience, []).append(entry)
                    entries += (entry,)
            if entries:
                self._entries[item] = entries

    def _sort_new_entries(self) -> None:
        while self._unsorted:
            audience, entries = self._unsorted.popitem()
            if audience in self._lists:
                self._lists[audience].update(entries)
            else:
                self._lists[audience] = _sorted_list(entries)

    def _remove(self, entry: _Entry) -> None:
        self._sort_new_entries()
        entries = self._lists[entry[_AUDIENCE]]
        entries.remove(entry)
        if not entries:
            del self._lists[entry[_AUDIENCE]]
        if self.cursors:
            for cursor in self.cursors:
                cursor.keep(entry, entries)


class _After:
    """Sorts just after every entry that begins with a prefix."""

    __slots__ = ("_prefix",)

    def __init__(self, prefix: tuple[Any, ...]) -> None:
        self._prefix = prefix

    def __lt__(self, entry: _Entry) -> bool:
        return self._prefix < entry[: len(self._prefix)]

    def __gt__(self, entry: _Entry) -> bool:
        return not self._prefix < entry[: len(self._prefix)]


def _bounds(within: KeyRange) -> tuple[Any, Any]:
    """Two values, equal to no entry, that enclose the range. A prefix sorts before its entries."""
    low, high, excludes_low, excludes_high = within
    start = _After(low) if low and excludes_low else low
    end = _After(high) if high and not excludes_high else high
    return start, end


class _Cursor:
    """An open read. It finds its place again for each batch, since the lists may have changed."""

    def __init__(
        self, lists: list[SortedList[Any]], serial: int, within: KeyRange, backward: bool
    ) -> None:
        self._lists = lists
        self._serial = serial
        self._start, self._end = _bounds(within)
        self._backward = backward
        self._kept: SortedList[Any] | None = None
        self.is_at_end = False

    def keep(self, entry: _Entry, origin: SortedList[Any]) -> None:
        """The entry is leaving its list, but this read may still need it."""
        if entry[_SERIAL] > self._serial or all(each is not origin for each in self._lists):
            return
        if self._kept is None:
            self._kept = _sorted_list([])
            self._lists.append(self._kept)
        self._kept.add(entry)

    def fetch(self, size: int) -> list[Any]:
        batch: list[_Entry] = []
        start, end = self._start or None, self._end or None
        for entries in self._lists:
            batch += islice(entries.irange(start, end, (False, False), self._backward), size)
        if len(self._lists) > 1:
            batch = sorted(batch, reverse=self._backward)[:size]
        if len(batch) < size:
            self.is_at_end = True
        elif self._backward:
            self._end = batch[-1]
        else:
            self._start = batch[-1]
        serial = self._serial
        return [entry[_ROW] for entry in batch if entry[_SERIAL] <= serial]

    def rows_from(self, first_rows: list[Row]) -> Iterator[Row]:
        yield from first_rows
        size = _FIRST_BATCH
        while not self.is_at_end:
            size = min(4 * size, _LARGEST_BATCH)
            yield from self.fetch(size)


def _sorted_list(entries: list[_Entry]) -> SortedList[Any]:
    from sortedcontainers import SortedList  # many scripts never need it

    return SortedList(entries)

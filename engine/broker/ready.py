"""Which conversation group RECEIVE serves next: the highest priority, then the oldest message.

Every group with a ready message has one valid entry in a heap. An entry is brought up to date only
when it reaches the top. If another transaction has locked the group, the entry is set aside until
that transaction ends, so no reader has to pass a locked group twice.
"""

from collections.abc import Callable
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any, Generic, Protocol, TypeVar

from dialogsql.engine.transactions import Transaction

# The negated priority, and the queuing order of the oldest message. The lowest is served first.
Rank = tuple[int, int]


class _Endpoint(Protocol):
    def rank(self) -> Rank: ...


class _Group(Protocol):
    """What the index needs of a group."""

    holder: Transaction | None
    entry: Any

    def next_endpoint(self) -> _Endpoint | None: ...


G = TypeVar("G", bound=_Group)
# A rank that is no worse than the group's own, and a serial number to break ties.
_Entry = tuple[Rank, int, G]


class ReadyIndex(Generic[G]):
    def __init__(self, on_reopened: Callable[[], None]) -> None:
        self._open: list[_Entry[G]] = []
        self._set_aside: dict[Transaction, list[_Entry[G]]] = {}
        self._on_reopened = on_reopened
        self._serials = count()

    def offer(self, group: G, rank: Rank) -> None:
        """The group has messages of this rank. A new entry makes its previous one stale."""
        if group.entry is None or rank < group.entry[0]:
            self._push(self._open, group, rank)

    def best(self, reader: Transaction | None) -> G | None:
        """The next group among those that are free or that the reader holds."""
        entry = self._top(self._open, reader)
        if reader in self._set_aside:
            own = self._top(self._set_aside[reader], reader)
            if entry is None or (own is not None and own < entry):
                entry = own
        return None if entry is None else entry[2]

    def reopen(self, holder: Transaction) -> None:
        """The holder has released some groups, so others may have their entries again."""
        if entries := self._set_aside.pop(holder, None):
            for entry in entries:
                heappush(self._open, entry)
            self._on_reopened()

    def sweep(self, occupied_inboxes: int) -> None:
        """Drop stale entries, which never reach the top in a queue that is only read with WHERE."""
        if len(self._open) > 2 * occupied_inboxes + 100:
            for entry in self._open:
                if entry[2].entry is entry and entry[2].next_endpoint() is None:
                    entry[2].entry = None
            self._open = [entry for entry in self._open if entry[2].entry is entry]
            heapify(self._open)

    def _top(self, heap: list[_Entry[G]], reader: Transaction | None) -> _Entry[G] | None:
        while heap:
            entry = heap[0]
            group = entry[2]
            if group.entry is not entry:
                heappop(heap)
            elif (endpoint := group.next_endpoint()) is None:
                group.entry = None
                heappop(heap)
            elif group.holder is not None and group.holder is not reader:
                self._put_aside(heappop(heap), group.holder)
            elif (len(heap) == 1 and not self._set_aside) or endpoint.rank() == entry[0]:
                return heap[0]  # the rank of the only group does not matter
            else:
                heappop(heap)
                self._push(heap, group, endpoint.rank())
        return None

    def _push(self, heap: list[_Entry[G]], group: G, rank: Rank) -> None:
        group.entry = (rank, next(self._serials), group)
        heappush(heap, group.entry)

    def _put_aside(self, entry: _Entry[G], holder: Transaction) -> None:
        if holder not in self._set_aside:
            self._set_aside[holder] = []
            holder.after_end.append(partial(self.reopen, holder))
        heappush(self._set_aside[holder], entry)

"""PostgreSQL's SERIALIZABLE: a snapshot, and no result that running one at a time could not give.

Nothing waits. Instead, each read and write of a serializable transaction may fix its order with
another one. A reader comes after a writer whose change it sees, and before one whose change its
snapshot hides. A transaction fails when those orders form a cycle whose other members have all
committed, because then only its own failure can break the cycle.

PostgreSQL keeps less information, and so also refuses some transactions that are in no cycle.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.footprints import Touched
from dialogsql.engine.predicates import Direction, Predicate, takes_in
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.rows import Found, RowStore, StoredRow, Values

_Version = tuple[Sequence[Any], bool]  # a row's keys, and whether an index gained an entry


class SerialOrder:
    """The serializable transactions that are open, and the committed ones that still matter."""

    def __init__(self) -> None:
        self.members: dict[Member, None] = {}
        self.moments = count()

    def forget_settled(self) -> None:
        """A committed one that follows none, and that every open one can see, is in no cycle."""
        open_since = [each.began for each in self.members if each.committed is None]
        horizon = min(open_since) if open_since else next(self.moments)
        candidates = list(self.members)
        while candidates:
            member = candidates.pop()
            is_seen_by_all = member.committed is not None and member.committed < horizon
            if is_seen_by_all and not member.earlier and member in self.members:
                candidates += member.later
                self.remove(member)

    def remove(self, member: Member) -> None:
        del self.members[member]
        for other in member.earlier:
            other.later.remove(member)
        for other in member.later:
            other.earlier.remove(member)


class Member:
    """Made together with the transaction's snapshot."""

    def __init__(self, order: SerialOrder, transaction: Transaction) -> None:
        self._order = order
        self._events = transaction.events
        self.began = next(order.moments)
        self.committed: int | None = None
        self.earlier: set[Member] = set()
        self.later: set[Member] = set()
        self._reads: dict[RowStore, set[Predicate]] = {}
        # Reads that may stop early. Only the rows that they passed, and new keys, matter to them.
        self._ordered_reads: dict[RowStore, set[Predicate]] = {}
        self._passed: set[StoredRow] = set()
        self._versions: dict[RowStore, list[_Version]] = {}  # that it replaced or wrote
        self._written: set[StoredRow] = set()
        order.members[self] = None
        transaction.before_commit.append(self._commit)
        transaction.after_end.append(self._end)
        self._note()

    def read(self, store: RowStore, predicate: Predicate, *, may_stop: bool = False) -> None:
        """A read that `may_stop` takes its rows through `passing`."""
        (self._ordered_reads if may_stop else self._reads).setdefault(store, set()).add(predicate)
        for writer in self._others():
            if may_stop and not self._sees(writer):
                continue
            if any(takes_in(predicate, keys) for keys, _ in writer._versions.get(store, ())):
                self._depend_on(writer)
        self._check()

    def passing(
        self, found: Iterable[Found], store: RowStore, predicate: Predicate, direction: Direction
    ) -> Iterator[Found]:
        """A change that the snapshot hides matters once the read has come as far as that."""
        for row, values in found:
            self._passed.add(row)
            for writer in self._others():
                if writer in self.later or self._sees(writer):
                    continue
                if row in writer._written or writer._added_key(store, predicate, direction, values):
                    self._depend_on(writer)
                    self._check()
            yield row, values
        self.read(store, predicate)

    def wrote(
        self, store: RowStore, row: StoredRow | None, old: Values | None, new: Values | None
    ) -> None:
        if store.comparable is None:
            return
        is_new_key = new is not None and any(
            index.key_or_unlisted(old) != index.key_or_unlisted(new) for index in store.indexes
        )
        versions = [store.comparable(each) for each in (old, new) if each is not None]
        self._versions.setdefault(store, []).extend((each, is_new_key) for each in versions)
        if row is not None:
            self._written.add(row)
        for reader in self._others():
            reads = [*reader._reads.get(store, ())]
            reads += reader._ordered_reads.get(store, ()) if is_new_key else ()
            if row in reader._passed or any(takes_in(r, each) for r in reads for each in versions):
                _put_in_order(reader, self)
        self._check()

    def _added_key(
        self, store: RowStore, predicate: Predicate, direction: Direction, up_to: Values
    ) -> bool:
        if store.comparable is None or store not in self._versions:
            return False
        reached = store.comparable(up_to)
        return any(
            is_new_key and takes_in(predicate, keys) and not direction.lies_ahead(keys, reached)
            for keys, is_new_key in self._versions[store]
        )

    def _sees(self, writer: Member) -> bool:
        return writer.committed is not None and writer.committed < self.began

    def _depend_on(self, writer: Member) -> None:
        _put_in_order(*((writer, self) if self._sees(writer) else (self, writer)))

    def _others(self) -> list[Member]:
        self._note()
        return [each for each in self._order.members if each is not self]

    def _check(self) -> None:
        reached: set[Member] = set()
        frontier = [self]
        while frontier:
            for later in frontier.pop().later:
                if later is self:
                    raise _not_serializable()
                if later.committed is not None and later not in reached:
                    reached.add(later)
                    frontier.append(later)

    def _commit(self) -> None:
        self._check()
        self.committed = next(self._order.moments)

    def _end(self) -> None:
        self._note()
        if self.committed is None:
            self._order.remove(self)
        self._order.forget_settled()

    def _note(self) -> None:
        if Touched in self._events.wanted:
            self._events.emit(Touched(self._order, 1, 1))


def _put_in_order(first: Member, second: Member) -> None:
    first.later.add(second)
    second.earlier.add(first)


def _not_serializable() -> SqlError:
    return SqlError(
        UNNUMBERED,
        "could not serialize access due to read/write dependencies among transactions",
        sqlstate="40001",
        detail="No order of running these transactions one at a time gives what they have read.",
        hint="Run the transaction again.",
    )

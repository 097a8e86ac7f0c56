"""The stretch of a table that one read covers, which is what a range lock must protect."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from dialogsql.engine.listings import ALL_KEYS, COMMITTED_VERSION, KeyRange, Sight, SortKey
from dialogsql.engine.rows import Found, RowStore, StoredRow, Values
from dialogsql.engine.transactions import Transaction


class KeySpan(NamedTuple):
    """A stretch of the rows in one order. With no sort key it is the table's own order."""

    sort_key: SortKey[Found] | None = None
    within: KeyRange = ALL_KEYS
    backward: bool = False
    is_one_row: bool = False  # it is the whole of a unique key

    def key_of(self, found: Found) -> tuple[Any, ...]:
        return (self.sort_key and self.sort_key(found)) or ()

    def contains(self, values: Values) -> bool:
        key = () if self.sort_key is None else self.sort_key((_ANY_ROW, values))
        return key is not None and self.within.contains(key)

    def read(
        self, store: RowStore, reader: Transaction, sight: Sight = COMMITTED_VERSION
    ) -> Iterator[Found]:
        """`sight` says what the reader wants of rows that others have changed."""
        sort_key, within, backward, _ = self
        return store.listing.read(reader, sort_key, within, backward=backward, sight=sight)

    def up_to(self, found: Found) -> KeySpan:
        """The part that a read has passed once it gives this row."""
        if self.backward:
            within = self.within._replace(low=self.key_of(found), excludes_low=False)
        else:
            within = self.within._replace(high=self.key_of(found), excludes_high=False)
        return self._replace(within=within)

    def after(self, found: Found, reader: Transaction) -> KeySpan:
        """The part that is still to be read."""
        key, place = self.key_of(found), found[0].place_for(reader)
        if self.backward:
            within = self.within._replace(high=(*key, -place), excludes_high=True)
        else:
            within = self.within._replace(low=(*key, place), excludes_low=True)
        return self._replace(within=within)


_ANY_ROW = StoredRow.__new__(StoredRow)  # a sort key looks only at the values

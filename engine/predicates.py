"""Which rows a read could have been affected by, as plain data.

A predicate may take in rows that the query rejects, but never leaves out one that it accepts. Its
values, and those of the rows that it is tried on, are sort keys: see `RowStore.comparable`.
"""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Comparison(NamedTuple):
    position: int
    operator: str  # =, <, <=, >, >=, IN or IS NULL
    keys: tuple[Any, ...]

    def holds_for(self, row: Sequence[Any]) -> bool:
        key = row[self.position]
        if key is None or self.operator == "IS NULL":
            return key is None and self.operator == "IS NULL"
        if self.operator in _COMPARISONS:
            return any(_COMPARISONS[self.operator](key, each) for each in self.keys)
        return key in self.keys


Predicate = tuple[Comparison, ...]  # with none, it takes in every row


def takes_in(predicate: Predicate, row: Sequence[Any]) -> bool:
    return all(each.holds_for(row) for each in predicate)


class Direction(NamedTuple):
    """How a sorted read moves through the keys of one column."""

    position: int
    descending: bool

    def lies_ahead(self, row: Sequence[Any], reached: Sequence[Any]) -> bool:
        """Whether `row` is sure to come after `reached`. A NULL might come at either end."""
        key, reached_key = row[self.position], reached[self.position]
        if key is None or reached_key is None:
            return False
        return bool(key < reached_key if self.descending else key > reached_key)

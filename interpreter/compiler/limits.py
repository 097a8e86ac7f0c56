"""A runaway query fails by one of these limits before memory runs out."""

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from dialogsql.engine.errors import SqlError, limit_exceeded

T = TypeVar("T")

MAX_ROWS = 2_000_000
MAX_VALUES = 20_000_000


def most_rows(width: int) -> int:
    """How many rows of this many values a query may hold at once."""
    return min(MAX_ROWS, MAX_VALUES // max(width, 1))


def too_many_rows(limit: int) -> SqlError:
    error = limit_exceeded("the number of rows that this query holds", f"{limit:,}")
    error.hint = "Look for a join without a condition, or a recursion without an end."
    return error


def held(rows: Iterable[T], width: int = 1) -> list[T]:
    """The rows as a list."""
    limit = most_rows(width)
    kept = list(islice(rows, limit + 1))
    if len(kept) > limit:
        raise too_many_rows(limit)
    return kept

"""Sorts a long list without keeping other sessions waiting.

Nothing else can run during one call of `list.sort`. So short pieces are sorted first, and then ever
longer ones, each of which is only a merge of a few sorted runs.
"""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

SHORTEST_PIECE = 20_000
_RUNS_IN_A_MERGE = 3


def sort_in_turns(
    items: list[T],
    count_work: Callable[[int], None],
    key: Callable[[T], Any] | None = None,
    *,
    reverse: bool = False,
) -> None:
    """As `list.sort`. `count_work` may give way to other tasks, which must leave the list alone."""
    size = SHORTEST_PIECE
    while size < len(items):
        for start in range(0, len(items), size):
            piece = items[start : start + size]
            piece.sort(key=key, reverse=reverse)
            items[start : start + size] = piece
            count_work(size)
        size *= _RUNS_IN_A_MERGE
    items.sort(key=key, reverse=reverse)

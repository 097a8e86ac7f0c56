"""Events that say which shared state a statement used, for whoever looks for races.

Two statements of different sessions can be swapped without any effect unless one of them changes
something that the other looks at. Looking for what is not there counts too. The broker's changes
and the notifications have events of their own. Those for tables are in `rows` and `indexes`.
"""

from typing import NamedTuple


class Touched(NamedTuple):
    """Each bit is one aspect of the thing. Two changes that look at nothing can be swapped."""

    thing: object
    looked_at: int
    changed: int


# A lock's first aspects are its modes: whether a request in that mode would have to wait.
LINE = 1 << 11  # of those who wait for a lock
KEY_RANGES = 1 << 12  # that are locked in a table
WAITING = 1  # a client's: whether it is blocked, and by what


class Sought(NamedTuple):
    """A conversation handle or a group's id was looked up."""

    guid: str


class Scanned(NamedTuple):
    """Something was read that has no finer event, such as a queue or a system view."""

    thing: object
    needs_order: bool = True
    is_receive: bool = False

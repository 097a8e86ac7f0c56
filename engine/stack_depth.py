"""Room for deeply nested SQL. Python has one recursion limit for all of a process's threads.

Invariant: the limit is raised while any task of any instance runs, and only then. A limit that is
high enough is never touched, and one that the host sets meanwhile is never undone.
"""

import sys
from _thread import allocate_lock

# Python 3.11 does not guard the C stack, so a recursion through nested queries could crash the
# process: at 30,000 calls on Linux, and before 4,000 on Windows, whose stack is smaller.
# The larger depth has room for the deepest nesting that the parser lets through.
DEPTH = 2_500 if sys.platform == "win32" and sys.version_info < (3, 12) else 10_000


class _DeepStack:
    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._users = 0
        self._hosts_limit: int | None = None  # while ours stands in for it

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if (limit := sys.getrecursionlimit()) < DEPTH:
                self._hosts_limit = limit
                sys.setrecursionlimit(DEPTH)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0 and self._hosts_limit is not None:
                if sys.getrecursionlimit() == DEPTH:
                    sys.setrecursionlimit(self._hosts_limit)
                self._hosts_limit = None


DEEP_STACK = _DeepStack()

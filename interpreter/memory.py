"""Stops a statement that would fill the machine's memory, such as an endless loop of INSERTs.

A thread watches the size of the process, so statements pay nothing for this. Only the command line
starts one: the memory of a program that imports dialogsql is that program's own business.
"""

import sys
import threading
from collections.abc import Callable

from dialogsql.engine.errors import Aborts
from dialogsql.engine.scheduler import InterruptedTask, Scheduler

LIMIT_VARIABLE = "DIALOGSQL_MAX_MEMORY"
DEFAULT_MEGABYTES = 1500
_ALLOWANCE = 32  # megabytes past the last peak, so that the user can still look and tidy up
_SECONDS_BETWEEN_LOOKS = 0.05


def watch(megabytes: int, scheduler: Callable[[], Scheduler]) -> Callable[[], None]:
    """Returns what ends the watch. `scheduler` is asked each time, since a shell can reset."""
    is_over = threading.Event()

    def look() -> None:
        ceiling = max(megabytes, _peak_megabytes() + _ALLOWANCE)
        while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
            task = scheduler().current
            if task is not None and (peak := _peak_megabytes()) > ceiling:
                ceiling = peak + _ALLOWANCE
                scheduler().interrupt(task, _out_of_memory(megabytes))

    threading.Thread(target=look, name="dialogsql memory limit", daemon=True).start()
    return is_over.set


def _peak_megabytes() -> int:
    if sys.platform == "win32":
        import psutil

        size = psutil.Process().memory_info().peak_wset
    else:
        import resource

        size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        size *= 1 if sys.platform == "darwin" else 1024
    return int(size) // 2**20


def _out_of_memory(megabytes: int) -> InterruptedTask:
    return InterruptedTask(
        701,
        f"the memory in use is over the limit of {megabytes:,} MB",
        sqlstate="53200",
        hint=f"Look for a loop without an end, or set {LIMIT_VARIABLE} to more megabytes.",
        severity=17,
        aborts=Aborts.TRANSACTION,
    )

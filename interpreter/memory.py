"""Keeps the process within its memory limit, whatever a script does.

Over the limit, statements that store something are refused, but the user can still look and tidy
up. Past a fixed allowance beyond the limit, whatever makes the process grow is stopped.

A thread watches the size, so statements pay nothing for this. Only the command line starts one:
the memory of a program that imports dialogsql is that program's own business.
"""

import gc
import os
import sys
import threading
from collections.abc import Callable
from functools import cache

from dialogsql.engine.errors import Aborts
from dialogsql.engine.instance import Engine
from dialogsql.engine.scheduler import InterruptedTask

LIMIT_VARIABLE = "DIALOGSQL_MAX_MEMORY"
DEFAULT_MEGABYTES = 1500
_ALLOWANCE = 128  # megabytes
_SECONDS_BETWEEN_LOOKS = 0.02
_LEFT_AFTER_TIDYING = 0.8  # of the objects; any more, and too little was removed to count


class MemoryWatch:
    def __init__(self, megabytes: int, engine: Engine) -> None:
        self._limit = megabytes
        self._room = megabytes  # the size up to which statements may store
        self._objects_when_full = 0
        self._engine = engine
        self._is_over = threading.Event()
        threading.Thread(target=self._watch, name="dialogsql memory limit", daemon=True).start()

    def stop(self) -> None:
        self._is_over.set()

    def _watch(self) -> None:
        size = 0
        ceiling = self._limit + _ALLOWANCE
        while not self._is_over.wait(_SECONDS_BETWEEN_LOOKS):
            earlier, size = size, _megabytes_in_use()
            if size > max(ceiling, earlier) and (size := _megabytes_needed()) > ceiling:
                self._stop_running_statement()
            self._engine.check_room = self._check_room if size > self._room else None
            if size > self._limit // 2:
                _malloc_trim()  # loading it beside a busy statement is slow, so do that early

    def _stop_running_statement(self) -> None:
        scheduler = self._engine.scheduler
        if (task := scheduler.current) is not None:
            scheduler.interrupt(task, self._out_of_memory())

    def _check_room(self) -> None:
        """Look again before refusing, since the user may have made room just now."""
        size, objects = _megabytes_needed(), sys.getallocatedblocks()
        if size <= self._limit:
            self._room = self._limit
        elif objects < self._objects_when_full * _LEFT_AFTER_TIDYING:
            # Python cannot give back a block that has one object left in it, but it fills it again.
            self._room = min(size + 1, self._limit + _ALLOWANCE)
        if size > self._room:
            self._objects_when_full = max(objects, self._objects_when_full)
            raise self._out_of_memory()
        self._objects_when_full = 0
        self._engine.check_room = None

    def _out_of_memory(self) -> InterruptedTask:
        return InterruptedTask(
            701,
            f"the memory in use is over the limit of {self._limit:,} MB",
            sqlstate="53200",
            hint="Look for a loop without an end, remove rows or messages, "
            f"or set {LIMIT_VARIABLE} to more megabytes.",
            severity=17,
            aborts=Aborts.TRANSACTION,
        )


def _megabytes_in_use() -> int:
    if sys.platform == "linux":  # psutil reads the same file, but takes long to load
        with open("/proc/self/statm", "rb", buffering=0) as sizes:
            return int(sizes.read(100).split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20
    else:
        import psutil

        return psutil.Process().memory_info().rss // 2**20


def _megabytes_needed() -> int:
    """The size once garbage is collected and free pages are given back to the system."""
    gc.collect()
    if trim := _malloc_trim():
        trim(0)
    return _megabytes_in_use()


@cache
def _malloc_trim() -> Callable[[int], int] | None:
    """The GNU C library keeps freed memory until this function of its own is called."""
    import ctypes

    return getattr(ctypes.PyDLL(None), "malloc_trim", None) if sys.platform == "linux" else None

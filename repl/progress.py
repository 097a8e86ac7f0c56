"""A line at the foot of a terminal that says where a slow script has got to.

A statement may run for long without returning to the shell, so a thread draws the line. It only
reads, and shares nothing with the engine but a lock around the terminal.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dialogsql.insight.text import fitted
from dialogsql.script.display.console import Channel, Console

_QUIET_SECONDS = 2.0
_REFRESH_SECONDS = 0.25


class Progress:
    def __init__(self, console: Console, describe: Callable[[], str]) -> None:
        self._console = console
        self._describe = describe
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._drawn_columns = 0
        self._may_draw = True  # not after half a line, nor while another program has the terminal

    @contextmanager
    def shown(self) -> Iterator[None]:
        if not self._console.err.is_terminal:
            yield
            return
        self._console.to_terminal = self._write
        thread = threading.Thread(target=self._draw_until_finished, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._finished.set()
            thread.join()
            self._erase()
            self._console.to_terminal = self._console.write_now

    def lend(self, program: Callable[[], None]) -> None:
        with self._lock:
            self._erase()
            program()

    def _write(self, channel: Channel, text: str, may_page: bool) -> None:
        with self._lock:
            self._erase()
            self._console.write_now(channel, text)
            self._may_draw = text.endswith("\n") if text else self._may_draw

    def _draw_until_finished(self) -> None:
        started = time.monotonic()
        pause = _QUIET_SECONDS
        while not self._finished.wait(pause):
            pause = _REFRESH_SECONDS
            import shutil  # which is slow to load

            room = shutil.get_terminal_size().columns - 1
            line = fitted(f"{time.monotonic() - started:.0f} s: {self._describe()}", room)
            with self._lock:
                if self._may_draw:
                    self._put(f"\r{line}\r")
                    self._drawn_columns = room

    def _erase(self) -> None:
        if self._drawn_columns:
            self._put(f"\r{' ' * self._drawn_columns}\r")
            self._drawn_columns = 0

    def _put(self, text: str) -> None:
        self._console.err.stream.write(text)
        self._console.err.stream.flush()

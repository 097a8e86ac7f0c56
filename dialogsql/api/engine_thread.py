"""The one thread on which every instance runs.

A task is a greenlet, and only the thread that started a greenlet can resume it. So callers hand
their work to this thread and wait. Each call is a greenlet too, which pauses between the
scheduler's rounds, so that one thread's blocked statement does not hold up the others' calls.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from greenlet import greenlet

from dialogsql.api.errors import InterfaceError

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

_NAP_SECONDS = 0.005  # between looks at the time, while every call is idle
_SIGNAL_SECONDS = 0.1  # on Windows, Ctrl-C does not interrupt the wait for a lock


class Abandoned(BaseException):
    """Unwinds a call whose caller was interrupted, as by Ctrl-C."""


class _Call:
    def __init__(self, work: Callable[[], Any]) -> None:
        self._work = work
        self.value: Any = None
        self.failure: BaseException | None = None
        self.is_abandoned = False
        self.is_done = False
        self._running = threading.Lock()
        self._running.acquire()

    def perform(self) -> None:
        try:
            self.value = self._work()
        except BaseException as failure:
            self.failure = failure
        self.is_done = True
        self._running.release()

    def wait(self) -> None:
        while not self.is_done:
            self._running.acquire(timeout=_SIGNAL_SECONDS)


class EngineThread:
    def __init__(self) -> None:
        self._inbox: SimpleQueue[_Call] = SimpleQueue()
        self._calls: dict[greenlet, _Call] = {}
        self._event_loop: AbstractEventLoop | None = None  # once an instance serves clients
        self._is_in_event_loop = False
        self.after_calls: list[Callable[[], None]] = []
        self.thread = threading.Thread(target=self._serve, name="dialogsql", daemon=True)
        self.thread.start()

    # Called from other threads.

    @property
    def is_reachable(self) -> bool:
        """False after a fork, and in a `__del__` that runs on this thread or as Python exits."""
        is_own = threading.current_thread() is self.thread
        return not is_own and not sys.is_finalizing() and self.thread.is_alive()

    def run(self, work: Callable[[], T]) -> T:
        if not self.is_reachable:
            raise InterfaceError("an instance cannot be used from a forked process or a finalizer")
        call = _Call(work)
        self._put(call)
        try:
            call.wait()
        except BaseException:
            call.is_abandoned = True
            call.wait()
            raise
        value: T = call.value
        if call.failure is None:
            return value
        try:
            raise call.failure
        finally:
            call.failure = None  # or its traceback would keep the caller's connection alive

    def post(self, work: Callable[[], object]) -> None:
        """Run the work ahead of later calls, without waiting. A finalizer may call this."""
        self._put(_Call(work))

    def _put(self, call: _Call) -> None:
        self._inbox.put(call)
        if self._event_loop is not None:
            self._event_loop.call_soon_threadsafe(self._leave_event_loop)

    # Called on this thread.

    def pause(self, *, is_idle: bool = False) -> None:
        """Let the other calls have a turn. An idle call can do nothing until they act."""
        self._loop.switch(is_idle)

    def share_with(self, new_loop: Callable[[], AbstractEventLoop]) -> AbstractEventLoop:
        """The one event loop that this thread runs between its calls, from now on."""
        self._event_loop = self._event_loop or new_loop()
        return self._event_loop

    def _run_event_loop(self, loop: AbstractEventLoop, seconds: float | None) -> None:
        """For that long, or until a call comes."""
        timer = None if seconds is None else loop.call_later(seconds, self._leave_event_loop)
        self._is_in_event_loop = True
        try:
            loop.run_forever()
        finally:
            self._is_in_event_loop = False
            if timer is not None:
                timer.cancel()

    def _leave_event_loop(self) -> None:
        if self._event_loop is not None and self._is_in_event_loop:
            self._event_loop.stop()

    def _serve(self) -> None:
        self._loop = greenlet.getcurrent()
        are_all_idle = True
        while True:
            nap = _NAP_SECONDS if self._calls else None
            if self._event_loop is not None:
                has_work = not are_all_idle or not self._inbox.empty()
                self._run_event_loop(self._event_loop, 0 if has_work else nap)
            elif are_all_idle:
                with suppress(Empty):
                    self._admit(self._inbox.get(timeout=nap))
            while not self._inbox.empty():
                self._admit(self._inbox.get())
            idle = [self._give_turn(each) for each in list(self._calls)]
            are_all_idle = all(idle)
            for follow_up in self.after_calls:
                follow_up()

    def _admit(self, call: _Call) -> None:
        self._calls[greenlet(call.perform)] = call

    def _give_turn(self, runner: greenlet) -> bool:
        """Returns whether the turn changed nothing that the other calls may be waiting for."""
        call = self._calls[runner]
        had_started = bool(runner)
        if call.is_abandoned and had_started:
            call.is_abandoned = False
            is_idle = runner.throw(Abandoned)
        else:
            is_idle = runner.switch()
        if runner.dead:
            del self._calls[runner]
        return had_started and bool(is_idle)


_shared: EngineThread | None = None
_starting = threading.Lock()


def engine_thread() -> EngineThread:
    """One serves the whole process, so an instance costs no thread."""
    global _shared
    with _starting:
        if _shared is None or not _shared.thread.is_alive():
            _shared = EngineThread()
        return _shared

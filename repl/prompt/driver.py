"""Waiting at a prompt: in real time, for as long as it takes, and with an ear on the keyboard.

Ctrl-C cancels the statement. Ctrl-Z leaves it running and returns the prompt. Any other key is
kept for the next prompt.
"""

import asyncio
import time
from collections.abc import Callable

from prompt_toolkit.input import Input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from dialogsql.engine.scheduler import Task
from dialogsql.repl.prompt.screen import Screen
from dialogsql.script.errors import Quit, StopInput
from dialogsql.script.shell import Shell
from dialogsql.wire.transport.async_driver import AsyncDriver

_BRIEF_SECONDS = (
    0.25  # seconds: for work in the background, and before saying that a statement waits
)
_LONGEST_SETTLING = 1.0  # seconds that \sleep gives each deadline's work, which may never end
_KEYS_HINT = "HINT:  Ctrl-C cancels it. Ctrl-Z leaves it waiting and gives you the prompt.\n"


class PromptDriver:
    def __init__(self, shell: Shell, driver: AsyncDriver, screen: Screen, keyboard: Input) -> None:
        self._shell = shell
        self._async_driver = driver
        self._screen = screen
        self._keyboard = keyboard
        self._news = asyncio.Event()
        self._pressed: set[str] = set()
        self._announced: set[str] = set()
        driver.after_turn.append(self._news.set)

    def start_entry(self) -> None:
        self._pressed.clear()
        self._announced.clear()

    def press(self, key: str) -> None:
        """A signal handler may call this."""
        self._pressed.add(key)
        self._async_driver.loop.call_soon_threadsafe(self._news.set)

    def settle(self) -> None:
        runner = self._shell.runner
        task = runner.current.task
        if task is not None and task not in runner.left_running:
            self._wait(lambda: task.is_done or task.wait is not None or task.is_polling, task)
        self._let_others_run()

    def finish(self, task: Task) -> None:
        started = time.monotonic()

        def is_over() -> bool:
            if time.monotonic() - started >= _BRIEF_SECONDS:
                self._announce(task)
            if not task.is_done:
                self._skip_idle_time()
            return task.is_done

        self._wait(is_over, task)
        self._let_others_run()

    def advance(self, duration: int) -> None:
        engine = self._async_driver.engine
        end = engine.clock.now() + duration

        give_up = time.monotonic() + _LONGEST_SETTLING

        def has_arrived() -> bool:
            nonlocal give_up
            if not self._async_driver.is_quiet and time.monotonic() < give_up:
                return False
            if engine.clock.now() >= end:
                return True
            due = engine.clock.alarms.next_due()
            engine.driver.jump_to(end if due is None else min(due, end))
            give_up = time.monotonic() + _LONGEST_SETTLING
            self._async_driver.wake()
            return False

        self._wait(has_arrived, None)

    def _let_others_run(self) -> None:
        end = time.monotonic() + _BRIEF_SECONDS
        self._wait(lambda: self._async_driver.is_quiet or time.monotonic() >= end, None)

    def _wait(self, is_over: Callable[[], bool], task: Task | None) -> None:
        self._async_driver.turn()
        while not is_over():
            self._screen.flush()
            self._async_driver.loop.run_until_complete(self._hear_news())
            self._obey_keys(task)
        self._screen.flush()

    async def _hear_news(self) -> None:
        self._news.clear()
        self._sort_keys(get_typeahead(self._keyboard))
        timer = self._async_driver.loop.call_later(_BRIEF_SECONDS, self._news.set)
        with self._keyboard.attach(self._news.set):
            await self._news.wait()
        timer.cancel()
        # Read whatever the news was: a busy driver always gets in ahead of the keyboard.
        self._sort_keys(self._keyboard.read_keys())

    def _sort_keys(self, presses: list[KeyPress]) -> None:
        for press in presses:
            if press.key in (Keys.ControlC, Keys.ControlZ):
                self.press(press.key)
            elif press.key != Keys.CPRResponse:
                store_typeahead(self._keyboard, [press])

    def _obey_keys(self, task: Task | None) -> None:
        if self._keyboard.closed:
            raise Quit
        pressed, self._pressed = self._pressed, set()
        if not pressed:
            return
        runner = self._shell.runner
        if task is None or task.is_done:
            raise StopInput
        if Keys.ControlC in pressed or runner.is_pausing:
            runner.server.connections[task.client.pid].cancel()
            runner.must_stop = True
            self._async_driver.wake()
            return
        runner.left_running.add(task)
        state = "running" if task.wait is None else "waiting"
        self._shell.printer.remark(
            f'NOTICE:  session "{task.client.name}" is left {state}, and goes on by itself\n'
            "HINT:  \\session NAME opens another. \\wait returns to this one, \\cancel stops it.\n"
        )
        raise StopInput

    def _announce(self, task: Task) -> None:
        if task.wait is None or self._shell.runner.is_pausing:
            return
        notice = f"NOTICE:  waiting for {task.wait}\n"
        if notice not in self._announced:
            self._shell.printer.remark(notice if self._announced else notice + _KEYS_HINT)
            self._announced.add(notice)

    def _skip_idle_time(self) -> None:
        """With --clock skip, the clock jumps only while someone is waiting for it."""
        engine = self._async_driver.engine
        due = engine.clock.alarms.next_due()
        if engine.clock.skips and due is not None and self._async_driver.is_quiet:
            engine.driver.jump_to(due)
            self._async_driver.wake()

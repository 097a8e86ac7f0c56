"""Holds output for the terminal until it can be written without harm.

Output comes from inside tasks, at any moment. It is written between turns: above the line being
typed if there is one, and through the pager if it is a result taller than the screen.
"""

import asyncio
import re
import shutil
from collections import deque
from collections.abc import Callable

from prompt_toolkit.input import Input

from dialogsql.script.display.console import Channel
from dialogsql.script.display.printer import Printer
from dialogsql.script.programs import page

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Screen:
    def __init__(self, printer: Printer, keyboard: Input, loop: asyncio.AbstractEventLoop) -> None:
        self._printer = printer
        self._keyboard = keyboard
        self._loop = loop
        self._held: deque[tuple[Channel, str, bool]] = deque()
        self._is_mid_line = False

    @property
    def has_output(self) -> bool:
        return bool(self._held)

    def hold(self, channel: Channel, text: str, may_page: bool) -> None:
        if text:
            self._held.append((channel, text, may_page))

    def flush(self, *, pages: bool = True) -> None:
        while self._held:
            channel, text, may_page = self._held.popleft()
            if pages and may_page and self._needs_pager(text):
                self._page(channel, text)
            else:
                self._printer.console.write_now(channel, text)
                self._is_mid_line = not text.endswith("\n")

    def finish_line(self) -> None:
        r"""The prompt would draw over what `\echo -n` left."""
        self.flush()
        if self._is_mid_line:
            self._printer.say("")
            self.flush()

    def lend(self, program: Callable[[], None]) -> None:
        """Give the terminal to an editor or a pager. Timers and other sessions go on meanwhile."""
        with self._keyboard.cooked_mode():
            self._loop.run_until_complete(asyncio.to_thread(program))

    def _needs_pager(self, text: str) -> bool:
        setting = self._printer.options.pager
        is_tall = text.count("\n") >= shutil.get_terminal_size().lines
        return setting == "always" or (setting == "on" and is_tall)

    def _page(self, channel: Channel, text: str) -> None:
        def show() -> None:
            if not page(_COLOUR.sub("", text)):
                self._held.appendleft((channel, text, False))

        self.lend(show)

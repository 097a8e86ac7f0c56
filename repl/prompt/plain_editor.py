"""The line editor for TERM=dumb, where the cursor cannot move: no colours, history or menus."""

import asyncio
from collections import deque

from prompt_toolkit.input import Input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from dialogsql.insight.text import width
from dialogsql.repl.prompt import entry, status
from dialogsql.repl.prompt.screen import Screen
from dialogsql.script.shell import Shell


class PlainEditor:
    def __init__(self, shell: Shell, keyboard: Input, screen: Screen) -> None:
        self._shell = shell
        self._keyboard = keyboard
        self._screen = screen
        self._keys: deque[KeyPress] = deque()
        self._prompt: str | None = None  # None between entries
        self._line = ""

    async def read(self) -> str:
        """Raises `Cleared` for Ctrl-C and `EOFError` for Ctrl-D."""
        self._keys += get_typeahead(self._keyboard)
        earlier, text = self._shell.inputs[0].splitter.text, ""
        try:
            while True:
                self._prompt = status.prompt_text(self._shell, entry.unsent(earlier + text).sql)
                text += await self._read_line()
                if entry.is_ready(self._shell, earlier + text):
                    return text
                text += "\n"
        finally:
            self._prompt = None
            store_typeahead(self._keyboard, list(self._keys))
            self._keys.clear()

    def show_news(self) -> None:
        """Write what has come, and then the unfinished line again."""
        if self._prompt is not None and self._screen.has_output:
            self._echo("\n")
            self._screen.flush(pages=False)
            self._echo(self._prompt + self._line)

    async def _read_line(self) -> str:
        self._line = ""
        self._echo(self._prompt or "")
        while True:
            press = await self._next_key()
            match press.key:
                case Keys.Enter | Keys.ControlJ:
                    self._echo("\n")
                    return self._line
                case Keys.ControlC:
                    self._echo("^C\n")
                    raise entry.Cleared
                case Keys.ControlD if not self._line:
                    raise EOFError
                case Keys.Backspace:
                    self._echo("\b \b" * width(self._line[-1:]))
                    self._line = self._line[:-1]
                case _ if press.data.isprintable() or press.key == Keys.Tab:
                    self._echo(press.data)
                    self._line += press.data

    async def _next_key(self) -> KeyPress:
        while not self._keys:
            if self._keyboard.closed:
                raise EOFError
            is_readable = asyncio.Event()
            with self._keyboard.attach(is_readable.set):
                await is_readable.wait()
            self._keys += self._keyboard.read_keys()
        return self._keys.popleft()

    def _echo(self, text: str) -> None:
        console = self._shell.printer.console
        console.write_now(console.out if console.out.is_terminal else console.err, text)

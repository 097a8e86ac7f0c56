"""The prompt's main loop: read an entry, give it to the shell, show what comes.

The shell is ordinary blocking code. Whenever it waits, for a key or for a statement, it runs the
asyncio loop, and so the driver, and anything else that has been put on that loop.
"""

import asyncio
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from prompt_toolkit.input import create_input
from prompt_toolkit.keys import Keys
from prompt_toolkit.utils import is_dumb_terminal

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.runtime.output import unexpected
from dialogsql.interpreter.server import Server
from dialogsql.repl.arguments import version
from dialogsql.repl.prompt import entry
from dialogsql.repl.prompt.driver import PromptDriver
from dialogsql.repl.prompt.editor import Editor
from dialogsql.repl.prompt.plain_editor import PlainEditor
from dialogsql.repl.prompt.screen import Screen
from dialogsql.script.display import messages
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.shell import Input, Shell
from dialogsql.wire.transport.async_driver import AsyncDriver

_BANNER = """\
dialogsql {version}: Service Broker and LISTEN/NOTIFY, in memory.
Try this first:  LISTEN news; NOTIFY news, 'hello';
Then \\h SEND shows a whole dialog, \\? lists the commands, and \\q quits.
New to all this? dialogsql --lesson lists short lessons to step through.
"""


class Prompt:
    def __init__(self, shell: Shell, *, skips_time: bool = False) -> None:
        self.loop = asyncio.new_event_loop()
        self.async_driver = AsyncDriver(self.loop, shell.runner.server.engine)
        self._shell = shell
        self._skips_time = skips_time
        self._keyboard = create_input()
        self._screen = Screen(shell.printer, self._keyboard, self.loop)
        self._driver = PromptDriver(shell, self.async_driver, self._screen, self._keyboard)
        self._editor = (
            PlainEditor(shell, self._keyboard, self._screen)
            if is_dumb_terminal()
            else Editor(shell, self._keyboard, self._screen, self.async_driver.wake)
        )
        self.async_driver.after_turn.append(self._show_background_work)
        self.async_driver.report_failures(self._report)

    def run(
        self,
        opening: Callable[[], None] | None = None,
        beside: AbstractContextManager[None] | None = None,
    ) -> None:
        """`opening` takes the place of the banner, and may call `pause`.

        `beside` is what else uses the loop, such as a server. It ends before the loop does.
        """
        shell = self._shell
        console = shell.printer.console
        if opening is None:
            shell.printer.reply(_BANNER.format(version=version()))
        shell.is_interactive = True
        shell.with_terminal = self._screen.lend
        shell.on_reset.append(self._take_over)
        self._take_over(shell.runner.server)
        console.is_buffered = False
        console.to_terminal = self._screen.hold
        usual = signal.signal(signal.SIGINT, lambda *_: self._driver.press(Keys.ControlC))
        try:
            # Raw between prompts too, so that keys typed early are neither echoed nor lost.
            typed = Input(None, shell.variables)
            with (
                beside or nullcontext(),
                self._keyboard.raw_mode(),
                shell.reading(typed),
                suppress(Quit),
            ):
                if opening is not None:
                    opening()
                self._take_entries()
        finally:
            signal.signal(signal.SIGINT, usual)
            self._screen.flush(pages=False)
            console.to_terminal = console.write_now
            self.async_driver.stop()
            self.loop.close()

    def pause(self, is_over: Callable[[], bool]) -> None:
        """Take entries in the middle of a script, until an empty one or until that is so."""
        with self._shell.reading(self._shell.inputs[0]):
            while not self._read_and_run() and not is_over():
                pass
        self._driver.start_entry()

    def _take_entries(self) -> None:
        """A bug in the editor gets one more try, since one that repeats would repeat for ever."""
        has_just_failed = False
        while True:
            try:
                self._read_and_run()
                has_just_failed = False
            except Quit:
                raise
            except Exception as cause:
                if has_just_failed:
                    raise
                has_just_failed = True
                self._shell.printer.remark("\n")
                self._report(unexpected(cause))

    def _take_over(self, server: Server) -> None:
        self.async_driver.engine = server.engine
        self._shell.runner.driver = self._driver
        if not self._skips_time:
            server.engine.clock.thaw()

    def _read_and_run(self) -> bool:
        """True means that the entry was empty."""
        splitter = self._shell.input.splitter
        self._screen.finish_line()
        self.async_driver.wake()
        try:
            text = self.loop.run_until_complete(self._editor.read())
        except entry.Cleared:
            splitter.clear()
            if self._shell.input.branches.open_line is not None:
                self._shell.input.branches.end()
                self._shell.printer.remark("\\if: escaped\n")
            return False
        except EOFError:
            self._shell.printer.reply("\\q")
            raise Quit from None
        if not text.strip() and not splitter.text:
            return True
        try:
            self._run_entry(text)
        except StopInput:
            splitter.clear()
        except Quit:
            raise
        except Exception as cause:
            splitter.clear()
            self._report(unexpected(cause))
        return False

    def _run_entry(self, text: str) -> None:
        shell = self._shell
        splitter = shell.input.splitter
        shell.runner.must_stop = False
        self._driver.start_entry()
        if not splitter.text:
            splitter.line_number = 0
            text = entry.plain_word(text) or text
        try:
            self._refuse_stray_else(text)
            shell.feed(text + "\n")
            if entry.is_blank(splitter.text) or entry.is_finished(
                splitter.text, shell.runner.dialect
            ):
                shell.run(shell.take_text())
        except ShellError as error:
            shell.report(error)
        shell.runner.wait()

    def _refuse_stray_else(self, text: str) -> None:
        source = self._shell.input
        if entry.starts_with_else(source.splitter.text + text) and not source.branches.is_skipping:
            raise ShellError(
                "this ELSE did not run: it has no IF, since an IF runs as soon as a line ends in ;",
                "Leave out the ; before ELSE, or end that line with Alt-Enter.",
            )

    def _show_background_work(self) -> None:
        self._shell.runner.catch_up()
        self._editor.show_news()

    def _report(self, error: SqlError) -> None:
        self._shell.printer.remark(messages.error_text(error))

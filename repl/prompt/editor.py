"""The line editor: prompt_toolkit, with our keys, prompts, colours and completion."""

import asyncio
from collections.abc import Callable, Iterable
from functools import lru_cache

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import Condition, completion_is_selected, is_searching
from prompt_toolkit.input import Input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.renderer import CPR_Support

from dialogsql.repl.prompt import entry, status
from dialogsql.repl.prompt.completion import suggest
from dialogsql.repl.prompt.highlighting import STYLE, SqlLexer
from dialogsql.repl.prompt.history import History
from dialogsql.repl.prompt.screen import Screen
from dialogsql.script.shell import Shell

# Past this many characters, as in a pasted script, nothing is parsed at each key.
_LONG_TEXT = 5_000


class Editor:
    def __init__(
        self, shell: Shell, keyboard: Input, screen: Screen, after_repaint: Callable[[], None]
    ) -> None:
        self._shell = shell
        self._screen = screen
        self._after_repaint = after_repaint
        self._shown_state: list[str] = []
        self._repainting: asyncio.Future[None] | None = None
        self._prompt_after = lru_cache(maxsize=None)(self._work_out_prompt)
        self._session: PromptSession[str] = PromptSession(
            lambda: status.prompt_text(shell, self._earlier_text),
            multiline=True,
            prompt_continuation=self._continuation,
            bottom_toolbar=self._toolbar,
            lexer=SqlLexer(),
            style=STYLE,
            include_default_pygments_style=False,
            completer=_Completer(shell),
            complete_while_typing=Condition(lambda: len(self._typed) < _LONG_TEXT),
            reserve_space_for_menu=5,
            history=History(),
            auto_suggest=AutoSuggestFromHistory(),
            search_ignore_case=True,
            key_bindings=self._bindings(),
            enable_suspend=True,
            input=keyboard,
            output=create_output(always_prefer_tty=True),
            interrupt_exception=entry.Cleared,
        )
        self._session.app.renderer.cpr_not_supported_callback = None

    async def read(self) -> str:
        """Raises `Cleared` for Ctrl-C and `EOFError` for Ctrl-D."""
        self._prompt_after.cache_clear()
        is_vi = self._shell.edit_mode == "vi"
        self._session.editing_mode = EditingMode.VI if is_vi else EditingMode.EMACS
        text = await self._session.prompt_async(handle_sigint=False, set_exception_handler=False)
        # A terminal that never says where its cursor is would cost a second at every entry.
        renderer = self._session.app.renderer
        if renderer.cpr_support is CPR_Support.UNKNOWN:
            renderer.cpr_support = CPR_Support.NOT_SUPPORTED
        return text

    def show_news(self) -> None:
        """Bring the prompt and the toolbar up to date, and write what has come above them."""
        application = self._session.app
        if not application.is_running or application.is_done:
            return
        state = [status.prompt_text(self._shell, ""), *status.toolbar_parts(self._shell, "")]
        if state != self._shown_state:
            self._shown_state = state
            application.invalidate()
        if self._screen.has_output and (self._repainting is None or self._repainting.done()):
            with set_app(application):
                repaint = run_in_terminal(lambda: self._screen.flush(pages=False))
            self._repainting = asyncio.ensure_future(repaint)
            self._repainting.add_done_callback(lambda _: self._after_repaint())

    @property
    def _earlier_text(self) -> str:
        """What earlier entries left unfinished."""
        return self._shell.inputs[0].splitter.text

    @property
    def _typed(self) -> str:
        return self._session.default_buffer.text

    def _continuation(self, width: int, line_number: int, wrap_count: int) -> str:
        if wrap_count:
            return ""
        lines = self._session.default_buffer.document.lines[:line_number]
        before = self._earlier_text + "\n".join(lines) + "\n"
        return self._prompt_after("..." if len(before) > _LONG_TEXT else before)

    def _work_out_prompt(self, text_before: str) -> str:
        return status.prompt_text(self._shell, entry.unsent(text_before).sql)

    def _toolbar(self) -> str:
        sql = entry.unsent(self._earlier_text + self._typed, self._shell.variables).sql
        return " " + " | ".join(status.toolbar_parts(self._shell, sql * (len(sql) < _LONG_TEXT)))

    def _bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        @bindings.add("enter", filter=~is_searching & ~completion_is_selected)
        def run_or_continue(event: KeyPressEvent) -> None:
            if entry.is_ready(self._shell, self._earlier_text + self._typed):
                event.current_buffer.validate_and_handle()
            else:
                event.current_buffer.newline(copy_margin=False)

        @bindings.add("enter", filter=completion_is_selected)
        def keep_completion(event: KeyPressEvent) -> None:
            event.current_buffer.complete_state = None

        @bindings.add("escape", "enter", filter=Condition(lambda: self._shell.edit_mode != "vi"))
        def continue_anyway(event: KeyPressEvent) -> None:
            event.current_buffer.newline(copy_margin=False)

        @bindings.add("tab", filter=~is_searching)
        def complete_or_indent(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if not buffer.document.current_line_before_cursor.strip() or _is_pasted_tab(event):
                buffer.insert_text("    ")
            elif completion_is_selected():
                buffer.complete_next()
            else:
                _complete_now(buffer)

        return bindings


def _is_pasted_tab(event: KeyPressEvent) -> bool:
    """Some terminals do not mark a paste. Its tabs show by the text that is hard behind them."""
    following = event.app.key_processor.input_queue
    return bool(following) and following[0].data not in ("\r", "\n", ";", " ")


def _complete_now(buffer: Buffer) -> None:
    """prompt_toolkit completes in the background, where a quick typist's next key would win."""
    request = CompleteEvent(completion_requested=True)
    completions = list(buffer.completer.get_completions(buffer.document, request))
    if len(completions) == 1:
        buffer.apply_completion(completions[0])
    elif completions:
        buffer.complete_state = CompletionState(buffer.document, completions)
        buffer.go_to_completion(0)


class _Completer(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        before = self._shell.inputs[0].splitter.text + document.text_before_cursor
        if not event.completion_requested and not before[-1:].strip(" \t\n;(),'"):
            return
        for found in suggest(self._shell, before, document.text_after_cursor):
            yield Completion(found.text, -found.replaces, display_meta=found.kind)

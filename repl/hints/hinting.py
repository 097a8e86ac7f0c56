"""Shows a shell's hints, on standard error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.repl.display import messages
from dialogsql.repl.hints.watcher import Watcher

if TYPE_CHECKING:
    from dialogsql.interpreter.server import Server
    from dialogsql.repl.hints.adviser import Hint
    from dialogsql.repl.shell import Shell


class Hinting:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._follow(shell.runner.server)
        shell.on_reset.append(self._follow)

    def summarize(self) -> None:
        r"""--summary: what \why would say now."""
        from dialogsql.repl.hints.why import explain

        self._shell.printer.remark(
            f"Summary:\n{explain(self.watcher, self._shell.runner.current)}\n"
        )

    def _follow(self, server: Server) -> None:
        # It watches even with --no-hints, since \why tells of what it has seen.
        self.watcher = Watcher(server, self._show)

    def _show(self, hint: Hint) -> None:
        printer = self._shell.printer
        if hint.error is not None:
            hint.error.hint = f"{hint.cause} {hint.fix}"  # in place of its general advice
        elif printer.shows_hints:
            session = hint.session
            label = None if session in (None, self._shell.runner.current) else session.name
            printer.remark(messages.hint_text(hint.cause, hint.fix, hint.place), label)

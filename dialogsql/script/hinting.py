"""Shows a shell's hints, on standard error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.insight.hints.watcher import Watcher
from dialogsql.script.display import messages

if TYPE_CHECKING:
    from collections.abc import Callable

    from dialogsql.insight.hints.adviser import Hint
    from dialogsql.interpreter.server import Server
    from dialogsql.script.shell import Shell


class Hinting:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.also_tell: Callable[[Hint], None] = lambda hint: None
        self._follow(shell.runner.server)
        shell.on_reset.append(self._follow)

    def summarize(self) -> None:
        r"""--summary: what \why would say now."""
        from dialogsql.insight.hints.why import explain_with_notes

        findings = explain_with_notes(self.watcher, self._shell.runner.current.transaction)
        self._shell.printer.remark(f"Summary:\n{findings}\n")

    def _follow(self, server: Server) -> None:
        # It watches even with --no-hints, since \why tells of what it has seen.
        self.watcher = Watcher(server, self._show)

    def _show(self, hint: Hint) -> None:
        printer = self._shell.printer
        printer.hint_count += 1
        if hint.error is not None:
            hint.error.hint = f"{hint.cause} {hint.fix}"  # in place of its general advice
        elif printer.shows_hints:
            session = hint.session
            label = None if session in (None, self._shell.runner.current) else session.name
            printer.remark(messages.hint_text(hint.cause, hint.fix, hint.place), label)
            self.also_tell(hint)

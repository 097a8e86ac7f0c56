"""The %%dialogsql cells of IPython and Jupyter. All of them share one instance and one shell."""

import io
import sys
from contextlib import suppress
from html import escape
from typing import Any, TextIO, cast

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import publish_display_data

from dialogsql.engine.instance import Config
from dialogsql.engine.locks import Lockable
from dialogsql.explorer.api import explore
from dialogsql.insight.diagrams import svg, terminal
from dialogsql.insight.diagrams.diagram import Diagram
from dialogsql.insight.text import defused, printable, visible_lines
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.values.display import displayer
from dialogsql.script.display.console import Console
from dialogsql.script.display.layouts import footer, heading, lay_out
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, StopInput
from dialogsql.script.interrupting import canceling_on_interrupt
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.variables import Variables

MOST_ROWS = 200


class CellError(Exception):
    """Stops "Run all", as any failing cell does. The error itself has been shown already."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _CurrentStream(io.TextIOBase):
    """IPython replaces the standard streams, for instance to capture one cell's output."""

    def __init__(self, name: str) -> None:
        self._name = name

    def write(self, text: str) -> int:
        getattr(sys, self._name).write(defused(text))
        return len(text)

    def flush(self) -> None:
        getattr(sys, self._name).flush()


class _CellPrinter(Printer):
    def __init__(self) -> None:
        out, err = (cast(TextIO, _CurrentStream(each)) for each in ("stdout", "stderr"))
        super().__init__(Console(out, err), Variables(), PrintOptions())
        self.variables.set("QUIET", "on")

    def table(self, result: ResultSet, options: PrintOptions, label: str | None = None) -> None:
        if options.format != "aligned" or self.console.results is not self.console.out:
            super().table(result, options, label)
            return
        shown = result._replace(rows=result.rows[:MOST_ROWS])
        text = defused(lay_out(shown, options))
        self._publish({"text/html": _as_html(result, options, label), "text/plain": text})

    def diagram(self, diagram: Diagram, *, may_page: bool) -> None:
        text = terminal.draw(diagram, terminal.USUAL_COLUMNS)
        self._publish({"image/svg+xml": svg.draw(diagram), "text/plain": text})

    def _publish(self, forms: dict[str, str]) -> None:
        self.console.flush()
        publish_display_data(forms)


def _as_html(result: ResultSet, options: PrintOptions, label: str | None) -> str:
    def cell(tag: str, text: str) -> str:
        shown = escape("\n".join(map(printable, visible_lines(text))))
        # Notebooks would typeset what stands between two dollar signs, but not inside <code>.
        shown = f"<code>{shown}</code>" if "$" in text or "\\" in text else shown
        return f'<{tag} style="text-align: left; white-space: pre-wrap">{shown}</{tag}>'

    displayers = [displayer(column.type) for column in result.columns]
    rows = ["".join(cell("th", heading(column)) for column in result.columns)]
    for row in result.rows[:MOST_ROWS]:
        pairs = zip(displayers, row, strict=True)
        texts = ("NULL" if value is None else show(value) for show, value in pairs)
        rows.append("".join(cell("td", text) for text in texts))
    notes = [label and f"[{label}]", options.title, *footer(len(result.rows), options)]
    if len(result.rows) > MOST_ROWS:
        notes.append(f"Only the first {MOST_ROWS} are shown.")
    caption = cell("caption", " ".join(filter(None, notes)))
    return f"<table>{caption}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


class Notebook:
    def __init__(self) -> None:
        printer = _CellPrinter()
        self._shell = Shell(Runner(Server(Config(seed=1), printer.log), printer), printer)
        self._shell.tracing.record()

    @no_var_expand
    @magic_arguments("dialogsql")
    @argument("--diagram", action="store_true", help="draw what this cell did")
    @argument("--trace", action="store_true", help="show each event of this cell")
    @argument("--may-fail", action="store_true", help="an error does not stop the notebook")
    @argument("--explore", action="store_true", help="try every order, on empty instances")
    @argument("--faults", default=(), metavar="crash,slow", help="with --explore")
    def run(self, line: str, cell: str | None = None) -> None:
        """Run SQL and backslash commands: a cell of them after %%dialogsql, or one line."""
        flags = parse_argstring(self.run, "" if cell is None else line)
        text = line if cell is None else cell
        if flags.faults and not flags.explore:
            raise UsageError("--faults needs --explore")
        if flags.explore:
            is_sound = self._explore(text, flags.faults)
        else:
            is_sound = self._run_text(text, flags)
        if not is_sound and not flags.may_fail:
            raise CellError("The cell had an error. If that is meant, write %%dialogsql --may-fail")

    def _explore(self, text: str, faults: str) -> bool:
        try:
            found = explore(text + "\n", faults=faults, dialect=self._shell.runner.current.dialect)
        except ValueError as cause:
            raise UsageError(str(cause)) from None
        print(found, end="")
        return found.safe

    def _run_text(self, text: str, flags: Any) -> bool:
        shell = self._shell
        errors, was_tracing = shell.runner.error_count, shell.tracing.trace is not None
        shell.runner.must_stop = False
        if flags.diagram:
            shell.tracing.record().timeline.clear()
        shell.tracing.switch_trace(was_tracing or flags.trace)
        try:
            with suppress(StopInput, Quit), canceling_on_interrupt(shell):
                shell.run_text(text)
                self._wait_if_it_can_end()
        finally:
            if flags.trace:
                shell.tracing.switch_trace(was_tracing)
        if flags.diagram:
            shell.printer.diagram(shell.tracing.record().timeline.diagram(), may_page=False)
        shell.printer.console.flush()
        return shell.runner.error_count == errors

    def _wait_if_it_can_end(self) -> None:
        """A session that needs another to act is left blocked, for a later cell to free it."""
        runner = self._shell.runner
        session = runner.current
        wait, has_alarm = session.wait, runner.server.engine.clock.alarms.next_due() is not None
        if wait is None or wait.deadline or (has_alarm and not isinstance(wait.subject, Lockable)):
            runner.wait()
            return
        runner.sequels.look_now(session)
        self._shell.printer.remark(
            f"NOTICE:  {session.client} is left waiting for {wait}\n"
            "HINT:  Start the next cell with \\session NAME, or with \\cancel.\n"
        )

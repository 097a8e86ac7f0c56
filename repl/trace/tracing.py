r"""Decides when a shell's trace and diagram history are on. Nothing else here loads until then.

\diagram draws the past, so the history must be on before anyone asks. It is on at a prompt, and
for scripts that can reach a \diagram, which are read ahead to find out. Others pay nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialogsql.repl.script.files import STANDARD_INPUT, read_script
from dialogsql.repl.signals import ShellError

if TYPE_CHECKING:
    from dialogsql.interpreter.server import Server
    from dialogsql.repl.arguments import Script
    from dialogsql.repl.shell import Shell
    from dialogsql.repl.trace.lines import Trace
    from dialogsql.repl.trace.recorder import Recorder

_INCLUDE = r"(?:\\(i|ir|include|include_relative)|:[rR])[ \t]+('[^'\n]*'|\"[^\"\n]*\"|[^\s\\;]+)"


class Tracing:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.trace: Trace | None = None
        self.recorder: Recorder | None = None
        self._diagram_file: str | None = None
        shell.on_reset.append(self._follow)

    def prepare(
        self, scripts: Sequence[Script], *, trace: bool, diagram: str | None, opens_prompt: bool
    ) -> None:
        """Act on the command line, before anything runs."""
        if diagram is not None:
            from dialogsql.repl.trace.files import check_destination

            check_destination(diagram)
            self._diagram_file = os.path.abspath(diagram)
        self.switch_trace(trace)
        # The first script is seen in time when it is run, and may be a pipe that is read once.
        if diagram is not None or opens_prompt or any(map(self._script_may_draw, scripts[1:])):
            self.record()

    def foresee(self, text: str, file: str | None) -> None:
        """Start the history if this text, which is about to run, may ask for it."""
        if self.recorder is None and self._text_may_draw(text, file, set()):
            self.record()

    def finish(self) -> None:
        """End the trace before the sessions close, and write the file that --diagram named."""
        self.switch_trace(False)
        if self._diagram_file is not None:
            from dialogsql.repl.trace.files import save

            save(self.record().diagram(), self._diagram_file)

    def record(self) -> Recorder:
        if self.recorder is None:
            from dialogsql.repl.trace.recorder import Recorder

            self.recorder = Recorder(self._shell.runner.server.engine)
        return self.recorder

    def switch_trace(self, is_on: bool) -> None:
        if is_on and self.trace is None:
            from dialogsql.repl.trace.lines import Trace

            self.trace = Trace(self._shell.runner.server.engine, self._shell.printer.console)
        elif not is_on and self.trace is not None:
            self.trace.stop()
            self.trace = None

    def _follow(self, _: Server) -> None:
        if self.trace is not None:
            self.trace = None
            self.switch_trace(True)
        if self.recorder is not None:
            self.recorder = None
            self.record()

    def _script_may_draw(self, script: Script) -> bool:
        if not script.is_file:
            return self._text_may_draw(script.text, None, set())
        is_missing = script.text != STANDARD_INPUT and not os.path.exists(script.text)
        return not is_missing and self._file_may_draw(script.text, set())

    def _text_may_draw(self, text: str, file: str | None, seen: set[str]) -> bool:
        if "\\diagram" in text:
            return True
        if not any(opening in text for opening in ("\\i", ":r", ":R")):
            return False
        for name, written in re.findall(_INCLUDE, text):
            path = os.path.expanduser(written.strip("'\""))
            if name in ("ir", "include_relative"):
                path = os.path.join(os.path.dirname(file or ""), path)
            if self._file_may_draw(path, seen):
                return True
        return False

    def _file_may_draw(self, path: str, seen: set[str]) -> bool:
        if not os.path.isfile(path):
            return True  # a pipe, or a name that a variable gives: there is no telling
        real_path = os.path.realpath(path)
        if real_path in seen:
            return False
        seen.add(real_path)
        try:
            return self._text_may_draw(read_script(path, self._shell.encoding), path, seen)
        except ShellError:
            return False  # it is reported when its turn comes

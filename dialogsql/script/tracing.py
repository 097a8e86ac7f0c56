r"""Decides when a shell's trace and diagram history are on. Nothing else here loads until then.

\diagram and \state tell of the past, so the history must be on before anyone asks. It is on at a
prompt, and for scripts that can reach either, which are read ahead to find out. Others pay nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from dialogsql.script.errors import ShellError
from dialogsql.script.files import STANDARD_INPUT, read_script

if TYPE_CHECKING:
    from dialogsql.insight.diagrams.recorder import Recorder
    from dialogsql.insight.event_log import EventLog
    from dialogsql.insight.replay.recording import Recording
    from dialogsql.insight.row_log import RowLog
    from dialogsql.interpreter.server import Server
    from dialogsql.script.files import Script
    from dialogsql.script.shell import Shell

_HISTORY = re.compile(r"dialogsql\W{1,5}events", re.IGNORECASE)
_PAGE = r"(?i)\\diagram\b.*\.html?\b"
_INCLUDE = r"(?:\\(i|ir|include|include_relative)|:[rR])[ \t]+('[^'\n]*'|\"[^\"\n]*\"|[^\s\\;]+)"


class Tracing:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.trace: EventLog | None = None
        self.recorder: Recorder | None = None
        self.recording: Recording | None = None  # for a replay page
        self.looks_ahead = True
        self._row_log: RowLog | None = None
        self._diagram_file: str | None = None
        shell.on_reset.append(self._follow)

    def prepare(
        self, scripts: Sequence[Script], *, trace: bool, diagram: str | None, opens_prompt: bool
    ) -> None:
        """Act on the command line, before anything runs."""
        if diagram is not None:
            from dialogsql.script.diagram_files import check_destination, is_page

            check_destination(diagram)
            self._diagram_file = os.path.abspath(diagram)
            if is_page(diagram):
                self.record_steps()
        self.switch_trace(trace)
        # The first script is seen in time when it is run, and may be a pipe that is read once.
        if diagram is not None or opens_prompt or any(map(self._script_may_draw, scripts[1:])):
            self.record()

    def foresee(self, text: str, file: str | None) -> None:
        """Start the history if this text, which is about to run, may ask for it."""
        if self.recorder is None and self.looks_ahead and self._text_may_draw(text, file, set()):
            self.record()
        if self.recording is None and self.recorder is not None and re.search(_PAGE, text):
            self.record_steps()
        if self.recording is not None and file is not None:
            self.recording.note_script(file, text)

    def note_step(self, words: str) -> None:
        """A command is about to change what is going on, as a statement would."""
        if self.recording is not None:
            file, line = self._shell.input.file, self._shell.input.splitter.line_number
            self.recording.note_command(words, file, line)

    def finish(self) -> None:
        """End the trace before the sessions close, and write the file that --diagram named."""
        self.switch_trace(False)
        if self._diagram_file is not None:
            self.save(self._diagram_file)

    def save(self, name: str) -> None:
        from dialogsql.script import diagram_files

        if not diagram_files.is_page(name):
            diagram_files.save(self.record().timeline.diagram(), name)
            return
        from dialogsql.insight.replay import page

        if self.recording is None:
            hint = "Start dialogsql with --diagram FILE.html."
            raise ShellError("a page needs every step, and those so far were not recorded", hint)
        self.recording.end_frame()
        diagram_files.write_file(name, page.write([page.Run(self.recording)]))

    def record(self) -> Recorder:
        if self.recorder is None:
            from dialogsql.insight.diagrams.recorder import Recorder

            self.recorder = Recorder(self._shell.runner.server)
            self.log_rows()
            self.keep_history()
        return self.recorder

    def foresee_history(self, texts: Iterable[str]) -> None:
        if any(map(_HISTORY.search, texts)):
            self.keep_history()

    def keep_history(self) -> None:
        from dialogsql.insight.history import History

        if self._shell.runner.server.state.history is None:
            History(self._shell.runner.server)

    def log_rows(self) -> RowLog:
        if self._row_log is None:
            from dialogsql.insight.row_log import RowLog

            self._row_log = RowLog(self._shell.runner.server.engine)
        return self._row_log

    def record_steps(self) -> Recording:
        from dialogsql.insight.replay.recording import Recording

        scripts = {} if self.recording is None else self.recording.scripts
        self.recording = Recording(self._shell.runner.server)
        self.recording.scripts = scripts
        self._shell.printer.console.also_write = self.recording.note_output
        return self.recording

    def switch_trace(self, is_on: bool) -> None:
        if is_on and self.trace is None:
            from dialogsql.insight.event_log import EventLog

            console = self._shell.printer.console
            write = partial(console.write_styled, console.err)
            self.trace = EventLog(self._shell.runner.server.engine, write, console.err.has_colour)
        elif not is_on and self.trace is not None:
            self.trace.stop()
            self.trace = None

    def _follow(self, _: Server) -> None:
        if self.trace is not None:
            self.trace = None
            self.switch_trace(True)
        if self.recorder is not None:
            self.recorder = self._row_log = None
            self.record()
        if self.recording is not None:
            self.record_steps()

    def _script_may_draw(self, script: Script) -> bool:
        if not script.is_file:
            return self._text_may_draw(script.text, None, set())
        is_missing = script.text != STANDARD_INPUT and not os.path.exists(script.text)
        return not is_missing and self._file_may_draw(script.text, set())

    def _text_may_draw(self, text: str, file: str | None, seen: set[str]) -> bool:
        if "\\diagram" in text or "\\state" in text or _HISTORY.search(text):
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

"""Records a run as frames: one for each statement, with the state that it left.

A frame begins when a statement starts or goes on after a wait, or when the clock jumps. It ends
where the next one begins, so all that a statement sets off belongs to it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from dialogsql.engine import events as core
from dialogsql.grammar import nodes
from dialogsql.grammar.source import LINE_BREAK, Source
from dialogsql.insight import wording
from dialogsql.insight.diagrams.recorder import Recorder
from dialogsql.insight.row_log import RowLog
from dialogsql.insight.state import Panel, panels
from dialogsql.insight.text import printable, visible_lines
from dialogsql.interpreter.server import Server

MAX_STEPS = 5_000
MAX_MARKS = 10_000
MAX_OUTPUT = 1_000_000  # characters
UNNAMED = "typed text"
_LONGEST_CAPTION = 120
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(eq=False, repr=False)
class Frame:
    session: str
    caption: str
    script: str = ""
    lines: tuple[int, int] = (0, 0)
    tag: object = None  # see `Recording.tagging`
    # As it ended.
    time: str = ""
    panels: tuple[int, ...] = ()
    marks: int = 0
    outputs: int = 0


class Recording:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._row_log = RowLog(server.engine)
        # Before the recorder, whose marks for these events belong to the new frame.
        server.engine.events.subscribe(core.Resumed, self._resumed)
        server.engine.events.subscribe(core.ClockJumped, self._clock_jumped)
        self._recorder = Recorder(server, MAX_MARKS, keeps_earliest=True)
        self.timeline = self._recorder.timeline
        self.frames = [Frame("", "Nothing has run yet.")]
        self.scripts: dict[str, str] = {}
        self.panels: dict[Panel, int] = {}  # each with its number, since most stay as they were
        self.outputs: list[tuple[bool, str]] = []  # True for standard error
        self.cut: str | None = None
        self.tagging: Callable[[], object] = lambda: None  # what the owner wants noted of a frame
        self._is_finished = False
        self._output_size = 0
        self._places: dict[Source, tuple[str, int] | None] = {}
        self._latest: dict[int, Frame] = {}  # by PID
        scheduler = server.engine.scheduler
        self._choose, scheduler.before_statement = (
            scheduler.before_statement,
            self._before_statement,
        )

    def note_script(self, file: str, text: str) -> None:
        self.scripts[file] = text

    def note_output(self, text: str, is_remark: bool) -> None:
        if self.cut or self._output_size > MAX_OUTPUT:
            return
        plain = _COLOUR.sub("", text[: MAX_OUTPUT - self._output_size])
        shown = "\n".join(map(printable, visible_lines(plain)))
        self._output_size += len(text)
        if self._output_size > MAX_OUTPUT:
            shown += "\n(The rest of the output was not recorded.)\n"
        self.outputs.append((is_remark, shown))

    def note_command(self, words: str, file: str | None, line: int) -> None:
        is_shown = file in self.scripts
        script, lines = (file or "", (line, line)) if is_shown else (self.frames[-1].script, (0, 0))
        self.begin(Frame("", wording.excerpt(words, _LONGEST_CAPTION), script, lines))

    def begin(self, frame: Frame) -> None:
        if self.cut or self._is_finished:
            return
        self.end_frame()
        if len(self.frames) > MAX_STEPS or len(self.timeline.marks) == MAX_MARKS:
            self.cut = (
                f"The run was longer: only its first {len(self.frames) - 1:,} steps are here."
            )
        else:
            frame.tag = self.tagging()
            self.frames.append(frame)

    def end_frame(self) -> None:
        """Take the state as it is now for that of the latest frame."""
        if self.cut:
            return
        frame, numbers = self.frames[-1], self.panels
        shown = panels(self._server, self._row_log)
        frame.panels = tuple(numbers.setdefault(each, len(numbers)) for each in shown)
        frame.time = wording.time_of_day(self._server.engine.clock.now())
        frame.marks, frame.outputs = len(self.timeline.marks), len(self.outputs)

    def finish(self) -> None:
        """Leave out what happens as the instance is closed."""
        self.end_frame()
        self._is_finished = True

    def _before_statement(self, node: nodes.Node) -> None:
        if self._choose is not None:
            self._choose(node)
        connection = self._server.running_connection()
        if self.cut or connection is None:
            return
        span, client = node.span, connection.client
        caption = wording.excerpt(wording.statement_text(node), _LONGEST_CAPTION)
        frame = Frame(self.timeline.lane_of(client).name, caption)
        if span.source not in self._places:
            is_dynamic = connection.is_in_a_call
            self._places[span.source] = None if is_dynamic else self._place_of(span.source)
        if (place := self._places[span.source]) is not None:
            frame.script, offset = place
            frame.lines = (span.line + offset, span.last_line + offset)
        elif (caller := self._latest.get(client.pid)) is not None:
            frame.script, frame.lines = caller.script, caller.lines
        self._latest[client.pid] = frame
        self.begin(frame)

    def _place_of(self, source: Source) -> tuple[str, int]:
        """The script that holds the text, and what to add to its line numbers."""
        if source.file is not None and source.file in self.scripts:
            return source.file, 0
        earlier = self.scripts.get(UNNAMED, "")
        self.scripts[UNNAMED] = earlier + source.text.rstrip() + "\n"
        return UNNAMED, len(LINE_BREAK.findall(earlier)) + 1 - source.first_line

    def _resumed(self, event: core.Resumed) -> None:
        if (waited := self._latest.get(event.client.pid)) is not None:
            caption = "(after its wait) " + waited.caption
            self.begin(Frame(waited.session, caption, waited.script, waited.lines))

    def _clock_jumped(self, event: core.ClockJumped) -> None:
        latest = self.frames[-1]
        caption = f"The clock jumps {wording.duration_words(event.end - event.start)}."
        self.begin(Frame("", caption, latest.script))
        if self.frames[-1] is not latest:  # the clock has moved already, but not in that frame
            latest.time = wording.time_of_day(event.start)

"""Draws a diagram as SVG.

The picture has its own background and follows the reader's light or dark setting, so it is legible
on any page. Its font is monospaced, so that text can be measured without the font itself.
"""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dialogsql.repl.display.text import width
from dialogsql.repl.trace.diagram import Diagram, Kind, Lane, Mark, wrapped
from dialogsql.repl.trace.wording import time_of_day

# In pixels.
_CHARACTER = 7.3
_LINE = 15
_PADDING = 6
_GAP = 6
_BORDER = 14
_HEAD = 8
_SCREENFUL = 900

# In characters.
_NARROWEST_LANE = 22
_WIDEST_LANE = 40
_ALL_LANES = 200
_WIDEST_SESSION = 20

# For each role, its colour on a light and on a dark page.
_INKS = {
    "plain": ("#1f2328", "#e6edf3"),
    "faint": ("#656d76", "#9198a1"),
    "message": ("#0b5cc4", "#6cb6ff"),
    "system": ("#656d76", "#9198a1"),
    "notification": ("#7a3fd1", "#d2a8ff"),
    "receipt": ("#16702f", "#6bdd85"),
    "trouble": ("#c0202c", "#ff8f87"),
}
_PAPERS = {
    "page": ("#ffffff", "#0d1117"),
    "panel": ("#f1f4f7", "#1d232c"),
    "receipt": ("#e3f8e8", "#11291a"),
    "trouble": ("#ffeeec", "#331618"),
}
_ROLES = {
    Kind.MESSAGE: "message",
    Kind.SYSTEM_MESSAGE: "system",
    Kind.NOTIFICATION: "notification",
    Kind.STOPPED: "trouble",
    Kind.RECEIPT: "receipt",
    Kind.ACTION: "faint",
    Kind.TROUBLE: "trouble",
}
_DASHES = {Kind.SYSTEM_MESSAGE: "6 4", Kind.NOTIFICATION: "2 3"}
_FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def draw(diagram: Diagram) -> str:
    root = _Picture(diagram).finish()
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


class _Picture:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._body = Element("g")
        self._y: float = _BORDER
        self._last_time = ""
        texts = [line for mark in diagram.marks for line in mark.lines]
        longest = max(
            map(width, texts + [diagram.title(lane) for lane in diagram.lanes]), default=0
        )
        fair_share = _ALL_LANES // max(len(diagram.lanes), 1)
        self._columns = max(_NARROWEST_LANE, min(longest, _WIDEST_LANE, fair_share))
        self._spacing = round(self._columns * _CHARACTER) + 4 * _PADDING
        sessions = [width(mark.session) for mark in diagram.marks if diagram.has_many_sessions]
        self._session_columns = min(max(sessions, default=0), _WIDEST_SESSION)
        self._left = _BORDER + round((len("00:00:00 ") + self._session_columns) * _CHARACTER)
        self._places = {
            lane: self._left + (index + 0.5) * self._spacing
            for index, lane in enumerate(diagram.lanes)
        }
        self._right = max(
            self._left + len(diagram.lanes) * self._spacing,
            _BORDER + round(len(diagram.notice or "") * _CHARACTER),
        )

    def finish(self) -> Element:
        diagram = self._diagram
        if diagram.notice is not None:
            self._text([diagram.notice], _BORDER, self._y, "trouble", "start")
            self._y += _LINE + _GAP
        self._headings()
        top = headed = self._y
        for mark in diagram.marks:
            self._y += _GAP
            if self._y - headed > _SCREENFUL:  # the lanes' names have scrolled out of sight
                self._headings()
                headed = self._y = self._y + _GAP
            self._mark(mark)
        self._y += _GAP

        across, down = self._right + _BORDER, round(self._y + _BORDER)
        root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {across} {down}")
        root.attrib |= {"width": str(across), "height": str(down), "role": "img"}
        SubElement(root, "title").text = "Sequence diagram of dialogs and notifications"
        SubElement(root, "style").text = _style()
        _add(root, "rect", "on-page", width=across, height=down, rx=8)
        for x in self._places.values():
            _add(root, "path", "line-faint", d=f"M{x:g} {top:g}V{self._y:g}", opacity=0.5)
        root.append(self._body)
        return root

    def _headings(self) -> None:
        diagram = self._diagram
        titles = {lane: wrapped([diagram.title(lane)], self._columns) for lane in diagram.lanes}
        lines = max(map(len, titles.values()), default=-1) + 1
        height = lines * _LINE + 2 * _PADDING
        across = self._spacing - 2 * _PADDING
        for lane, title in titles.items():
            x = self._places[lane]
            radius = 16 if lane.kind == "session" else 3
            self._box(x, across, height, "on-panel line-faint", radius)
            self._text([lane.kind], x, self._y + _PADDING, "faint")
            self._text(title, x, self._y + _PADDING + _LINE, "plain title")
        self._y += height

    def _mark(self, mark: Mark) -> None:
        margin_bottom = self._margin(mark)
        if mark.lane is None:
            self._clock(mark)
        elif mark.target is None:
            self._note(mark, mark.lane)
        elif mark.target == mark.lane:
            self._loop(mark, self._places[mark.lane])
        else:
            self._arrow(mark, self._places[mark.lane], self._places[mark.target])
        self._y = max(self._y, margin_bottom)

    def _margin(self, mark: Mark) -> float:
        """The time when it has changed, and the session. Returns how far down they reach."""
        time = time_of_day(mark.time)
        if time != self._last_time:
            self._text([time], _BORDER, self._y + 2, "faint", "start")
        self._last_time = time
        if not self._session_columns or not mark.session:
            return self._y
        name = wrapped([mark.session], self._session_columns)
        self._text(name, self._left, self._y + 2, "faint", "end")
        return self._y + len(name) * _LINE

    def _clock(self, mark: Mark) -> None:
        middle, across = (self._left + self._right) / 2, self._right - self._left - 2 * _PADDING
        self._box(middle, across, _LINE + 4, "on-panel", 0)
        self._text(mark.lines, middle, self._y + 2, "faint")
        self._y += _LINE + 4

    def _note(self, mark: Mark, lane: Lane) -> None:
        lines = wrapped(mark.lines, self._columns)
        role, x = _ROLES[mark.kind], self._places[lane]
        paper = role if role in _PAPERS else "page"
        height = len(lines) * _LINE + 4
        self._box(x, _across(lines) + 2 * _PADDING, height, f"on-{paper} line-{role}", 3)
        self._text(lines, x, self._y + 2, role)
        self._y += height

    def _arrow(self, mark: Mark, start: float, end: float) -> None:
        columns = int((abs(end - start) - 4 * _PADDING + 1) / _CHARACTER)
        self._label(mark, (start + end) / 2, columns)
        direction = 1 if end > start else -1
        if mark.kind is Kind.STOPPED:  # it falls short of the far lane
            end -= direction * 3 * _HEAD
        self._y += _HEAD / 2
        self._shaft(mark, f"M{start:g} {self._y:g}H{end - direction * 2:g}")
        self._head(mark, end, direction)

    def _loop(self, mark: Mark, x: float) -> None:
        self._label(mark, x, self._columns)
        self._shaft(mark, f"M{x:g} {self._y + 2:g}h{4 * _HEAD}v{_HEAD + 2}H{x + 2:g}")
        self._y += _HEAD + 4
        self._head(mark, x, -1)

    def _label(self, mark: Mark, x: float, columns: int) -> None:
        lines = wrapped(mark.lines, columns)
        self._box(x, _across(lines) + 4, len(lines) * _LINE + 2, "on-page", 0)  # hides lifelines
        self._text(lines, x, self._y + 2, _ROLES[mark.kind])
        self._y += len(lines) * _LINE + 2

    def _shaft(self, mark: Mark, outline: str) -> None:
        shaft = _add(self._body, "path", f"line-{_ROLES[mark.kind]} arrow", d=outline)
        if mark.kind in _DASHES:
            shaft.set("stroke-dasharray", _DASHES[mark.kind])

    def _head(self, mark: Mark, x: float, direction: int) -> None:
        role, half = _ROLES[mark.kind], _HEAD // 2
        if mark.kind is Kind.STOPPED:
            cross = f"l{_HEAD} {_HEAD}m0 -{_HEAD}l-{_HEAD} {_HEAD}"
            _add(
                self._body,
                "path",
                f"line-{role} arrow",
                d=f"M{x - half:g} {self._y - half:g}{cross}",
            )
        else:
            point = f"l{-direction * _HEAD} -{half}v{_HEAD}z"
            _add(self._body, "path", role, d=f"M{x:g} {self._y:g}{point}")
        self._y += half

    def _box(self, middle: float, across: float, height: float, classes: str, radius: int) -> None:
        left = middle - across / 2
        _add(self._body, "rect", classes, x=left, y=self._y, width=across, height=height, rx=radius)

    def _text(
        self, lines: Sequence[str], x: float, top: float, classes: str, anchor: str = "middle"
    ) -> None:
        for index, line in enumerate(lines, 1):
            element = _add(self._body, "text", classes, x=x, y=top + index * _LINE - 4)
            element.set("text-anchor", anchor)
            element.text = line


def _across(lines: Sequence[str]) -> float:
    return max(map(width, lines)) * _CHARACTER


def _add(parent: Element, tag: str, classes: str, **attributes: float | str) -> Element:
    written = {
        name: value if isinstance(value, str) else f"{round(value, 1):g}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, {"class": classes, **written})


def _style() -> str:
    shapes = [
        f"text {{ font-family: {_FONTS}; font-size: 12px; white-space: pre }}",
        ".title { font-weight: bold }",
        ".arrow { fill: none; stroke-width: 1.5 }",
    ]
    rules = [*shapes, *_colours(0), "@media (prefers-color-scheme: dark) {", *_colours(1), "}"]
    return "".join(f"\n    {rule}" for rule in rules) + "\n  "


def _colours(theme: int) -> list[str]:
    inks = [
        f".{role} {{ fill: {pair[theme]} }} .line-{role} {{ stroke: {pair[theme]} }}"
        for role, pair in _INKS.items()
    ]
    return inks + [f".on-{role} {{ fill: {pair[theme]} }}" for role, pair in _PAPERS.items()]

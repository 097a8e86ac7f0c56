"""Draws a diagram as SVG.

The picture has its own background and follows the reader's light or dark setting, so it is legible
on any page. Its font is monospaced, so that text can be measured without the font itself.
"""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dialogsql.insight.diagrams.diagram import Bar, Diagram, Kind, Lane, Mark, Span
from dialogsql.insight.diagrams.svg_style import DASHES, ROLES, SESSION_INKS, style
from dialogsql.insight.text import width, wrapped
from dialogsql.insight.wording import time_of_day

# In pixels.
_CHARACTER = 7.3
_LINE = 15
_PADDING = 6
_GAP = 5
_BORDER = 12
_HEAD = 8
_BAR = 8
_GUTTER = 24  # left of a lifeline, for the bars beside it
_SCREENFUL = 900

# In characters.
_NARROWEST_LANE = 14
_WIDEST_SERVICE = 22  # the labels of arrows can span several lanes
_WIDEST_SESSION = 30
_WIDEST_LABEL = 70

_HOLDS_SIDE_BY_SIDE = 3


class Parts(NamedTuple):
    """For a page that keeps the heading in sight, and uncovers the body bit by bit."""

    heading: str
    body: str
    legend: str
    width: int
    ends: list[tuple[int, int]]  # for each mark, its middle across the page and its bottom


def draw(diagram: Diagram) -> str:
    picture = _Picture(diagram)
    picture.notice()
    picture.headings()
    picture.marks(_SCREENFUL)
    picture.legend()
    root = picture.take(is_standalone=True)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def draw_parts(diagram: Diagram) -> Parts:
    """The page must have `svg_style.style()` among its own styles."""
    picture = _Picture(diagram)
    picture.notice()
    picture.headings()
    heading = picture.take()
    ends = picture.marks(None)
    body = picture.take()
    picture.legend()
    parts = [tostring(each, encoding="unicode") for each in (heading, body, picture.take())]
    return Parts(parts[0], parts[1], parts[2], picture.width, ends)


class _Picture:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._start_afresh()
        self._last_time = ""
        self._columns = {lane: self._columns_for(lane) for lane in diagram.lanes}
        self._left = right = _BORDER + round(len("00:00:00") * _CHARACTER)
        self._places: dict[Lane, float] = {}
        for lane, columns in self._columns.items():
            self._places[lane] = right + _GUTTER
            right += _GUTTER + round(columns * _CHARACTER) + 4 * _PADDING
        texts = [diagram.notice or "", *(f"      {each.value}" for each in diagram.legend)]
        self.width = max(right, round(_across(texts)) + 2 * _BORDER) + _BORDER
        sessions = [lane for lane in diagram.lanes if lane.kind == "session"]
        self._inks = {lane: f"session-{n % SESSION_INKS}" for n, lane in enumerate(sessions)}

    def _columns_for(self, lane: Lane) -> int:
        own = [mark for mark in self._diagram.marks if mark.lane == lane]
        texts = [line for mark in own if mark.kind is not Kind.RECEIPT for line in mark.lines]
        longest = max(map(width, [self._diagram.title(lane), *texts]))
        widest = _WIDEST_SESSION if lane.kind == "session" else _WIDEST_SERVICE
        return max(_NARROWEST_LANE, min(longest, widest))

    def _start_afresh(self) -> None:
        self._back, self._front = Element("g"), Element("g")
        self._y: float = _GAP

    def take(self, *, is_standalone: bool = False) -> Element:
        """All that has been drawn since the last call."""
        across, down = self.width, round(self._y + _GAP)
        root = Element("svg", viewBox=f"0 0 {across} {down}", width=str(across), height=str(down))
        if is_standalone:
            root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "role": "img"}
            SubElement(root, "title").text = "Sequence diagram of services and sessions"
            SubElement(root, "style").text = style()
            _add(root, "rect", "on-page", width=across, height=down, rx=8)
        root.extend([self._back, self._front])
        self._start_afresh()
        return root

    def notice(self) -> None:
        if self._diagram.notice is not None:
            self._text([self._diagram.notice], _BORDER, self._y, "trouble")
            self._y += _LINE + _GAP

    def headings(self) -> None:
        diagram = self._diagram
        titles = {
            lane: wrapped([diagram.title(lane)], self._columns[lane]) for lane in self._places
        }
        height = (max(map(len, titles.values()), default=-1) + 1) * _LINE + _PADDING
        for lane, title in titles.items():
            x, ink = self._places[lane] - 2 * _PADDING, self._inks.get(lane, "faint")
            across = _across([*title, lane.kind]) + 4 * _PADDING
            self._box(x, across, height, f"on-panel line-{ink}", 12 if lane in self._inks else 2)
            self._text([lane.kind], x + 2 * _PADDING, self._y + 2, "faint")
            self._text(title, x + 2 * _PADDING, self._y + 2 + _LINE, "plain title")
        self._y += height

    def marks(self, screenful: int | None) -> list[tuple[int, int]]:
        """Returns where each one ends, as `Parts` has it."""
        top = headed = self._y
        ends = []
        starts: dict[Bar, tuple[float, int]] = {}  # each open bar's top, and its place in its lane
        for mark in self._diagram.marks:
            self._y += _GAP
            if screenful and self._y - headed > screenful:  # the names have scrolled out of sight
                self.headings()
                headed = self._y = self._y + _GAP
            above = self._y
            self._mark(mark)
            middle = above + _LINE / 2 + 2 if mark.target is None else self._y - _HEAD / 2
            for bar in [each for each in starts if each not in mark.bars]:
                self._bar(bar, *starts.pop(bar), middle)
            for bar in mark.bars:
                if bar not in starts:
                    taken = {place for each, (_, place) in starts.items() if each.lane == bar.lane}
                    starts[bar] = middle, min(set(range(len(taken) + 1)) - taken)
            lanes = [self._places[each] for each in (mark.lane, mark.target) if each is not None]
            across = min(lanes, default=0) + _NARROWEST_LANE * _CHARACTER
            ends.append((round(across), round(self._y + _GAP - 1)))
        self._y += _GAP
        for bar, start in starts.items():
            self._bar(bar, *start, self._y)
        for x in self._places.values():
            lifeline = Element("path", {"class": "line-faint lifeline"})
            lifeline.set("d", f"M{x:g} {top - _GAP:g}V{self._y:g}")
            self._back.insert(0, lifeline)
        return ends

    def legend(self) -> None:
        x: float = _BORDER
        entries = self._diagram.legend
        self._y += _GAP * bool(entries)
        for each in entries:
            across = _across([each.value]) + 7 * _HEAD
            if x > _BORDER and x + across > self.width:
                x, self._y = _BORDER, self._y + _LINE + _GAP
            middle = self._y + _LINE / 2
            if isinstance(each, Kind):
                self._shaft(each, f"M{x:g} {middle:g}h{4 * _HEAD - 2}")
                self._head(each, x + 4 * _HEAD, middle, 1)
            else:
                self._stripe(each, "session-0", x + 3 * _HEAD, self._y, self._y + _LINE)
            self._text([each.value], x + 5 * _HEAD, self._y, "faint")
            x += across
        self._y += _LINE * bool(entries)

    def _mark(self, mark: Mark) -> None:
        if (time := time_of_day(mark.time)) != self._last_time:
            self._text([time], _BORDER, self._y + 2, "faint")
        self._last_time = time
        if mark.lane is None:
            self._box(
                self._left + _GAP, self.width - self._left - _BORDER, _LINE + 4, "on-panel", 0
            )
            self._text(mark.lines, self._left + _GUTTER, self._y + 2, "faint")
            self._y += _LINE + 4
        elif mark.target is None:
            self._note(mark, mark.lane)
        else:
            self._arrow(mark, self._places[mark.lane], self._places[mark.target])

    def _note(self, mark: Mark, lane: Lane) -> None:
        lines = wrapped(mark.lines, self._columns[lane])
        role, x = ROLES[mark.kind], self._places[lane]
        height = len(lines) * _LINE + 4
        _add(
            self._front, "path", f"line-{role}", d=f"M{x:g} {self._y + _LINE / 2 + 2:g}h{2 * _GAP}"
        )
        paper = "page" if mark.kind is Kind.ACTION else role
        self._box(x + 2 * _GAP, _across(lines) + 2 * _PADDING, height, f"on-{paper} line-{role}", 3)
        self._text(lines, x + 2 * _GAP + _PADDING, self._y + 2, role)
        self._y += height

    def _arrow(self, mark: Mark, start: float, end: float) -> None:
        left = min(start, end) + 2 * _HEAD
        columns = min(int((self.width - _BORDER - left) / _CHARACTER), _WIDEST_LABEL)
        lines = wrapped(mark.lines, columns)
        self._box(left - 2, _across(lines) + 4, len(lines) * _LINE, "on-page", 0)  # hides lifelines
        self._text(lines, left, self._y, ROLES[mark.kind])
        self._y += len(lines) * _LINE + _HEAD / 2
        direction = 1 if end > start else -1
        if start == end:
            self._shaft(mark.kind, f"M{start:g} {self._y:g}h{4 * _HEAD}v{_HEAD}H{start + 2:g}")
            self._y += _HEAD
        else:
            end -= direction * (_GUTTER + _HEAD if mark.kind is Kind.STOPPED else _BAR / 2)
            self._shaft(mark.kind, f"M{start:g} {self._y:g}H{end - direction * 2:g}")
        self._head(mark.kind, end, self._y, direction)
        self._y += _HEAD / 2

    def _shaft(self, kind: Kind, outline: str) -> None:
        shaft = _add(self._front, "path", f"line-{ROLES[kind]} arrow", d=outline)
        if kind in DASHES:
            shaft.set("stroke-dasharray", DASHES[kind])

    def _head(self, kind: Kind, x: float, y: float, direction: int) -> None:
        role, half = ROLES[kind], _HEAD // 2
        if kind is Kind.STOPPED:
            cross = f"M{x - half:g} {y - half:g}l{_HEAD} {_HEAD}m0 -{_HEAD}l-{_HEAD} {_HEAD}"
            _add(self._front, "path", f"line-{role} arrow", d=cross)
        else:
            point = f"M{x:g} {y:g}l{-direction * _HEAD} -{half}v{_HEAD}z"
            _add(self._front, "path", role, d=point)

    def _bar(self, bar: Bar, top: float, place: int, bottom: float) -> None:
        x = self._places[bar.lane]
        if bar.span is Span.HOLD:
            x -= min(place, _HOLDS_SIDE_BY_SIDE - 1) * _BAR
        else:
            x -= {Span.TRANSACTION: 0, Span.WAIT: _BAR + 1, Span.HELD_BACK: 2 * _BAR}[bar.span]
        self._stripe(bar.span, self._inks.get(bar.session, "faint"), x, top, bottom)

    def _stripe(self, span: Span, ink: str, x: float, top: float, bottom: float) -> None:
        if span in (Span.WAIT, Span.HELD_BACK):
            classes = "line-waiting wait" if span is Span.WAIT else "line-notification held-back"
            _add(self._back, "path", classes, d=f"M{x:g} {top:g}V{bottom:g}")
        else:
            classes = ink if span is Span.TRANSACTION else f"on-page line-{ink} hold"
            size = {"width": _BAR - 1, "height": bottom - top}
            _add(self._back, "rect", classes, x=x - (_BAR - 1) / 2, y=top, rx=2, **size)

    def _box(self, left: float, across: float, height: float, classes: str, radius: int) -> None:
        _add(
            self._front, "rect", classes, x=left, y=self._y, width=across, height=height, rx=radius
        )

    def _text(self, lines: Sequence[str], x: float, top: float, classes: str) -> None:
        for index, line in enumerate(lines, 1):
            _add(self._front, "text", classes, x=x, y=top + index * _LINE - 4).text = line


def _across(lines: Sequence[str]) -> float:
    return max(map(width, lines)) * _CHARACTER


def _add(parent: Element, tag: str, classes: str, **attributes: float | str) -> Element:
    written = {
        name: value if isinstance(value, str) else f"{round(value, 1):g}"
        for name, value in attributes.items()
    }
    return SubElement(parent, tag, {"class": classes, **written})

"""Draws a diagram with box-drawing characters.

Invariant: no word is lost. Text wraps to the room that it has, and covers other lanes if it must.
"""

from collections.abc import Sequence

from dialogsql.insight.diagrams.diagram import Bar, Diagram, Kind, Mark, Span
from dialogsql.insight.text import width, wrapped

USUAL_COLUMNS = 100  # where no terminal sets the width
_NARROWEST_LANE = 6
_WIDEST_LANE = 34
_LEAST_ROOM = 22  # for text
_SHAFTS = {
    Kind.MESSAGE: "─",
    Kind.SYSTEM_MESSAGE: "╌",
    Kind.RECEIPT: "·",
    Kind.NOTIFICATION: "═",
    Kind.STOPPED: "─",
    Kind.DEADLOCK: "━",
}
_BULLETS = {Kind.SUCCESS: "●", Kind.ACTION: "○", Kind.TROUBLE: "!"}
# Where a lane has several bars, the last of these is drawn.
_LIFELINES = {Span.TRANSACTION: "┃", Span.HOLD: "║", Span.WAIT: "┊"}
_COLOURS = {
    Kind.MESSAGE: "34",
    Kind.SYSTEM_MESSAGE: "36",
    Kind.NOTIFICATION: "35",
    Kind.STOPPED: "31",
    Kind.DEADLOCK: "31",
    Kind.RECEIPT: "32",
    Kind.SUCCESS: "32",
    Kind.TROUBLE: "31",
}


def draw(
    diagram: Diagram, columns: int, screenful: int | None = None, *, has_colour: bool = False
) -> str:
    """With a `screenful` of lines, the names of the lanes come often enough to stay in sight."""
    lines = [] if diagram.notice is None else [diagram.notice]
    if diagram.lanes:
        lines += _Canvas(diagram, columns - 1, has_colour).lines(screenful)
    return "".join(line.rstrip() + "\n" for line in lines)


class _Canvas:
    def __init__(self, diagram: Diagram, columns: int, has_colour: bool) -> None:
        self._diagram = diagram
        self._has_colour = has_colour
        self._columns = columns
        count = len(diagram.lanes)
        even = (columns - _LEAST_ROOM - 2) // max(count - 1, 1)
        self._spacing = max(_NARROWEST_LANE, min(even, _WIDEST_LANE))
        self._places = {lane: index * self._spacing for index, lane in enumerate(diagram.lanes)}
        self._room = max(columns, self._spacing * (count - 1) + _LEAST_ROOM + 2)
        self._lifelines = self._lifelines_with(())

    def lines(self, screenful: int | None) -> list[str]:
        headings, legend = self._headings(), self._legend()
        lines, since_headings = list(headings), 0
        for mark in self._diagram.marks:
            rows = self._rows(mark)
            # The legend, the prompt and its toolbar follow the last of them.
            room = screenful and screenful - len(headings) - len(legend) - 3
            if room and since_headings and since_headings + len(rows) > max(room, 4):
                lines += headings
                since_headings = 0
            lines += rows
            since_headings += len(rows)
        return lines + legend

    def _lifelines_with(self, bars: Sequence[Bar]) -> str:
        glyphs = dict.fromkeys(self._places, "│")
        for span, glyph in _LIFELINES.items():
            glyphs |= {bar.lane: glyph for bar in bars if bar.span is span}
        return "".join(glyph.ljust(self._spacing) for glyph in glyphs.values())

    def _headings(self) -> list[str]:
        """Side by side if the names fit between the lanes, or else one under another."""
        titles = [self._diagram.title(lane) for lane in self._places]
        kinds = [f"({lane.kind})" for lane in self._places]
        rooms = [self._spacing - 1] * (len(titles) - 1) + [_LEAST_ROOM]
        pairs = list(zip(titles, kinds, strict=True))
        if all(max(map(width, each)) <= room for each, room in zip(pairs, rooms, strict=True)):
            return [
                "".join(part + " " * (self._spacing - width(part)) for part in row)
                for row in (titles, kinds)
            ]
        return [
            self._lifelines[:place] + line
            for place, (title, kind) in zip(self._places.values(), pairs, strict=True)
            for line in wrapped([f"{title} {kind}"], self._room - place)
        ]

    def _legend(self) -> list[str]:
        lines = [""]
        for each in self._diagram.legend:
            sample = _LIFELINES.get(each) if isinstance(each, Span) else _shaft(each, 3)
            if sample is not None:
                entry = f"{sample} {each.value}   "
                if width(lines[-1] + entry.rstrip()) > self._columns:
                    lines.append("")
                lines[-1] += entry
        return ["", *lines] if lines[0] else []

    def _rows(self, mark: Mark) -> list[str]:
        self._lifelines = self._lifelines_with(mark.bars)
        if mark.lane is None:
            last_lane = self._spacing * (len(self._places) - 1)
            return [f"┄┄ {mark.lines[0]} ┄┄".ljust(last_lane + 1, "┄")]
        start = self._places[mark.lane]
        if mark.target is None:
            return self._note(mark, start, _BULLETS[mark.kind])
        end = self._places[mark.target]
        if start == end:
            return self._note(mark, start, self._lifelines[start] + _leftward(_shaft(mark.kind, 2)))
        left, length = min(start, end), abs(end - start) - 1
        arrow = _shaft(mark.kind, length - 2 * (mark.kind is Kind.STOPPED)).ljust(length)
        arrow = arrow if start < end else _leftward(arrow)
        label = f" {' '.join(mark.lines)} "
        if (spare := length - width(label)) >= 8:
            arrow = arrow[: spare // 2] + label + arrow[spare // 2 + width(label) :]
            return [self._over(left + 1, arrow, mark.kind)]
        above = wrapped(mark.lines, self._room - left - 2)
        labels = [self._over(left + 2, line, None) for line in above]
        return [*labels, self._over(left + 1, arrow, mark.kind)]

    def _note(self, mark: Mark, place: int, bullet: str) -> list[str]:
        first, *rest = wrapped(mark.lines, self._room - place - len(bullet) - 1)
        indent = self._lifelines[place] + " " * len(bullet)
        lines = [f"{bullet} {first}", *(indent + line for line in rest)]
        return [self._over(place, line, mark.kind) for line in lines]

    def _over(self, place: int, text: str, kind: Kind | None) -> str:
        """A row of lifelines, with this text on top."""
        rest = self._lifelines[place + width(text) :]
        if self._has_colour and kind in _COLOURS:
            text = f"\x1b[{_COLOURS[kind]}m{text}\x1b[0m"
        return self._lifelines[:place] + text + rest


def _shaft(kind: Kind, length: int) -> str:
    return _SHAFTS[kind] * (length - 1) + ("✗" if kind is Kind.STOPPED else "▶")


def _leftward(arrow: str) -> str:
    return arrow[::-1].replace("▶", "◀")

"""Draws a diagram with box-drawing characters.

Invariant: no word is lost. Text wraps to the room that it has, and covers other lanes if it must.
"""

from dialogsql.repl.display.text import width
from dialogsql.repl.trace.diagram import Diagram, Kind, Mark, wrapped

_NARROWEST_LANE = 10
_WIDEST_LANE = 44
_LEAST_ROOM = 22  # for text
_WIDEST_SESSION = 20
_SHAFTS = {Kind.MESSAGE: "─", Kind.SYSTEM_MESSAGE: "╌", Kind.NOTIFICATION: "═", Kind.STOPPED: "─"}
_BULLETS = {Kind.RECEIPT: "●", Kind.ACTION: "○", Kind.TROUBLE: "!"}
_COLOURS = {
    Kind.MESSAGE: "34",
    Kind.SYSTEM_MESSAGE: "36",
    Kind.NOTIFICATION: "35",
    Kind.STOPPED: "31",
    Kind.RECEIPT: "32",
    Kind.TROUBLE: "31",
}


def draw(diagram: Diagram, columns: int, *, has_colour: bool = False) -> str:
    lines = [] if diagram.notice is None else [diagram.notice]
    if diagram.lanes:
        lines += _Canvas(diagram, columns - 1, has_colour).lines()
    return "".join(line.rstrip() + "\n" for line in lines)


class _Canvas:
    def __init__(self, diagram: Diagram, columns: int, has_colour: bool) -> None:
        self._diagram = diagram
        self._has_colour = has_colour
        self._margin = 0  # holds the names of sessions
        if diagram.has_many_sessions:
            self._margin = min(max(width(mark.session) for mark in diagram.marks), _WIDEST_SESSION)
            self._margin += 2
        room, count = columns - self._margin, len(diagram.lanes)
        even = min(room // count, (room - _LEAST_ROOM - 2) // max(count - 1, 1))
        self._spacing = max(_NARROWEST_LANE, min(even, _WIDEST_LANE))
        self._places = {lane: index * self._spacing for index, lane in enumerate(diagram.lanes)}
        self._room = max(room, self._spacing * (count - 1) + _LEAST_ROOM + 2)
        self._lifelines = ("│" + " " * (self._spacing - 1)) * count

    def lines(self) -> list[str]:
        lines = [" " * self._margin + row for row in self._headings()]
        for mark in self._diagram.marks:
            rows = self._rows(mark)
            names = wrapped([mark.session], self._margin - 2) if self._margin else [""]
            rows += [self._lifelines] * (len(names) - len(rows))
            names += [""] * (len(rows) - len(names))
            lines += [
                _padded(name, self._margin) + row for name, row in zip(names, rows, strict=True)
            ]
        return lines

    def _headings(self) -> list[str]:
        """Side by side if the names fit between the lanes, or else one under another."""
        titles = [self._diagram.title(lane) for lane in self._places]
        kinds = [f"({lane.kind})" for lane in self._places]
        if max(map(width, titles)) < self._spacing:
            return [
                "".join(_padded(part, self._spacing) for part in row) for row in (titles, kinds)
            ]
        return [
            self._lifelines[:place] + line
            for place, title, kind in zip(self._places.values(), titles, kinds, strict=True)
            for line in wrapped([f"{title} {kind}"], self._room - place)
        ]

    def _rows(self, mark: Mark) -> list[str]:
        if mark.lane is None:
            last_lane = self._spacing * (len(self._places) - 1)
            return [f"┊┄┄ {mark.lines[0]} ┄┄".ljust(last_lane, "┄") + "┊"]
        start = self._places[mark.lane]
        if mark.target is None:
            return self._note(mark, start, _BULLETS[mark.kind])
        shaft = _SHAFTS[mark.kind]
        is_stopped = mark.kind is Kind.STOPPED
        end = self._places[mark.target]
        if start == end:
            return self._note(mark, start, f"│{'✗' if is_stopped else '◀'}{shaft}")
        left, length = min(start, end), abs(end - start) - 1
        if is_stopped:  # it falls short of the far lane
            arrow = (shaft * (length - 4) + "✗").ljust(length)
        else:
            arrow = shaft * (length - 1) + "▶"
        if end < start:
            arrow = arrow[::-1].replace("▶", "◀")
        room = length - 2 if length - 2 >= _LEAST_ROOM else self._room - left - 2
        labels = [self._over(left + 2, line, None) for line in wrapped(mark.lines, room)]
        return [*labels, self._over(left + 1, arrow, mark.kind)]

    def _note(self, mark: Mark, place: int, bullet: str) -> list[str]:
        first, *rest = wrapped(mark.lines, self._room - place - len(bullet) - 1)
        indent = "│" + " " * len(bullet)
        lines = [f"{bullet} {first}", *(indent + line for line in rest)]
        return [self._over(place, line, mark.kind) for line in lines]

    def _over(self, place: int, text: str, kind: Kind | None) -> str:
        """A row of lifelines, with this text on top."""
        rest = self._lifelines[place + width(text) :]
        if self._has_colour and kind in _COLOURS:
            text = f"\x1b[{_COLOURS[kind]}m{text}\x1b[0m"
        return self._lifelines[:place] + text + rest


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))

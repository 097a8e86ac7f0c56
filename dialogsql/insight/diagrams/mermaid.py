"""Writes a diagram as Mermaid's `sequenceDiagram`.

Invariant: users' text is only ever a label. Lanes get ids of our own, and each character that
could mean something to Mermaid, HTML or Markdown is written as an entity, such as `#59;`.
"""

import re
from collections.abc import Sequence

from dialogsql.insight.diagrams.diagram import Bar, Diagram, Kind, Span
from dialogsql.insight.text import wrapped

MAX_CHARACTERS = 50_000  # Mermaid's own default limit: it refuses longer text
_LABEL_COLUMNS = 60
_TITLE_COLUMNS = 48
# ASCII punctuation but for the harmless, and two characters that Mermaid uses as its own marks.
_UNSAFE = re.compile(r"""["#$%&*:;<>@\[\\\]^`{|}~\u00b6\ufb02]""")
# Each arrow, and how the legend describes its look.
_ARROWS = {
    Kind.MESSAGE: ("->>", "solid arrow"),
    Kind.SYSTEM_MESSAGE: ("-->>", "dotted arrow"),
    Kind.RECEIPT: ("--)", "dotted, open arrow"),
    Kind.NOTIFICATION: ("-)", "open arrow"),
    Kind.STOPPED: ("-x", "cross"),
    Kind.DEADLOCK: ("--x", "dotted, with a cross"),
}
_BARS = {Span.TRANSACTION: "bar on a session", Span.HOLD: "bar on a service"}


def write(diagram: Diagram) -> str:
    text = _whole(diagram)
    while _length_in_javascript(text) > MAX_CHARACTERS:
        diagram = diagram.without_first(len(diagram.marks) // 10 + 1)
        text = _whole(diagram)
    return text


def _whole(diagram: Diagram) -> str:
    ids = {lane: f"L{number}" for number, lane in enumerate(diagram.lanes, 1)}
    lines = []
    for lane, lane_id in ids.items():
        keyword = "actor" if lane.kind == "session" else "participant"
        title = _label([diagram.title(lane)], _TITLE_COLUMNS) or _escaped(" ")
        lines.append(f"{keyword} {lane_id} as {title}")
    if not ids:
        lines.append("participant L1 as dialogsql")
    all_lanes = f"L1,L{len(ids)}" if len(ids) > 1 else "L1"
    if diagram.notice is not None:
        lines.append(f"Note over {all_lanes}: {_label([diagram.notice])}")
    active: list[Bar] = []
    for mark in diagram.marks:
        label = _label(mark.lines)
        if mark.lane is None:
            lines.append(f"Note over {all_lanes}: {label}")
        elif mark.target is None:
            lines.append(f"Note right of {ids[mark.lane]}: {label}")
        else:
            lines.append(f"{ids[mark.lane]}{_ARROWS[mark.kind][0]}{ids[mark.target]}: {label}")
        bars = [bar for bar in mark.bars if bar.span in _BARS]
        lines += [f"deactivate {ids[bar.lane]}" for bar in active if bar not in bars]
        lines += [f"activate {ids[bar.lane]}" for bar in bars if bar not in active]
        active = bars
    lines += [f"deactivate {ids[bar.lane]}" for bar in active]  # or it would not be drawn
    looks: dict[Kind | Span, str] = {kind: look for kind, (_, look) in _ARROWS.items()}
    looks.update(_BARS.items())
    if legend := [f"{looks[each]} = {each.value}" for each in diagram.legend if each in looks]:
        lines.append(f"Note over {all_lanes}: {_label(['Legend', *legend])}")
    return "sequenceDiagram\n" + "".join(f"    {line}\n" for line in lines)


def _label(lines: Sequence[str], columns: int = _LABEL_COLUMNS) -> str:
    parts = wrapped(lines, columns)
    return "<br/>".join(_UNSAFE.sub(lambda found: _escaped(found[0]), part) for part in parts)


def _escaped(character: str) -> str:
    return f"#{ord(character)};"


def _length_in_javascript(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2

"""Writes a diagram as Mermaid's `sequenceDiagram`.

Invariant: users' text is only ever a label. Lanes get ids of our own, and each character that
could mean something to Mermaid, HTML or Markdown is written as an entity, such as `#59;`.
"""

import re
from collections.abc import Sequence

from dialogsql.repl.trace.diagram import Diagram, Kind, Mark, wrapped

MAX_CHARACTERS = 50_000  # Mermaid's own default limit: it refuses longer text
_LABEL_COLUMNS = 60
_TITLE_COLUMNS = 48
# ASCII punctuation but for the harmless, and two characters that Mermaid uses as its own marks.
_UNSAFE = re.compile(r"""["#$%&*:;<>@\[\\\]^`{|}~\u00b6\ufb02]""")
_ARROWS = {
    Kind.MESSAGE: "->>",
    Kind.SYSTEM_MESSAGE: "-->>",
    Kind.NOTIFICATION: "-)",
    Kind.STOPPED: "-x",
}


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
    names_sessions = diagram.has_many_sessions
    for mark in diagram.marks:
        label = _label(_lines_of(mark, names_sessions))
        if mark.lane is None:
            lines.append(f"Note over {all_lanes}: {label}")
        elif mark.target is None:
            lines.append(f"Note over {ids[mark.lane]}: {label}")
        else:
            lines.append(f"{ids[mark.lane]}{_ARROWS[mark.kind]}{ids[mark.target]}: {label}")
    return "sequenceDiagram\n" + "".join(f"    {line}\n" for line in lines)


def _lines_of(mark: Mark, names_sessions: bool) -> list[str]:
    return [*mark.lines, f"by {mark.session}"] if names_sessions and mark.session else [*mark.lines]


def _label(lines: Sequence[str], columns: int = _LABEL_COLUMNS) -> str:
    parts = wrapped(lines, columns)
    return "<br/>".join(_UNSAFE.sub(lambda found: _escaped(found[0]), part) for part in parts)


def _escaped(character: str) -> str:
    return f"#{ord(character)};"


def _length_in_javascript(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2

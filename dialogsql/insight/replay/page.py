"""Writes recordings as one HTML file that needs nothing else.

Invariant: users' text reaches the page only as JSON, which its script puts in text nodes, or as the
text of SVG elements. The page's policy lets no other script run, and nothing be fetched.
"""

import base64
import hashlib
import json
from collections.abc import Collection, Sequence
from html import escape
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import NamedTuple

from dialogsql.grammar.source import LINE_BREAK
from dialogsql.insight.diagrams import svg, svg_style
from dialogsql.insight.diagrams.diagram import Diagram
from dialogsql.insight.highlighting import pieces
from dialogsql.insight.replay.recording import Recording
from dialogsql.insight.text import printable, visible_lines

_LONGEST_COLOURED = 200_000  # characters


class Run(NamedTuple):
    recording: Recording
    number: int = 1  # of its outcome, on a page that has several
    summary: str = ""
    notes: Sequence[str] = ()
    is_bad: bool = False
    racing: Collection[object] = ()  # the tags of the frames that raced


def write(runs: Sequence[Run], verdict: Sequence[str] = ()) -> str:
    scripts = {name: text for run in runs for name, text in run.recording.scripts.items()}
    pictures = [_picture_of(run.recording) for run in runs]
    data = {
        "scripts": [[_shown_name(name), _lines_of(text)] for name, text in scripts.items()],
        "runs": [_data_of(*each, list(scripts)) for each in zip(runs, pictures, strict=True)],
        "verdict": [printable(each) for each in verdict],
    }
    title = ", ".join(map(_shown_name, scripts)) or "dialogsql"
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(_asset("page.html")).substitute(
        title=escape(title),
        script_hash=f"sha256-{digest}",
        style=_asset("page.css") + svg_style.style(),
        pictures="\n".join(
            f"<template>{parts.heading}{parts.body}{parts.legend}</template>"
            for parts, _ in pictures
        ),
        # With no "<" in it, nothing can end its element early.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
    )


def _picture_of(recording: Recording) -> tuple[svg.Parts, int]:
    """The drawing, and how many of the first marks it has no room for."""
    diagram = Diagram(list(recording.timeline.marks)[: recording.frames[-1].marks])
    return svg.draw_parts(diagram), diagram.left_out


def _data_of(run: Run, picture: tuple[svg.Parts, int], scripts: list[str]) -> dict[str, object]:
    recording, (parts, left_out) = run.recording, picture
    ends = [(0, 0)] * (left_out + 1) + parts.ends
    frames = [
        {
            "session": printable(frame.session),
            "caption": frame.caption,
            "script": scripts.index(frame.script) if frame.script else 0,
            "lines": frame.lines,
            "time": frame.time,
            "panels": frame.panels,
            "middle": ends[frame.marks][0],
            "bottom": ends[frame.marks][1],
            "outputs": frame.outputs,
            "races": frame.tag in run.racing,
        }
        for frame in recording.frames
    ]
    return {
        "number": run.number,
        "summary": printable(run.summary),
        "notes": [printable(each) for each in run.notes],
        "isBad": run.is_bad,
        "cut": recording.cut,
        "width": parts.width,
        "frames": frames,
        "panels": [
            [each.title, each.headings.split(", "), each.rows, each.is_cut]
            for each in recording.panels
        ],
        "outputs": recording.outputs,
    }


def _lines_of(text: str) -> list[list[tuple[str, str]]]:
    """Each line is a list of pieces to colour."""
    shown = "\n".join(visible_lines(LINE_BREAK.sub("\n", text).rstrip()))
    lines: list[list[tuple[str, str]]] = [[]]
    for kind, piece in pieces(shown) if len(shown) <= _LONGEST_COLOURED else [("", shown)]:
        for index, part in enumerate(piece.split("\n")):
            if index:
                lines.append([])
            if part:
                lines[-1].append((kind, printable(part)))
    return lines


def _shown_name(script: str) -> str:
    """The page may be handed out, so it does not tell where its files were."""
    return printable(PurePath(script).name)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")

"""Saves a diagram in the format that its file's name asks for."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dialogsql.insight.diagrams import mermaid, svg, terminal
from dialogsql.insight.diagrams.diagram import Diagram
from dialogsql.script.errors import ShellError
from dialogsql.script.files import file_error

_FORMATS: dict[str, Callable[[Diagram], str]] = {
    ".svg": svg.draw,
    ".mmd": mermaid.write,
    ".txt": partial(terminal.draw, columns=terminal.USUAL_COLUMNS),
}


def is_page(name: str) -> bool:
    return name.lower().endswith((".html", ".htm"))


def check_destination(name: str) -> None:
    path = Path(name)
    if path.suffix.lower() not in _FORMATS and not is_page(name):
        hint = "End the name with .html (a page to step through), .svg, .mmd (Mermaid) or .txt."
        raise ShellError(f'"{name}" does not say which format the diagram should have', hint)
    if not os.path.isdir(path.parent):
        raise ShellError(f'{name}: there is no folder "{path.parent}"')


def save(diagram: Diagram, name: str) -> None:
    check_destination(name)
    write_file(name, _FORMATS[Path(name).suffix.lower()](diagram))


def write_file(name: str, text: str) -> None:
    try:
        Path(name).write_text(text, encoding="utf-8", newline="\n")
    except (OSError, ValueError) as cause:
        raise file_error(name, cause) from None

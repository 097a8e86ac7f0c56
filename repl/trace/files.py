"""Saves a diagram in the format that its file's name asks for."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dialogsql.repl.script.files import file_error
from dialogsql.repl.signals import ShellError
from dialogsql.repl.trace import mermaid, svg, terminal
from dialogsql.repl.trace.diagram import Diagram

TEXT_COLUMNS = 100  # where no terminal sets the width

_FORMATS: dict[str, Callable[[Diagram], str]] = {
    ".svg": svg.draw,
    ".mmd": mermaid.write,
    ".txt": partial(terminal.draw, columns=TEXT_COLUMNS),
}


def check_destination(name: str) -> None:
    path = Path(name)
    if path.suffix.lower() not in _FORMATS:
        hint = "End the name with .svg, .mmd (Mermaid) or .txt."
        raise ShellError(f'"{name}" does not say which format the diagram should have', hint)
    if not os.path.isdir(path.parent):
        raise ShellError(f'{name}: there is no folder "{path.parent}"')


def save(diagram: Diagram, name: str) -> None:
    check_destination(name)
    path = Path(name)
    text = _FORMATS[path.suffix.lower()](diagram)
    try:
        path.write_text(text, encoding="utf-8", newline="\n")
    except (OSError, ValueError) as cause:
        raise file_error(name, cause) from None

"""The user's own editor and pager: the only programs that the shell ever starts."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from dialogsql.script.errors import ShellError
from dialogsql.script.files import file_error, read_script

# Calls a function that needs the terminal to itself.
WithTerminal = Callable[[Callable[[], None]], None]

_IS_WINDOWS = os.name == "nt"
_NOT_FOUND = 127  # what a POSIX shell exits with when there is no such program


def edit_text(text: str, with_terminal: WithTerminal) -> str | None:
    try:
        with tempfile.TemporaryDirectory(prefix="dialogsql-") as folder:
            path = Path(folder, "query.sql")
            path.write_text(text + "\n", "utf-8")
            os.utime(path, (0, 0))  # so that saving shows, however quickly it is done
            return edit_file(str(path), None, with_terminal)
    except OSError as cause:
        raise file_error("the temporary file for the editor", cause) from None


def edit_file(path: str, encoding: str | None, with_terminal: WithTerminal) -> str | None:
    """The text that was saved. Leaving the editor without saving runs nothing, as in psql."""
    editor = _setting("PSQL_EDITOR", "EDITOR", "VISUAL") or ("notepad" if _IS_WINDOWS else "vi")
    quoted_path = subprocess.list2cmdline([path]) if _IS_WINDOWS else shlex.quote(path)

    def run_editor() -> None:
        if status := subprocess.call(f"{editor} {quoted_path}", shell=True):
            hint = "Set PSQL_EDITOR or EDITOR to choose another."
            raise ShellError(f'the editor "{editor}" failed with status {status}', hint)

    before = _saved_at(path)
    with_terminal(run_editor)
    return None if _saved_at(path) == before else read_script(path, encoding)


def page(text: str) -> bool:
    """False means that there is no pager, and the text is still to be shown."""
    pager = _setting("PSQL_PAGER", "PAGER")
    if pager is None:
        pager = "less" if shutil.which("less") else "more"
    if not pager.strip():
        return False
    environment = {"LESS": "-FSX", **os.environ}
    run = subprocess.run(
        pager, shell=True, input=text, text=True, errors="replace", env=environment
    )
    return run.returncode != _NOT_FOUND


def _setting(*names: str) -> str | None:
    return next((os.environ[name] for name in names if name in os.environ), None)


def _saved_at(path: str) -> float | None:
    return os.path.getmtime(path) if os.path.exists(path) else None

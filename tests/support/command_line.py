"""Runs the `dialogsql` command in this process, which is far quicker than starting one."""

import io
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from dialogsql.repl.main import main


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run_cli(*arguments, stdin="", folder=".", environment=None):
    """`stdin` is text or bytes. The user's own rc file is never read."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        chdir(folder),
        patch.dict(os.environ, {"DIALOGSQLRC": os.devnull, **(environment or {})}),
        patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, stdout.getvalue(), stderr.getvalue())

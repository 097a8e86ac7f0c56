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


def run_cli(*arguments, stdin="", folder=".", environment=None, has_planted_bug=False):
    """`stdin` is text or bytes. An internal error fails the test. No rc file of the user's runs."""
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
    outcome = Outcome(status, stdout.getvalue(), stderr.getvalue())
    if not has_planted_bug and "internal error" in outcome.stdout + outcome.stderr:
        raise AssertionError(f"{arguments} met a bug:\n{stdin!s}\n{outcome.stderr}")
    return outcome

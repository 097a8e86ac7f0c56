"""The command that replays an order, with every flag that the order depends on."""

import os
import shlex
import subprocess

from dialogsql.engine.instance import Config
from dialogsql.explorer.programs import DEFAULT_SEED, DISPLAY_VARIABLES, Program
from dialogsql.script.files import STANDARD_INPUT

_UNSAVED = "FILE"


def replay_command(program: Program, token: str) -> str:
    config, usual = program.config, Config()
    words = ["dialogsql", "--replay", token]
    for flag, value, default in (
        ("--seed", config.seed, DEFAULT_SEED),
        ("--dialect", config.dialect, usual.dialect),
        ("--notify-queue-pages", config.notify_queue_pages, usual.notify_queue_pages),
        ("--system-names", "manual" if config.manual_names else None, None),
        ("--dbname", program.database, "master"),
        ("--encoding", program.encoding, None),
    ):
        words += [flag, str(value)] if value != default else []
    words += ["--strict"] if config.strict else []
    for name, text in program.variables:
        words += ["-v", f"{name}={text}"] if name not in DISPLAY_VARIABLES else []
    for content, file, pastes, _ in program.texts:
        is_saved = file not in (None, STANDARD_INPUT)
        words += [file if file and is_saved else _UNSAVED] if pastes else ["-c", content]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f"{command}  (with the script saved as {_UNSAVED})" if _UNSAVED in words else command

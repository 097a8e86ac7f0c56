"""Commands that change how results look and where they go."""

import os

from dialogsql.script.commands.table import command
from dialogsql.script.display.console import Channel
from dialogsql.script.display.options import REPLIES
from dialogsql.script.errors import ShellError
from dialogsql.script.files import file_error
from dialogsql.script.shell import Shell
from dialogsql.script.variables import read_boolean, read_choice

_SWITCH = ("on", "off")


@command(r"\pset", "[OPTION [VALUE]]", "set a display option, or list all", completes="option")
def pset(shell: Shell, name: str | None = None, value: str | None = None) -> None:
    options = shell.printer.options
    if name is not None:
        shell.printer.reply(options.change(name, value))
        return
    for option, reply in REPLIES.items():
        shown = options.shown(option)
        shell.printer.say(f"{option:24} {repr(shown) if chr(34) in reply else shown}")


@command(r"\a", "", "switch between aligned and unaligned")
def toggle_alignment(shell: Shell) -> None:
    is_aligned = shell.printer.options.format in ("aligned", "rich")
    usual = "rich" if shell.printer.console.out.is_terminal else "aligned"
    pset(shell, "format", "unaligned" if is_aligned else usual)


@command(r"\t", "[on | off]", "show rows only", completes=_SWITCH)
def tuples_only(shell: Shell, value: str | None = None) -> None:
    pset(shell, "tuples_only", value)


@command(r"\x", "[on | off | auto]", "show each row as a record", completes=(*_SWITCH, "auto"))
def expanded(shell: Shell, value: str | None = None) -> None:
    pset(shell, "expanded", value)


@command(r"\f", "[TEXT]", "set the separator of unaligned fields")
def field_separator(shell: Shell, value: str | None = None) -> None:
    pset(shell, "fieldsep", value)


@command(r"\C", "[TEXT]", "set or remove the title of tables")
def title(shell: Shell, value: str | None = None) -> None:
    pset(shell, "title", value)


@command(r"\timing", "[on | off]", "show how long each statement takes", completes=_SWITCH)
def timing(shell: Shell, value: str | None = None) -> None:
    printer = shell.printer
    printer.is_timing = not printer.is_timing if value is None else read_boolean(value, "\\timing")
    printer.reply(f"Timing is {'on' if printer.is_timing else 'off'}.")


@command(r"\o, \out", "[FILE]", "send results to a file, or back here", completes="file")
def redirect(shell: Shell, path: str | None = None) -> None:
    shell.printer.console.redirect(None if path is None else open_output(path))


def open_output(path: str) -> Channel:
    if path.startswith("|"):
        hint = "Pipe the output of dialogsql itself."
        raise ShellError("sending results to a program is not supported", hint)
    try:
        return Channel(
            open(os.path.expanduser(path), "w", encoding="utf-8", errors="backslashreplace")
        )
    except (OSError, ValueError) as cause:
        raise file_error(path, cause) from None


@command(r"\keys", "[emacs | vi]", "choose the editing keys", completes=("emacs", "vi"))
def keys(shell: Shell, mode: str | None = None) -> None:
    if mode is not None:
        shell.edit_mode = read_choice(mode, ("emacs", "vi"), "\\keys")
    shell.printer.reply(f"Editing keys are those of {shell.edit_mode}.")

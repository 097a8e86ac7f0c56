"""Commands that steer a script: variables, messages, included files and conditions."""

import os

from dialogsql.script.commands.table import Before, command
from dialogsql.script.display.console import Channel
from dialogsql.script.errors import Quit
from dialogsql.script.files import read_script
from dialogsql.script.shell import Shell
from dialogsql.script.variables import read_boolean, read_choice


@command(r"\set", "[NAME [VALUE...]]", "set a variable, or list all", completes="shell_variable")
def set_variable(shell: Shell, name: str | None = None, *parts: str) -> None:
    if name is not None:
        shell.variables.set(name, "".join(parts))
        return
    for known, value in shell.variables.all().items():
        shell.printer.say(f"{known} = '{value}'")


@command(r"\unset", "NAME", "remove a variable", completes="shell_variable")
def unset_variable(shell: Shell, name: str) -> None:
    shell.variables.unset(name)


@command(r"\echo", "[-n] [TEXT...]", "write to standard output (-n: with no line break)")
def echo(shell: Shell, *words: str) -> None:
    _write(shell, shell.printer.prose(shell.printer.console.out), words)


@command(r"\qecho", "[-n] [TEXT...]", "write to where results go")
def echo_to_results(shell: Shell, *words: str) -> None:
    _write(shell, shell.printer.console.results, words)


@command(r"\warn", "[-n] [TEXT...]", "write to standard error")
def warn(shell: Shell, *words: str) -> None:
    _write(shell, shell.printer.console.err, words)


def _write(shell: Shell, channel: Channel, words: tuple[str, ...]) -> None:
    text = " ".join(words[1:]) if words[:1] == ("-n",) else " ".join(words) + "\n"
    shell.printer.console.write(channel, text)


@command(r"\i, \include", "FILE", "run a file", before=Before.START, completes="file")
def include(shell: Shell, path: str) -> None:
    shell.run_file(os.path.expanduser(path.rstrip(";")))


@command(
    r"\ir, \include_relative",
    "FILE",
    "run a file that is beside the current script",
    before=Before.START,
    completes="file",
)
def include_relative(shell: Shell, path: str) -> None:
    shell.run_file(beside(shell.input.file, os.path.expanduser(path.rstrip(";"))))


def beside(script: str | None, path: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(script or ""), path))


@command(r"\if", "BOOLEAN", "run what follows only if true", is_conditional=True)
def if_(shell: Shell, *words: str) -> None:
    line = shell.input.splitter.line_number
    shell.input.branches.begin(line, lambda: read_boolean(" ".join(words), "\\if expression"))


@command(r"\elif", "BOOLEAN", "another branch", is_conditional=True)
def elif_(shell: Shell, *words: str) -> None:
    branches = shell.input.branches
    branches.next_branch("\\elif", lambda: read_boolean(" ".join(words), "\\elif expression"))


@command(r"\else", "", "the last branch", is_conditional=True)
def else_(shell: Shell, *comment: str) -> None:
    shell.input.branches.last_branch()


@command(r"\endif", "", "end the branches", is_conditional=True)
def end_if(shell: Shell, *comment: str) -> None:
    shell.input.branches.end()


@command(r"\q, \quit, :quit, :exit", "", "quit")
def quit_(shell: Shell) -> None:
    raise Quit


@command(":setvar", "NAME [VALUE]", "sqlcmd's \\set, pasted by $(NAME)", before=Before.NOTHING)
def set_sqlcmd_variable(shell: Shell, name: str, value: str | None = None) -> None:
    name = shell.variables.sqlcmd_spelling(name)
    if value is None:
        shell.variables.unset(name)
    else:
        shell.variables.set(name, value)


@command(":r", "FILE", "sqlcmd's \\i", before=Before.START, completes="file")
def read_into_batch(shell: Shell, path: str) -> None:
    path = sqlcmd_path(shell.input.file, path)
    if shell.input.splitter.text:  # inside an unfinished statement, such as a block
        shell.feed_in_place(read_script(path, shell.encoding), path)
    else:
        shell.run_file(path)


def sqlcmd_path(script: str | None, path: str) -> str:
    """These paths are written for Windows, by someone who ran the script from its own folder."""
    path = path.replace("\\", os.sep)
    neighbour = beside(script, path)
    return neighbour if os.path.exists(neighbour) and not os.path.exists(path) else path


@command(":on error", "exit | ignore", "sqlcmd's ON_ERROR_STOP", before=Before.NOTHING)
def on_error(shell: Shell, action: str) -> None:
    stops = read_choice(action.rstrip(";"), ("exit", "ignore"), ":on error") == "exit"
    shell.variables.set("ON_ERROR_STOP", "on" if stops else "off")

"""Commands that open, close and switch sessions, and that move the clock."""

import re

from dialogsql.engine.clock import MILLISECOND, MINUTE, SECOND
from dialogsql.engine.errors import SqlError
from dialogsql.insight.catalog import unquoted_name
from dialogsql.interpreter.connection import DIALECT_NAMES, Connection
from dialogsql.script.commands.table import Before, command
from dialogsql.script.errors import ShellError, StopInput
from dialogsql.script.shell import Shell

_DURATION = re.compile(r"(\d{1,15}(?:\.\d*)?|\.\d+) ?(us|ms|s|m|min|h|d|)")
_UNITS = {"us": 1, "ms": MILLISECOND, "": SECOND, "s": SECOND, "m": MINUTE, "min": MINUTE}
_UNITS |= {"h": 60 * MINUTE, "d": 24 * 60 * MINUTE}
_LAST_MOMENT = 253_370_764_800 * SECOND  # the start of the year 9999


@command(
    r"\session",
    "[close] NAME",
    "switch to a session, new or old; or close one",
    before=Before.START,
    completes="session",
)
def session(shell: Shell, name: str | None = None, closed: str | None = None) -> None:
    runner = shell.runner
    if name is None:
        shell.printer.say(f"You are in {runner.current.client}.")
    elif name == "close":
        _close(shell, closed)
    elif closed is not None:
        raise ShellError(f'\\session: extra argument "{closed}"', "Quote a name that has spaces.")
    else:
        left = runner.current
        if unquoted_name(name) != left.name:
            runner.sequels.look_now(left)
        runner.switch(unquoted_name(name))
        is_told = shell.is_typed or (shell.stepper is not None and shell.stepper.says_who_waits)
        if left.wait and left is not runner.current and not is_told:
            shell.printer.remark(f"NOTICE:  waiting for {left.wait}\n", left.name)
        if shell.is_typed:
            shell.printer.reply(f"You are now in {runner.current.client}.")


def _close(shell: Shell, name: str | None) -> None:
    if name is None:
        raise ShellError("\\session close: missing required argument", "Name the session.")
    closed = _named_session(shell, name)
    if closed is shell.runner.current:
        message = f'cannot close "{closed.name}", which is the current session'
        raise ShellError(message, "Switch to another first, or use \\c to connect it afresh.")
    shell.runner.sequels.look_now(shell.runner.current)
    shell.tracing.note_step(f"Session {closed.name} is closed.")
    shell.runner.close(closed)


def _named_session(shell: Shell, word: str) -> Connection:
    name = unquoted_name(word)
    # Activated procedures and other clients have sessions too, and the shell's own come first.
    others = shell.runner.server.connections.values()
    sessions = {each.name: each for each in others} | shell.runner.sessions
    if name not in sessions:
        known = ", ".join(sessions)
        raise ShellError(f'there is no session "{name}"', f"The open sessions are: {known}.")
    return sessions[name]


@command(
    r"\cancel",
    "[NAME]",
    "stop the statement that a session is running",
    before=Before.START,
    completes="session",
)
def cancel(shell: Shell, name: str | None = None) -> None:
    target = shell.runner.current if name is None else _named_session(shell, name)
    if not target.is_busy:
        raise ShellError(f'session "{target.name}" is running nothing')
    shell.runner.sequels.look_now(shell.runner.current)
    shell.tracing.note_step(f"The statement of session {target.name} is canceled.")
    target.cancel()
    shell.runner.settle()


@command(
    r"\wait",
    "[NAME]",
    "wait until a session's statement ends",
    before=Before.START,
    completes="session",
)
def wait(shell: Shell, name: str | None = None) -> None:
    target = shell.runner.current if name is None else _named_session(shell, name)
    shell.runner.left_running.discard(target.task)
    shell.runner.wait(target)


@command(r"\c, \connect", "[DATABASE]", "connect this session afresh", completes="database")
def connect(shell: Shell, database: str = "-") -> None:
    runner = shell.runner
    wanted = runner.current.database.name if database == "-" else unquoted_name(database)
    shell.tracing.note_step(f"Session {runner.current.name} connects afresh.")
    try:
        runner.reconnect(wanted)
    except SqlError as cause:
        shell.report(ShellError(f"\\connect: {cause.message}", cause.hint))
        raise StopInput from None  # the rest would run in the wrong database
    name = runner.current.database.name
    shell.printer.reply(f'You are now connected to database "{name}" as user "dbo".')


@command(
    r"\dialect",
    "[auto|tsql|postgres]",
    "show or set how this session reads SQL",
    completes=DIALECT_NAMES,
)
def dialect(shell: Shell, name: str | None = None) -> None:
    session = shell.runner.current
    if name is None:
        shell.printer.say(f"The dialect is {session.dialect}.")
    else:
        session.set_dialect(dialect_name(name))
        shell.printer.reply(f"The dialect is now {session.dialect}.")


def dialect_name(word: str) -> str:
    name = word.rstrip(";").lower()
    if name not in DIALECT_NAMES:
        hint = f"The dialects are: {', '.join(DIALECT_NAMES)}."
        raise ShellError(f'\\dialect: there is no dialect "{word}"', hint)
    return name


@command(r"\sleep", "5s", "move the clock forward at once (ms, s, m or h)")
def sleep(shell: Shell, amount: str, unit: str = "") -> None:
    text = f"{amount} {unit}".strip().rstrip(";")
    found = _DURATION.fullmatch(text.lower())
    if found is None:
        raise ShellError(f'\\sleep: "{text}" is not a duration', "Write 500ms, 5s, 2m or 1h.")
    duration = round(float(found[1]) * _UNITS[found[2]])
    if shell.runner.server.engine.clock.now() + duration >= _LAST_MOMENT:
        raise ShellError(f"\\sleep: {text} would take the clock past the year 9998")
    shell.runner.sleep(duration)


@command(r"\reset", "", "drop everything and start a fresh instance", before=Before.START)
def reset(shell: Shell) -> None:
    shell.runner.sequels.look_now(shell.runner.current)
    shell.reset()
    shell.printer.reply("This is a fresh instance.")


@command(r"\conninfo", "", "say which session and database this is", before=Before.LOOK)
def connection_info(shell: Shell) -> None:
    session = shell.runner.current
    shell.printer.say(
        f'You are connected to database "{session.database.name}" as user "dbo", '
        f"in {session.client}. The instance is in memory, and the dialect is {session.dialect}."
    )


@command(r"\back", "[N]", "go back a step, or N, in a lesson or --step", before=Before.GLANCE)
def back(shell: Shell, steps: str = "1") -> None:
    if shell.stepper is None or not shell.is_typed:
        hint = "Start with dialogsql --step FILE or dialogsql --lesson NAME."
        raise ShellError("\\back can only be typed between steps", hint)
    shell.stepper.go_back(number_of_steps(steps))


def number_of_steps(word: str) -> int:
    digits = word.rstrip(";")
    if not digits.isdecimal() or len(digits) > 9 or not int(digits):
        raise ShellError(f'\\back: "{word}" is not a number of steps')
    return int(digits)

"""The command that says what is stuck."""

from dialogsql.insight.catalog import unquoted_name
from dialogsql.interpreter.connection import Connection
from dialogsql.script.commands.table import Before, command
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell


@command(
    r"\why",
    "[NAME | HANDLE]",
    "what is stuck: anywhere, or in a queue or dialog",
    before=Before.ASK,
    completes="queue",
)
def why(shell: Shell, word: str = "") -> None:
    from dialogsql.insight.hints.why import explain_one, explain_with_notes

    watcher, reader = shell.hinting.watcher, shell.runner.current.transaction
    name = unquoted_name(word)
    if name.startswith("@"):
        name = _value_of(name, shell.runner.current)
    is_named = bool(word.rstrip(";"))
    shell.printer.say(
        explain_one(watcher, reader, name) if is_named else explain_with_notes(watcher, reader)
    )


def _value_of(variable: str, session: Connection) -> str:
    found = session.variables().get(variable.lower())
    if found is None or found.type is None:
        raise ShellError(f"\\why: variable {variable} is not declared", "\\variables lists them.")
    value = found.value
    if not isinstance(value, str):
        raise ShellError(f"\\why: {variable} is {'NULL' if value is None else 'not a handle'}")
    return value

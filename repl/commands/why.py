"""The command that says what is stuck."""

from dialogsql.repl.commands.table import Before, command
from dialogsql.repl.shell import Shell


@command(
    r"\why",
    "[NAME | HANDLE]",
    "what is stuck: anywhere, or in a queue or dialog",
    before=Before.START,
    completes="queue",
)
def why(shell: Shell, word: str = "") -> None:
    from dialogsql.repl.hints.why import explain, explain_one

    # A wait that ends by itself is sat out. Any other may be just what is being asked about.
    task = shell.runner.current.task
    if task is not None and (task.wait is None or task.wait.deadline is not None):
        shell.runner.wait()
    watcher, session = shell.hinting.watcher, shell.runner.current
    word = word.rstrip(";")
    shell.printer.say(explain_one(watcher, session, word) if word else explain(watcher, session))

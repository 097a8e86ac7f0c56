"""Commands that show what the broker did. What they draw with is loaded only when they run."""

import os
import shutil

from dialogsql.repl.commands.table import command
from dialogsql.repl.script.variables import read_boolean
from dialogsql.repl.shell import Shell


@command(r"\trace", "[on | off]", "show each event as it happens", completes=("on", "off"))
def trace(shell: Shell, setting: str | None = None) -> None:
    is_on = shell.tracing.trace is None
    if setting is not None:
        is_on = read_boolean(setting.rstrip(";"), "\\trace")
    shell.tracing.switch_trace(is_on)
    shell.printer.reply(f"Trace is {'on' if is_on else 'off'}.")


@command(
    r"\diagram",
    "[FILE | clear]",
    "draw the history, or save it as .svg, .mmd or .txt",
    completes="file",
)
def diagram(shell: Shell, name: str | None = None) -> None:
    from dialogsql.repl.trace import files, terminal

    recorder = shell.tracing.record()
    if name is None:
        channel = shell.printer.console.results
        columns = shutil.get_terminal_size().columns if channel.is_terminal else files.TEXT_COLUMNS
        text = terminal.draw(recorder.diagram(), columns, has_colour=channel.has_colour)
        shell.printer.console.write_styled(channel, text, may_page=shell.is_typed)
    elif (name := name.rstrip(";")) == "clear":
        recorder.clear()
        shell.printer.reply("The next diagram starts here.")
    else:
        files.save(recorder.diagram(), os.path.expanduser(name))
        shell.printer.reply(f"Wrote {name}.")

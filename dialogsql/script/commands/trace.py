"""Commands that show what the broker did. What they draw with is loaded only when they run."""

import os

from dialogsql.script.commands.table import Before, command
from dialogsql.script.shell import Shell
from dialogsql.script.variables import read_boolean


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
    "draw the history, or save it: .svg .html .mmd .txt",
    before=Before.LOOK,
    completes="file",
)
def diagram(shell: Shell, name: str | None = None) -> None:
    timeline = shell.tracing.record().timeline
    if name is None:
        shell.printer.diagram(timeline.diagram(), may_page=shell.is_typed)
    elif (name := name.rstrip(";")) == "clear":
        timeline.clear()
        shell.printer.reply("The next diagram starts here.")
    else:
        shell.tracing.save(os.path.expanduser(name))
        shell.printer.reply(f"Wrote {name}.")

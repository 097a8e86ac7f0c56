"""Help on the shell's commands, on statements and on functions."""

from textwrap import fill

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.interpreter.functions.registry import TABLES
from dialogsql.repl.commands.table import SECTIONS, all_commands, command
from dialogsql.repl.commands.topics import TOPICS
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import ShellError

_USAGE_COLUMNS = 27
_SYNONYMS = {"COMMIT": "BEGIN TRANSACTION", "ROLLBACK": "BEGIN TRANSACTION"}
_SYNONYMS |= {"DROP EVENT NOTIFICATION": "CREATE EVENT NOTIFICATION"}
_SYNONYMS |= {"BEGIN DIALOG CONVERSATION": "BEGIN DIALOG", "SEND ON CONVERSATION": "SEND"}
_SYNONYMS |= {"CREATE FUNCTION": "CREATE TRIGGER"}
_KEYS = """\
Keys
  Enter                      run, after ; or GO (Alt-Enter: only a new line)
  Tab, Right, Ctrl-R         complete; take the suggestion; search the history
  Ctrl-C                     clear the line, or cancel the statement
  Ctrl-Z                     leave a statement waiting, and get the prompt back"""
_FIRST_STEPS = """\
Type SQL and end it with ; to run it. GO ends a batch and forgets its variables.
  \\h    the statements, each with an example (try \\h SEND)
  \\?    the shell's commands and keys
  \\d    what exists so far
  \\q    quit"""


@command(r"\?", "", "list these commands")
def list_commands(shell: Shell, *ignored_topic: str) -> None:
    definitions = [each for name, each in all_commands().items() if name == each.names[0]]
    lines = []
    for section in SECTIONS.values():
        lines.append(section)
        for each in definitions:
            if each.section == section:
                usage = f"{each.names[0]} {each.usage}"
                lines.append(f"  {usage:{_USAGE_COLUMNS - 1}} {each.summary}")
        lines.append("")
    shell.printer.page("\n".join([*lines, _KEYS]))


@command(r"\h, \help", "[NAME]", "show a statement or function, with an example", completes="topic")
def explain(shell: Shell, *words: str) -> None:
    wanted = " ".join(words).upper().rstrip(";")
    if not wanted:
        names = fill(", ".join(name.replace(" ", "_") for name in sorted(TOPICS)), 78)
        shell.printer.page(f"Available help:\n{names.replace('_', ' ')}\nand every function.")
        return
    wanted = _SYNONYMS.get(wanted, wanted)
    names_found = [wanted] if wanted in TOPICS else [name for name in TOPICS if wanted in name]
    function = _function_help(wanted)
    if function is None and not names_found:
        hint = did_you_mean(wanted, TOPICS) or "\\h alone lists the statements."
        raise ShellError(f'no help available for "{" ".join(words)}"', hint)
    shell.printer.page(function or "\n\n".join(map(_statement_help, names_found)))


@command(r"\intro", "", "say what to type first (also plain help)")
def introduce(shell: Shell) -> None:
    shell.printer.say(_FIRST_STEPS)


def _statement_help(name: str) -> str:
    topic = TOPICS[name]
    return f"{_entry(name, topic.description, topic.syntax)}\n\nExample:\n{topic.example}\n"


def _function_help(name: str) -> str | None:
    for table in TABLES:
        if function := table.find(name):
            return _entry(function.name, function.help, function.signature)
    return None


def _entry(name: str, description: str, syntax: str) -> str:
    described = fill(f"Description: {description}", 79, subsequent_indent=" " * 13)
    return f"Command:     {name}\n{described}\nSyntax:\n{syntax}"

"""Help on the shell's commands, on statements and on functions."""

from textwrap import fill

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.interpreter.inspection import function_help
from dialogsql.script.commands.concepts import CONCEPTS, Concept, find_concept
from dialogsql.script.commands.table import SECTIONS, Before, all_commands, command
from dialogsql.script.commands.topics import TOPICS
from dialogsql.script.display import messages
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell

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
  \\q    quit
For a guided start, quit and run: dialogsql --lesson first-dialog"""


@command(r"\?", "", "list these commands", before=Before.LOOK)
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


@command(
    r"\h, \help",
    "[NAME]",
    "explain a statement, a function or an idea",
    completes="topic",
    before=Before.LOOK,
)
def explain(shell: Shell, *words: str) -> None:
    wanted = " ".join(words).upper().rstrip(";")
    if not wanted:
        names = fill(", ".join(name.replace(" ", "_") for name in sorted(TOPICS)), 78)
        ideas = fill(f"Ideas: {', '.join(map(_name_of, CONCEPTS))}", 78)
        listed = f"Available help:\n{names.replace('_', ' ')}\nand every function."
        shell.printer.page(f"{listed}\n\n{ideas}")
        return
    wanted = _SYNONYMS.get(wanted, wanted)
    names_found = [wanted] if wanted in TOPICS else [name for name in TOPICS if wanted in name]
    function = function_help(wanted)
    if function is None and wanted not in TOPICS and (concept := find_concept(wanted)):
        explained = [fill(concept.explanation, 79), fill(f"See also {concept.more}.", 79)]
        shell.printer.page("\n\n".join([*explained, *map(_statement_help, names_found)]))
        return
    if function is None and not names_found:
        hint = (
            did_you_mean(wanted, [*TOPICS, *map(_name_of, CONCEPTS)])
            or "\\h alone lists the statements."
        )
        raise ShellError(f'no help available for "{" ".join(words)}"', hint)
    entries = [_entry(*function)] if function else map(_statement_help, names_found)
    shell.printer.page("\n\n".join(entries))


@command(r"\intro", "", "say what to type first (also plain help)", before=Before.LOOK)
def introduce(shell: Shell) -> None:
    shell.printer.say(_FIRST_STEPS)


def _name_of(concept: Concept) -> str:
    return concept.words.partition(",")[0]


def _statement_help(name: str) -> str:
    topic = TOPICS[name]
    return f"{_entry(name, topic.description, topic.syntax)}\n\nExample:\n{topic.example}\n"


def _entry(name: str, description: str, syntax: str) -> str:
    described = fill(f"Description: {description}", 79, subsequent_indent=" " * 13)
    return f"Command:     {name}\n{described}\nSyntax:\n{syntax}"


@command(r"\errverbose", "", "show the latest error in full", before=Before.LOOK)
def last_error(shell: Shell) -> None:
    if (error := shell.runner.last_error) is None:
        shell.printer.say("There is no previous error.")
    else:
        shell.printer.remark(messages.error_text(error, "verbose"))

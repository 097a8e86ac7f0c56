"""What could come next. The grammar says which kinds of word fit, and the catalog has the names.

All here is plain values, so that it can be tested without a terminal.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, bracketed
from dialogsql.grammar import editing
from dialogsql.grammar.completion import Expected, expected
from dialogsql.insight.catalog import unquoted_name
from dialogsql.repl.prompt.entry import unsent
from dialogsql.repl.prompt.names import Name, columns_in_reach, names_of
from dialogsql.script.commands.table import all_commands
from dialogsql.script.commands.topics import TOPICS
from dialogsql.script.display.options import FORMATS, REPLIES
from dialogsql.script.shell import Shell
from dialogsql.script.splitter import Command, Splitter, lines_of

_MOST_SUGGESTIONS = 200
_LAST_WORD = re.compile(r"(?:'[^']*'?|\S)*$")
_PASTED_VARIABLE = re.compile(r"""(?<![\w:]):['"]?(\w+)$""")
_AS_THEY_ARE = ("variable", "function", "type")


class Suggestion(NamedTuple):
    text: str
    replaces: int  # how many characters before the cursor
    kind: str


def suggest(shell: Shell, before: str, after: str = "") -> list[Suggestion]:
    if command := _command_being_typed(before):
        found = _for_command(shell, command)
    elif variable := _PASTED_VARIABLE.search(before[-200:]):
        found = _starting_with(variable[1], shell.variables.all(), "variable")
    else:
        found = _for_sql(shell, unsent(before, shell.variables).sql, after)
    return list(dict.fromkeys(found))[:_MOST_SUGGESTIONS]


def _command_being_typed(before: str) -> Command | None:
    splitter = Splitter()
    last = None
    for line in lines_of(before):
        for item in splitter.feed(line):
            last = item
    if isinstance(last, Command) and before.endswith(last.name + last.arguments):
        return last
    return None


def _for_command(shell: Shell, command: Command) -> Iterable[Suggestion]:
    commands = all_commands()
    if not command.arguments:
        return [
            Suggestion(name, len(command.name), commands[name].summary)
            for name in sorted(commands)
            if name.startswith(command.name)
        ]
    kind = commands[command.name].completes if command.name in commands else ()
    last_word = _LAST_WORD.search(command.arguments)
    word = last_word[0] if last_word else ""
    earlier = command.arguments.removesuffix(word).split()
    match kind:
        case "topic":
            return _starting_with(command.arguments.lstrip(), sorted(TOPICS), "")
        case "option" if earlier == ["format"]:
            return _starting_with(word, FORMATS, "format")
        case _ if earlier and earlier != ["close"]:
            return []
        case "option":
            return _starting_with(word, REPLIES, kind)
        case "file":
            return _files(word)
        case "session":
            return _starting_with(word, map(_as_argument, shell.runner.sessions), kind)
        case "shell_variable":
            return _starting_with(word, shell.variables.all(), "variable")
        case str():
            names = _best_first(word.strip("'"), names_of(shell.runner.current, kind))
            return [Suggestion(_as_argument(".".join(_parts(n))), len(word), n.kind) for n in names]
    return _starting_with(word, kind, "")


def _files(word: str) -> Iterator[Suggestion]:
    folder, start = os.path.split(word.strip("'"))
    try:
        entries = sorted(os.scandir(os.path.expanduser(folder or ".")), key=lambda each: each.name)
    except (OSError, ValueError):
        return
    for each in entries:
        if each.name.startswith(start) and (start or not each.name.startswith(".")):
            path = os.path.join(folder, each.name).replace(os.sep, "/")
            yield Suggestion(_as_argument(path + "/" * os.path.isdir(each.path)), len(word), "")


def _for_sql(shell: Shell, before: str, after: str) -> Iterator[Suggestion]:
    session = shell.runner.current
    fits = expected(before)
    names = []
    for kind in sorted(fits.names):
        if kind == "column":
            names += columns_in_reach(session, before + after, fits.qualifier)
        elif kind == "variable":
            names += [Name(name, kind) for name in re.findall(r"@\w+", before[: -len(fits.prefix)])]
        names += _qualified_as_typed(names_of(session, kind), fits)
    typed = fits.prefix.removeprefix("N'").lstrip("[\"'")
    names.sort(key=lambda name: name.kind == "function")
    chosen = _best_first(unquoted_name(typed), names)
    yield from (
        Suggestion(_as_sql(name, fits.prefix), len(fits.prefix), name.kind.replace("_", " "))
        for name in chosen
        if name.kind != "function"
    )
    case = str.lower if fits.prefix.islower() else str.upper
    if not fits.qualifier:
        yield from _starting_with(fits.prefix, map(case, sorted(fits.keywords)), "")
    functions = (case(name.text) for name in chosen if name.kind == "function")
    yield from _starting_with(fits.prefix, functions, "function")


def _qualified_as_typed(names: list[Name], fits: Expected) -> list[Name]:
    if not fits.qualifier:
        return names
    schema = fits.qualifier[-1].lower()
    return [name._replace(schema=None) for name in names if (name.schema or "").lower() == schema]


def _best_first(typed: str, names: Iterable[Name]) -> list[Name]:
    """Names that start with the text, then those that have it inside, as //shop/Order has."""
    typed = typed.lower()
    starting, containing = [], []
    for name in names:
        whole = ".".join(_parts(name)).lower()
        if whole.startswith(typed) or name.text.lower().startswith(typed):
            starting.append(name)
        elif f"/{typed}" in whole or (len(typed) > 3 and typed in whole):
            containing.append(name)
    return (starting + containing)[:_MOST_SUGGESTIONS]


def _parts(name: Name) -> list[str]:
    return [name.text] if name.schema in (None, DEFAULT_SCHEMA) else [str(name.schema), name.text]


def _as_sql(name: Name, prefix: str) -> str:
    if name.kind == "service_string":
        return "N" * prefix.startswith("N'") + "'" + name.text.replace("'", "''") + "'"
    if name.kind in _AS_THEY_ARE and name.schema is None:
        return name.text
    # A bare channel is folded to lower case, so it needs quotes to keep its capitals.
    if name.kind == "channel" and name.text != name.text.lower():
        return '"' + name.text.replace('"', '""') + '"'
    return ".".join(
        bracketed(part) if prefix.startswith("[") or editing.needs_brackets(part) else part
        for part in _parts(name)
    )


def _as_argument(text: str) -> str:
    if re.search(r"""[\s'"\\:`]""", text) is None:
        return text
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _starting_with(typed: str, words: Iterable[str], kind: str) -> list[Suggestion]:
    start = typed.lower()
    return [Suggestion(word, len(typed), kind) for word in words if word.lower().startswith(start)]

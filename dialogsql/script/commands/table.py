r"""The one table of commands. Dispatch, \?, completion and suggestions all read it."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.suggestions import nearest
from dialogsql.script.errors import ShellError
from dialogsql.script.splitter import Command

if TYPE_CHECKING:
    from dialogsql.script.shell import Shell

# A handler takes the shell and then one string for each word, so its signature says how many.
Handler = Callable[..., None]

# The modules of this package, in the order of \?, with their headings there.
SECTIONS = {
    "sessions": "Sessions and time",
    "scripting": "Variables, files and conditions",
    "formatting": "Formatting",
    "queries": "The statement being written",
    "copying": "Loading and saving rows",
    "objects": "Listings of objects",
    "activity": "What is going on",
    "why": "Why a message did not arrive",
    "trace": "Trace and diagrams",
    "help": "Help",
}
_TAKES_ANY_NUMBER = 0x04  # the flag of a code object that has *args


class Before(Enum):
    """What happens to the SQL that stands before a command."""

    WAIT = auto()  # its finished statements run to their end
    START = auto()  # they run, but may be left blocked
    NOTHING = auto()  # the command itself decides
    ALL_BUT_LAST = auto()  # they run to their end, but the command itself runs the last
    # The rest are for commands that only look, and so may never make a script wait.
    LOOK = auto()  # after the statements' end if the script waits for that anyway, or else now
    ASK = auto()  # the same, but now if a wait has no deadline: it may be the very question
    GLANCE = auto()  # now

    @property
    def only_looks(self) -> bool:
        return self in (Before.LOOK, Before.ASK, Before.GLANCE)


class Definition(NamedTuple):
    names: list[str]
    usage: str
    summary: str
    handler: Handler
    before: Before
    completes: str | tuple[str, ...]  # a kind of name, or the words themselves
    is_conditional: bool  # acts even in a branch that is being skipped
    is_raw: bool  # its handler takes the `Command`, and not words

    @property
    def section(self) -> str:
        return SECTIONS[self.handler.__module__.rpartition(".")[2]]

    def call(self, shell: Shell, command: Command) -> None:
        if self.is_raw:
            self.handler(shell, command)
            return
        from dialogsql.script.words import words_of  # which a script of plain SQL never needs

        words = words_of(command, shell.variables)
        code = self.handler.__code__
        most = code.co_argcount - 1
        usage = f"Usage: {command.name} {self.usage}".rstrip()
        if len(words) < most - len(self.handler.__defaults__ or ()):
            raise ShellError(f"{command.name}: missing required argument", usage)
        if len(words) > most and not code.co_flags & _TAKES_ANY_NUMBER:
            raise ShellError(f'{command.name}: extra argument "{words[most]}"', usage)
        self.handler(shell, *words)


_DEFINITIONS: dict[str, Definition] = {}


def command(
    names: str,
    usage: str,
    summary: str,
    *,
    before: Before = Before.WAIT,
    completes: str | tuple[str, ...] = (),
    is_conditional: bool = False,
    is_raw: bool = False,
) -> Callable[[Handler], Handler]:
    """`names` are separated by commas, and the first is the usual one."""

    def define(handler: Handler) -> Handler:
        aliases = names.split(", ")
        definition = Definition(
            aliases, usage, summary, handler, before, completes, is_conditional, is_raw
        )
        _DEFINITIONS.update(dict.fromkeys(aliases, definition))
        return handler

    return define


@cache
def all_commands() -> dict[str, Definition]:
    """By every name that each has."""
    for module in SECTIONS:
        import_module(f"{__package__}.{module}")
    return _DEFINITIONS


def find_command(name: str) -> Definition:
    # psql's + asks for more detail, and our listings always give all of it.
    plain_name = name.rstrip(";+")
    unloaded = list(SECTIONS)  # most scripts need only the first few, and start sooner
    while plain_name not in _DEFINITIONS and unloaded:
        import_module(f"{__package__}.{unloaded.pop(0)}")
    if plain_name in _DEFINITIONS:
        return _DEFINITIONS[plain_name]
    if name.startswith(":"):
        raise ShellError(f"sqlcmd's command {name.replace(':!', '!')} is not supported")
    match = nearest(name, _DEFINITIONS)
    hint = "\\? lists the commands." if match is None else f"Did you mean {match}?"
    raise ShellError(f"invalid command {name}", hint)

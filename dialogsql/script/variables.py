"""The shell's variables, which are text to paste. They have nothing to do with SQL's @variables."""

import re

from dialogsql.interpreter.values.failures import LONGEST_VALUE
from dialogsql.script.errors import ShellError

NAME = r"\w+"
# :name, :'name', :"name" and :{?name}
REFERENCE = rf""":(?:{NAME}|'{NAME}'|"{NAME}"|\{{\?{NAME}\}})"""
STATUS_NAMES = ("ERROR", "SQLSTATE", "ROW_COUNT", "LAST_ERROR_MESSAGE", "LAST_ERROR_SQLSTATE")

_SQLCMD_REFERENCE = re.compile(r"\$\(([\w-]+)\)")
_SWITCHES = ("AUTOCOMMIT", "ON_ERROR_STOP", "QUIET")
_CHOICES = {
    "ECHO": ("none", "errors", "queries", "all"),
    "VERBOSITY": ("default", "verbose", "terse", "sqlstate"),
}
_DEFAULTS = {
    "AUTOCOMMIT": "on",
    "ECHO": "none",
    "LAST_ERROR_MESSAGE": "",
    "LAST_ERROR_SQLSTATE": "00000",
    "ON_ERROR_STOP": "off",
    "PROMPT1": "%/%R%x%# ",
    "PROMPT2": "%/%R%x%# ",
    "QUIET": "off",
    "VERBOSITY": "default",
}
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


def read_boolean(text: str, purpose: str) -> bool:
    """Any prefix will do that can mean only one thing."""
    meanings = {truth for word, truth in _TRUTHS.items() if word.startswith(text.lower())}
    if len(meanings) != 1:
        raise ShellError(f'unrecognized value "{text}" for "{purpose}": Boolean expected')
    return meanings.pop()


def read_choice(text: str, choices: tuple[str, ...], purpose: str) -> str:
    matches = [choice for choice in choices if choice.startswith(text.lower())]
    if len(matches) != 1:
        hint = f"The values are {', '.join(choices)}."
        raise ShellError(f'unrecognized value "{text}" for "{purpose}"', hint)
    return matches[0]


class Variables:
    def __init__(self) -> None:
        self._assigned: dict[str, str] = {}
        self._taken_over: dict[str, str] = {}
        # Kept apart, so that a script's own `:setvar DBNAME` is never overwritten.
        self.automatic = dict(_DEFAULTS)
        self.switched_on = {"AUTOCOMMIT"}

    def get(self, name: str) -> str | None:
        return self._assigned.get(name, self.automatic.get(name))

    def assigned(self) -> dict[str, str]:
        return dict(self._assigned)

    def all(self) -> dict[str, str]:
        return dict(sorted((self.automatic | self._assigned).items()))

    def set(self, name: str, value: str) -> None:
        if not re.fullmatch(r"[\w-]+", name):
            raise ShellError(f'invalid variable name: "{name}"')
        if len(value) > LONGEST_VALUE:
            raise ShellError(f'the length of "{name}" is over the limit of {LONGEST_VALUE:,}')
        if name in _CHOICES:
            value = read_choice(value, _CHOICES[name], name)
        if name in _SWITCHES:
            value = value or "on"
            if read_boolean(value, name):
                self.switched_on.add(name)
            else:
                self.switched_on.discard(name)
        self._assigned[name] = value

    def take_over(self, other: "Variables") -> None:
        """Take what has been set in the other since the last call, and keep the rest."""
        for name, value in other._assigned.items() - self._taken_over.items():
            self.set(name, value)
        self._taken_over = dict(other._assigned)

    def unset(self, name: str) -> None:
        if name in _SWITCHES:
            self.set(name, "off")
        else:
            self._assigned.pop(name, None)

    def paste(self, reference: str) -> str:
        """What a `REFERENCE` stands for. An unset one stays as written."""
        value = self.get(reference.strip(":'\"{?}"))
        mark = reference[1]
        if mark == "{":
            return "FALSE" if value is None else "TRUE"
        if value is None:
            return reference
        return mark + value.replace(mark, mark * 2) + mark if mark in "'\"" else value

    def paste_sqlcmd(self, line: str) -> str:
        """Replace each `$(name)` that is set. As in sqlcmd, case and quotes make no difference."""
        return _SQLCMD_REFERENCE.sub(self._sqlcmd_value, line)

    def _sqlcmd_value(self, found: re.Match[str]) -> str:
        return self._assigned.get(self.sqlcmd_spelling(found[1]), found[0])

    def sqlcmd_spelling(self, name: str) -> str:
        """The name under which this variable is set already, in whatever case."""
        if name in self._assigned:
            return name
        return next((known for known in self._assigned if known.lower() == name.lower()), name)

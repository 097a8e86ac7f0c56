"""Cuts the arguments of a command into words, by psql's rules or by sqlcmd's."""

import re

from dialogsql.script.errors import ShellError
from dialogsql.script.splitter import Command
from dialogsql.script.variables import REFERENCE, Variables

_PART = re.compile(
    rf"""
      (?P<space> \s+ )
    | '(?P<quoted> (?:[^'\\]|\\.|'')*+ )'
    | (?P<reference> (?<!:){REFERENCE} )
    | (?P<unclosed> ' | "[^"]*$ )
    | (?P<backquoted> `[^`]*` )
    | "[^"]*" | [^\s'":`]+ | .
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"''|\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_SQLCMD_WORD = re.compile(r'--.*|((?:"(?:[^"]|"")*"|[^\s"])+)|(")')
_SQLCMD_QUOTES = re.compile(r'"((?:[^"]|"")*)"')


def words_of(command: Command, variables: Variables) -> list[str]:
    if command.name.startswith(":"):
        return _sqlcmd_words(command)
    words: list[list[str]] = []  # the pieces of each
    starts_word = True
    for part in _PART.finditer(command.arguments):
        if starts_word and not part["space"]:
            words.append([])
        starts_word = bool(part["space"])
        if part["unclosed"]:
            raise ShellError(f"{command.name}: unterminated quoted string")
        if part["backquoted"]:
            message = f"{command.name}: running a program in backquotes is not supported"
            raise ShellError(message, "Pass its output in with -v, or put the text in quotes.")
        if part["quoted"] is not None:
            words[-1].append(_ESCAPE.sub(_unescape, part["quoted"]))
        elif part["reference"]:
            words[-1].append(variables.paste(part[0]))
        elif not starts_word:
            words[-1].append(part[0])
    return ["".join(pieces) for pieces in words]


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if code is None:
        return "'"
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)


def _sqlcmd_words(command: Command) -> list[str]:
    words = []
    for found in _SQLCMD_WORD.finditer(command.arguments):
        if found[2]:
            raise ShellError(f"{command.name}: unterminated quoted string")
        if found[1]:
            words.append(_SQLCMD_QUOTES.sub(lambda part: part[1].replace('""', '"'), found[1]))
    return words

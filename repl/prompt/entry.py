"""Decides whether what has been typed is ready to run, by asking the splitter and the grammar."""

import re
from typing import NamedTuple

from dialogsql.grammar import editing
from dialogsql.grammar.openings import Open
from dialogsql.script.shell import Shell
from dialogsql.script.splitter import Splitter, lines_of
from dialogsql.script.variables import Variables

PLAIN_WORDS = {"help": "\\intro", "quit": "\\q", "exit": "\\q"}
_LEADING_ELSE = re.compile(r"\s*ELSE\b", re.I)


class Cleared(Exception):
    """Ctrl-C at the prompt."""


class Unsent(NamedTuple):
    sql: str  # what follows the last GO or command
    follows_command: bool


def unsent(text: str, variables: Variables | None = None, dialect: str = "auto") -> Unsent:
    splitter = Splitter(None, variables)
    splitter.is_postgres = dialect == "postgres"
    follows_command = False
    for line in lines_of(text):
        for _ in splitter.feed(line):
            splitter.clear()
            follows_command = True
    sql = splitter.text
    return Unsent(sql if text.endswith("\n") else sql.removesuffix("\n"), follows_command)


def is_ready(shell: Shell, text: str) -> bool:
    """Whether Enter hands the text to the shell, rather than starting a new line of it."""
    if shell.inputs[0].branches.is_skipping:
        return True
    sql, follows_command = unsent(text, shell.variables, shell.runner.dialect)
    is_whole = is_blank(sql) or is_finished(sql, shell.runner.dialect)
    return follows_command or plain_word(text) is not None or is_whole


def plain_word(text: str) -> str | None:
    """The command that a newcomer's `help`, `quit` or `exit` stands for."""
    return PLAIN_WORDS.get(text.strip().rstrip(";").lower())


def is_blank(sql: str) -> bool:
    has_code = any(piece.kind != "comment" for piece in editing.tokens(sql))
    return not has_code and editing.open_quote(sql) is None


def is_finished(sql: str, dialect: str = "auto") -> bool:
    if dialect == "postgres":
        return editing.split_finished(sql, dialect) == len(sql)
    return editing.ends_with_semicolon(sql) and left_open(sql) is None


def left_open(sql: str) -> Open | None:
    # A stray ELSE is read to its end before it is refused, so that no part of its block runs.
    return editing.completeness(f"IF 1 = 1 PRINT 1 {sql}" if starts_with_else(sql) else sql)


def starts_with_else(sql: str) -> bool:
    return _LEADING_ELSE.match(sql) is not None

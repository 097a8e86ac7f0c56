"""The prompt and the toolbar, as plain text: where the session and the typed text stand."""

import re

from dialogsql.grammar import editing
from dialogsql.grammar.openings import Open
from dialogsql.insight.text import counted, defused
from dialogsql.interpreter.connection import Connection
from dialogsql.repl.prompt import entry
from dialogsql.script.runner import FIRST_SESSION
from dialogsql.script.shell import Shell

_ESCAPE = re.compile(r"%(:\w+:|.)")
_STILL_NEEDED = {
    Open.STRING: "close the string with '",
    Open.QUOTED_NAME: 'close the name with "',
    Open.BRACKET: "close the name with ]",
    Open.PARENTHESIS: "close the parenthesis",
    Open.DOLLAR: "close the $$ string",
    Open.COMMENT: "close the comment with */",
    Open.BLOCK: "waiting for END",
    Open.TRY: "waiting for the CATCH block",
    Open.ROUTINE: "waiting for GO",
}


def prompt_text(shell: Shell, sql_before: str) -> str:
    """PROMPT1, or PROMPT2 if the line continues some SQL."""
    session = shell.runner.current
    name = "PROMPT2" if sql_before.strip() else "PROMPT1"
    template = shell.variables.get(name) or ""
    if session.name != FIRST_SESSION and template == shell.variables.automatic[name]:
        template = "%s@" + template
    values = {
        "/": session.database.name,
        "~": session.database.name,
        "R": "@" if shell.inputs[0].branches.is_skipping else _continuation_mark(sql_before),
        "x": _transaction_mark(session),
        "n": "dbo",
        "p": str(session.client.pid),
        "s": session.name,
        "l": str(sql_before.count("\n") + 1),
        "[": "",
        "]": "",
    }

    def expand(escape: re.Match[str]) -> str:
        code = escape[1]
        return shell.variables.get(code[1:-1]) or "" if code[1:] else values.get(code, code)

    return defused(_ESCAPE.sub(expand, template))


def toolbar_parts(shell: Shell, sql: str) -> list[str]:
    """The most pressing comes first, since a narrow terminal cuts the end off."""
    session = shell.runner.current
    waiting = [
        each.name
        for each in shell.runner.server.connections.values()
        if each.wait is not None and not each.client.is_background
    ]
    parts = [
        f"{session.name} (PID {session.client.pid})" + (" busy" if session.is_busy else ""),
        _still_needed(sql),
        _transaction_state(session),
        counted(len(session.transaction.locks), "lock"),
        f"waiting: {', '.join(waiting)}" if waiting else "",
        "vi keys" if shell.edit_mode == "vi" else "",
    ]
    return [defused(part) for part in parts if part]


def _continuation_mark(sql: str) -> str:
    if not sql.strip():
        return "="
    if quote := editing.open_quote(sql):
        return quote.value
    marks = [sql[piece.start] for piece in editing.tokens(sql) if piece.kind == "operator"]
    return "(" if marks.count("(") > marks.count(")") else "-"


def _transaction_mark(session: Connection) -> str:
    if session.cannot_commit:
        return "!"
    return "*" if session.transaction_depth else ""


def _transaction_state(session: Connection) -> str:
    if session.cannot_commit:
        return "failed transaction: ROLLBACK"
    depth = session.transaction_depth
    return f"transaction depth {depth}" if depth else "no transaction"


def _still_needed(sql: str) -> str:
    if entry.is_blank(sql):
        return ""
    still_open = entry.left_open(sql)
    if still_open is not None and still_open in _STILL_NEEDED:
        return _STILL_NEEDED[still_open]
    return "end with ; to run" if "\n" in sql and not editing.ends_with_semicolon(sql) else ""

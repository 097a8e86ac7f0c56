"""RAISE: an error, or a message for the client."""

import re
from collections.abc import Callable

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.output import Violation
from dialogsql.interpreter.runtime.places import at, batch_line
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.postgres.conditions import sqlstate_of
from dialogsql.interpreter.values.compiled import Evaluate, apply
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import TEXT

STACKED_ITEMS: dict[str, Callable[[SqlError, Violation], str | None]] = {
    "RETURNED_SQLSTATE": lambda error, about: error.sqlstate,
    "MESSAGE_TEXT": lambda error, about: error.message,
    "PG_EXCEPTION_DETAIL": lambda error, about: error.detail,
    "PG_EXCEPTION_HINT": lambda error, about: error.hint,
    "PG_EXCEPTION_CONTEXT": lambda error, about: _context(error.procedure, error.batch_line),
    "CONSTRAINT_NAME": lambda error, about: about.constraint,
    "TABLE_NAME": lambda error, about: about.table,
    "COLUMN_NAME": lambda error, about: about.column,
    "SCHEMA_NAME": lambda error, about: about.schema,
    "PG_DATATYPE_NAME": lambda error, about: about.data_type,
}
_NAMING_OPTIONS = ("CONSTRAINT", "TABLE", "COLUMN", "SCHEMA", "DATATYPE")  # as in a `Violation`
_DEFAULT_STATES = {"EXCEPTION": "P0001", "WARNING": "01000"}
_LEVELS = ("DEBUG", "LOG", "NOTICE", "WARNING", "ERROR")


def _context(routine: str | None, line: int) -> str:
    return f"PL/pgSQL function {routine or 'inline_code_block'} line {line}"


def _being_handled(frame: Frame, statement: str) -> SqlError:
    if not frame.session.errors.caught:
        message = f"{statement} cannot be used outside an exception handler"
        raise SqlError(UNNUMBERED, message, sqlstate="0Z002")
    return frame.session.errors.caught[-1]


def diagnostic(item: str, frame: Frame) -> str:
    """An item of GET DIAGNOSTICS that is text."""
    if item == "PG_CONTEXT":
        running = frame.session.running.statement
        return _context(
            frame.routine.name if frame.routine else None,
            batch_line(running.span) if running else 0,
        )
    error = _being_handled(frame, "GET STACKED DIAGNOSTICS")
    about = error.subject if isinstance(error.subject, Violation) else Violation()
    return STACKED_ITEMS[item](error, about) or ""


@statement(nodes.Raise)
def raise_(node: nodes.Raise, scope: Scope) -> Action:
    arguments = [_shown(each, scope) for each in node.arguments]
    options = [(name, _shown(value, scope)) for name, value in node.options]

    def run(frame: Frame) -> None:
        if node.condition is node.template is None and not options:
            raise _being_handled(frame, "RAISE without parameters")
        given = {name: evaluate(frame) for name, evaluate in options}
        if None in given.values():
            raise SqlError(UNNUMBERED, "RAISE statement option cannot be null", sqlstate="22004")
        condition = given.get("ERRCODE", node.condition)
        sqlstate = sqlstate_of(condition) if condition else _DEFAULT_STATES.get(node.level, "00000")
        message = given.get("MESSAGE", condition or sqlstate)
        if node.template is not None:
            message = _filled(node.template, [evaluate(frame) for evaluate in arguments])
        detail, hint = given.get("DETAIL"), given.get("HINT")
        if node.level == "EXCEPTION":
            error = SqlError(UNNUMBERED, message, sqlstate=sqlstate, detail=detail, hint=hint)
            error.subject = Violation(*map(given.get, _NAMING_OPTIONS))
            raise at(node.span, error)
        if _reaches_client(node.level, frame):
            frame.session.warn(SqlWarning(message, sqlstate, detail, hint, node.level))

    return run


def _shown(node: nodes.Expression, scope: Scope) -> Evaluate:
    value = compile_expression(node, scope)
    return apply(displayer(value.type), TEXT, value).evaluate


def _filled(template: str, values: list[str | None]) -> str:
    texts = ("<NULL>" if value is None else value for value in values)
    return re.sub("%%?", lambda mark: "%" if mark[0] == "%%" else next(texts), template)


def _reaches_client(level: str, frame: Frame) -> bool:
    least = (
        frame.session.settings.changed.get("client_min_messages", "notice").upper().rstrip("12345")
    )
    return level == "INFO" or level in _LEVELS[_LEVELS.index(least) if least in _LEVELS else 2 :]

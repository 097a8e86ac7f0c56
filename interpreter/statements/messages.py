"""PRINT, RAISERROR and THROW."""

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_as, compile_expression
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, statement
from dialogsql.interpreter.output import Printed
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.recovery import RaisedError
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.conversions import as_string
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.printf import format_message
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, TINYINT, Family

_RAISED = "P0001"
_HIGHEST_INFORMATION = 10
_HIGHEST_WITHOUT_LOG = 18
_LOWEST_FATAL = 20


@statement(nodes.Print)
def print_(node: nodes.Print, scope: Scope) -> Action:
    value = compile_expression(node.value, scope)
    if value.type.family not in (Family.BINARY, Family.BOOLEAN):
        value = as_string(value, scope.rules)
    show = displayer(value.type)

    def run(frame: Frame) -> None:
        result = value.evaluate(frame)
        scope.session.emit(Printed("" if result is None else show(result)))

    return run


@statement(nodes.RaiseError)
def raise_error(node: nodes.RaiseError, scope: Scope) -> Action:
    message = compile_expression(node.message, scope)
    if not message.type.is_number:
        message = as_string(message, scope.rules)
    severity = compile_as(node.severity, INT, scope)
    state = compile_as(node.state, INT, scope)
    arguments = [compile_expression(each, scope) for each in node.arguments]

    def run(frame: Frame) -> None:
        number, template = _template(message.evaluate(frame), scope)
        text = format_message(template, [each.evaluate(frame) for each in arguments])
        level = max(0, min(severity.evaluate(frame) or 0, 25))
        if level <= _HIGHEST_INFORMATION:
            scope.session.emit(Printed(text))
            return
        if level > _HIGHEST_WITHOUT_LOG and "LOG" not in node.options:
            problem = f"a severity above {_HIGHEST_WITHOUT_LOG} needs WITH LOG"
            raise SqlError(2754, problem, sqlstate="42501")
        is_fatal = level >= _LOWEST_FATAL
        raise RaisedError(
            number,
            text,
            sqlstate=_RAISED,
            detail=f"Severity {level} ends the connection." if is_fatal else None,
            severity=level,
            state=_state(state.evaluate(frame)),
            aborts=Aborts.CONNECTION if is_fatal else Aborts.STATEMENT,
        )

    return run


def _state(given: int | None) -> int:
    return 1 if given is None or given < 0 else given % 256


def _template(message: str | int | None, scope: Scope) -> tuple[int, str]:
    if message is None or isinstance(message, str):
        return UNNUMBERED, message or ""
    if message not in scope.session.server.messages:
        hint = "Add it with sp_addmessage, or give RAISERROR the text."
        raise RaisedError(18054, f"there is no message {message}", sqlstate="42704", hint=hint)
    return message, scope.session.server.messages[message]


@statement(nodes.Throw)
def throw(node: nodes.Throw, scope: Scope) -> Action:
    if node.number is None or node.message is None or node.state is None:
        return lambda frame: _throw_again(node, scope)
    number = compile_as(node.number, INT, scope)
    message = compile_as(node.message, NVARCHAR_MAX, scope)
    state = compile_as(node.state, TINYINT, scope)

    def run(frame: Frame) -> None:
        given = number.evaluate(frame) or 0
        if given < UNNUMBERED:
            problem = f"THROW needs a number of {UNNUMBERED} or more, not {given}"
            raise SqlError(35100, problem, sqlstate="22023", aborts=Aborts.BATCH)
        raise SqlError(
            given,
            (message.evaluate(frame) or "").replace("%%", "%"),
            sqlstate=_RAISED,
            state=_state(state.evaluate(frame)),
            aborts=Aborts.BATCH,
        )

    return run


def _throw_again(node: nodes.Throw, scope: Scope) -> None:
    if not scope.session.caught:
        message = "THROW with no arguments is only allowed inside CATCH"
        raise compile_error(node, 10704, message, "42601", severity=15)
    error = scope.session.caught[-1]
    error.aborts = Aborts.BATCH
    raise error

"""PRINT, RAISERROR and THROW."""

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.output import Printed
from dialogsql.interpreter.runtime.places import batch_line
from dialogsql.interpreter.runtime.recovery import RaisedError, throw_again
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values import printf
from dialogsql.interpreter.values.conversions import as_string
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, TINYINT, Family

_RAISED = "P0001"
_HIGHEST_INFORMATION = 10
_HIGHEST_WITHOUT_LOG = 18
_LOWEST_FATAL = 20
_SUBSTITUTED = (Family.NULL, Family.INTEGER, Family.STRING, Family.BINARY)


@statement(nodes.Print)
def print_(node: nodes.Print, scope: Scope) -> Action:
    value = compile_expression(node.value, scope)
    if value.type.family not in (Family.BINARY, Family.BOOLEAN):
        value = as_string(value, scope.rules)
    show = displayer(value.type)
    origin = _origin(node, scope)

    def run(frame: Frame) -> None:
        result = value.evaluate(frame)
        scope.session.emit(Printed("" if result is None else show(result), 0, 0, 1, *origin))

    return run


@statement(nodes.RaiseError, atomic=False)  # it changes nothing, and sets @@ERROR itself
def raise_error(node: nodes.RaiseError, scope: Scope) -> Action:
    message = compile_expression(node.message, scope)
    if not message.type.is_number:
        message = as_string(message, scope.rules)
    severity = compile_as(node.severity, INT, scope)
    state = compile_as(node.state, INT, scope)
    arguments = [compile_expression(each, scope) for each in node.arguments]
    for written, argument in zip(node.arguments, arguments, strict=True):
        if argument.type.family not in _SUBSTITUTED:
            problem = f"RAISERROR cannot put a value of type {argument.type.name} in its text"
            scope.reject_as_tsql(written, 2748, problem, "Convert it in a variable first.")

    def run(frame: Frame) -> None:
        number, template = _template(message.evaluate(frame), scope)
        text = printf.format_message(template, [each.evaluate(frame) for each in arguments])
        own_level, is_logged = scope.session.server.state.message_options.get(number, (0, False))
        asked = severity.evaluate(frame) or 0
        level = min(own_level if asked < 0 else asked, 25)
        if "LOG" in node.options or is_logged:
            session = scope.session
            session.server.state.log(session.engine.clock.now(), session.client, text)
        if level <= _HIGHEST_INFORMATION:
            given = _state(state.evaluate(frame))
            printed = Printed(text, number, level, given, *_origin(node, scope))
            scope.session.emit(printed._replace(is_urgent="NOWAIT" in node.options))
            scope.session.last.error_number = number if "SETERROR" in node.options else 0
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


def _origin(node: nodes.Statement, scope: Scope) -> tuple[str, int]:
    return "" if scope.routine is None else scope.routine.name, batch_line(node.span)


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
        return lambda frame: throw_again(node, scope.session)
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

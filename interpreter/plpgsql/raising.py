"""RAISE: an error, or a message for the client."""

import re

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, statement
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Evaluate, apply
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import TEXT

_CONDITIONS = {
    "assert_failure": "P0004",
    "check_violation": "23514",
    "data_exception": "22000",
    "division_by_zero": "22012",
    "exclusion_violation": "23P01",
    "feature_not_supported": "0A000",
    "foreign_key_violation": "23503",
    "insufficient_privilege": "42501",
    "integrity_constraint_violation": "23000",
    "internal_error": "XX000",
    "invalid_parameter_value": "22023",
    "invalid_text_representation": "22P02",
    "lock_not_available": "55P03",
    "no_data_found": "P0002",
    "not_null_violation": "23502",
    "null_value_not_allowed": "22004",
    "numeric_value_out_of_range": "22003",
    "object_not_in_prerequisite_state": "55000",
    "program_limit_exceeded": "54000",
    "raise_exception": "P0001",
    "restrict_violation": "23001",
    "serialization_failure": "40001",
    "string_data_right_truncation": "22001",
    "too_many_rows": "P0003",
    "triggered_action_exception": "09000",
    "unique_violation": "23505",
}
_DEFAULT_STATES = {"EXCEPTION": "P0001", "WARNING": "01000"}
_LEVELS = ("DEBUG", "LOG", "NOTICE", "WARNING", "ERROR")


def sqlstate_of(condition: str) -> str:
    if re.fullmatch("[0-9A-Z]{5}", condition):
        return condition
    if condition.lower() not in _CONDITIONS:
        message = f'unrecognized exception condition "{condition}"'
        hint = "Only the common names are known here. Give its five-character SQLSTATE."
        raise SqlError(UNNUMBERED, message, sqlstate="42704", hint=hint)
    return _CONDITIONS[condition.lower()]


@statement(nodes.Raise)
def raise_(node: nodes.Raise, scope: Scope) -> Action:
    arguments = [_shown(each, scope) for each in node.arguments]
    options = [(name, _shown(value, scope)) for name, value in node.options]

    def run(frame: Frame) -> None:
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
    least = frame.session.settings.get("client_min_messages", "notice").upper().rstrip("12345")
    return level == "INFO" or level in _LEVELS[_LEVELS.index(least) if least in _LEVELS else 2 :]

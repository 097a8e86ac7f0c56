"""Reads a body, and finds the mistakes that PostgreSQL finds when a function is made.

As there, tables and columns are not among them: those are sought when a statement first runs.
"""

from collections.abc import Iterable

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.plpgsql import parse_body
from dialogsql.grammar.source import Source
from dialogsql.interpreter.expressions.compiler import located
from dialogsql.interpreter.places import at, syntax_error
from dialogsql.interpreter.plpgsql.raising import sqlstate_of

# For each variable in reach, by its lower-case name, whether it is a constant.
Known = dict[str, bool]


def checked_body(source: Source, given: Iterable[str], *, gives_value: bool) -> nodes.Steps:
    """`given` are the variables that the body has without declaring them."""
    try:
        body = parse_body(source)
    except ParseError as cause:
        raise syntax_error(cause) from None
    _check(body, {name.lower(): False for name in ("found", *given)}, gives_value)
    return body


def _check(node: nodes.Node, known: Known, gives_value: bool) -> None:
    match node:
        case nodes.Steps():
            known = known | _declared(node.locals)
        case nodes.Assign():
            _check_target(node.target, known)
        case nodes.Embedded():
            for target in node.targets:
                _check_target(target, known)
        case nodes.ReturnValue(value=None) if gives_value:
            raise _mistake(node, "RETURN needs a value here", "42601")
        case nodes.ReturnValue(value=nodes.Expression()) if not gives_value:
            message = "RETURN cannot have a parameter in function returning void"
            raise _mistake(node, message, "42804")
        case nodes.Raise(condition=str(condition)):
            with located(node):
                sqlstate_of(condition)
    if isinstance(node, nodes.Steps | nodes.If | nodes.Branch):
        for child in nodes.children(node):
            _check(child, known, gives_value)


def _declared(declarations: Iterable[nodes.Local]) -> Known:
    declared: Known = {}
    for local in declarations:
        if local.name.lower() in declared:
            raise _mistake(local, f'duplicate declaration of "{local.name}"', "42601")
        if local.is_required and local.value is None:
            message = f'variable "{local.name}" is declared NOT NULL, so it needs a default value'
            raise _mistake(local, message, "22004")
        declared[local.name.lower()] = local.is_constant
    return declared


def _check_target(target: nodes.Name, known: Known) -> None:
    name = target.parts[0].lower()
    if name not in known or len(target.parts) > 2:
        hint = did_you_mean(name, known) or "DECLARE it before BEGIN."
        raise _mistake(target, f'"{target}" is not a known variable', "42601", hint)
    if known[name]:
        raise _mistake(target, f'variable "{name}" is declared CONSTANT', "22005")


def _mistake(node: nodes.Node, message: str, sqlstate: str, hint: str | None = None) -> SqlError:
    return at(node.span, SqlError(UNNUMBERED, message, sqlstate=sqlstate, hint=hint))

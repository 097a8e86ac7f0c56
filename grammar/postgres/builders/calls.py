"""Calls, and the standard's spellings of them, such as `extract(day FROM moment)`."""

from dataclasses import replace
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.expressions import Arguments
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name
from dialogsql.grammar.postgres.builders.registry import builds, refuses
from dialogsql.grammar.postgres.builders.values import identifier
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}

refuses("refuse_named_window", "a named window")
refuses("refuse_frame_value", "a window frame that is not counted in rows")


class Variadic(NamedTuple):
    array: Expression


def call_of(span: Span, function: str, *arguments: Expression) -> nodes.Call:
    return nodes.Call(span, Name(span, (function,)), arguments)


@builds
def variadic_argument(span: Span, array: Expression) -> Variadic:
    return Variadic(array)


@builds
def named_argument(span: Span, name: Token, value: Expression) -> nodes.NamedArgument:
    return nodes.NamedArgument(span, identifier(span, name), value)


@builds
def for_arguments(
    span: Span, text: Expression, count: Expression, start: Expression | None
) -> Arguments:
    return Arguments((text, start or nodes.Literal(span, "integer", 1), count), keyword="FROM")


@builds
def plain_call(span: Span, written: Name | str, given: Arguments) -> nodes.Call:
    name = Name(span, (written.lower(),)) if isinstance(written, str) else written
    values: tuple[Expression | Variadic, ...] = given.values
    if any(isinstance(each, Variadic) for each in values[:-1]):
        raise ParseError("VARIADIC can only come before the last argument", span)
    arguments = tuple(each.array if isinstance(each, Variadic) else each for each in values)
    match name.parts, given.keyword, arguments:
        case ("trim",), _, _:
            name = Name(name.span, (_TRIMS.get(given.keyword, "btrim"),))
            arguments = arguments[::-1] if given.keyword else arguments
        case ("extract",), "FROM", (nodes.Column() as field, moment):
            arguments = nodes.Literal(field.span, "string", field.name), moment
        case ("extract" | "substring" | "overlay",), "FROM", _:
            pass
        case _, keyword, _ if keyword:
            raise ParseError(f"the arguments of {name} cannot contain {keyword}", span)
    is_variadic = any(isinstance(each, Variadic) for each in values)
    return nodes.Call(
        span, name, arguments, given.distinct, given.star, None, given.order_by, None, is_variadic
    )


@builds
def call(
    span: Span,
    plain: nodes.Call,
    _: None = None,
    only_where: Expression | None = None,
    over: nodes.Window | None = None,
) -> nodes.Call:
    return replace(plain, span=span, filter=only_where, over=over) if only_where or over else plain


@builds
def bare_call(span: Span, function: str, precision: int | None) -> Expression:
    found = call_of(span, function.lower())
    if precision is None:
        return found
    types = {"CURRENT_TIMESTAMP": "timestamptz", "LOCALTIMESTAMP": "timestamp", "LOCALTIME": "time"}
    if function not in (*types, "CURRENT_TIME"):
        raise ParseError(f"{function} takes no precision", span)
    return nodes.Cast(
        span, found, nodes.TypeName(span, types.get(function, "timetz"), (precision,))
    )

"""Types, operators and calls."""

from functools import partial
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import common
from dialogsql.grammar.builders.registry import RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, TypeName
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

XML_METHODS = frozenset({"value", "query", "exist", "nodes", "modify"})
_SAME_COMPARISON = {"!=": "<>", "!<": ">=", "!>": "<="}

refuses("refuse_odbc_escape", "an ODBC escape in braces")
refuses("refuse_array", "an array")
variant("try_cast", nodes.Cast, is_try=True)
variant("cursor_type", TypeName, name="cursor")


@builds
def document_of(span: Span, collection: Name) -> tuple[str, Name]:
    return "DOCUMENT", collection


@builds
def type_name(
    span: Span, words: Name | str, arguments: tuple[object, ...] | None, zoned: bool | None
) -> TypeName:
    name, schema = (words, None) if isinstance(words, str) else (words.name, words.schema)
    name = name.lower() + {True: " with time zone", False: " without time zone", None: ""}[zoned]
    match arguments:
        case (Name() as collection,) if name == "xml":
            return TypeName(span, name, (), schema, collection)
        case ("DOCUMENT", Name() as collection) if name == "xml":
            return TypeName(span, name, (), schema, collection, is_document=True)
        case (Name() as word,) if str(word).upper() == "MAX":
            return TypeName(span, name, (-1,), schema)
    sizes = tuple(size for size in arguments or () if isinstance(size, int) and size >= 0)
    if len(sizes) != len(arguments or ()):
        raise ParseError("a type's length must be a whole number or MAX", span)
    return TypeName(span, name, sizes, schema)


@builds
def column(span: Span, name: Name) -> nodes.Column:
    return nodes.Column(span, name.parts)


@builds
def parenthesized(span: Span, inner: nodes.Node) -> nodes.Node:
    return inner


@builds
def chain(span: Span, *parts: Any) -> nodes.Chain:
    return nodes.Chain(span, parts[::2], parts[1::2])


def changed(span: Span, target: Expression, operator: str, value: Expression) -> nodes.Chain:
    """The value that `target += value` assigns."""
    return nodes.Chain(span, (target, value), (operator.removesuffix("="),))


@builds
def any_of(span: Span, *operands: Expression) -> nodes.Or:
    return nodes.Or(span, operands)


@builds
def all_of(span: Span, *operands: Expression) -> nodes.And:
    return nodes.And(span, operands)


@builds
def comparison_operator(span: Span, *symbols: Token) -> str:
    operator = "".join([symbol.text for symbol in symbols])
    return _SAME_COMPARISON.get(operator, operator)


@builds
def comparison(span: Span, left: Expression, operator: str, right: Expression) -> Expression:
    if operator in ("=", "<>") and (pairs := _fields_in_pairs(left, right)):
        tests = tuple(nodes.Comparison(span, operator, *pair) for pair in pairs)
        return nodes.And(span, tests) if operator == "=" else nodes.Or(span, tests)
    return nodes.Comparison(span, operator, left, right)


@builds
def is_distinct(span: Span, left: Expression, negated: bool, right: Expression) -> Expression:
    if pairs := _fields_in_pairs(left, right):
        tests = tuple(nodes.IsDistinct(span, one, other, negated) for one, other in pairs)
        return nodes.And(span, tests) if negated else nodes.Or(span, tests)
    return nodes.IsDistinct(span, left, right, negated)


def _fields_in_pairs(left: Expression, right: Expression) -> list[tuple[Expression, Expression]]:
    """Rows that are written out compare field by field, so a NULL can leave the answer unknown."""
    if not (isinstance(left, nodes.RowValue) and isinstance(right, nodes.RowValue)):
        return []
    has_star = any(isinstance(each, nodes.AllColumns) for each in (*left.fields, *right.fields))
    if has_star or len(left.fields) != len(right.fields):
        return []
    return list(zip(left.fields, right.fields, strict=True))


@builds
def quantified(
    span: Span, left: Expression, operator: str, quantifier: str, query: nodes.Query
) -> Expression:
    return nodes.Quantified(span, operator, left, quantifier.replace("SOME", "ANY"), query)


def _negatable(name: str, node: Any) -> None:
    """NOT is written straight after the operand, and is the node's last field."""

    def build(span: Span, operand: Expression, negated: bool, *rest: object) -> object:
        return node(span, operand, *rest, negated)

    variant(name, build)


_negatable("is_truth", nodes.IsTruth)
_negatable("between", nodes.Between)
_negatable("in_list", nodes.InList)
_negatable("in_query", nodes.InQuery)
_negatable("like", nodes.Like)
_negatable("like_in_any_case", partial(nodes.Like, ignores_case=True))


@builds
def convert(
    span: Span, type: TypeName, value: Expression, style: Expression | None, is_try: bool = False
) -> nodes.Cast:
    return nodes.Cast(span, value, type, style, is_try)


variant("try_convert", convert, is_try=True)


class Arguments(NamedTuple):
    """What stands between a call's parentheses."""

    values: tuple[Expression, ...] = ()
    order_by: tuple[nodes.OrderItem, ...] = ()
    distinct: bool = False
    star: bool = False
    keyword: str = ""  # FROM, or TRIM's LEADING, TRAILING or BOTH


@builds
def arguments(
    span: Span,
    values: tuple[Expression, ...] | None,
    order_by: tuple[nodes.OrderItem, ...] = (),
    distinct: bool = False,
) -> Arguments:
    return Arguments(values or (), order_by, distinct)


variant("distinct_arguments", arguments, distinct=True)


@builds
def star_argument(span: Span) -> Arguments:
    return Arguments(star=True)


@builds
def from_arguments(span: Span, *values: Expression | None) -> Arguments:
    return Arguments(tuple(value for value in values if value), keyword="FROM")


@builds
def trim_arguments(span: Span, side: str, *values: Expression | None) -> Arguments:
    return from_arguments(span, *values)._replace(keyword=side)


@builds
def call(
    span: Span,
    name: Name | str,
    given: Arguments,
    within_group: tuple[nodes.OrderItem, ...] | None = None,
    over: nodes.Window | None = None,
) -> nodes.Call | nodes.XmlMethod:
    if isinstance(name, str):
        name = Name(Span(span.source, span.start, span.start + len(name)), (name,))
    if name.name.lower() in XML_METHODS and name.schema and name.schema.lower() != "dbo":
        target = nodes.Column(name.span, name.parts[:-1])
        return xml_method(span, target, name.name, given.values)
    values = given.values
    if given.keyword and name.name.upper() == "TRIM":
        function = {"LEADING": "LTRIM", "TRAILING": "RTRIM"}.get(given.keyword, name.name)
        name, values = Name(name.span, (function,)), values[::-1]
    elif given.keyword and (name.name.upper(), given.keyword) != ("SUBSTRING", "FROM"):
        raise ParseError(f"the arguments of {name} cannot contain {given.keyword}", span, 156)
    order_by = within_group or given.order_by
    return nodes.Call(span, name, values, given.distinct, given.star, over, order_by)


@builds
def xml_method(
    span: Span, target: Expression, method: str, values: tuple[Expression, ...]
) -> nodes.XmlMethod:
    if method.lower() not in XML_METHODS:
        raise RefusalError(span, f"the method .{method}()")
    return nodes.XmlMethod(span, target, method.lower(), values)


@builds
def bare_call(span: Span, function: str) -> nodes.Call:
    return nodes.Call(span, Name(span, (function,)), ())


@builds
def update_test(span: Span, name: Name) -> nodes.Call:
    return nodes.Call(span, Name(span, ("UPDATE",)), (column(name.span, name),))


@builds
def extract(span: Span, part: Name, moment: Expression) -> nodes.Call:
    field = nodes.Literal(part.span, "string", part.name.lower())
    return nodes.Call(span, Name(span, ("extract",)), (field, moment))


@builds
def typed_literal(span: Span, type: str, written: Expression) -> nodes.Cast:
    word = Span(span.source, span.start, span.start + len(type))
    return nodes.Cast(span, written, TypeName(word, type.lower()))


@builds
def position(span: Span, sought: Expression, text: Expression) -> nodes.Call:
    return nodes.Call(span, Name(span, ("position",)), (sought, text))


@builds
def at_time_zone(span: Span, moment: Expression, zone: Expression) -> nodes.Call:
    return nodes.Call(span, Name(span, ("timezone",)), (zone, moment))


@builds
def all_columns(span: Span, *parts: Token | None) -> nodes.AllColumns:
    return nodes.AllColumns(span, common.name(span, *parts).parts)


@builds
def bare_row_value(span: Span, first: Expression, rest: tuple[Expression, ...]) -> nodes.RowValue:
    return nodes.RowValue(span, (first, *rest))


@builds
def named_argument(span: Span, name: Token, value: Expression) -> nodes.NamedArgument:
    return nodes.NamedArgument(span, common.identifier(span, name).lower(), value)


@builds
def joining_operator(span: Span, *symbols: Token) -> str:
    return "".join([symbol.text for symbol in symbols])


@builds
def current_row(span: Span) -> int:
    return 0


variant("frame_to_current_row", nodes.Frame, end=0)


@builds
def json_key(span: Span, label: Token) -> nodes.Column:
    """To the scanner, a column's name with a colon after it is a label."""
    return nodes.Column(span, (label.text,))


@builds
def json_object(
    span: Span, pairs: tuple[tuple[Expression, Expression], ...] | None, keeps_nulls: bool | None
) -> nodes.Call:
    values = tuple(value for pair in pairs or () for value in pair)
    return _json_call(span, "JSON_OBJECT", keeps_nulls is not False, values)


@builds
def json_array(
    span: Span, values: tuple[Expression, ...] | None, keeps_nulls: bool | None
) -> nodes.Call:
    return _json_call(span, "JSON_ARRAY", keeps_nulls is True, values or ())


def _json_call(
    span: Span, function: str, keeps_nulls: bool, values: tuple[Expression, ...]
) -> nodes.Call:
    flag = nodes.Literal(Span(span.source, span.end, span.end), "integer", int(keeps_nulls))
    return nodes.Call(span, Name(span, (function,)), (*values, flag))

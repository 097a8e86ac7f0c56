"""Names, types, constants and the other expressions that have no operator."""

import re
from decimal import Decimal

from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.builders import common, literals
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, TypeName
from dialogsql.grammar.postgres.builders.registry import builds, refuses, variant
from dialogsql.grammar.postgres.scanner import JOINT
from dialogsql.grammar.quoting import postgres_name
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

_LONGEST_NUMBER = 1000
# What the catalog calls each type that the SQL standard names.
_STANDARD_TYPES = {
    **dict.fromkeys(("int", "integer"), "int4"),
    **dict.fromkeys(("float", "double precision"), "float8"),
    **dict.fromkeys(("decimal", "dec"), "numeric"),
    **dict.fromkeys(("char", "character", "nchar"), "bpchar"),
    **dict.fromkeys(("char varying", "character varying"), "varchar"),
    "smallint": "int2",
    "bigint": "int8",
    "real": "float4",
    "boolean": "bool",
    "bit varying": "varbit",
}

refuses("refuse_interval_fields", "an interval that is limited to some fields")
variant("all_fields", nodes.FieldOf, name=None)


@builds
def identifier(span: Span, token: Token) -> str:
    return postgres_name(common.unquoted(span, token))


@builds
def name(span: Span, *parts: Token) -> Name:
    texts = tuple([identifier(span, part) for part in parts])
    return Name(span, texts, parts[-1].kind == scanner.QUOTED_NAME)


@builds
def type_name(
    span: Span,
    words: Name | str,
    arguments: tuple[int, ...] | None = None,
    is_zoned: bool | None = None,
    is_array: bool = False,
) -> TypeName:
    written, schema = (
        (words.lower(), None) if isinstance(words, str) else (words.name, words.schema)
    )
    is_plain = isinstance(words, str) or not (words.quoted or schema)
    called = _STANDARD_TYPES.get(written, written) if is_plain else written
    if called == "bpchar" and written != "bpchar":
        arguments = arguments or (1,)
    if written == "float" and arguments:
        called, arguments = "float4" if arguments[0] <= 24 else "float8", None
    if is_zoned is not None and called not in ("time", "timestamp"):
        raise ParseError(f"the type {written} has no time zone", span)
    return TypeName(
        span, called + "tz" if is_zoned else called, arguments or (), schema, is_array=is_array
    )


@builds
def zoned_type(span: Span, words: Name, is_zoned: bool) -> TypeName:
    return type_name(span, words, None, is_zoned)


@builds
def typed_literal(span: Span, written: TypeName | Name | str, value: Expression) -> nodes.Cast:
    target = written if isinstance(written, TypeName) else type_name(span, written)
    return nodes.Cast(span, value, TypeName(target.span, target.name, (), target.schema))


@builds
def sized_literal(
    span: Span, call: nodes.Call, is_zoned: bool | None, value: Expression
) -> nodes.Cast:
    """`timestamp(3) '...'`, whose type has been read as a call."""
    sizes = [each.value if isinstance(each, nodes.Literal) else None for each in call.arguments]
    numbers = tuple(each for each in sizes if type(each) is int)
    if not numbers or len(numbers) < len(sizes):
        raise ParseError(f"syntax error at or near {value.span.text}", value.span)
    return nodes.Cast(span, value, type_name(call.span, call.name, numbers, is_zoned))


@builds
def interval_literal(span: Span, value: nodes.Literal, unit: str | None) -> nodes.Cast:
    if unit is not None:
        if not re.fullmatch(
            r"\s*[+-]?\d+\s*" if unit != "SECOND" else r"[\d\s.+-]+", str(value.value)
        ):
            raise RefusalError(span, "an interval that is limited to some fields")
        value = nodes.Literal(value.span, "string", f"{value.value!s} {unit}")
    return nodes.Cast(span, value, TypeName(span, "interval"))


@builds
def number(span: Span, token: Token) -> nodes.Literal:
    written = token.text.lower()
    if re.match(r"\w", span.source.text[token.end : token.end + 1]):
        raise ParseError("trailing junk after numeric literal", span)
    if len(written) > _LONGEST_NUMBER or len(written.partition("e")[2].lstrip("+-0")) > 4:
        raise RefusalError(span, f"a number of more than {_LONGEST_NUMBER} digits")
    if written[:2] in ("0x", "0o", "0b"):
        try:
            return nodes.Literal(span, "integer", int(written, 0))
        except ValueError:
            raise ParseError("trailing junk after numeric literal", span) from None
    if "." in written or "e" in written:
        return nodes.Literal(span, "decimal", Decimal(format(Decimal(written), "f")))
    return nodes.Literal(span, "integer", int(written))


@builds
def text(span: Span, token: Token) -> str:
    if token.text[0] != "$" and "\n" in token.text:
        opening = token.text.index("'") + 1
        inside = re.sub(rf"('')|{JOINT}", lambda found: found[1] or "", token.text[opening:-1])
        joined = f"{token.text[:opening]}{inside}'"
        token = Token(token.kind, token.key, joined, token.start, token.end)
    return literals.text(span, token)


@builds
def string(span: Span, token: Token) -> nodes.Literal:
    return nodes.Literal(span, "string", text(span, token))


@builds
def bit_string(span: Span, token: Token) -> nodes.Cast:
    base, digits = token.text[0], token.text[2:-1]
    if not digits:
        raise RefusalError(span, "an empty bit string")
    length = len(digits) * (4 if base in "xX" else 1)
    literal = nodes.Literal(span, "string", base + digits)
    return nodes.Cast(span, literal, TypeName(span, "bit", (length,)))


@builds
def boolean(span: Span, word: Token) -> nodes.Literal:
    return nodes.Literal(span, "boolean", word.key == "TRUE")


@builds
def all_columns(span: Span, *parts: Token) -> nodes.AllColumns:
    return nodes.AllColumns(span, name(span, *parts).parts)


@builds
def row_value(span: Span, fields: tuple[Expression, ...] | None) -> nodes.RowValue:
    return nodes.RowValue(span, fields or ())


@builds
def array_value(span: Span, items: tuple[Expression, ...] | None) -> nodes.ArrayValue:
    return nodes.ArrayValue(span, items or ())


@builds
def field_of(span: Span, row: Expression, field: Token) -> nodes.FieldOf:
    return nodes.FieldOf(span, row, identifier(span, field))


@builds
def notify(span: Span, channel: Name, payload: Token | None = None) -> nodes.Notify:
    return nodes.Notify(span, channel, text(span, payload) if payload else "")

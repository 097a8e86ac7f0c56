"""Makes a tree of an expression's operands and operators, by PostgreSQL's precedences."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import IntEnum, auto
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.driver import MAX_NESTING
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression
from dialogsql.grammar.postgres.builders.calls import call_of
from dialogsql.grammar.postgres.builders.registry import builds
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span


class Level(IntEnum):
    """Loosest first."""

    OR = auto()
    AND = auto()
    NOT = auto()
    IS = auto()
    COMPARISON = auto()
    LIKE = auto()  # and BETWEEN and IN
    ESCAPE = auto()
    OTHER = auto()
    SUM = auto()
    PRODUCT = auto()
    POWER = auto()
    ZONE = auto()
    COLLATE = auto()
    SIGN = auto()
    CAST = auto()


COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_LIKES = {"LIKE": "~~", "NOT LIKE": "!~~", "ILIKE": "~~*", "NOT ILIKE": "!~~*"}
_LEVELS = {
    "OR": Level.OR,
    "AND": Level.AND,
    **dict.fromkeys(("IS DISTINCT FROM", "IS NOT DISTINCT FROM"), Level.IS),
    **dict.fromkeys(COMPARISONS, Level.COMPARISON),
    **dict.fromkeys(_LIKES, Level.LIKE),
    "ESCAPE": Level.ESCAPE,
    **dict.fromkeys("+-", Level.SUM),
    **dict.fromkeys("*/%", Level.PRODUCT),
    "^": Level.POWER,
    "AT TIME ZONE": Level.ZONE,
}
_CHAINED = (Level.OR, Level.AND, Level.OTHER, Level.SUM, Level.PRODUCT, Level.POWER)
_REFUSED = ("OVERLAPS", "SIMILAR TO", "NOT SIMILAR TO")


class Prefix(NamedTuple):
    span: Span
    symbol: str


class Suffix(NamedTuple):
    span: Span
    level: Level
    build: Callable[[Span, Expression], Expression]


class Between(NamedTuple):
    """All of BETWEEN but its two outer operands."""

    negated: bool
    is_symmetric: bool
    low: Expression


@builds
def prefix(span: Span, token: Token) -> Prefix:
    return Prefix(span, token.text.upper())


@builds
def symbol(span: Span, token: Token) -> str:
    return "<>" if token.text == "!=" else token.text


@builds
def qualified_symbol(span: Span, *parts: Any) -> Any:
    return parts[-2]


@builds
def between_infix(span: Span, negated: bool, is_symmetric: bool, low: Expression) -> Between:
    return Between(negated, is_symmetric, low)


@builds
def cast_suffix(span: Span, target: nodes.TypeName) -> Suffix:
    return Suffix(span, Level.CAST, lambda whole, operand: nodes.Cast(whole, operand, target))


@builds
def collate_suffix(span: Span, name: nodes.Name) -> Suffix:
    if name.name not in ("C", "POSIX", "default", "ucs_basic"):
        raise RefusalError(span, f'the collation "{name.name}"')
    return Suffix(span, Level.COLLATE, lambda whole, operand: operand)


@builds
def test_suffix(span: Span, test: str) -> Suffix:
    negated = "NOT" in test

    def build(whole: Span, operand: Expression) -> Expression:
        if test.endswith("UNKNOWN"):
            return nodes.IsNull(whole, nodes.Not(whole, operand), negated)
        if test.endswith("NULL"):
            return nodes.IsNull(whole, operand, negated)
        return nodes.IsTruth(whole, operand, test.endswith("TRUE"), negated)

    return Suffix(span, Level.IS, build)


@builds
def in_suffix(span: Span, negated: bool, listed: tuple[Expression, ...] | nodes.Query) -> Suffix:
    def build(whole: Span, operand: Expression) -> Expression:
        if isinstance(listed, nodes.Query):
            return nodes.InQuery(whole, operand, listed, negated)
        if not isinstance(operand, nodes.RowValue):
            return nodes.InList(whole, operand, listed, negated)
        found = nodes.Or(whole, tuple(_comparison(whole, "=", operand, each) for each in listed))
        return nodes.Not(whole, found) if negated else found

    return Suffix(span, Level.LIKE, build)


@builds
def quantified_suffix(
    span: Span, written: str, quantifier: str, values: Expression | nodes.Query
) -> Suffix:
    if written in _REFUSED:
        raise RefusalError(span, written)
    operator, quantifier = _LIKES.get(written, written), quantifier.replace("SOME", "ANY")

    def build(whole: Span, left: Expression) -> Expression:
        if not isinstance(values, nodes.Query):
            return nodes.QuantifiedArray(whole, operator, left, quantifier, values)
        if operator in COMPARISONS:
            return nodes.Quantified(whole, operator, left, quantifier, values)
        return nodes.QuantifiedArray(
            whole, operator, left, quantifier, nodes.ArrayQuery(span, values)
        )

    return Suffix(span, _LEVELS.get(written, Level.OTHER), build)


@builds
def expression(span: Span, *parts: Any) -> Expression:
    only: Expression = parts[0]
    return only if len(parts) == 1 else _Reader(span, parts).read(Level.OR)


class _Reader:
    def __init__(self, span: Span, parts: Sequence[Any]) -> None:
        self._span = span
        self._parts = list(reversed(parts))
        self._depth = 0

    def read(self, least: int) -> Expression:
        """An expression with no operator that is looser than `least`."""
        around = self._depth
        left = self._operand()
        while self._parts and (level := self._next_level()) >= least:
            self._go_deeper()
            if isinstance(self._parts[-1], Suffix):
                suffix = self._parts.pop()
                left = suffix.build(self._across(left.span, suffix.span), left)
            elif level in _CHAINED:
                left = self._chain(left, level)
            else:
                left = self._binary(left, level)
        self._depth = around
        return left

    def _next_level(self) -> Level:
        part = self._parts[-1]
        if isinstance(part, Suffix):
            return part.level
        if part in _REFUSED:
            raise RefusalError(self._span, part)
        return Level.LIKE if isinstance(part, Between) else _LEVELS.get(part, Level.OTHER)

    def _is_next(self, level: Level) -> bool:
        parts = self._parts
        return bool(parts) and not isinstance(parts[-1], Suffix) and self._next_level() is level

    def _go_deeper(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            message = f"this is nested more than {MAX_NESTING} levels deep"
            raise ParseError(message, self._span, 191, "54001")

    def _across(self, first: Span, last: Span) -> Span:
        """With the parentheses around an operand, which leave no node."""
        text, start, end = first.source.text, first.start, last.end
        if not self._parts and text[self._span.start : start].strip("( \t\r\n") == "":
            return self._span
        return Span(first.source, start, end)

    def _operand(self) -> Expression:
        part = self._parts.pop()
        if not isinstance(part, Prefix):
            operand: Expression = part
            return operand
        self._go_deeper()
        levels = {"NOT": Level.NOT, "+": Level.SIGN, "-": Level.SIGN}
        operand = self.read(levels.get(part.symbol, Level.OTHER + 1))
        span = self._across(part.span, operand.span)
        match part.symbol, operand:
            case "NOT", _:
                return nodes.Not(span, operand)
            case "-", nodes.Literal(kind="integer", value=int(number)):
                return nodes.Literal(span, "integer", -number)  # so that -2147483648 is an integer
            case "-", nodes.Literal(kind="decimal", value=Decimal() as fraction):
                return nodes.Literal(span, "decimal", fraction.copy_negate())
        return nodes.Unary(span, part.symbol, operand)

    def _chain(self, first: Expression, level: Level) -> Expression:
        operands, symbols = [first], []
        while self._is_next(level):
            symbols.append(self._parts.pop())
            operands.append(self.read(level + 1))
        span = self._across(first.span, operands[-1].span)
        if level in (Level.AND, Level.OR):
            return (nodes.And if level is Level.AND else nodes.Or)(span, tuple(operands))
        return nodes.Chain(span, tuple(operands), tuple(symbols))

    def _binary(self, left: Expression, level: Level) -> Expression:
        operator = self._parts.pop()
        right = self.read(level + 1)
        span = self._across(left.span, right.span)
        if level is not Level.ZONE and self._is_next(level):
            raise ParseError("these operators cannot follow each other: add parentheses", span)
        if isinstance(operator, Between):
            return _between(span, left, operator, right)
        match level:
            case Level.COMPARISON:
                return _comparison(span, operator, left, right)
            case Level.IS:
                return _is_distinct(span, left, right, "NOT" in operator)
            case Level.ZONE:
                return call_of(span, "timezone", right, left)
            case Level.ESCAPE:
                return call_of(span, "like_escape", left, right)
        return nodes.Chain(span, (left, right), (_LIKES[operator],))


def _between(span: Span, operand: Expression, between: Between, high: Expression) -> Expression:
    negated, is_symmetric, low = between
    if not is_symmetric and not isinstance(operand, nodes.RowValue):
        return nodes.Between(span, operand, low, high, negated)
    tests = [
        nodes.And(
            span, (_comparison(span, ">=", operand, one), _comparison(span, "<=", operand, other))
        )
        for one, other in [(low, high), (high, low)][: 1 + is_symmetric]
    ]
    found = nodes.Or(span, tuple(tests))
    return nodes.Not(span, found) if negated else found


def _pairs(span: Span, left: Expression, right: Expression) -> list[tuple[Expression, Expression]]:
    """Rows that are written out compare field by field."""
    if not (isinstance(left, nodes.RowValue) and isinstance(right, nodes.RowValue)):
        return []
    if any(isinstance(each, nodes.AllColumns) for each in (*left.fields, *right.fields)):
        return []
    if len(left.fields) != len(right.fields):
        raise ParseError("unequal number of entries in row expressions", span)
    return list(zip(left.fields, right.fields, strict=True))


def _comparison(span: Span, operator: str, left: Expression, right: Expression) -> Expression:
    if not (pairs := _pairs(span, left, right)):
        return nodes.Comparison(span, operator, left, right)
    if operator in ("=", "<>"):
        tests = tuple(nodes.Comparison(span, operator, *pair) for pair in pairs)
        return nodes.And(span, tests) if operator == "=" else nodes.Or(span, tests)
    # The first pair that is not equal decides, and a NULL there leaves the answer unknown.
    deciding = tuple(
        nodes.When(
            span,
            nodes.IsTruth(span, nodes.Comparison(span, "=", *pair), True, True),
            nodes.Comparison(span, operator, *pair),
        )
        for pair in pairs
    )
    return nodes.And(
        span, (nodes.Case(span, None, deciding, nodes.Literal(span, "boolean", "=" in operator)),)
    )


def _is_distinct(span: Span, left: Expression, right: Expression, negated: bool) -> Expression:
    if pairs := _pairs(span, left, right):
        tests = tuple(nodes.IsDistinct(span, *pair, negated) for pair in pairs)
        return nodes.And(span, tests) if negated else nodes.Or(span, tests)
    return nodes.IsDistinct(span, left, right, negated)

"""Converting a value from one type to another.

Whether a conversion is allowed depends on the types alone, so a refusal comes when the
statement is compiled. NULL always converts to NULL. A string or binary that is too long is cut
silently, except on its way into a column.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, partial

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.compiled import Compiled, Rules, Warn, apply
from dialogsql.interpreter.values.conversion_table import Request, Step, find_route
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.failures import bounded, excerpt, overflow, type_error
from dialogsql.interpreter.values.inference import common_type, type_of
from dialogsql.interpreter.values.types import (
    BYTEA,
    INT,
    MAX,
    NUMERIC,
    TEXT,
    XML,
    Collation,
    Family,
    SqlType,
    TypedXml,
    Undecided,
    Value,
    varchar,
)

# The error when a value's text is too long for the target and must not be cut.
_TOO_LONG = {
    Family.INTEGER: 8115,
    Family.DECIMAL: 8115,
    Family.MONEY: 234,
    Family.FLOAT: 232,
    Family.GUID: 8170,
    Family.XML: 6354,
}


def converter(
    source: SqlType,
    target: SqlType,
    *,
    explicit: bool,
    style: int | None = None,
    warn: Warn | None = None,
) -> Step | None:
    """A function that converts one value, or None if there is nothing to do."""
    return _passing_null(_step(Request(source, target, style, warn), explicit))


def postgres_converter(source: SqlType, target: SqlType) -> Step | None:
    """PostgreSQL's cast: it rounds to a whole number, and goes by way of text if it must."""
    if target.family is Family.INTEGER and source.family in (Family.DECIMAL, Family.FLOAT):
        fit = numbers.fitter(target)
        is_float = source.family is Family.FLOAT
        nearest = round if is_float else partial(Decimal.to_integral_value, rounding=ROUND_HALF_UP)
        return _passing_null(lambda number: fit(nearest(number)))
    if source.family is Family.STRING and target.is_number:
        return _passing_null(numbers.strict_reader(target))
    if source.family is Family.NULL or find_route(source, target):
        return converter(source, target, explicit=True)
    write = displayer(source)
    read = converter(TEXT, target, explicit=True) or str
    return _passing_null(lambda value: read(write(value)))


def postgres_cast(operand: Compiled, target: SqlType) -> Compiled:
    return _applied(postgres_converter(operand.type, target), target, operand)


def column_converter(
    source: SqlType, target: SqlType, column: str, warn: Warn | None = None
) -> Step | None:
    """The converter for storing in a column, which refuses to lose anything but padding."""
    if target.length in (None, MAX) or source.family not in (Family.STRING, Family.BINARY):
        return converter(source, target, explicit=False, warn=warn)
    length = target.length or 0
    padding = " " if target.family is Family.STRING else b"\0"
    whole = _full_length(Request(source, target, None, warn), explicit=False)

    def check(given: Value) -> Value:
        value = whole(given) if whole else given
        if len(value) > length and len(value.rstrip(padding)) > length:
            shown = excerpt(value if isinstance(value, str) else "0x" + value[:40].hex().upper())
            message = f'value too long for column "{column}", which is {target}'
            detail = f"{shown} has length {len(value)}."
            raise SqlError(2628, message, sqlstate="22001", detail=detail)
        return value

    return _passing_null(_resized(check, source, target))


def convert(operand: Compiled, target: SqlType, rules: Rules) -> Compiled:
    """Convert implicitly, as assignment does."""
    if rules.types is not None:
        return rules.types.convert(operand, target)
    step = _step(Request(operand.type, target, None, rules.warn, rules.on_odd_text), explicit=False)
    return _applied(step, target, operand)


def cast(
    operand: Compiled,
    target: SqlType,
    rules: Rules,
    *,
    style: Compiled | None = None,
    lenient: bool = False,
) -> Compiled:
    """CAST and CONVERT; if `lenient`, TRY_CAST and TRY_CONVERT."""
    if rules.types is not None:
        return rules.types.cast(operand, target)
    if target.family is Family.STRING and operand.type.collation > Collation.EXACT:
        target = replace(target, collation=operand.type.collation)

    def step_for(style_number: int | None) -> Step | None:
        request = Request(operand.type, target, style_number, rules.warn, rules.on_odd_text)
        step = _step(request, explicit=True)
        return _or_null(step) if lenient and step else step

    plain = step_for(None)  # refuses a conversion that is never allowed
    if style is None:
        return _applied(plain, target, operand)
    styled = cache(step_for)

    def convert_with(value: Value, style_number: int) -> Value:
        step = styled(style_number)
        return step(value) if step else value

    return apply(convert_with, target, operand, convert(style, INT, rules))


def unify(operands: Sequence[Compiled], rules: Rules, construct: str = "CASE") -> list[Compiled]:
    """Convert all to their common type."""
    if rules.types is not None:
        return rules.types.unify(operands, construct)
    target = common_type(operand.type for operand in operands)
    if rules.dialect.has_unbounded_numeric and target.family is Family.DECIMAL:
        target = NUMERIC  # each value keeps its own digits
    return [convert(operand, target, rules) for operand in operands]


def as_string(operand: Compiled, rules: Rules) -> Compiled:
    """Convert implicitly to whichever string type holds the whole value."""
    source = operand.type
    if source.family is Family.STRING:
        return operand
    if source.family in (Family.JSON, Family.INTERVAL) or rules.types is not None:
        return convert(operand, TEXT, rules)
    return convert(operand, varchar(source.length or 41), rules)


def as_text(operand: Compiled, rules: Rules) -> Compiled:
    """Convert any type to text, as PostgreSQL's `||` does."""
    return cast(operand, TEXT, rules)


def _applied(step: Step | None, target: SqlType, operand: Compiled) -> Compiled:
    return apply(step, target, operand) if step else operand._replace(type=target)


def _step(request: Request, explicit: bool) -> Step | None:
    source, target = request.source, request.target
    if isinstance(source, Undecided) and target.family is not Family.NULL:
        source.wanted.append(target)
    if source == target or source.family is Family.NULL:
        return None
    if isinstance(target, TypedXml):
        to_xml = _step(request._replace(target=XML), explicit)
        return (lambda value: target.validate(to_xml(value))) if to_xml else target.validate
    if isinstance(source, TypedXml):
        return _step(request._replace(source=XML), explicit)
    if source.family is Family.VARIANT and explicit:
        return _from_variant(request)
    return _resized(_full_length(request, explicit), source, target)


def _full_length(request: Request, explicit: bool) -> Step | None:
    source, target = request.source, request.target
    route = find_route(source, target)
    if route is None and source.family is not Family.VARIANT:
        number = 529 if explicit else 206
        raise type_error(number, f"a value of type {source.name} cannot become {target.name}")
    if route is None or not (explicit or route.implicit or target == BYTEA):
        message = f"{source.name} is not converted to {target.name} implicitly"
        raise type_error(257, message, f"Write CAST(... AS {target}).")
    return route.build(request)


def _from_variant(request: Request) -> Step:
    def step(value: Value) -> Value:
        source = type_of(value)
        actual = _step(request._replace(source=source), explicit=True)
        return actual(value) if actual else value

    return step


def _resized(whole: Step | None, source: SqlType, target: SqlType) -> Step | None:
    """Follow a step with what makes its string or binary as long as the target says."""
    length = target.length
    if length is None or length == MAX:
        # A character of varchar is one byte, and the encoder of nvarchar checks for itself.
        is_text_of_bytes = source.family is Family.BINARY and target.family is Family.STRING
        may_grow = is_text_of_bytes or (source.family is Family.STRING and target == BYTEA)
        return (lambda value: bounded(whole(value))) if whole and may_grow else whole
    is_text = target.family is Family.STRING
    padding = " " if is_text else b"\0"
    padded_to = length if target.is_padded else 0
    if whole is None:
        if not padded_to and source.length is not None and 0 <= source.length <= length:
            return None
        return lambda value: value[:length].ljust(padded_to, padding)
    if not is_text and (source.is_number or source.is_temporal or source.family is Family.BIT):
        return lambda value: whole(value)[-length:].rjust(padded_to, padding)
    if source.family not in _TOO_LONG or not (is_text or source.family is Family.XML):
        return lambda value: whole(value)[:length].ljust(padded_to, padding)
    stars = source.name in ("tinyint", "smallint", "int") and not target.is_unicode

    def all_or_nothing(value: Value) -> Value:
        result = whole(value)
        if len(result) > length:
            if not stars:
                raise overflow(target, _TOO_LONG[source.family])
            result = "*"
        return result.ljust(padded_to, padding)

    return all_or_nothing


def _passing_null(step: Step | None) -> Step | None:
    if step is None:
        return None
    return lambda value: None if value is None else step(value)


def _or_null(step: Step) -> Callable[[Value], Value]:
    def attempt(value: Value) -> Value:
        try:
            return step(value)
        except SqlError as error:
            if error.sqlstate in ("54000", "0A000"):  # a limit or a gap of ours, not a bad value
                raise
            return None

    return attempt

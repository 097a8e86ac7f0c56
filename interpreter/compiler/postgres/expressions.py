"""Constants, operators, casts, arrays and rows, where PostgreSQL's rules are its own."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import require_object
from dialogsql.interpreter.catalog.postgres_types import conversions_of
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_as,
    compile_expression,
    compiles_in_postgres,
)
from dialogsql.interpreter.compiler.expressions.predicates import negated_if
from dialogsql.interpreter.compiler.expressions.subqueries import compile_subquery, membership
from dialogsql.interpreter.compiler.functions import call_with_nulls
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.plpgsql.variables import read
from dialogsql.interpreter.compiler.postgres.resolving import operate
from dialogsql.interpreter.compiler.query_scopes import QueryScope, SubqueryValues
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values import operators
from dialogsql.interpreter.values.comparisons import compare, comparer
from dialogsql.interpreter.values.compiled import Compiled, apply, constant, derived
from dialogsql.interpreter.values.failures import check_items
from dialogsql.interpreter.values.postgres.numbers import numeric
from dialogsql.interpreter.values.postgres.types import (
    UNKNOWN,
    array_of,
    failure,
    first_index,
    is_unknown,
    shown,
)
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    INT,
    JSONB,
    NUMERIC,
    TEXT,
    Collation,
    Family,
    SqlType,
    Undecided,
    Value,
    settled,
)

_COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")


@compiles_in_postgres(nodes.Literal)
def _literal(node: nodes.Literal, scope: Scope) -> Compiled:
    match node.value:
        case bool(truth):
            return constant(truth, BOOLEAN)
        case int(number) if -(2**63) <= number < 2**63:
            return constant(number, INT if -(2**31) <= number < 2**31 else BIGINT)
        case int() | Decimal():
            return constant(numeric(Decimal(node.value)), NUMERIC)
    return constant(node.value, UNKNOWN)


@compiles_in_postgres(nodes.Parameter)
def _parameter(node: nodes.Parameter, scope: Scope) -> Compiled:
    if argument := read(node, (f"${node.index + 1}",), scope):
        return argument
    key = f"${node.index}"
    if (kind := scope.variables.get(key)) is None:
        raise compile_error(node, 8178, f"there is no parameter ${node.index + 1}", "42P02")
    if kind.family is Family.BIT:
        return apply(bool, BOOLEAN, Compiled(kind, lambda frame: frame.values[key]))
    # A program's string, like a quoted literal, takes whatever type it meets.
    is_open = kind.family is Family.STRING and kind.collation is Collation.DEFAULT
    return Compiled(UNKNOWN if is_open else kind, lambda frame: frame.values[key])


@compiles_in_postgres(nodes.Unary)
def _unary(node: nodes.Unary, scope: Scope) -> Compiled:
    return operate(node.operator, [compile_expression(node.operand, scope)], scope)


@compiles_in_postgres(nodes.Chain)
def _chain(node: nodes.Chain, scope: Scope) -> Compiled:
    operands = (compile_expression(operand, scope) for operand in node.operands)
    first = next(operands)
    return operators.chain(
        first,
        zip(node.operators, operands, strict=True),
        lambda symbol, left, right: operate(symbol, [left, right], scope),
    )


@compiles_in_postgres(nodes.Cast)
def _cast(node: nodes.Cast, scope: Scope) -> Compiled:
    conversions = conversions_of(scope)
    target = conversions.named(node.type)
    if isinstance(node.operand, nodes.ArrayValue) and target.element is not None:
        items = [conversions.cast(each, target.element) for each in _items(node.operand, scope)]
        return call_with_nulls(lambda *values: values, target, *items)
    return conversions.cast(compile_expression(node.operand, scope), target)


@compiles_in_postgres(nodes.NextValue)
def _next_value(node: nodes.NextValue, scope: Scope) -> Compiled:
    """The default of a serial or an identity column."""
    sequence = require_object(node.sequence, scope, SequenceObject)
    return Compiled(BIGINT, lambda frame: sequence.take_for(frame.session))


# Arrays


def _items(node: nodes.ArrayValue, scope: Scope) -> list[Compiled]:
    items = [compile_expression(each, scope) for each in node.items]
    if any(each.type.element for each in items):
        raise unsupported("an array of more than one dimension")
    return items


@compiles_in_postgres(nodes.ArrayValue)
def _array(node: nodes.ArrayValue, scope: Scope) -> Compiled:
    if not node.items:
        hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[]."
        raise failure("42P18", "cannot determine type of empty array", hint)
    items = conversions_of(scope).unify(_items(node, scope), "ARRAY")
    return call_with_nulls(lambda *values: values, array_of(items[0].type), *items)


@compiles_in_postgres(nodes.ArrayQuery)
def _array_query(node: nodes.ArrayQuery, scope: Scope) -> Compiled:
    subquery = compile_subquery(node.query, scope, width=1)
    rows = subquery.query.all_rows()
    items = subquery.shared(lambda frame: tuple(row[0] for row in held(rows(frame))))
    return Compiled(array_of(subquery.query.columns[0].type), items)


def _element_of(array: Compiled) -> SqlType:
    if array.type.element is None:
        message = (
            f"cannot subscript type {shown(array.type)} because it does not support subscripting"
        )
        raise failure("42804", message)
    return array.type.element


def _part_of(
    take: Callable[..., Value], kind: SqlType, array: Compiled, *indexes: Compiled
) -> Compiled:
    """As `apply`, but the subscripts of a NULL array are not evaluated."""

    def evaluate(frame: Frame) -> Value:
        if (items := array.evaluate(frame)) is None:
            return None
        values = [each.evaluate(frame) for each in indexes]
        return None if None in values else take(items, *values)

    return derived(kind, evaluate, [array, *indexes])


@compiles_in_postgres(nodes.Subscript)
def _subscript(node: nodes.Subscript, scope: Scope) -> Compiled:
    array = compile_expression(node.array, scope)
    if array.type.name == JSONB.name:
        key = conversions_of(scope).cast(compile_expression(node.index, scope), TEXT)
        return operate(
            "#>", [array, call_with_nulls(lambda step: (step,), array_of(TEXT), key)], scope
        )
    if (
        isinstance(node.array, nodes.Subscript | nodes.Slice)
        and array.type.family is not Family.JSON
    ):
        raise unsupported("a second subscript")

    def pick(items: Sequence[Value], index: int) -> Value:
        position = index - first_index(items)
        return items[position] if 0 <= position < len(items) else None

    return _part_of(pick, _element_of(array), array, compile_as(node.index, INT, scope))


@compiles_in_postgres(nodes.Slice)
def _slice(node: nodes.Slice, scope: Scope) -> Compiled:
    array = compile_expression(node.array, scope)
    _element_of(array)
    low = compile_as(node.low, INT, scope) if node.low else constant(0, INT)
    high = compile_as(node.high, INT, scope) if node.high else constant(2**31, INT)

    def cut(items: Sequence[Value], start: int, stop: int) -> Value:
        first = first_index(items)
        return tuple(items[max(start - first, 0) : max(stop - first + 1, 0)])

    return _part_of(cut, array.type, array, low, high)


@compiles_in_postgres(nodes.WithPart)
def _with_part(node: nodes.WithPart, scope: Scope) -> Compiled:
    array = compile_expression(node.whole, scope)
    if isinstance(node.value, nodes.Default):
        raise unsupported("setting an element or a field to DEFAULT")
    if isinstance(node.part, str):
        return _with_field(array, node.part, node.value, scope)
    if array.type.family is Family.JSON:
        raise unsupported("assigning to a subscript of jsonb", "Use jsonb_set.")
    value = compile_as(node.value, _element_of(array), scope)

    def changed(items: tuple[Value, ...] | None, index: int | None, item: Value) -> Value:
        if index is None:
            raise failure("22004", "array subscript in assignment must not be null")
        if index < 1 or (index > 1 and not items):
            raise unsupported("an array that does not start at 1")
        check_items(index)
        items = items or ()
        return (*items[: index - 1], *[None] * (index - 1 - len(items)), item, *items[index:])

    return call_with_nulls(changed, array.type, array, compile_as(node.part, INT, scope), value)


def _any_or_all(truths: Iterable[bool | None], *, decisive: bool) -> bool | None:
    result: bool | None = not decisive
    for truth in truths:
        if truth is None:
            result = None
        elif truth == decisive:
            return decisive
    return result


def array_operand(node: nodes.QuantifiedArray, left: Compiled, scope: Scope) -> Compiled:
    """The array of `left = ANY (array)`. A literal is read as an array of the other side's type."""
    array = compile_expression(node.array, scope)
    if is_unknown(array.type):
        is_compared = node.operator in _COMPARISONS
        types = conversions_of(scope)
        item = types.comparison_types("=", left.type, UNKNOWN)[1] if is_compared else TEXT
        return types.convert(array, array_of(item))
    if array.type.element is None:
        raise compile_error(
            node, UNNUMBERED, "op ANY/ALL (array) requires array on right side", "42809"
        )
    return array


def _offer_to_an_index(node: nodes.QuantifiedArray, array: Compiled, scope: QueryScope) -> None:
    """`id = ANY ($1)` may look up each element, if the array is the same for every row."""
    reference = scope.find_column(node.left) if isinstance(node.left, nodes.Column) else None
    for part in nodes.walk(node.array):
        is_column = isinstance(part, nodes.Column) and (
            scope.find_column(part) or part.parts[0].lower() not in scope.locals
        )
        if is_column or isinstance(part, nodes.Call | nodes.Query):
            return
    if reference is not None:
        shown = SubqueryValues(
            reference,
            _element_of(array),
            lambda frame: array.evaluate(frame) or (),
            lambda frame: len(array.evaluate(frame) or ()),
        )
        scope.subquery_values[node] = lambda: [shown]


@compiles_in_postgres(nodes.QuantifiedArray)
def _quantified_array(node: nodes.QuantifiedArray, scope: Scope) -> Compiled:
    left = compile_expression(node.left, scope)
    array = array_operand(node, left, scope)
    if (node.operator, node.quantifier) == ("=", "ANY") and isinstance(scope, QueryScope):
        _offer_to_an_index(node, array, scope)
    slot = next(scope.row_slots)
    is_literal = left.constant or isinstance(left.type, Undecided)
    one = left if is_literal else Compiled(left.type, lambda frame: frame.rows[slot][0])
    item = Compiled(_element_of(array), lambda frame: frame.rows[slot][1])
    if is_constant := left.constant and array.constant:  # there is no frame, so pass the item
        item = item._replace(evaluate=lambda each: each)
    if node.operator in _COMPARISONS:
        test = compare(node.operator, one, item, scope.rules)
    else:
        test = operate(node.operator, [one, item], scope)
    if test.type != BOOLEAN:
        raise failure("42809", "op ANY/ALL (array) requires operator to yield boolean")

    def truths(frame: Frame, value: Value, items: Sequence[Value]) -> Iterable[bool | None]:
        for each in items:
            if not is_constant:
                frame.rows[slot] = value, each
            yield test.evaluate(each if is_constant else frame)

    def evaluate(frame: Frame) -> bool | None:
        value, items = left.evaluate(frame), array.evaluate(frame)
        if items is None:
            return None
        return _any_or_all(truths(frame, value, items), decisive=node.quantifier == "ANY")

    return derived(BOOLEAN, evaluate, [left, array])


# Rows


@compiles_in_postgres(nodes.FieldOf)
def _field_of(node: nodes.FieldOf, scope: Scope) -> Compiled:
    row = compile_expression(node.row, scope)
    if row.type.family is not Family.RECORD:
        message = (
            f"column notation applied to type {shown(row.type)}, which is not a composite type"
        )
        raise failure("42809", message)
    if node.name is None:
        return row
    position = _position_of(node.name, row.type)
    return apply(partial(_field, position), settled(row.type.fields[position][1]), row)


def _position_of(field: str, row: SqlType) -> int:
    for position, (name, _) in enumerate(row.fields):
        if name.lower() == field.lower():
            return position
    raise failure("42703", f'column "{field}" not found in data type {shown(row)}')


def _with_field(row: Compiled, field: str, value: nodes.Expression, scope: Scope) -> Compiled:
    if row.type.family is not Family.RECORD:
        message = f'cannot assign to field "{field}": {shown(row.type)} is not a composite type'
        raise failure("42804", message)
    position, fields = _position_of(field, row.type), row.type.fields

    def changed(values: Sequence[Value] | None, item: Value) -> Value:
        values = values or [None] * len(fields)
        return (*values[:position], item, *values[position + 1 :])

    # A domain is checked once all the parts are set, when the row is stored.
    kind = replace(row.type, domain=None)
    return call_with_nulls(changed, kind, row, compile_as(value, fields[position][1], scope))


def _field(position: int, row: Sequence[Value]) -> Value:
    return row[position]


@compiles_in_postgres(nodes.InQuery)
def _in_query(node: nodes.InQuery, scope: Scope) -> Compiled:
    if not isinstance(node.operand, nodes.RowValue):
        return negated_if(
            node.negated,
            membership(None if node.negated else node, node.operand, node.query, scope),
        )
    row = compile_expression(node.operand, scope)
    subquery = compile_subquery(node.query, scope, width=len(row.type.fields))
    pairs = zip(row.type.fields, subquery.query.columns, strict=True)
    tests = [comparer("=", kind, settled(column.type), scope.rules) for (_, kind), column in pairs]
    all_rows = subquery.query.all_rows()
    rows = subquery.shared(lambda frame: held(all_rows(frame), len(tests)))

    def are_equal(one: Sequence[Value], other: Sequence[Value]) -> bool | None:
        truths = (test(a, b) for test, a, b in zip(tests, one, other, strict=False))
        return _any_or_all(truths, decisive=False)

    def evaluate(frame: Frame) -> bool | None:
        sought, others = row.evaluate(frame), rows(frame)
        frame.session.engine.scheduler.scan_step(len(others))
        return _any_or_all((are_equal(sought, each) for each in others), decisive=True)

    return negated_if(node.negated, Compiled(BOOLEAN, evaluate))

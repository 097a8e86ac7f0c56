"""Comparisons, in three-valued logic: True, False, or None when NULL makes it unknown.

Unless the rules are strict, a built-in name spelled as in Microsoft's manual equals the real one.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Context

from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING, canonical
from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, constant, derived, is_null
from dialogsql.interpreter.values.conversions import convert, converter
from dialogsql.interpreter.values.failures import type_error
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.keys import Key, equality_key, sort_key
from dialogsql.interpreter.values.types import BOOLEAN, NUMERIC, Collation, Family, SqlType, Value

Test = Callable[[Value, Value], Value]

_TESTS: dict[str, Test] = {
    "=": operator.eq,
    "<>": operator.ne,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "!<": operator.ge,
    "!>": operator.le,
}
_EXACT_NUMBERS = (Family.BIT, Family.INTEGER, Family.DECIMAL, Family.MONEY)


def comparison_type(left: SqlType, right: SqlType) -> SqlType:
    """The type in which values of these two types are compared."""
    if left.fields and right.fields and _shape(left) != _shape(right):
        raise type_error(206, "rows with different columns cannot be compared")
    result = common_type([left, right])
    return NUMERIC if result.family is Family.DECIMAL else result


def _shape(record_type: SqlType) -> list[Family]:
    return [field_type.family for _, field_type in record_type.fields]


def _conversion_target(source: SqlType, target: SqlType) -> SqlType:
    """`source` itself, if its Python values already compare rightly with the target's."""
    if source.family is target.family or (
        source.family in _EXACT_NUMBERS and target.family in _EXACT_NUMBERS
    ):
        return source
    return target


def _aligned(
    symbol: str, left: Compiled, right: Compiled, rules: Rules
) -> tuple[SqlType, Compiled, Compiled]:
    if (types := rules.types) is not None:
        one, other, target = types.comparison_types(symbol, left.type, right.type)
        left, right = types.convert(left, one), types.convert(right, other)
        return target, types.convert(left, target), types.convert(right, target)
    target = comparison_type(left.type, right.type)
    return (
        target,
        convert(left, _conversion_target(left.type, target), rules),
        convert(right, _conversion_target(right.type, target), rules),
    )


def _key_for(symbol: str, target: SqlType) -> Key | None:
    return equality_key(target) if _is_equality(symbol) else sort_key(target)


def _is_equality(symbol: str) -> bool:
    return _TESTS[symbol] in (operator.eq, operator.ne)


def _test(symbol: str, target: SqlType, rules: Rules) -> Test:
    """Compares two values that are aligned and not NULL."""
    test, key = _TESTS[symbol], _key_for(symbol, target)
    if target.family is Family.STRING and _is_equality(symbol):
        return _string_test(key or str, symbol == "=", rules)
    if key is None:
        return test
    return lambda one, other: test(key(one), key(other))


def _string_test(key: Key, when_equal: bool, rules: Rules) -> Test:
    def test(one: str, other: str) -> bool:
        if one == other or key(one) == key(other):
            return when_equal
        if "//" in one and key(canonical(one)) == key(canonical(other)):
            rules.warn(MANUAL_SPELLING_WARNING)
            return not when_equal if rules.strict else when_equal
        return not when_equal

    return test


def compare(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    target, left, right = _aligned(symbol, left, right, rules)
    if rules.types is not None and (is_null(left) or is_null(right)):
        return constant(None, BOOLEAN)
    return apply(_test(symbol, target, rules), BOOLEAN, left, right)


def comparer(symbol: str, left: SqlType, right: SqlType, rules: Rules) -> Test:
    """`compare` for values that are already at hand."""
    if rules.types is not None:
        sides = Compiled(left, operator.itemgetter(0)), Compiled(right, operator.itemgetter(1))
        of_pair = compare(symbol, *sides, rules).evaluate
        return lambda one, other: of_pair((one, other))
    target = comparison_type(left, right)
    test = _test(symbol, target, rules)
    align_left, align_right = (
        converter(side, _conversion_target(side, target), explicit=False) for side in (left, right)
    )

    def compare_values(one: Value, other: Value) -> Value:
        if one is None or other is None:
            return None
        return test(
            align_left(one) if align_left else one, align_right(other) if align_right else other
        )

    return compare_values


def is_distinct(left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    target, left, right = _aligned("=", left, right, rules)
    differ = _test("<>", target, rules)
    first, second = left.evaluate, right.evaluate

    def evaluate(frame: Context) -> Value:
        one, other = first(frame), second(frame)
        return one is not other if one is None or other is None else differ(one, other)

    return derived(BOOLEAN, evaluate, (left, right))


def comparable(left: Compiled, right: Compiled, rules: Rules) -> tuple[Compiled, Compiled]:
    """Both sides as hashable keys, which are equal where `=` is true."""
    target, left, right = _aligned("=", left, right, rules)
    key = equality_key(target)
    if target.family is Family.STRING and not rules.strict:
        key = _lenient_key(key or str, rules)
    if key is None:
        return left, right
    return apply(key, target, left), apply(key, target, right)


def _lenient_key(key: Key, rules: Rules) -> Key:
    def lenient(text: str) -> Value:
        if "//" in text and (real := canonical(text)) != text:
            rules.warn(MANUAL_SPELLING_WARNING)
            return key(real)
        return key(text)

    return lenient


def in_list(value: Compiled, candidates: Sequence[Compiled], rules: Rules) -> Compiled:
    if rules.types is None:
        target = comparison_type(value.type, common_type(each.type for each in candidates))
        value, *candidates = (
            convert(each, _conversion_target(each.type, target), rules)
            for each in (value, *candidates)
        )
    else:
        candidates = rules.types.listed(value.type, candidates)
        pairs = [_aligned("=", value, each, rules) for each in candidates]
        if len({pair[0] for pair in pairs}) > 1 or is_null(value):
            return _any_of([compare("=", value, each, rules) for each in candidates])
        (target, value, _), candidates = pairs[0], [pair[2] for pair in pairs]
    if all(each.constant and "//" not in str(each.value) for each in candidates):
        key = equality_key(target) or (lambda each: each)
        known = {key(each.value) for each in candidates}
        otherwise = None if None in known else False
        return apply(lambda each: key(each) in known or otherwise, BOOLEAN, value)
    equal = _test("=", target, rules)
    sought, evaluators = value.evaluate, [each.evaluate for each in candidates]

    def evaluate(frame: Context) -> bool | None:
        if (one := sought(frame)) is None:
            for each in evaluators if rules.types else ():  # PostgreSQL still meets their errors
                each(frame)
            return None
        result: bool | None = False
        for each in evaluators:
            if (other := each(frame)) is None:
                result = None
            elif equal(one, other):
                return True
        return result

    return Compiled(BOOLEAN, evaluate)


def _any_of(tests: Sequence[Compiled]) -> Compiled:
    def evaluate(frame: Context) -> bool | None:
        result: bool | None = False
        for test in tests:
            if truth := test.evaluate(frame):
                return True
            if truth is None:
                result = None
        return result

    return derived(BOOLEAN, evaluate, tests)


def collate(operand: Compiled, name: str) -> Compiled:
    """COLLATE. Of a collation's name, only whether case counts is honoured."""
    if operand.type.family is Family.NULL:
        return operand
    if operand.type.family is not Family.STRING:
        raise type_error(447, f"COLLATE does not apply to {operand.type}")
    return operand._replace(type=collated(operand.type, name))


def collated(string_type: SqlType, name: str) -> SqlType:
    words = set(name.upper().split("_"))
    if "AI" in words:
        raise unsupported(f"the accent-insensitive collation {name}")
    if words & {"BIN", "BIN2", "CS", "C", "POSIX"}:
        return replace(string_type, collation=Collation.CHOSEN_BINARY)
    if words & {"CI", "DEFAULT"}:
        return replace(string_type, collation=Collation.CHOSEN_DEFAULT)
    raise type_error(448, f'collation "{name}" does not exist')

"""Functions that choose among their arguments. Each evaluates only those that it needs."""

from collections.abc import Callable, Sequence

from dialogsql.interpreter.compiler.functions import SCALARS, call_with_nulls
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.comparisons import comparer
from dialogsql.interpreter.values.compiled import Compiled, Rules, derived
from dialogsql.interpreter.values.conversions import convert, unify
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.types import BOOLEAN, INT, Family, Value


def _first_not_null(operands: Sequence[Compiled]) -> Compiled:
    evaluators = [operand.evaluate for operand in operands]

    def evaluate(frame: Frame) -> Value:
        for each in evaluators:
            if (value := each(frame)) is not None:
                return value
        return None

    return derived(operands[0].type, evaluate, operands)


@SCALARS.define("COALESCE", help="The first value that is not NULL.")
def coalesce(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return _first_not_null(unify([value, *more], rules))


@SCALARS.define("ISNULL", help="The value, or if it is NULL the replacement, in the value's type.")
def isnull(rules: Rules, value: Compiled, replacement: Compiled) -> Compiled:
    if value.type.family is Family.NULL:
        return replacement
    return _first_not_null([value, convert(replacement, value.type, rules)])


@SCALARS.define("NULLIF", help="NULL if the two are equal, else the first.")
def nullif(rules: Rules, value: Compiled, other: Compiled) -> Compiled:
    equal = comparer("=", value.type, other.type, rules)
    return call_with_nulls(
        lambda one, two: None if equal(one, two) else one, value.type, value, other
    )


@SCALARS.define("IIF", help="One of two values, by whether a condition is true.")
def iif(rules: Rules, condition: Compiled, if_true: Compiled, otherwise: Compiled) -> Compiled:
    test = convert(condition, BOOLEAN, rules)
    yes, no = unify([if_true, otherwise], rules)
    return derived(
        yes.type,
        lambda frame: (yes if test.evaluate(frame) else no).evaluate(frame),
        (test, yes, no),
    )


@SCALARS.define("CHOOSE", help="The value at a position in the list, counting from 1.")
def choose(rules: Rules, position: Compiled, value: Compiled, *more: Compiled) -> Compiled:
    position = convert(position, INT, rules)
    choices = unify([value, *more], rules)

    def evaluate(frame: Frame) -> Value:
        chosen = position.evaluate(frame) or 0
        return choices[chosen - 1].evaluate(frame) if 1 <= chosen <= len(choices) else None

    return derived(choices[0].type, evaluate, (position, *choices))


def _extreme(pick: Callable[..., Value], operands: Sequence[Compiled]) -> Compiled:
    key = sort_key(operands[0].type)

    def extreme(*values: Value) -> Value:
        return pick((each for each in values if each is not None), key=key, default=None)

    return call_with_nulls(extreme, operands[0].type, *operands)


@SCALARS.define("GREATEST", help="The largest value that is not NULL.")
def greatest(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return _extreme(max, unify([value, *more], rules))


@SCALARS.define("LEAST", help="The smallest value that is not NULL.")
def least(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return _extreme(min, unify([value, *more], rules))

"""XQuery's functions that XPath 1.0 lacks, for lxml to call. Each first takes lxml's context."""

import math
import operator
from collections.abc import Callable
from statistics import fmean

from dialogsql.interpreter.values.types import Value
from dialogsql.interpreter.values.xml.items import Items, string_value

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _atoms(argument: Value) -> Items:
    items = argument if isinstance(argument, list) else [argument]
    return [each if isinstance(each, float) else string_value(each) for each in items]


def _as_number(atom: str | float) -> float:
    try:
        return float(atom)
    except ValueError:
        return math.nan


def _in_order(_: object, left: Value, comparison: str, right: Value) -> bool:
    """XPath 1.0 orders only numbers. XQuery orders as text unless one side is a number."""
    holds = ORDERINGS[comparison]
    return any(
        holds(one, other) if type(one) is type(other) else holds(_as_number(one), _as_number(other))
        for one in _atoms(left)
        for other in _atoms(right)
    )


def _of_text(change: Callable[[str], str]) -> Callable[[object, Value], str]:
    return lambda _, argument: change("".join(map(string_value, _atoms(argument)[:1])))


def _of_numbers(summarise: Callable[[list[float]], float]) -> Callable[[object, Value], Value]:
    def summary(_: object, argument: Value) -> Value:
        present = [each for each in map(_as_number, _atoms(argument)) if math.isfinite(each)]
        return summarise(present) if present else []

    return summary


EXTENSIONS: dict[str, Callable[..., Value]] = {
    "in-order": _in_order,
    "upper-case": _of_text(str.upper),
    "lower-case": _of_text(str.lower),
    "min": _of_numbers(min),
    "max": _of_numbers(max),
    "avg": _of_numbers(fmean),
}

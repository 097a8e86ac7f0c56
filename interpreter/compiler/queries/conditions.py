"""WHERE and ON, split at each AND, so that every part can be tested as early as possible."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.expressions.predicates import between, connected
from dialogsql.interpreter.compiler.fingerprints import conjuncts
from dialogsql.interpreter.compiler.query_scopes import ColumnReference, QueryScope, SubqueryValues
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.values.comparisons import compare, in_list
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.types import BOOLEAN

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Operand(NamedTuple):
    node: nodes.Expression
    value: Compiled
    reads: frozenset[int]
    reference: ColumnReference | None  # if it is a plain column


class Bound(NamedTuple):
    """One thing that a condition says of `operand`: how it compares with other values."""

    operand: Operand
    operator: str  # one of a `Restriction`'s
    others: Sequence[Operand] = ()


class Condition(NamedTuple):
    node: nodes.Expression
    test: Evaluate
    reads: frozenset[int]
    bounds: Sequence[Bound] = ()
    subquery_values: Callable[[], list[SubqueryValues]] = list


def compile_conditions(node: nodes.Expression | None, scope: QueryScope) -> list[Condition]:
    return [] if node is None else [_condition(part, scope) for part in conjuncts(node)]


def all_hold(conditions: Sequence[Condition]) -> Evaluate | None:
    """A test of them all, or None if there is nothing to test."""
    tests = [condition.test for condition in conditions]
    if len(tests) < 2:
        return tests[0] if tests else None

    def holds(frame: Frame) -> bool:
        for test in tests:  # noqa: SIM110 (a generator costs more than the tests do)
            if not test(frame):
                return False
        return True

    return holds


def _condition(node: nodes.Expression, scope: QueryScope) -> Condition:
    mark = scope.mark()
    with located(node):
        test, bounds = _test_and_bounds(node, scope)
    if (differences := scope.session.owned.differences) is not None and bounds:
        test = differences.expression(node, test, scope)
    from_subquery = scope.subquery_values.pop(node, list)
    return Condition(node, test.evaluate, scope.reads_since(mark), bounds, from_subquery)


def _test_and_bounds(node: nodes.Expression, scope: QueryScope) -> tuple[Compiled, list[Bound]]:
    match node:
        case nodes.Comparison(operator=operator) if operator in _MIRRORED:
            left, right = _operand(node.left, scope), _operand(node.right, scope)
            bounds = [Bound(left, operator, [right]), Bound(right, _MIRRORED[operator], [left])]
            return compare(operator, left.value, right.value, scope.rules), bounds
        case nodes.InList(negated=False):
            left, *listed = (_operand(each, scope) for each in (node.operand, *node.values))
            test = in_list(left.value, [each.value for each in listed], scope.rules)
            return test, [Bound(left, "IN", listed)]
        case nodes.Between(negated=False):
            left, low, high = (
                _operand(each, scope) for each in (node.operand, node.low, node.high)
            )
            test = between(left.value, low.value, high.value, scope.rules)
            return test, [Bound(left, ">=", [low]), Bound(left, "<=", [high])]
        case nodes.IsNull(operand=nodes.Column(), negated=False):
            return compile_condition(node, scope), [Bound(_operand(node.operand, scope), "IS NULL")]
        case nodes.Or():
            parts = [_condition(each, scope) for each in node.operands]
            tests = [Compiled(BOOLEAN, each.test) for each in parts]
            return connected(tests, decisive=True), _as_list(parts)
    return compile_condition(node, scope), []


def _as_list(alternatives: Sequence[Condition]) -> list[Bound]:
    """`a = 1 OR a = 2` is `a IN (1, 2)`."""
    first = alternatives[0].bounds[0].operand if alternatives[0].bounds else None
    if first is None or first.reference is None:
        return []
    listed: list[Operand] = []
    for alternative in alternatives:
        equal = (each for each in alternative.bounds if each.operator in ("=", "IN"))
        bound = next((each for each in equal if each.operand.reference == first.reference), None)
        if bound is None:
            return []
        listed += bound.others
    return [Bound(first, "IN", listed)]


def _operand(node: nodes.Expression, scope: QueryScope) -> Operand:
    mark = scope.mark()
    value = compile_expression(node, scope)
    reference = scope.find_column(node) if isinstance(node, nodes.Column) else None
    return Operand(node, value, scope.reads_since(mark), reference)

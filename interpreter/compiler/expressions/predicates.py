"""Conditions, in three-valued logic: True, False, or None for unknown.

AND and OR go from left to right, and stop as soon as the answer is known.
"""

import operator
from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
    compiles,
)
from dialogsql.interpreter.runtime.events import PartlyNull
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values import like
from dialogsql.interpreter.values.comparisons import compare, in_list, is_distinct
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, derived
from dialogsql.interpreter.values.types import BOOLEAN, Family


def negated_if(negated: bool, condition: Compiled) -> Compiled:
    return apply(operator.not_, BOOLEAN, condition) if negated else condition


def connected(conditions: Sequence[Compiled], *, decisive: bool) -> Compiled:
    """AND, which one false operand decides, or OR, which one true operand decides."""
    tests = [condition.evaluate for condition in conditions]

    def evaluate(frame: Frame) -> bool | None:
        result: bool | None = not decisive
        for test in tests:
            truth = test(frame)
            if truth is None:
                result = None
            elif truth == decisive:
                return decisive
        return result

    return derived(BOOLEAN, evaluate, conditions)


@compiles(nodes.And)
def _and(node: nodes.And, scope: Scope) -> Compiled:
    return connected([compile_condition(each, scope) for each in node.operands], decisive=False)


@compiles(nodes.Or)
def _or(node: nodes.Or, scope: Scope) -> Compiled:
    return connected([compile_condition(each, scope) for each in node.operands], decisive=True)


@compiles(nodes.Not)
def _not(node: nodes.Not, scope: Scope) -> Compiled:
    return negated_if(True, compile_condition(node.operand, scope))


@compiles(nodes.Comparison)
def _comparison(node: nodes.Comparison, scope: Scope) -> Compiled:
    left, right = compile_expression(node.left, scope), compile_expression(node.right, scope)
    return compare(node.operator, left, right, scope.rules)


@compiles(nodes.IsNull)
def _is_null(node: nodes.IsNull, scope: Scope) -> Compiled:
    operand = compile_expression(node.operand, scope)
    value = operand.evaluate
    if operand.type.family is Family.RECORD:  # a row that is partly NULL passes neither test

        def every_field(frame: Frame) -> bool:
            fields = value(frame) or [None]
            nulls = [position for position, each in enumerate(fields) if each is None]
            if node.negated and 0 < len(nulls) < len(fields) and operand.type.fields:
                column, _ = operand.type.fields[nulls[0]]
                scope.session.engine.events.emit(PartlyNull(node.operand.span, column))
            return not nulls if node.negated else len(nulls) == len(fields)

        return derived(BOOLEAN, every_field, [operand])
    if node.negated:
        return derived(BOOLEAN, lambda frame: value(frame) is not None, [operand])
    return derived(BOOLEAN, lambda frame: value(frame) is None, [operand])


@compiles(nodes.IsTruth)
def _is_truth(node: nodes.IsTruth, scope: Scope) -> Compiled:
    operand = compile_condition(node.operand, scope)
    holds = derived(BOOLEAN, lambda frame: operand.evaluate(frame) == node.truth, [operand])
    return negated_if(node.negated, holds)


@compiles(nodes.IsDistinct)
def _is_distinct(node: nodes.IsDistinct, scope: Scope) -> Compiled:
    left, right = compile_expression(node.left, scope), compile_expression(node.right, scope)
    return negated_if(node.negated, is_distinct(left, right, scope.rules))


@compiles(nodes.Between)
def _between(node: nodes.Between, scope: Scope) -> Compiled:
    operand, low, high = (
        compile_expression(each, scope) for each in (node.operand, node.low, node.high)
    )
    return negated_if(node.negated, between(operand, low, high, scope.rules))


def between(operand: Compiled, low: Compiled, high: Compiled, rules: Rules) -> Compiled:
    bounds = [compare(">=", operand, low, rules), compare("<=", operand, high, rules)]
    return connected(bounds, decisive=False)


@compiles(nodes.InList)
def _in_list(node: nodes.InList, scope: Scope) -> Compiled:
    operand = compile_expression(node.operand, scope)
    candidates = [compile_expression(value, scope) for value in node.values]
    return negated_if(node.negated, in_list(operand, candidates, scope.rules))


@compiles(nodes.Like)
def _like(node: nodes.Like, scope: Scope) -> Compiled:
    text, pattern = compile_expression(node.operand, scope), compile_expression(node.pattern, scope)
    escape = None if node.escape is None else compile_expression(node.escape, scope)
    return negated_if(
        node.negated, like.like(text, pattern, escape, scope.rules, ignore_case=node.ignores_case)
    )

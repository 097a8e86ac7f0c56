"""Expressions that make a value from other values: operators, conversions and CASE."""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import (
    compile_condition,
    compile_expression,
    compiles,
    located,
)
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.user_types import sql_type
from dialogsql.interpreter.values import comparisons, conversions, operators
from dialogsql.interpreter.values.compiled import Compiled, derived, literal
from dialogsql.interpreter.values.types import MAX, Family, Value

_CAST_DEFAULT_LENGTH = 30


@compiles(nodes.Unary)
def _unary(node: nodes.Unary, scope: Scope) -> Compiled:
    return operators.unary(node.operator, compile_expression(node.operand, scope), scope.rules)


@compiles(nodes.Chain)
def _chain(node: nodes.Chain, scope: Scope) -> Compiled:
    first, *others = [compile_expression(operand, scope) for operand in node.operands]
    return operators.chain(first, list(zip(node.operators, others, strict=True)), scope.rules)


@compiles(nodes.Cast)
def _cast(node: nodes.Cast, scope: Scope) -> Compiled:
    operand = compile_expression(node.operand, scope)
    if node.type.name == "regclass":
        from dialogsql.interpreter.functions.postgres import regclass

        return regclass(scope.rules, operand)
    # x::type has no closing parenthesis.
    is_postgres = node.type.span.end == node.span.end or scope.rules.is_postgres
    target = sql_type(node.type, scope, MAX if is_postgres else _CAST_DEFAULT_LENGTH)
    is_number_or_text = operand.type.is_number or operand.type.family is Family.STRING
    if is_postgres and target.is_number and is_number_or_text and not node.is_try:
        return conversions.postgres_cast(operand, target)
    if (
        is_postgres
        and target.family is Family.STRING
        and (operand.type.is_number or operand.type.is_temporal)
    ):
        operand = conversions.as_text(operand, scope.rules)
    style = None if node.style is None else compile_expression(node.style, scope)
    return conversions.cast(operand, target, scope.rules, style=style, lenient=node.is_try)


@compiles(nodes.Collate)
def _collate(node: nodes.Collate, scope: Scope) -> Compiled:
    return comparisons.collate(compile_expression(node.operand, scope), node.collation)


@compiles(nodes.NextValue)
def _next_value(node: nodes.NextValue, scope: Scope) -> Compiled:
    from dialogsql.interpreter.tables.sequences import next_value

    return next_value(node, scope)


@compiles(nodes.Iif)
def _iif(node: nodes.Iif, scope: Scope) -> Compiled:
    test = compile_condition(node.condition, scope)
    return _first_true([test], _results([node.if_true], node.if_false, scope))


@compiles(nodes.Case)
def _case(node: nodes.Case, scope: Scope) -> Compiled:
    outcomes = [branch.result for branch in node.branches]
    if node.operand is None:
        tests = [compile_condition(branch.test, scope) for branch in node.branches]
        return _first_true(tests, _results(outcomes, node.otherwise, scope))

    operand = compile_expression(node.operand, scope)
    *results, otherwise = _results(outcomes, node.otherwise, scope)
    branches = []
    for branch, result in zip(node.branches, results, strict=True):
        candidate = compile_expression(branch.test, scope)
        with located(branch.test):
            equal = comparisons.comparer("=", operand.type, candidate.type, scope.rules)
        branches.append((equal, candidate.evaluate, result.evaluate))

    def evaluate(frame: Frame) -> Value:
        value = operand.evaluate(frame)
        for equal, candidate, result in branches:
            if equal(value, candidate(frame)):
                return result(frame)
        return otherwise.evaluate(frame)

    return Compiled(otherwise.type, evaluate)


def _results(
    outcomes: Sequence[nodes.Expression], otherwise: nodes.Expression | None, scope: Scope
) -> list[Compiled]:
    """The result of each branch and then of ELSE, all in one type."""
    results = [compile_expression(outcome, scope) for outcome in outcomes]
    results.append(literal(None) if otherwise is None else compile_expression(otherwise, scope))
    return conversions.unify(results, scope.rules)


def _first_true(tests: Sequence[Compiled], results: Sequence[Compiled]) -> Compiled:
    branches = [
        (test.evaluate, result.evaluate) for test, result in zip(tests, results, strict=False)
    ]
    otherwise = results[-1].evaluate

    def evaluate(frame: Frame) -> Value:
        for test, result in branches:
            if test(frame):
                return result(frame)
        return otherwise(frame)

    return derived(results[-1].type, evaluate, [*tests, *results])

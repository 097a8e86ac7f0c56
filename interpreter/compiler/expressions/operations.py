"""Expressions that make a value from other values: operators, conversions and CASE."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.catalog import postgres_names, sequences
from dialogsql.interpreter.catalog.names import object_by_id, require_object
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
    compiles,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values import comparisons, conversions, operators
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, derived, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import MAX, TEXT, Family, Value


@compiles(nodes.Unary)
def _unary(node: nodes.Unary, scope: Scope) -> Compiled:
    return operators.unary(node.operator, compile_expression(node.operand, scope), scope.rules)


@compiles(nodes.Chain)
def _chain(node: nodes.Chain, scope: Scope) -> Compiled:
    first, *others = [compile_expression(operand, scope) for operand in node.operands]
    operate = partial(operators.binary, rules=scope.rules)
    return operators.chain(first, zip(node.operators, others, strict=True), operate)


@compiles(nodes.Cast)
def _cast(node: nodes.Cast, scope: Scope) -> Compiled:
    operand = compile_expression(node.operand, scope)
    if node.type.name == "regclass":
        return _regclass(scope.rules, operand)
    # x::type has no closing parenthesis.
    dialect = scope.dialect.for_syntax(is_postgres=node.type.span.end == node.span.end)
    target = sql_type(node.type, scope, dialect.cast_length or MAX)
    is_number_or_text = operand.type.is_number or operand.type.family is Family.STRING
    if dialect.casts_round and target.is_number and is_number_or_text and not node.is_try:
        return conversions.postgres_cast(operand, target)
    if (
        dialect.casts_round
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
    sequence = require_object(node.sequence, scope, sequences.SequenceObject)
    if sequence.type.family is Family.DECIMAL:
        return Compiled(sequence.type, lambda frame: Decimal(sequence.take()))
    return Compiled(sequence.type, lambda frame: sequence.take())


@compiles(nodes.Iif)
def _iif(node: nodes.Iif, scope: Scope) -> Compiled:
    test = compile_condition(node.condition, scope)
    return first_true([test], _results([node.if_true], node.if_false, scope))


@compiles(nodes.Case)
def _case(node: nodes.Case, scope: Scope) -> Compiled:
    outcomes = [branch.result for branch in node.branches]
    if node.operand is None:
        tests = [compile_condition(branch.test, scope) for branch in node.branches]
        return first_true(tests, _results(outcomes, node.otherwise, scope))

    operand = compile_expression(node.operand, scope)
    *results, otherwise = _results(outcomes, node.otherwise, scope)
    branches, parts = [], [operand, otherwise, *results]
    for branch, result in zip(node.branches, results, strict=True):
        candidate = compile_expression(branch.test, scope)
        with located(branch.test):
            equal = comparisons.comparer("=", operand.type, candidate.type, scope.rules)
        parts.append(candidate)
        branches.append((equal, candidate.evaluate, result.evaluate))

    def evaluate(frame: Frame) -> Value:
        value = operand.evaluate(frame)
        for equal, candidate, result in branches:
            if equal(value, candidate(frame)):
                return result(frame)
        return otherwise.evaluate(frame)

    return derived(otherwise.type, evaluate, parts)


def _results(
    outcomes: Sequence[nodes.Expression], otherwise: nodes.Expression | None, scope: Scope
) -> list[Compiled]:
    """The result of each branch and then of ELSE, all in one type."""
    results = [compile_expression(outcome, scope) for outcome in outcomes]
    results.append(literal(None) if otherwise is None else compile_expression(otherwise, scope))
    return conversions.unify(results, scope.rules)


def first_true(tests: Sequence[Compiled], results: Sequence[Compiled]) -> Compiled:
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


def _regclass(rules: Rules, table: Compiled) -> Compiled:
    """`table::regclass`, from its name or its id, which here is just the name."""
    if table.type.family is not Family.INTEGER:
        return apply(_shortest_name, TEXT, convert(table, TEXT, rules))

    def evaluate(frame: Frame) -> str | None:
        object_id = table.evaluate(frame)
        if object_id is None:
            return None
        found = object_by_id(frame.session.database.objects, object_id, frame.session.transaction)
        return str(object_id) if found is None else postgres_names.postgres_name(found)

    return Compiled(TEXT, evaluate)


def _shortest_name(name: str) -> str:
    return (name if '"' in name else as_postgres_has_it(name)).removeprefix("public.")

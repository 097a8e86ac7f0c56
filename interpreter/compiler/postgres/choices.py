"""CASE, AND and OR. As in PostgreSQL's planner, what a constant test rules out is dropped.

The result may then be a constant NULL, and a strict function of that evaluates no other argument.
"""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.postgres_types import conversions_of
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
    compiles_in_postgres,
)
from dialogsql.interpreter.compiler.expressions.operations import first_true
from dialogsql.interpreter.compiler.expressions.predicates import connected
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.comparisons import compare
from dialogsql.interpreter.values.compiled import Compiled, constant, literal
from dialogsql.interpreter.values.types import BOOLEAN, Value, settled


@compiles_in_postgres(nodes.Case)
def _case(node: nodes.Case, scope: Scope) -> Compiled:
    if node.operand is None:
        return _chosen(*_branches(node, None, scope))
    operand = compile_expression(node.operand, scope)
    operand = operand._replace(type=settled(operand.type))
    if operand.constant:
        return _chosen(*_branches(node, operand, scope))

    slot = next(scope.row_slots)  # the operand is evaluated once, however many tests there are
    stored = Compiled(operand.type, lambda frame: frame.rows[slot][0])
    tests, results = _branches(node, stored, scope)
    chosen = _chosen(tests, results)
    if all(each.constant for each in tests):
        return chosen

    def evaluate(frame: Frame) -> Value:
        frame.rows[slot] = (operand.evaluate(frame),)
        return chosen.evaluate(frame)

    return Compiled(chosen.type, evaluate)


def _branches(
    node: nodes.Case, operand: Compiled | None, scope: Scope
) -> tuple[list[Compiled], list[Compiled]]:
    """The tests, and then their results and that of ELSE, all in one type."""
    tests, results = [], []
    for branch in node.branches:
        if operand is None:
            tests.append(compile_condition(branch.test, scope))
        else:
            candidate = compile_expression(branch.test, scope)
            with located(branch.test):
                tests.append(compare("=", operand, candidate, scope.rules))
        results.append(compile_expression(branch.result, scope))
    otherwise = compile_expression(node.otherwise, scope) if node.otherwise else literal(None)
    # The type of ELSE is the first choice.
    otherwise, *results = conversions_of(scope).unify([otherwise, *results], "CASE")
    return tests, [*results, otherwise]


def _chosen(tests: Sequence[Compiled], results: Sequence[Compiled]) -> Compiled:
    open_tests, open_results, otherwise = [], [], results[-1]
    for test, result in zip(tests, results, strict=False):
        if not test.constant:
            open_tests.append(test)
            open_results.append(result)
        elif test.value:
            otherwise = result
            break
    return first_true(open_tests, [*open_results, otherwise]) if open_tests else otherwise


def _connected(node: nodes.And | nodes.Or, scope: Scope) -> Compiled:
    decisive = isinstance(node, nodes.Or)
    operands = [compile_condition(each, scope) for each in node.operands]
    if any(each.constant and each.value is decisive for each in operands):
        return constant(decisive, BOOLEAN)
    return connected(operands, decisive=decisive)


compiles_in_postgres(nodes.And)(_connected)
compiles_in_postgres(nodes.Or)(_connected)

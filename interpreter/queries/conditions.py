"""WHERE and ON, split at each AND, so that every part can be tested as early as possible."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import (
    compile_condition,
    compile_expression,
    located,
)
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.queries.scopes import ColumnReference, QueryScope
from dialogsql.interpreter.values.comparisons import compare, in_list
from dialogsql.interpreter.values.compiled import Compiled, Evaluate


class Operand(NamedTuple):
    value: Compiled
    reads: frozenset[int]
    reference: ColumnReference | None  # if it is a plain column


class Condition(NamedTuple):
    test: Evaluate
    reads: frozenset[int]
    equated: tuple[Operand, Operand] | None = None  # the two sides, if it is an `=`
    listed: Sequence[Operand] = ()  # if it is an IN: the operand, and then the list


def compile_conditions(node: nodes.Expression | None, scope: QueryScope) -> list[Condition]:
    return [] if node is None else [_condition(part, scope) for part in _parts(node)]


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


def _parts(node: nodes.Expression) -> Iterator[nodes.Expression]:
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, nodes.And):
            pending.extend(reversed(part.operands))
        else:
            yield part


def _condition(node: nodes.Expression, scope: QueryScope) -> Condition:
    if isinstance(node, nodes.Comparison) and node.operator == "=":
        left, right = _operand(node.left, scope), _operand(node.right, scope)
        with located(node):
            test = compare("=", left.value, right.value, scope.rules)
        return Condition(test.evaluate, left.reads | right.reads, (left, right))
    if isinstance(node, nodes.InList) and not node.negated:
        listed = [_operand(each, scope) for each in (node.operand, *node.values)]
        with located(node):
            test = in_list(listed[0].value, [each.value for each in listed[1:]], scope.rules)
        reads = frozenset(slot for each in listed for slot in each.reads)
        return Condition(test.evaluate, reads, listed=listed)
    mark = scope.mark()
    test = compile_condition(node, scope)
    return Condition(test.evaluate, scope.reads_since(mark))


def _operand(node: nodes.Expression, scope: QueryScope) -> Operand:
    mark = scope.mark()
    value = compile_expression(node, scope)
    reference = scope.find_column(node) if isinstance(node, nodes.Column) else None
    return Operand(value, scope.reads_since(mark), reference)

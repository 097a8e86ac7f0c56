"""Queries inside expressions.

One that reads no column of the queries around it runs once for the whole statement.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, compiles
from dialogsql.interpreter.expressions.predicates import negated_if
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.queries.compiler import compile_nested
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.scopes import Memo, as_query_scope
from dialogsql.interpreter.queries.selects import CompiledQuery
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.comparisons import comparable, comparer
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import BOOLEAN, Value

T = TypeVar("T")


class _Subquery(NamedTuple):
    query: CompiledQuery
    memo: Memo | None  # where its result may be kept

    def shared(self, produce: Callable[[Frame], T]) -> Callable[[Frame], T]:
        return self.memo.once(produce) if self.memo else produce


def _compile(node: nodes.Query, outer: Scope) -> _Subquery:
    scope = as_query_scope(outer)
    mark = scope.mark()
    query = compile_nested(node, scope)
    return _Subquery(query, None if scope.reads_since(mark) else scope.statement_memo)


def _compile_one_column(node: nodes.Query, scope: Scope) -> _Subquery:
    subquery = _compile(node, scope)
    if (width := len(subquery.query.columns)) != 1:
        message = f"this subquery must give one column, not {width}"
        raise compile_error(node, 116, message, "42601")
    return subquery


@compiles(nodes.Subquery)
def _scalar(node: nodes.Subquery, scope: Scope) -> Compiled:
    subquery = _compile_one_column(node.query, scope)
    rows = subquery.query.rows

    def evaluate(frame: Frame) -> Value:
        found = list(islice(rows(frame), 2))
        if len(found) > 1:
            message = "a subquery that stands for one value gave more than one row"
            hint = "Narrow its WHERE, or use TOP (1), an aggregate or IN."
            raise at(node.span, SqlError(512, message, sqlstate="21000", hint=hint))
        return found[0][0] if found else None

    return Compiled(subquery.query.columns[0].type, subquery.shared(evaluate))


@compiles(nodes.Exists)
def _exists(node: nodes.Exists, scope: Scope) -> Compiled:
    subquery = _compile(node.query, scope)
    rounds = subquery.query.rounds or subquery.query.rows

    def evaluate(frame: Frame) -> bool:
        for _ in rounds(frame):
            return True
        return False

    return Compiled(BOOLEAN, subquery.shared(evaluate))


@compiles(nodes.InQuery)
def _in_query(node: nodes.InQuery, scope: Scope) -> Compiled:
    return negated_if(node.negated, _membership(node.operand, node.query, scope))


def _membership(operand: nodes.Expression, query: nodes.Query, scope: Scope) -> Compiled:
    value = compile_expression(operand, scope)
    subquery = _compile_one_column(query, scope)
    slot = next(scope.row_slots)
    member = Compiled(subquery.query.columns[0].type, lambda frame: frame.rows[slot][0])
    sought, member_key = (side.evaluate for side in comparable(value, member, scope.rules))

    def collect(frame: Frame) -> set[Value]:
        keys = set()
        for row in held(subquery.query.rows(frame)):
            frame.rows[slot] = row
            keys.add(member_key(frame))
        return keys

    members = subquery.shared(collect)

    def evaluate(frame: Frame) -> bool | None:
        if not (keys := members(frame)):
            return False
        if (key := sought(frame)) is None:
            return None
        return key in keys or (None if None in keys else False)

    return Compiled(BOOLEAN, evaluate)


@compiles(nodes.Quantified)
def _quantified(node: nodes.Quantified, scope: Scope) -> Compiled:
    if (node.operator, node.quantifier) in (("=", "ANY"), ("<>", "ALL")):
        return negated_if(node.quantifier == "ALL", _membership(node.left, node.query, scope))
    value = compile_expression(node.left, scope)
    subquery = _compile_one_column(node.query, scope)
    test = comparer(node.operator, value.type, subquery.query.columns[0].type, scope.rules)
    rows = subquery.shared(lambda frame: held(subquery.query.rows(frame)))
    decisive = node.quantifier == "ANY"

    def evaluate(frame: Frame) -> bool | None:
        one, others = value.evaluate(frame), rows(frame)
        frame.session.engine.scheduler.scan_step(len(others))
        result: bool | None = not decisive
        for row in others:
            truth = test(one, row[0])
            if truth is None:
                result = None
            elif truth == decisive:
                return decisive
        return result

    return Compiled(BOOLEAN, evaluate)

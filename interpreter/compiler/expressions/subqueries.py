"""Queries inside expressions.

One that reads no column of the queries around it runs once for the whole statement.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression, compiles
from dialogsql.interpreter.compiler.expressions.predicates import negated_if
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.compiler.query_scopes import (
    Memo,
    QueryScope,
    SubqueryValues,
    as_query_scope,
)
from dialogsql.interpreter.compiler.relations import ReadRequest
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.comparisons import comparable, comparer
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import BOOLEAN, Value, settled_columns

T = TypeVar("T")


class Subquery(NamedTuple):
    query: CompiledQuery
    memo: Memo | None  # where its result may be kept

    def shared(self, produce: Callable[[Frame], T]) -> Callable[[Frame], T]:
        return self.memo.once(produce) if self.memo else produce


def compile_subquery(node: nodes.Query, outer: Scope, width: int | None = None) -> Subquery:
    """`width` is how many columns it must give."""
    scope = as_query_scope(outer)
    mark = scope.mark()
    query = compile_nested(node, scope)
    if width not in (None, len(query.columns)):
        wanted = "one column" if width == 1 else f"{width} columns"
        message = f"this subquery must give {wanted}, not {len(query.columns)}"
        raise compile_error(node, 116, message, "42601")
    if scope.is_postgres:
        query = query._replace(columns=settled_columns(query.columns))
    return Subquery(query, None if scope.reads_since(mark) else scope.statement_memo)


@compiles(nodes.Subquery)
def _scalar(node: nodes.Subquery, scope: Scope) -> Compiled:
    subquery = compile_subquery(node.query, scope, width=1)
    rows = subquery.query.all_rows()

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
    subquery = compile_subquery(node.query, scope)
    query = subquery.query
    rounds = (
        query.rounds()
        if query.rounds
        else query.read(ReadRequest(range(len(query.columns)), stops_early=True)).rows
    )
    if isinstance(scope, QueryScope):
        scope.subquery_values[node] = query.correlated_values

    def evaluate(frame: Frame) -> bool:
        for _ in rounds(frame):
            return True
        return False

    return Compiled(BOOLEAN, subquery.shared(evaluate))


@compiles(nodes.InQuery)
def _in_query(node: nodes.InQuery, scope: Scope) -> Compiled:
    return negated_if(
        node.negated, membership(None if node.negated else node, node.operand, node.query, scope)
    )


def membership(
    condition: nodes.Node | None, operand: nodes.Expression, query: nodes.Query, scope: Scope
) -> Compiled:
    """`condition` is the node that is true only for a member, if there is one."""
    value = compile_expression(operand, scope)
    subquery = compile_subquery(query, scope, width=1)
    slot = next(scope.row_slots)
    member = Compiled(subquery.query.columns[0].type, lambda frame: frame.rows[slot][0])
    sought, member_key = (side.evaluate for side in comparable(value, member, scope.rules))

    path = subquery.query.read(ReadRequest([0]))
    rows = subquery.shared(lambda frame: held(path.rows(frame)))
    if condition and subquery.memo and isinstance(scope, QueryScope):
        reference = scope.find_column(operand) if isinstance(operand, nodes.Column) else None
        if reference is not None:
            shown = SubqueryValues(
                reference, member.type, lambda frame: (row[0] for row in rows(frame)), path.estimate
            )
            scope.subquery_values[condition] = lambda: [shown]

    def collect(frame: Frame) -> set[Value]:
        keys = set()
        for row in rows(frame):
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
        is_all = node.quantifier == "ALL"
        return negated_if(
            is_all, membership(None if is_all else node, node.left, node.query, scope)
        )
    value = compile_expression(node.left, scope)
    subquery = compile_subquery(node.query, scope, width=1)
    test = comparer(node.operator, value.type, subquery.query.columns[0].type, scope.rules)
    all_rows = subquery.query.all_rows()
    rows = subquery.shared(lambda frame: held(all_rows(frame)))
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

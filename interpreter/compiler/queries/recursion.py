"""A common table that uses itself.

Its anchors, the queries that do not use it, give the first rows. The other queries then run again
and again, each time on only the rows that the round before added, until a round adds none.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import most_rows, too_many_rows
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.compiler.queries.set_operations import check_width, converted
from dialogsql.interpreter.compiler.queries.sources import renamed
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope
from dialogsql.interpreter.compiler.relations import (
    PLAIN_READING,
    AccessPath,
    Reading,
    ReadRequest,
    Relation,
    Rows,
    unindexed,
)
from dialogsql.interpreter.compiler.sorting import row_key
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.dialect import Dialect
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.types import NULL_TYPE, NUMERIC, TEXT, Column, Row, Value

CompileQuery = Callable[[nodes.Query, Scope, Reading], CompiledQuery]


def refers_to(query: nodes.Node, name: str) -> bool:
    return any(
        isinstance(node, nodes.NamedTable) and str(node.name).lower() == name.lower()
        for node in nodes.walk(query)
    )


def recursive_relation(
    table: nodes.CommonTable,
    body: nodes.SetOperation,
    scope: QueryScope,
    dialect: Dialect,
    compile_query: CompileQuery,
) -> Relation:
    memo = Memo(scope)
    scope.statement_memo = scope.statement_memo or memo
    anchors, members, merges = _split(table, body)
    anchor = compile_query(nodes.Query(anchors.span, anchors), scope, PLAIN_READING)
    columns = renamed(anchor.columns, table.columns, table.name, table, scope)
    columns = [each._replace(nullable=True) for each in columns]
    slot = next(scope.row_slots)
    compiled = _compile_members(members, table.name, columns, slot, scope, compile_query)
    if not scope.is_postgres and (wider := _widened(columns, compiled)) != columns:
        columns = wider
        compiled = _compile_members(members, table.name, columns, slot, scope, compile_query)
    for member, each in zip(members, compiled, strict=True):
        _check_types(member, each.columns, columns, scope)

    whole = ReadRequest(range(len(columns)))
    first_round = [converted(anchors, anchor, columns, scope)(whole).rows]
    later_rounds = [converted(body, each, columns, scope)(whole).rows for each in compiled]
    key_of = row_key([column.type for column in columns], body) if merges else None
    most_rounds = scope.max_recursion
    if most_rounds is None:
        most_rounds = dialect.max_recursion
    limit = most_rows(len(columns))

    def new_rows(frame: Frame, queries: Sequence[Rows], seen: set[Value]) -> Iterator[Row]:
        for query in queries:
            for row in query(frame):
                if key_of is None:
                    yield row
                elif (key := key_of(row)) not in seen:
                    seen.add(key)
                    yield row

    def rows(frame: Frame) -> Iterable[Row]:
        memo.forget(frame)
        seen: set[Value] = set()
        total = 0
        for depth in count():
            added = []
            for row in new_rows(frame, later_rounds if depth else first_round, seen):
                if 0 < most_rounds < depth:
                    raise _too_deep(table, most_rounds)
                if (total := total + 1) > limit:
                    raise too_many_rows(limit)
                added.append(row)
                yield row
            if not added:
                return
            frame.rows[slot] = added

    return unindexed(columns, rows)


def _split(
    table: nodes.CommonTable, body: nodes.SetOperation
) -> tuple[nodes.QueryBody, Sequence[nodes.QueryBody], bool]:
    """The anchors, the recursive members, and whether duplicates are merged."""
    query = table.query
    if query.order_by or query.limit or query.offset or query.for_clause or query.with_clause:
        raise at(query.span, unsupported("a clause around the UNION of a recursive common table"))
    is_member = [refers_to(operand, table.name) for operand in body.operands]
    first = is_member.index(True)
    if first == 0:
        message = f'the first query of "{table.name}" must not use "{table.name}"'
        raise compile_error(body.operands[0], 246, message, "42P19")
    if not all(is_member[first:]):
        message = f'the queries that do not use "{table.name}" must come before those that do'
        raise compile_error(body, 247, message, "42P19")
    operators = set(body.operators[first - 1 :])
    if operators not in ({"UNION ALL"}, {"UNION"}):
        message = f'the queries that use "{table.name}" must be joined by UNION ALL'
        raise compile_error(body, 252, message, "42P19")
    anchors = nodes.SetOperation(body.span, body.operands[:first], body.operators[: first - 1])
    return anchors, body.operands[first:], operators == {"UNION"}


def _compile_members(
    members: Sequence[nodes.QueryBody],
    name: str,
    columns: Sequence[Column],
    slot: int,
    outer: QueryScope,
    compile_query: CompileQuery,
) -> list[CompiledQuery]:
    uses: list[QueryScope] = []

    def last_round(user: QueryScope, reading: Reading) -> Relation:
        uses.append(user)
        user.reads.append(slot)
        path = AccessPath(lambda frame: frame.rows[slot], lambda frame: len(frame.rows[slot]))
        return Relation(columns, lambda request: path)

    scope = QueryScope(outer)
    scope.common_tables = {**scope.common_tables, name.lower(): last_round}
    compiled = []
    for member in members:
        uses.clear()
        compiled.append(compile_query(nodes.Query(member.span, member), scope, PLAIN_READING))
        check_width(member, compiled[-1], columns)
        if len(uses) > 1:
            raise compile_error(member, 253, f'this query uses "{name}" more than once', "42P19")
    return compiled


def _widened(columns: Sequence[Column], members: Sequence[CompiledQuery]) -> list[Column]:
    """PostgreSQL's literals have no length, so an anchor such as 'a' may grow into text."""
    widened = []
    for position, column in enumerate(columns):
        wider = common_type([column.type, *(each.columns[position].type for each in members)])
        may_grow = column.type is NULL_TYPE or wider in (TEXT, NUMERIC)
        widened.append(column._replace(type=wider) if may_grow else column)
    return widened


def _check_types(
    member: nodes.Node, given: Sequence[Column], columns: Sequence[Column], scope: Scope
) -> None:
    types = scope.rules.types
    for ours, column in zip(given, columns, strict=True):
        name, wanted, found = column.name, column.type, ours.type
        shared = (
            types.common_type([wanted, found], "UNION") if types else common_type([found, wanted])
        )
        if shared != wanted and str(shared if types else found) != str(wanted):
            message = f'column "{name}" is {wanted} in the first query, but {found} in this one'
            raise compile_error(member, 240, message, "42804", "CAST both to the same type.")


def _too_deep(table: nodes.CommonTable, most_rounds: int) -> SqlError:
    message = f'"{table.name}" is still finding rows after {most_rounds} rounds'
    hint = "If it does end, add OPTION (MAXRECURSION n) to the statement; 0 means no limit."
    return SqlError(530, message, sqlstate="54001", hint=hint)

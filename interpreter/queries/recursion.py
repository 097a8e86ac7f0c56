"""A common table that uses itself.

Its anchors, the queries that do not use it, give the first rows. The other queries then run again
and again, each time on only the rows that the round before added, until a round adds none.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.queries.limits import most_rows, too_many_rows
from dialogsql.interpreter.queries.relations import Reading, Relation, Rows
from dialogsql.interpreter.queries.scopes import Memo, QueryScope
from dialogsql.interpreter.queries.selects import CompiledQuery
from dialogsql.interpreter.queries.set_operations import check_width, converted_rows
from dialogsql.interpreter.queries.sorting import row_key
from dialogsql.interpreter.queries.sources import renamed
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.types import NULL_TYPE, NUMERIC, TEXT, Value

DEFAULT_MAX_RECURSION = 100


def refers_to(query: nodes.Node, name: str) -> bool:
    return any(
        isinstance(node, nodes.NamedTable) and str(node.name).lower() == name.lower()
        for node in nodes.walk(query)
    )


def recursive_relation(
    table: nodes.CommonTable, body: nodes.SetOperation, scope: QueryScope, *, is_postgres: bool
) -> Relation:
    """After PostgreSQL's WITH RECURSIVE, the number of rounds has no limit of its own."""
    memo = Memo(scope)
    scope.statement_memo = scope.statement_memo or memo
    anchors, members, merges = _split(table, body)
    anchor = _compile(anchors, scope)
    columns = renamed(anchor.columns, table.columns, table.name, table)
    slot = next(scope.row_slots)
    compiled = _compile_members(members, table.name, columns, slot, scope)
    if (wider := _widened(columns, compiled)) != columns:
        columns = wider
        compiled = _compile_members(members, table.name, columns, slot, scope)
    for member, each in zip(members, compiled, strict=True):
        _check_types(member, each.columns, columns)

    first_round = [converted_rows(anchors, anchor, columns, scope)]
    later_rounds = [converted_rows(body, each, columns, scope) for each in compiled]
    key_of = row_key([column.type for column in columns], body) if merges else None
    most_rounds = scope.max_recursion
    if most_rounds is None:
        most_rounds = 0 if is_postgres else DEFAULT_MAX_RECURSION
    limit = most_rows(len(columns) + 20)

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

    return Relation(columns, rows)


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


def _compile(body: nodes.QueryBody, scope: QueryScope) -> CompiledQuery:
    from dialogsql.interpreter.queries.compiler import compile_nested

    return compile_nested(nodes.Query(body.span, body), scope)


def _compile_members(
    members: Sequence[nodes.QueryBody],
    name: str,
    columns: Sequence[Column],
    slot: int,
    outer: QueryScope,
) -> list[CompiledQuery]:
    uses: list[QueryScope] = []

    def last_round(user: QueryScope, reading: Reading) -> Relation:
        uses.append(user)
        user.reads.append(slot)
        return Relation(columns, lambda frame: frame.rows[slot])

    scope = QueryScope(outer)
    scope.common_tables = {**scope.common_tables, name.lower(): last_round}
    compiled = []
    for member in members:
        uses.clear()
        compiled.append(_compile(member, scope))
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


def _check_types(member: nodes.Node, given: Sequence[Column], columns: Sequence[Column]) -> None:
    for (_, found), (name, wanted) in zip(given, columns, strict=True):
        if common_type([found, wanted]) != wanted and str(found) != str(wanted):
            message = f'column "{name}" is {wanted} in the first query, but {found} in this one'
            raise compile_error(member, 240, message, "42804", "CAST both to the same type.")


def _too_deep(table: nodes.CommonTable, most_rounds: int) -> SqlError:
    message = f'"{table.name}" is still finding rows after {most_rounds} rounds'
    hint = "If it does end, add OPTION (MAXRECURSION n) to the statement; 0 means no limit."
    return SqlError(530, message, sqlstate="54001", hint=hint)

"""UNION, EXCEPT, INTERSECT and VALUES. However long the chain, one loop runs it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.limits import most_rows, too_many_rows
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.compiler.relations import AccessPath, ReadRequest, Rows
from dialogsql.interpreter.compiler.sorting import row_key
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.conversions import converter, unify
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.types import Column, Family, Row, SqlType, Value


def compile_values(node: nodes.Values, scope: Scope) -> CompiledQuery:
    for row in node.rows:
        if len(row) != len(node.rows[0]):
            message = f"this row has {len(row)} values, but the first has {len(node.rows[0])}"
            raise compile_error(row[0], 10709, message, "42601")
    cells = [[compile_expression(value, scope) for value in row] for row in node.rows]
    with located(node):
        by_column = [unify(column, scope.rules, "VALUES") for column in zip(*cells, strict=True)]
    columns = [Column(f"column{n}", values[0].type) for n, values in enumerate(by_column, 1)]
    by_row = [[cell.evaluate for cell in row] for row in zip(*by_column, strict=True)]

    def rows(frame: Frame) -> Iterator[Row]:
        return (tuple([cell(frame) for cell in row]) for row in by_row)

    return CompiledQuery(columns, lambda request: AccessPath(rows, lambda frame: len(by_row)))


def combine(
    node: nodes.SetOperation, operands: Sequence[CompiledQuery], scope: Scope
) -> CompiledQuery:
    first = operands[0]
    for part, operand in zip(node.operands, operands, strict=True):
        check_width(part, operand, first.columns)
    columns = [
        column._replace(
            type=_shared_type([each.columns[position].type for each in operands], node, scope),
            nullable=any(operand.columns[position].nullable for operand in operands),
        )
        for position, column in enumerate(first.columns)
    ]
    readers = [
        converted(part, operand, columns, scope)
        for part, operand in zip(node.operands, operands, strict=True)
    ]
    # All up to the last operator that merges duplicates is one set; the rest is only appended.
    merging = [at for at, operator in enumerate(node.operators, 1) if operator != "UNION ALL"]
    end = merging[-1] + 1 if merging else 0
    key_of = row_key([column.type for column in columns], node) if merging else None

    def read(request: ReadRequest) -> AccessPath:
        # An operand of a set needs every row, since any may take another's away.
        whole = ReadRequest(range(len(columns)))
        paths = [
            each(whole if at < end else request._replace(order=()))
            for at, each in enumerate(readers)
        ]
        parts = [path.rows for path in paths]
        if key_of is not None:
            parts[:end] = [_as_set(node, parts[:end], key_of, len(columns))]
        return AccessPath(
            lambda frame: (row for part in parts for row in part(frame)),
            lambda frame: sum(path.estimate(frame) for path in paths),
            [each for path in paths for each in path.used],
            is_direct=all(path.used and path.is_direct for path in paths) and not merging,
        )

    return CompiledQuery(columns, read, first.selected)


def _shared_type(types: Sequence[SqlType], node: nodes.SetOperation, scope: Scope) -> SqlType:
    if (own := scope.rules.types) is None or not node.operators:
        return common_type(types)
    with located(node):  # PostgreSQL settles it for each pair in turn
        return reduce(lambda *pair: own.common_type(pair, node.operators[0].split()[0]), types)


def check_width(node: nodes.Node, operand: CompiledQuery, columns: Sequence[Column]) -> None:
    if len(operand.columns) != len(columns):
        message = f"this query has {len(operand.columns)} columns, but the first has {len(columns)}"
        hint = "The queries of a UNION, EXCEPT or INTERSECT need the same number of columns."
        raise compile_error(node, 205, message, "42601", hint)


def converted(
    node: nodes.Node, operand: CompiledQuery, columns: Sequence[Column], scope: Scope
) -> Callable[[ReadRequest], AccessPath]:
    with located(node):
        steps = [
            converter(given.type, wanted.type, explicit=False, warn=scope.rules.warn)
            if scope.rules.types is None
            else scope.rules.types.converter(given.type, wanted.type)
            for given, wanted in zip(operand.columns, columns, strict=True)
        ]

    def convert_row(row: Row) -> Row:
        pairs = zip(steps, row, strict=True)
        return tuple([step(value) if step else value for step, value in pairs])

    def read(request: ReadRequest) -> AccessPath:
        given = [each.type for each in operand.columns]
        kept = [
            each
            for each in request.restrictions
            if _compare_alike(given[each.position], columns[each.position].type)
        ]
        path = operand.read(request._replace(restrictions=kept, conditions=()))
        if not any(steps):
            return path
        return path._replace(rows=lambda frame: map(convert_row, path.rows(frame)))

    return read


def _compare_alike(one: SqlType, other: SqlType) -> bool:
    return one == other or (
        one.name == other.name and one.family is Family.STRING and one.collation is other.collation
    )


def _as_set(
    node: nodes.SetOperation, parts: Sequence[Rows], key_of: Callable[[Row], Value], width: int
) -> Rows:
    limit = most_rows(width)

    def rows(frame: Frame) -> Iterable[Row]:
        result: dict[Value, Row] = {}
        for operator, part in zip(("UNION", *node.operators), parts, strict=False):
            if operator == "INTERSECT":
                shared = {key for key in map(key_of, part(frame)) if key in result}
                result = {key: row for key, row in result.items() if key in shared}
            elif operator == "EXCEPT":
                for row in part(frame):
                    result.pop(key_of(row), None)
            else:
                for row in part(frame):
                    result.setdefault(key_of(row), row)
                    if len(result) > limit:
                        raise too_many_rows(limit)
        return result.values()

    return rows

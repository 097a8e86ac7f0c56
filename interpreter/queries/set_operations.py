"""UNION, EXCEPT, INTERSECT and VALUES. However long the chain, one loop runs it."""

from collections.abc import Iterable, Iterator, Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.limits import most_rows, too_many_rows
from dialogsql.interpreter.queries.relations import Rows
from dialogsql.interpreter.queries.selects import CompiledQuery
from dialogsql.interpreter.queries.sorting import row_key
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.conversions import converter, unify
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.types import Value


def compile_values(node: nodes.Values, scope: Scope) -> CompiledQuery:
    for row in node.rows:
        if len(row) != len(node.rows[0]):
            message = f"this row has {len(row)} values, but the first has {len(node.rows[0])}"
            raise compile_error(row[0], 10709, message, "42601")
    cells = [[compile_expression(value, scope) for value in row] for row in node.rows]
    with located(node):
        by_column = [unify(column, scope.rules) for column in zip(*cells, strict=True)]
    columns = [Column(f"column{n}", values[0].type) for n, values in enumerate(by_column, 1)]
    by_row = [[cell.evaluate for cell in row] for row in zip(*by_column, strict=True)]
    return CompiledQuery(
        columns, lambda frame: (tuple([cell(frame) for cell in row]) for row in by_row)
    )


def combine(
    node: nodes.SetOperation, operands: Sequence[CompiledQuery], scope: Scope
) -> CompiledQuery:
    first = operands[0]
    for part, operand in zip(node.operands, operands, strict=True):
        check_width(part, operand, first.columns)
    columns = [
        Column(column.name, common_type(operand.columns[position].type for operand in operands))
        for position, column in enumerate(first.columns)
    ]
    parts = [
        converted_rows(part, operand, columns, scope)
        for part, operand in zip(node.operands, operands, strict=True)
    ]
    # All up to the last operator that merges duplicates is one set; the rest is only appended.
    merging = [at for at, operator in enumerate(node.operators, 1) if operator != "UNION ALL"]
    if merging:
        end = merging[-1] + 1
        parts[:end] = [_as_set(node, parts[:end], columns)]

    def rows(frame: Frame) -> Iterator[Row]:
        for part in parts:
            yield from part(frame)

    return CompiledQuery(columns, rows, first.selected)


def check_width(node: nodes.Node, operand: CompiledQuery, columns: Sequence[Column]) -> None:
    if len(operand.columns) != len(columns):
        message = f"this query has {len(operand.columns)} columns, but the first has {len(columns)}"
        hint = "The queries of a UNION, EXCEPT or INTERSECT need the same number of columns."
        raise compile_error(node, 205, message, "42601", hint)


def converted_rows(
    node: nodes.Node, operand: CompiledQuery, columns: Sequence[Column], scope: Scope
) -> Rows:
    with located(node):
        steps = [
            converter(given.type, wanted.type, explicit=False, warn=scope.rules.warn)
            for given, wanted in zip(operand.columns, columns, strict=True)
        ]
    if not any(steps):
        return operand.rows

    def convert_row(row: Row) -> Row:
        pairs = zip(steps, row, strict=True)
        return tuple([step(value) if step else value for step, value in pairs])

    return lambda frame: map(convert_row, operand.rows(frame))


def _as_set(node: nodes.SetOperation, parts: Sequence[Rows], columns: Sequence[Column]) -> Rows:
    key_of = row_key([column.type for column in columns], node)
    limit = most_rows(4 * len(columns))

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

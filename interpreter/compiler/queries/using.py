"""JOIN ... USING and NATURAL JOIN, which make one column of each pair that they compare."""

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.queries.access import Input
from dialogsql.interpreter.compiler.query_scopes import (
    ColumnReference,
    FoundColumn,
    QueryScope,
    visible_columns,
)
from dialogsql.interpreter.compiler.relations import unindexed
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.conversions import unify
from dialogsql.interpreter.values.types import Column, Row

Pair = tuple[ColumnReference, ColumnReference]


def shared_columns(link: nodes.Join, first_on_right: int, scope: QueryScope) -> list[Pair]:
    left = visible_columns(scope.sources[:first_on_right])
    right = visible_columns(scope.sources[first_on_right:])
    on_right = {each.column.name.lower() for each in right}
    names = link.using or [
        each.column.name for each in left if each.column.name.lower() in on_right
    ]
    if len(set(names)) < len(names):
        raise compile_error(link, UNNUMBERED, "a column appears more than once in USING", "42701")
    return [(_only(name, left, "left", link), _only(name, right, "right", link)) for name in names]


def _only(
    name: str, columns: list[ColumnReference], side: str, link: nodes.Join
) -> ColumnReference:
    found = [each for each in columns if each.column.name.lower() == name.lower()]
    if len(found) == 1:
        return found[0]
    fault, sqlstate = ("appears more than once", "42702") if found else ("does not exist", "42703")
    message = f'column "{name}" specified in USING clause {fault} in {side} table'
    raise compile_error(link, UNNUMBERED, message, sqlstate)


def _column(reference: ColumnReference, link: nodes.Join) -> FoundColumn:
    return FoundColumn(link.span, (reference.column.name,), reference)


def equality(link: nodes.Join, pairs: list[Pair]) -> nodes.Expression:
    tests = [
        nodes.Comparison(link.span, "=", _column(left, link), _column(right, link))
        for left, right in pairs
    ]
    return nodes.And(link.span, tuple(tests))


def merge(link: nodes.Join, pairs: list[Pair], scope: QueryScope) -> Input | None:
    """Mostly one side's column can stand for both. If not, this gives a source that has them."""
    mark = scope.mark()
    added = None
    if link.kind == "FULL" or any(left.column.type != right.column.type for left, right in pairs):
        sides = [
            unify([scope.read(each, link) for each in pair], scope.rules, "JOIN/USING")
            for pair in pairs
        ]

        def row(frame: Frame) -> list[Row]:
            values = ((left.evaluate(frame), right.evaluate(frame)) for left, right in sides)
            return [tuple(other if one is None else one for one, other in values)]

        columns = [
            Column(pair[0].column.name, both[0].type)
            for pair, both in zip(pairs, sides, strict=True)
        ]
        source = scope.add_source("", columns)
        source.relation = unindexed(columns, row)
        added = Input([source], source.relation.read, scope.reads_since(mark))
    for number, pair in enumerate(pairs):
        kept = ColumnReference(added.sources[0], number) if added else pair[link.kind == "RIGHT"]
        kept.source.ranks[kept.position] = (scope.sources[0].slot, -mark.first_new_slot, number)
        for each in pair:
            if each != kept:
                each.source.hidden.add(each.position)
    return added

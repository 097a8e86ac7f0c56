"""ROLLUP, CUBE and GROUPING SETS: the same rows are grouped once for each set.

In a set's groups, the expressions that the set leaves out are NULL. So a plain column is blanked
in the row that stands for the group, and any other expression is read from the group's key.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from math import prod
from typing import Any

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression, compiles
from dialogsql.interpreter.compiler.fingerprints import fingerprint
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries import grouping
from dialogsql.interpreter.compiler.query_scopes import ColumnReference, QueryScope, as_query_scope
from dialogsql.interpreter.compiler.relations import Bookmark, Scan, bookmark, revisit
from dialogsql.interpreter.compiler.selection import Selection
from dialogsql.interpreter.compiler.sorting import equality_keyed, tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import INT, TINYINT, Row

MAX_SETS = 4096


class _GroupedValue(nodes.Expression):
    """Stands in the select list for an expression of GROUP BY."""

    sets: "Sets"
    position: int


class Sets:
    """`slot` holds the value of each of `expressions`, and then the current set."""

    def __init__(self, items: Sequence[nodes.Expression], scope: QueryScope) -> None:
        self._scope = scope
        self._positions: dict[Hashable, int] = {}
        self.expressions: list[nodes.Expression] = []
        choices = [
            item.sets if isinstance(item, nodes.GroupingSets) else ((item,),) for item in items
        ]
        if prod(map(len, choices)) > MAX_SETS:
            message = f"GROUP BY makes more than {MAX_SETS:,} grouping sets"
            raise compile_error(items[0], 10703, message, "54001", severity=15)
        self._sets = [
            frozenset(self._add(node) for part in choice for node in part)
            for choice in product(*choices)
        ]
        self.values = [compile_expression(node, scope) for node in self.expressions]
        self.slot = next(scope.row_slots)

    def reading_keys(self, clause: Any) -> Any:
        """The clause, or tuple of them, with each computed expression of GROUP BY replaced."""

        def substitute(node: nodes.Node) -> nodes.Node | None:
            if isinstance(node, nodes.Query | nodes.Column):
                return node
            if isinstance(node, nodes.Expression):
                position = self._positions.get(fingerprint(node, self._scope))
                return None if position is None else _GroupedValue(node.span, self, position)
            return None

        return nodes.rewritten(clause, substitute)

    def left_out(self, node: nodes.Call) -> Compiled:
        """GROUPING and GROUPING_ID: a bit for each argument that the current set leaves out."""
        positions = [self._position_of(argument, node) for argument in node.arguments]
        current = self._scope.read_slot(self.slot, -1, INT).evaluate

        def evaluate(frame: Frame) -> int:
            members = current(frame)
            return sum((each not in members) << bit for bit, each in enumerate(reversed(positions)))

        return Compiled(TINYINT if node.name.name.upper() == "GROUPING" else INT, evaluate)

    def grouped(self, scan: Scan, slots: Sequence[int], selection: Selection) -> Scan:
        row_key = tuple_of([value.evaluate for value in self.values])
        keys = [
            equality_keyed(self._scope.read_slot(self.slot, at, self.values[at].type), node)
            for at, node in enumerate(self.expressions)
        ]
        slots = [*slots, self.slot]

        def scan_sets(frame: Frame) -> Iterator[None]:
            rows = held(self._with_key(frame, row_key(frame), slots) for _ in scan(frame))
            for members in self._sets if rows else ():
                key = tuple_of([keys[each] for each in sorted(members)])
                again = partial(revisit, slots=slots, bookmarks=rows)
                for _ in grouping.grouped(again, slots, key, selection)(frame):
                    self._blank(frame, members)
                    yield

        return scan_sets

    def _add(self, node: nodes.Expression) -> int:
        position = self._positions.setdefault(fingerprint(node, self._scope), len(self.expressions))
        if position == len(self.expressions):
            self.expressions.append(node)
        return position

    def _position_of(self, argument: nodes.Expression, call: nodes.Call) -> int:
        if isinstance(argument, _GroupedValue):
            return argument.position
        if (position := self._positions.get(fingerprint(argument, self._scope))) is None:
            raise not_grouped(call)
        return position

    def _with_key(self, frame: Frame, key: Row, slots: Sequence[int]) -> Bookmark:
        frame.rows[self.slot] = key
        return bookmark(frame, slots)

    def _blank(self, frame: Frame, members: frozenset[int]) -> None:
        key = frame.rows[self.slot]
        frame.rows[self.slot] = (
            *(v if at in members else None for at, v in enumerate(key)),
            members,
        )
        for position, reference in self._columns:
            if position not in members:
                row = list(frame.rows[reference.source.slot])
                row[reference.position] = None
                frame.rows[reference.source.slot] = row

    @cached_property
    def _columns(self) -> list[tuple[int, ColumnReference]]:
        return [
            (position, reference)
            for position, node in enumerate(self.expressions)
            if isinstance(node, nodes.Column) and (reference := self._scope.find_column(node))
        ]


@compiles(_GroupedValue)
def _grouped_value(node: _GroupedValue, scope: Scope) -> Compiled:
    value_type = node.sets.values[node.position].type
    return as_query_scope(scope).read_slot(node.sets.slot, node.position, value_type)


def not_grouped(call: nodes.Call) -> SqlError:
    message = f"each argument of {call.name} must be an expression of GROUP BY"
    return compile_error(call, 8161, message, "42803")

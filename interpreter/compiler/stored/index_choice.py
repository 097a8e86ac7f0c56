"""Which of a table's indexes serves a request best. There is no cost model, only a ranking.

An index serves equalities on its first columns, and then a range or an order on the next. As in
SQL Server, every index ends with the columns of the primary key.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Key, Shape
from dialogsql.interpreter.compiler.fingerprints import conjuncts, fingerprint
from dialogsql.interpreter.compiler.relations import ReadRequest, Restriction, SortColumn


class Seek(NamedTuple):
    number: int  # of the key, and of its index
    key: Key
    equalities: Sequence[Restriction]  # one for each of its first columns
    bounds: Sequence[Restriction]  # on the column after those
    order: Sequence[SortColumn]  # of the rows that have the same equalities
    is_ordered: bool  # as the request asked

    @property
    def has_whole_key(self) -> bool:
        """Whether a hash table can find the rows. It may not list those with a NULL."""
        given = self.equalities[: len(self.key.columns)]
        return len(given) == len(self.key.columns) and all(
            each.operator != "IS NULL" for each in given
        )

    @property
    def is_one_row(self) -> bool:
        return (
            self.key.is_unique
            and self.has_whole_key
            and all(each.operator == "=" for each in self.equalities)
        )

    @property
    def rank(self) -> tuple[int, ...]:
        return (
            self.key.is_unique and self.has_whole_key,
            any(each.varies for each in self.equalities),
            bool(self.equalities or self.key.where),
            self.is_ordered,
            len(self.equalities),
            len(self.bounds),
        )


def best_seek(shape: Shape, request: ReadRequest) -> Seek | None:
    primary = next((key.columns for key in shape.keys if key.kind == "PRIMARY KEY"), ())
    seeks = (
        _seek(number, key, primary, request)
        for number, key in enumerate(shape.keys)
        if key.serves_queries and (key.where is None or _implies(request, key.where, shape))
    )
    return max((each for each in seeks if any(each.rank)), key=lambda each: each.rank, default=None)


def _seek(number: int, key: Key, primary: Sequence[int], request: ReadRequest) -> Seek:
    columns = [*key.columns, *(each for each in primary if each not in key.columns)]
    equalities: list[Restriction] = []
    for position in key.columns if key.is_unique else columns:
        has_list = any(each.operator == "IN" for each in equalities)  # two would multiply
        offered = [
            each
            for each in request.restrictions
            if each.position == position
            and each.is_equality
            and not (has_list and each.operator == "IN")
        ]
        if not offered:
            break
        equalities.append(max(offered, key=lambda each: (each.operator == "=", each.varies)))

    following = columns[len(equalities) :][:1]
    bounds = [
        each
        for each in request.restrictions
        if [each.position] == following and not each.is_equality
    ]
    fixed = {each.position for each in equalities if each.operator != "IN"}
    order = [each for each in request.order if each.position not in fixed]
    seek = Seek(number, key, equalities, bounds, order, bool(request.order))
    if request.order and (not order or [order[0].position] == following):
        return seek._replace(bounds=bounds if order else ())
    if seek.is_one_row:
        return seek._replace(bounds=(), order=())
    return seek._replace(order=[SortColumn(following[0])] if bounds else [], is_ordered=False)


def _implies(request: ReadRequest, where: nodes.Expression, shape: Shape) -> bool:
    """Whether a filtered index has every row that is wanted."""
    known = {fingerprint(each) for each in request.conditions}
    present = {each.position for each in request.restrictions if each.operator != "IS NULL"}

    def holds(part: nodes.Expression) -> bool:
        match part:
            case nodes.IsNull(operand=nodes.Column() as column, negated=True) if (
                shape.find(column.name) in present
            ):
                return True
        return fingerprint(part) in known

    return all(map(holds, conjuncts(where)))

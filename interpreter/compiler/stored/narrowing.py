"""Turns what a query wants of a table into a predicate, to find conflicts with writes."""

from collections.abc import Sequence

from dialogsql.engine.predicates import Comparison, Predicate
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import comparison_key
from dialogsql.interpreter.compiler.relations import ReadRequest, Restriction
from dialogsql.interpreter.runtime.frames import Frame


def predicate_of(restrictions: Sequence[Restriction], shape: Shape, frame: Frame) -> Predicate:
    comparisons = []
    for each in restrictions:
        key = comparison_key(shape.columns[each.position].type)
        # Working out any other value once more could have an effect.
        values = each.values(frame) if each.is_plain and key is not None else None
        if values is not None and key is not None:
            comparisons.append(Comparison(each.position, each.operator, tuple(map(key, values))))
    return tuple(comparisons)


def needs_table_order(request: ReadRequest, shape: Shape) -> bool:
    """Whether the query could give another result if the rows had been stored in another order."""
    if request.sorted_by is None:
        return True
    if set(request.columns) <= set(request.sorted_by):
        return False
    primary = [key.columns for key in shape.keys if key.kind == "PRIMARY KEY"]
    return not primary or not set(primary[0]) <= set(request.sorted_by)

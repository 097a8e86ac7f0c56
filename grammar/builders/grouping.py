"""ROLLUP, CUBE and GROUPING SETS, each spelled out as the sets that it stands for."""

from itertools import compress, product

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import builds
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, GroupingSets
from dialogsql.grammar.source import Span

_MOST_CUBED = 12  # which makes 4,096 sets


@builds
def grand_total(span: Span) -> GroupingSets:
    return GroupingSets(span, ((),))


@builds
def totals_of(span: Span, kind: str, items: tuple[Expression, ...]) -> GroupingSets:
    if kind == "ROLLUP":
        chosen = [items[:length] for length in range(len(items), -1, -1)]
    elif len(items) > _MOST_CUBED:
        raise ParseError(f"CUBE takes at most {_MOST_CUBED} expressions", span, 10703, "54011")
    else:
        choices = product((True, False), repeat=len(items))
        chosen = [tuple(compress(items, choice)) for choice in choices]
    sets = (tuple(member for item in each for member in _members(item)) for each in chosen)
    return GroupingSets(span, tuple(sets))


@builds
def group_with_totals(span: Span, items: tuple[Expression, ...], kind: str) -> tuple[Expression]:
    if any(isinstance(item, GroupingSets) for item in items):
        raise ParseError(f"WITH {kind} cannot follow ROLLUP, CUBE or GROUPING SETS", span, 10702)
    return (totals_of(span, kind, items),)


@builds
def grouping_sets(span: Span, items: tuple[Expression, ...]) -> GroupingSets:
    lists = (item.sets if isinstance(item, GroupingSets) else (_members(item),) for item in items)
    return GroupingSets(span, tuple(each for sets in lists for each in sets))


def _members(item: Expression) -> tuple[Expression, ...]:
    return item.fields if isinstance(item, nodes.RowValue) else (item,)

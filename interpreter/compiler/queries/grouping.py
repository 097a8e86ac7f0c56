"""GROUP BY.

A group is stood for by its first row, beside the values of its aggregates. That is sound because
no column may be used outside an aggregate unless it is the same in all the group's rows.
"""

from collections.abc import Iterator, Sequence

from dialogsql.grammar import nodes
from dialogsql.grammar.nodes.base import children
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.fingerprints import fingerprint
from dialogsql.interpreter.compiler.limits import MAX_ROWS, MAX_VALUES, too_many_rows
from dialogsql.interpreter.compiler.queries.headings import heading
from dialogsql.interpreter.compiler.query_scopes import (
    ColumnReference,
    FoundColumn,
    QueryScope,
    Source,
    visible_columns,
)
from dialogsql.interpreter.compiler.relations import Bookmark, Scan, bookmark
from dialogsql.interpreter.compiler.selection import (
    HAVING,
    ORDER_BY,
    SELECT_LIST,
    Aggregate,
    Selection,
)
from dialogsql.interpreter.compiler.sorting import equality_keyed, tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.types import Value

_UNGROUPED_COLUMN = {SELECT_LIST: 8120, HAVING: 8121, ORDER_BY: 8127}

_VALUES_PER_STEP = 100


def group_expressions(select: nodes.Select, scope: QueryScope) -> list[nodes.Expression]:
    """As in PostgreSQL, an item of the select list may be named by its position or its alias."""
    items = _with_columns_named(select.items, scope) if scope.is_postgres else select.items
    listed = [item for item in items if isinstance(item, nodes.SelectItem)]
    by_alias = {item.alias.lower(): item.expression for item in listed if item.alias}
    if scope.is_postgres:
        by_alias = {heading(item.expression).lower(): item.expression for item in listed} | by_alias
    expressions = []
    for node in select.group_by:
        match node:
            case nodes.Literal(kind="integer", value=int(position)):
                if len(listed) < len(items) or not 1 <= position <= len(listed):
                    message = f"GROUP BY {position} is not the position of a listed expression"
                    raise compile_error(node, 164, message, "42P10", severity=15)
                scope.reject_as_tsql(node, 164, "GROUP BY cannot name a column by its position")
                node = listed[position - 1].expression
            case nodes.Literal() if scope.is_postgres:
                raise compile_error(node, 164, "non-integer constant in GROUP BY", "42601")
            case nodes.Column(parts=(name,)) if scope.find_column(node) is None:
                if name.lower() in by_alias:
                    scope.reject_as_tsql(node, 207, f'GROUP BY cannot use the alias "{name}"')
                node = by_alias.get(name.lower(), node)
        expressions.append(node)
    return expressions


def _with_columns_named(items: Sequence[nodes.Item], scope: QueryScope) -> list[nodes.Item]:
    named: list[nodes.Item] = []
    for item in items:
        if not isinstance(item, nodes.Star):
            named.append(item)
            continue
        sources = [
            each for each in scope.sources if not item.qualifier or each.answers_to(item.qualifier)
        ]
        columns = (
            FoundColumn(item.span, (each.column.name,), each) for each in visible_columns(sources)
        )
        named += [nodes.SelectItem(item.span, each) for each in columns]
    return named


def compile_group_key(expressions: Sequence[nodes.Expression], scope: QueryScope) -> Evaluate:
    return tuple_of([equality_keyed(compile_expression(node, scope), node) for node in expressions])


def check_grouped_columns(
    clauses: Sequence[nodes.Node],
    expressions: Sequence[nodes.Expression],
    selection: Selection,
    scope: QueryScope,
) -> None:
    """Refuse a column, in any of the clauses, that could differ between the rows of a group."""
    grouped = {scope.find_column(node) for node in expressions if isinstance(node, nodes.Column)}
    uses = [use for use in selection.bare_columns if use.reference not in grouped]
    if scope.is_postgres:  # where a grouped primary key stands for all of its row
        uses = [use for use in uses if not _is_key_in(grouped, use.reference.source)]
    computed = [node for node in expressions if not isinstance(node, nodes.Column)]
    covered = _covered_nodes(clauses, computed, scope) if uses and computed else set()
    for reference, node, clause in uses:
        if node not in covered:
            name = ".".join(filter(None, (reference.source.name, reference.column.name)))
            message = f'column "{name}" in {clause} is neither grouped nor aggregated'
            hint = "Add it to GROUP BY, or put it in an aggregate such as MAX."
            raise compile_error(node, _UNGROUPED_COLUMN[clause], message, "42803", hint)


def _is_key_in(grouped: set[ColumnReference | None], source: Source) -> bool:
    key = source.relation.primary_key
    return bool(key) and all((source, position) in grouped for position in key)


def _covered_nodes(
    clauses: Sequence[nodes.Node], computed: Sequence[nodes.Expression], scope: QueryScope
) -> set[nodes.Node]:
    """All that lies inside a copy of a grouping expression."""
    kinds = {type(node) for node in computed}
    known = {fingerprint(node, scope) for node in computed}
    chain_lengths = {len(node.operands) for node in computed if isinstance(node, nodes.Chain)}
    covered: set[nodes.Node] = set()
    pending = list(clauses)
    while pending:
        node = pending.pop()
        candidates = [node] if type(node) in kinds else []
        if isinstance(node, nodes.Chain):  # `a + b + 1` holds `a + b`, though as no node
            candidates += [
                nodes.Chain(node.span, node.operands[:length], node.operators[: length - 1])
                for length in chain_lengths
            ]
        for candidate in candidates:
            if fingerprint(candidate, scope) in known:
                covered.update(nodes.walk(candidate))
        if node not in covered:
            pending += children(node)
    return covered


def grouped(
    scan: Scan, slots: Sequence[int], key_of: Evaluate | None, selection: Selection
) -> Scan:
    """Scan the groups. Without a key there is exactly one, even if there are no rows."""
    aggregates = selection.aggregates
    collectors = [aggregate.collect for aggregate in aggregates]
    most_rows = MAX_VALUES // max(len(aggregates), 1)

    def scan_groups(frame: Frame) -> Iterator[None]:
        groups: dict[Value, tuple[Bookmark, list[list[Value]]]] = {}
        if key_of is None:
            groups[None] = (bookmark(frame, slots), [[] for _ in aggregates])
        for count, _ in enumerate(scan(frame)):
            if count == most_rows:
                raise too_many_rows(most_rows)
            key = key_of(frame) if key_of else None
            if (group := groups.get(key)) is None:
                if len(groups) == MAX_ROWS:
                    raise too_many_rows(MAX_ROWS)
                group = groups[key] = (bookmark(frame, slots), [[] for _ in aggregates])
            for values, collect in zip(group[1], collectors, strict=True):
                values.append(collect(frame))

        step = frame.session.engine.scheduler.scan_step

        def reduced(aggregate: Aggregate, values: list[Value]) -> Value:
            step(len(values) // _VALUES_PER_STEP)
            return aggregate.reduce(values, frame)

        for first_rows, collected in groups.values():
            step()
            frame.rows.update(zip(slots, first_rows, strict=True))
            frame.rows[selection.aggregate_slot] = [
                reduced(aggregate, values)
                for aggregate, values in zip(aggregates, collected, strict=True)
            ]
            yield

    return scan_groups

"""What each item of ORDER BY means: a position, a result column's name, or an expression."""

from collections.abc import Hashable, Sequence

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.fingerprints import fingerprint
from dialogsql.interpreter.compiler.queries.select_list import Selected
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.compiled import Compiled


def resolve_order(
    node: nodes.Expression, selected: Sequence[Selected], scope: QueryScope, *, is_distinct: bool
) -> int | Compiled:
    """The position in the select list, or else a value of its own."""
    if (position := _named_position(node, selected, scope)) is not None:
        return position
    if isinstance(node, nodes.Literal):
        hint = "A column's name takes no single quotes." if isinstance(node.value, str) else None
        raise compile_error(node, 408, "ORDER BY cannot sort by a constant", "42601", hint)
    if isinstance(node, nodes.Variable):
        message = "a variable cannot choose the column of ORDER BY"
        raise compile_error(node, 1008, message, "42601", "Use CASE.", severity=15)
    if not is_distinct:
        return compile_expression(node, scope)
    sought = fingerprint(node, scope)
    for position, each in enumerate(selected):
        if _identity(each, scope) == sought:
            return position
    compile_expression(node, scope)  # a wrong name is the likelier mistake
    message = "with DISTINCT, ORDER BY can only use what is in the select list"
    raise compile_error(node, 145, message, "42P10", severity=15)


def _named_position(
    node: nodes.Expression, selected: Sequence[Selected], scope: QueryScope
) -> int | None:
    match node:
        case nodes.Literal(kind="integer", value=int(number)):
            if scope.is_postgres and abs(number) >= 2**31:
                raise compile_error(node, 408, "non-integer constant in ORDER BY", "42601")
            if not 1 <= number <= len(selected):
                message = f"ORDER BY {number} is not a position in a list of {len(selected)}"
                raise compile_error(node, 108, message, "42P10", severity=15)
            return number - 1
        case nodes.Column(parts=(name,)):
            found = [
                position
                for position, each in enumerate(selected)
                if each.name.lower() == name.lower() and each.variable is None
            ]
            named = [position for position in found if selected[position].is_named]
            # A heading that is only for display, as in CAST(id AS char), hides no column.
            if not scope.is_postgres:
                found = named or ([] if scope.find_column(node) else found)
            if len({_identity(selected[position], scope) for position in found}) > 1:
                raise compile_error(node, 209, f'ORDER BY "{name}" is ambiguous', "42702")
            return found[0] if found else None
    return None


def _identity(selected: Selected, scope: QueryScope) -> Hashable:
    return (selected.reference,) if selected.reference else fingerprint(selected.node, scope)


def for_distinct_on(
    keys: Sequence[nodes.Expression],
    order_by: Sequence[nodes.OrderItem],
    selected: Sequence[Selected],
    scope: QueryScope,
) -> tuple[tuple[nodes.OrderItem, ...], int]:
    """An order that starts with the keys of DISTINCT ON, and how many of its items they are."""

    def identity(node: nodes.Expression) -> Hashable:
        position = _named_position(node, selected, scope)
        return (
            fingerprint(node, scope) if position is None else _identity(selected[position], scope)
        )

    missing = {identity(each): each for each in keys}
    known, count = set(missing), 0
    for item in order_by:
        if (own := identity(item.expression)) in known:
            missing.pop(own, None)
        elif missing:
            message = "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
            raise compile_error(item, UNNUMBERED, message, "42P10")
        else:
            break
        count += 1
    added = [nodes.OrderItem(each.span, each, False, False) for each in missing.values()]
    return (*order_by, *added), count + len(added)

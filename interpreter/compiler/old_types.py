"""The places in which SQL Server does not allow a column of type text, ntext or image."""

from collections.abc import Iterator, Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import OnRead, Scope
from dialogsql.interpreter.values.types import OLD_LARGE_TYPES, Column

_STRING_FUNCTIONS = frozenset(
    {"LEN", "LEFT", "RIGHT", "LOWER", "UPPER", "LTRIM", "RTRIM", "TRIM", "REPLACE", "REVERSE"}
    | {"STUFF", "HASHBYTES"}
)


def watch_old_types(parts: Sequence[nodes.Node], scope: Scope) -> OnRead:
    """`parts` are all the nodes of the statement that is about to be compiled."""
    misuses = {node: misuse for part in parts for node, misuse in _misuses(part)}
    is_after_trigger = isinstance(scope.routine, Trigger) and scope.routine.timing == "AFTER"
    tests = (each.query.body for each in parts if isinstance(each, nodes.Exists))
    unread = [item for body in tests if isinstance(body, nodes.Select) for item in body.items]

    def on_read(source: nodes.Node | None, column: Column, node: nodes.Node) -> None:
        if column.type.name not in OLD_LARGE_TYPES:
            return
        subject = f'{column.type.name} column "{column.name}"'
        table = str(source.name).lower() if isinstance(source, nodes.NamedTable) else None
        if is_after_trigger and table in ("inserted", "deleted") and node not in unread:
            hint = "Join to the table for it, or give the column a (max) type."
            raise compile_error(
                node, 311, f"a trigger cannot read {subject} of {table}", "0A000", hint
            )
        if node in misuses:
            number, use = misuses[node]
            hint = "CAST it to a (max) type."
            raise compile_error(node, number, f"{subject} cannot be {use}", "42804", hint)

    return on_read


def _misuses(node: nodes.Node) -> Iterator[tuple[nodes.Node, tuple[int, str]]]:
    """The parts of a node that must not be such a column, each with the error if it is."""
    groups: list[tuple[Sequence[nodes.Node], int, str]] = []
    match node:
        case nodes.Comparison() | nodes.Between() | nodes.InList():
            groups = [(nodes.children(node), 402, "compared")]
        case nodes.Chain():
            groups = [(node.operands, 402, "joined by an operator")]
        case nodes.OrderItem():
            groups = [(nodes.children(node), 306, "sorted")]
        case nodes.Call() if str(node.name).upper() in _STRING_FUNCTIONS:
            groups = [(node.arguments, 8116, f"given to {node.name}")]
        case nodes.Select():
            items = [getattr(each, "expression", each) for each in node.items if node.distinct]
            groups = [(node.group_by, 306, "grouped"), (items, 421, "selected with DISTINCT")]
    for parts, number, use in groups:
        yield from ((part, (number, use)) for part in parts)

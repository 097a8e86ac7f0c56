"""Whether two expressions are the same one, however each is spelled."""

from collections.abc import Hashable, Iterator

from dialogsql.grammar import nodes
from dialogsql.grammar.nodes.base import field_values
from dialogsql.interpreter.compiler.query_scopes import QueryScope


def fingerprint(node: nodes.Node, scope: QueryScope | None = None) -> tuple[Hashable, ...]:
    """A flat listing of the tree, in which `t.a`, `a` and `A` are the same column."""
    listing: list[Hashable] = []
    pending: list[object] = [node]
    while pending:
        match pending.pop():
            case nodes.Column() as column:
                listing.append((scope and scope.find_column(column)) or column.name.lower())
            case nodes.Name() as name:
                listing.append(str(name).lower())
            case nodes.Variable() as variable:
                listing.append(variable.key)
            case nodes.Query() as query:  # its names belong to another scope
                listing.append(tuple(query.span.text.split()))
            case nodes.Node() as other:
                listing.append(type(other).__name__)
                pending += field_values(other)
            case tuple() as items:
                listing.append(len(items))
                pending += items
            case plain:
                listing.append(repr(plain))
    return tuple(listing)


def conjuncts(node: nodes.Expression) -> Iterator[nodes.Expression]:
    """The parts of a condition between its ANDs."""
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, nodes.And):
            pending.extend(reversed(part.operands))
        else:
            yield part

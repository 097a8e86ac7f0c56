"""What all nodes share.

A node is plain data that knows its place in the source. Nothing changes a node once it is built:
mypy enforces that, so that no check slows the parser. Nodes compare and hash by identity.
Operators, kinds and options are upper case; names are as written.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

from dialogsql.grammar.source import Span


@dataclass_transform(frozen_default=True, eq_default=False)
class _Record:
    """Makes each subclass a dataclass when it is first built, as doing all would slow start-up."""

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        def define_then_build(self: _Record, *values: Any, **named: Any) -> None:
            for base in reversed(cls.__mro__[:-2]):
                if "__dataclass_fields__" not in vars(base):
                    delattr(base, "__init__")
                    dataclass(base, eq=False, repr=False, match_args=False)
            cls.__init__(self, *values, **named)

        type.__setattr__(cls, "__match_args__", (*cls.__match_args__, *cls.__annotations__))
        type.__setattr__(cls, "__init__", define_then_build)


class Node(_Record):
    """Any part of a statement."""

    span: Span

    def __repr__(self) -> str:
        values = ", ".join(repr(value) for value in field_values(self))
        return f"{type(self).__name__}({values})"


class Statement(Node):
    """Something that can be run."""


class Expression(Node):
    """Something that has a value."""


class Predicate(Expression):
    """An expression that is true, false or unknown.

    As in PostgreSQL, a predicate may stand as a value and a boolean value as a condition,
    so fields that hold a condition are typed `Expression`.
    """


class Name(Node):
    """[[[server.]database.]schema.]name, without quotes. A part left out (`db..t`) is empty."""

    parts: tuple[str, ...]
    quoted: bool = False  # whether the last part was in quotes or brackets

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def schema(self) -> str | None:
        return (self.parts[-2] or None) if len(self.parts) > 1 else None

    @property
    def database(self) -> str | None:
        return (self.parts[-3] or None) if len(self.parts) > 2 else None

    def __str__(self) -> str:
        return self.parts[0] if len(self.parts) == 1 else ".".join(self.parts)


class TypeName(Node):
    """nvarchar(max), decimal(9, 2), double precision, xml(collection), dbo.my_type"""

    name: str  # lower case, with one space between words
    arguments: tuple[int, ...] = ()  # MAX is -1
    schema: str | None = None
    xml_collection: Name | None = None
    is_document: bool = False  # xml(DOCUMENT collection)
    is_array: bool = False


class Setting(Node):
    """One `name [= value]` of a list such as WITH (FILLFACTOR = 80, IGNORE_DUP_KEY = ON)."""

    name: str
    value: str  # upper case; a name that stands alone is ON


def field_values(node: Node) -> list[object]:
    """The values of a node's fields, but for its span."""
    names: tuple[str, ...] = node.__match_args__
    return [getattr(node, name) for name in names[1:]]


def children(node: Node) -> list[Node]:
    """The nodes directly inside this one, in source order."""
    found: list[Node] = []
    pending = field_values(node)
    while pending:
        value = pending.pop()
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, tuple):
            pending.extend(value)
    found.reverse()
    found.sort(key=lambda child: child.span.start)
    return found


def walk(node: Node) -> Iterator[Node]:
    """This node and all inside it, parents first, in source order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(children(current)))


def rewritten(value: Any, substitute: Callable[[Node], Node | None]) -> Any:
    """A node, or a tuple of them, with each part replaced for which `substitute` gives one."""
    if isinstance(value, tuple):
        return tuple(rewritten(each, substitute) for each in value)
    if not isinstance(value, Node):
        return value
    parts = (rewritten(each, substitute) for each in field_values(value))
    return substitute(value) or type(value)(value.span, *parts)

"""How a builder is tied to its rule, and how it refuses a feature."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar

from dialogsql.grammar.source import Span

Builder = TypeVar("Builder", bound=Callable[..., Any])
Options = dict[str, Any]

BUILDERS: dict[str, Callable[..., Any]] = {}


class RefusalError(Exception):
    """Makes the statement around `span` an `Unsupported` one. Parsing goes on."""

    def __init__(self, span: Span, feature: str) -> None:
        self.start = span.start
        self.feature = feature


def builds(builder: Builder) -> Builder:
    """Use this function for the rule or alias of the same name."""
    BUILDERS[builder.__name__] = builder
    return builder


def variant(name: str, builder: Callable[..., Any], /, **fixed: Any) -> None:
    """Use a builder or node class for the rule `name`, with some arguments fixed."""
    BUILDERS[name] = partial(builder, **fixed)


def refuses(name: str, feature: str) -> None:
    """Make the rule `name` refuse its statement."""

    def refuse(span: Span, *_: object) -> NoReturn:
        raise RefusalError(span, feature)

    BUILDERS[name] = refuse

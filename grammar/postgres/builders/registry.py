"""As the main grammar's registry, for the rules that this one builds in its own way."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from dialogsql.grammar.builders.registry import Builder, RefusalError
from dialogsql.grammar.source import Span

OWN_BUILDERS: dict[str, Callable[..., Any]] = {}


def builds(builder: Builder) -> Builder:
    OWN_BUILDERS[builder.__name__] = builder
    return builder


def variant(name: str, builder: Callable[..., Any], /, **fixed: Any) -> None:
    OWN_BUILDERS[name] = partial(builder, **fixed)


def refuses(name: str, feature: str) -> None:
    def refuse(span: Span, *_: object) -> NoReturn:
        raise RefusalError(span, feature)

    OWN_BUILDERS[name] = refuse

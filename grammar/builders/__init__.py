"""What each grammar rule builds. A builder takes the rule's span and then its parts."""

from collections.abc import Callable
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import (
    administration,
    broker,
    common,
    control,
    data,
    expressions,
    literals,
    messages,
    plpgsql,
    queries,
    routines,
    schema,
    sources,
    tables,
)
from dialogsql.grammar.builders.registry import BUILDERS
from dialogsql.grammar.tables import Rule

__all__ = [
    "administration",
    "broker",
    "common",
    "control",
    "data",
    "expressions",
    "for_rule",
    "literals",
    "messages",
    "plpgsql",
    "queries",
    "routines",
    "schema",
    "sources",
    "tables",
]


def for_rule(rule: Rule) -> Callable[..., Any]:
    name = rule.builder.partition("{")[0]
    if name in BUILDERS:
        return BUILDERS[name]
    if name.startswith("ignored_"):
        return common.nothing
    if rule.keeps_words:
        return common.words
    node: Callable[..., Any] = getattr(nodes, name.title().replace("_", ""))
    return node

"""What each grammar rule builds. A builder takes the rule's span and then its parts."""

# ruff: noqa: F401 (each module is imported for the builders that it registers)

from collections.abc import Callable
from functools import cache
from typing import Any

from dialogsql.grammar import automaton, nodes
from dialogsql.grammar.builders import (
    administration,
    broker,
    common,
    control,
    data,
    definitions,
    expressions,
    grouping,
    literals,
    messages,
    plpgsql,
    queries,
    routines,
    schema,
    sources,
)
from dialogsql.grammar.builders.registry import BUILDERS
from dialogsql.grammar.parse_tables import MAIN, Rule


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


@cache
def for_rule_number(number: int) -> Callable[..., Any]:
    return for_rule(automaton.loaded(MAIN).rules[number])

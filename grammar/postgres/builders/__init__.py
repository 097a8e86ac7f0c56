"""What the rules of PostgreSQL's grammar build, where that differs from the main grammar's."""

# ruff: noqa: F401 (each module is imported for the builders that it registers)

from collections.abc import Callable
from functools import cache
from typing import Any

from dialogsql.grammar import automaton, builders
from dialogsql.grammar.parse_tables import POSTGRES
from dialogsql.grammar.postgres.builders import (
    alterations,
    calls,
    changes,
    definitions,
    operators,
    plpgsql,
    queries,
    routines,
    session,
    values,
)
from dialogsql.grammar.postgres.builders.registry import OWN_BUILDERS


@cache
def for_rule_number(number: int) -> Callable[..., Any]:
    rule = automaton.loaded(POSTGRES).rules[number]
    return OWN_BUILDERS.get(rule.builder) or builders.for_rule(rule)

"""PostgreSQL works out constants as it plans, so `1 / 0` fails even if no row ever reaches it.

That comes after the whole statement has been checked, and spares what a constant test rules out.
"""

import re
from collections.abc import Iterator, Mapping

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.fingerprints import conjuncts
from dialogsql.interpreter.runtime.handlers import Action
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Failing
from dialogsql.interpreter.values.types import Family, SqlType, Value

# Other errors come from reading text, which PostgreSQL mostly leaves until a row needs it.
_FOUND_EARLY = {"22003", "22004", "22008", "22011", "22012", "2201E", "2201F", "22023", "22P02"}
_FOUND_EARLY |= {"0A000"}
NO_ORDERING = "42883"  # as in GREATEST of json, which fails once its arguments are worked out
_STABLE = re.compile(r"\w+_build_\w+|\w*to_(?:jsonb?|char|string)|concat\w*|format|pg_\w+")


def fail_early(node: nodes.Node, scope: Scope, action: Action) -> Action:
    """A wrapper for `Session.wrap_statements`."""
    known = scope.session.owned.constants
    try:
        if any(isinstance(each.evaluate, Failing) for each in known.values()):
            _raise_first(node, known)
    finally:
        known.clear()
    return action


def _raise_first(
    node: nodes.Node, known: Mapping[nodes.Node, Compiled], *, is_estimate: bool = False
) -> None:
    """For an estimate, PostgreSQL works out stable functions too."""
    failing = known[node].evaluate if node in known else None
    if (
        isinstance(failing, Failing)
        and failing.error.sqlstate in _FOUND_EARLY
        and (is_estimate or not any(_may_be_stable(each, known) for each in nodes.walk(node)))
    ):
        raise at(node.span, failing.error)
    for part in _planned_parts(node, known):
        _raise_first(part, known, is_estimate=is_estimate)
    if isinstance(failing, Failing) and failing.error.sqlstate == NO_ORDERING:
        raise at(node.span, failing.error)
    for value in _estimated_values(node, known):
        _raise_first(value, known, is_estimate=True)


def _estimated_values(
    node: nodes.Node, known: Mapping[nodes.Node, Compiled]
) -> Iterator[nodes.Expression]:
    """The value of each `column = value` in WHERE or ON, by which rows are estimated."""
    if not isinstance(node, nodes.Select | nodes.Update | nodes.Delete):
        return
    joins = node.source.joins if isinstance(node.source, nodes.Joined) else ()
    clauses = [node.where, *(each.condition for each in joins)]
    tests = [each for clause in clauses if clause for each in conjuncts(clause)]
    if any(each in known and known[each].constant and not known[each].value for each in tests):
        return
    for test in (each for each in tests if isinstance(each, nodes.Comparison)):
        for column, value in ((test.left, test.right), (test.right, test.left)):
            reads_rows = any(
                isinstance(each, nodes.Column | nodes.Query) for each in nodes.walk(value)
            )
            if isinstance(column, nodes.Column) and not reads_rows:
                yield value


def _may_be_stable(node: nodes.Node, known: Mapping[nodes.Node, Compiled]) -> bool:
    """Much that is done with a timestamptz depends on the session's time zone."""
    return _is_stable(node, known) or (node in known and known[node].type.family is Family.ZONED)


def _is_stable(node: nodes.Node, known: Mapping[nodes.Node, Compiled]) -> bool:
    """Whether it depends on settings, so that PostgreSQL does not take it for a constant."""
    if isinstance(node, nodes.Cast) and node in known and node.operand in known:
        source, target = known[node.operand].type, known[node].type
        is_by_text = _is_text(source) != _is_text(target) and source.name != "unknown"
        is_written_late = _has_stable_text(source) and source.family is not Family.TIME
        return is_by_text and (is_written_late or _has_stable_text(target))
    return isinstance(node, nodes.Call) and bool(_STABLE.fullmatch(node.name.name))


def _is_text(kind: SqlType) -> bool:
    return kind.family is Family.STRING and kind.defined is None


def _has_stable_text(kind: SqlType) -> bool:
    """Whether its values are read and written with the help of a setting or of the catalog."""
    has_parts = kind.family in (Family.INTERVAL, Family.ARRAY, Family.RECORD)
    return has_parts or kind.is_temporal or kind.defined is not None


def _planned_parts(node: nodes.Node, known: Mapping[nodes.Node, Compiled]) -> Iterator[nodes.Node]:
    def value_of(part: nodes.Node) -> Value:
        if part not in known or not known[part].constant:
            return ...
        is_stable = any(_is_stable(each, known) for each in nodes.walk(part))
        return ... if is_stable and known[part].value is not None else known[part].value

    match node:
        case nodes.Case(operand=operand):
            yield from [operand] if operand else []
            for branch in node.branches:
                yield branch.test
                one, other = value_of(operand) if operand else True, value_of(branch.test)
                is_open = None not in (one, other) and (
                    ... in (one, other) or type(one) is not type(other)
                )
                if is_open or (one is not None and one == other):
                    yield branch.result
                    if not is_open:
                        return
            yield from [node.otherwise] if node.otherwise else []
        case nodes.And() | nodes.Or():
            for operand in node.operands:
                yield operand
                if value_of(operand) is isinstance(node, nodes.Or):
                    return
        case nodes.Call(name=nodes.Name(parts=("coalesce",))):
            for argument in node.arguments:
                yield argument
                if value_of(argument) not in (None, ...):
                    return
        case _:
            yield from nodes.children(node)

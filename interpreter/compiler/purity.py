"""Which expressions of the `postgres` dialect may be evaluated sooner, or less often, than written.

A pure one reads only columns and variables, and can have no effect but to fail.
"""

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import functions_named
from dialogsql.interpreter.compiler.functions import OVERLOADS
from dialogsql.interpreter.runtime.scopes import Scope

_CHOOSERS = ("coalesce", "nullif", "greatest", "least")


def is_pure(node: nodes.Node, scope: Scope) -> bool:
    return all(_is_pure_part(each, scope) for each in nodes.walk(node))


def _is_pure_part(node: nodes.Node, scope: Scope) -> bool:
    if not isinstance(node, nodes.Call):
        return not isinstance(node, nodes.Query | nodes.NextValue)
    if functions_named(node.name, scope):
        return False
    overloads = OVERLOADS.all().get(node.name.name)
    return all(each.is_pure for each in overloads) if overloads else node.name.name in _CHOOSERS

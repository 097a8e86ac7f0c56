"""MERGE."""

from dialogsql.grammar import nodes
from dialogsql.interpreter.dml.merging import Merger
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.scopes import Scope


@statement(nodes.Merge)
def merge(node: nodes.Merge, scope: Scope) -> Action:
    return Merger(node, scope).run

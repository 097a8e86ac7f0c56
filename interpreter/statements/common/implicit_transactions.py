"""SET IMPLICIT_TRANSACTIONS ON: a statement that touches data opens a transaction, if need be."""

from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, keywords_of
from dialogsql.interpreter.runtime.scopes import Scope

_OPENING = (
    nodes.Insert,
    nodes.Update,
    nodes.Delete,
    nodes.Truncate,
    nodes.Drop,
    nodes.Fetch,
    nodes.BeginTransaction,  # which then counts twice
    nodes.BeginDialog,
    nodes.Send,
    nodes.Receive,
    nodes.WaitFor,
    nodes.GetConversationGroup,
    nodes.EndConversation,
    nodes.MoveConversation,
)


def opening_a_transaction(node: nodes.Node, scope: Scope, action: Action) -> Action:
    if not _opens_one(node):
        return action
    session = scope.session

    def run(frame: Frame) -> int | None:
        if session.options.implicit_transactions and session.control.autocommits:
            session.control.begin()
        return action(frame)

    return run


def _opens_one(node: nodes.Node) -> bool:
    match node:
        case nodes.CreateDatabase() | nodes.AlterDatabase() | nodes.Drop(kind="DATABASE"):
            return False
        case nodes.Query():
            return any(isinstance(part, nodes.NamedTable) for part in nodes.walk(node))
        case nodes.CursorAction():
            return node.action == "OPEN"
        case nodes.Statement():
            return isinstance(node, _OPENING) or keywords_of(node).startswith(("CREATE", "ALTER"))
    return False

"""Statements that act on dialogs."""

from dialogsql.grammar.nodes.base import Expression, Name, Statement
from dialogsql.grammar.nodes.expressions import Variable
from dialogsql.grammar.nodes.queries import Item


class BeginDialog(Statement):
    """BEGIN DIALOG @handle FROM SERVICE s TO SERVICE 'name' [, 'broker'] [ON CONTRACT c] [WITH]"""

    handle: Variable
    from_service: Name | Variable
    to_service: Expression
    broker_instance: Expression | None
    contract: Name | Variable | None  # None means [DEFAULT]
    related_conversation: Expression | None = None
    related_group: Expression | None = None
    lifetime: Expression | None = None
    encryption: bool | None = None


class Send(Statement):
    """SEND ON CONVERSATION handle [MESSAGE TYPE name] [(body)]"""

    handles: tuple[Expression, ...]
    message_type: Name | Variable | None  # None means [DEFAULT]
    body: Expression | None


class Receive(Statement):
    """RECEIVE [TOP (n)] items FROM queue [INTO @table] [WHERE column = value]

    The parser has checked that assignments are not mixed with columns or with INTO.
    """

    top: Expression | None
    items: tuple[Item, ...]
    queue: Name
    into: Variable | None
    handle: Expression | None = None  # WHERE conversation_handle = ...
    group: Expression | None = None  # WHERE conversation_group_id = ...


class GetConversationGroup(Statement):
    """GET CONVERSATION GROUP @variable FROM queue"""

    variable: Variable
    queue: Name


class WaitFor(Statement):
    """WAITFOR (statement) [, TIMEOUT milliseconds]"""

    statement: Receive | GetConversationGroup
    timeout: Expression | None


class EndConversation(Statement):
    """END CONVERSATION handle [WITH ERROR = code DESCRIPTION = text | WITH CLEANUP]"""

    handle: Expression
    error_code: Expression | None = None
    description: Expression | None = None
    cleanup: bool = False


class MoveConversation(Statement):
    """MOVE CONVERSATION handle TO group"""

    handle: Expression
    group: Expression


class BeginTimer(Statement):
    """BEGIN CONVERSATION TIMER (handle) TIMEOUT = seconds"""

    handle: Expression
    timeout: Expression


class KillSubscription(Statement):
    """KILL QUERY NOTIFICATION SUBSCRIPTION ALL | id"""

    id: int | None  # None means ALL

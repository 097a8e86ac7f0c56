"""LISTEN and NOTIFY. A channel is as written: `Name.quoted` says whether to fold its case."""

from dialogsql.grammar.nodes.base import Name, Statement


class Listen(Statement):
    """LISTEN channel"""

    channel: Name


class Unlisten(Statement):
    """UNLISTEN channel | *"""

    channel: Name | None


class Notify(Statement):
    """NOTIFY channel [, 'payload']"""

    channel: Name
    payload: str

"""Conversation statements, and LISTEN and NOTIFY."""

from itertools import pairwise

from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.builders import common, literals
from dialogsql.grammar.builders.registry import Options, builds, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import RESERVED_BY_POSTGRES
from dialogsql.grammar.nodes import Expression, Name, Variable
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import LINE_BREAK, Span

variant("end_with_cleanup", nodes.EndConversation, cleanup=True)
variant("unlisten_all", nodes.Unlisten, channel=None)


@builds
def begin_dialog(
    span: Span,
    handle: Variable,
    from_service: Name | Variable,
    to_service: Expression,
    broker: Expression | None,
    contract: Name | Variable | None,
    options: Options,
) -> nodes.BeginDialog:
    if isinstance(to_service, nodes.Column):
        hint = f"Write TO SERVICE '{to_service.name}'."
        raise ParseError("TO SERVICE takes a string, not a name", to_service.span, hint=hint)
    related = options.get("RELATED_CONVERSATION"), options.get("RELATED_CONVERSATION_GROUP")
    if all(related):
        message = "a dialog takes RELATED_CONVERSATION or RELATED_CONVERSATION_GROUP, not both"
        raise ParseError(message, span)
    ends = from_service, to_service, broker
    lifetime, encryption = options.get("LIFETIME"), options.get("ENCRYPTION")
    return nodes.BeginDialog(span, handle, *ends, contract, *related, lifetime, encryption)


@builds
def receive(
    span: Span,
    top: Expression | None,
    items: tuple[nodes.Item, ...],
    queue: Name,
    into: Variable | None,
    where: Expression | None,
) -> nodes.Receive:
    columns = [item for item in items if not isinstance(item, nodes.Assignment)]
    assigns = len(columns) < len(items)
    if assigns and columns:
        message = "RECEIVE cannot both assign to variables and return columns"
        raise ParseError(message, columns[0].span, 8447)
    if assigns and into:
        raise ParseError("RECEIVE cannot both assign to variables and have INTO", into.span, 8450)
    match where:
        case None:
            return nodes.Receive(span, top, items, queue, into)
        case nodes.Comparison(
            operator="=",
            left=nodes.Column() as column,
            right=Variable() | nodes.Literal() | nodes.Parameter() as value,
        ):
            if column.name.lower() == "conversation_handle":
                return nodes.Receive(span, top, items, queue, into, handle=value)
            if column.name.lower() == "conversation_group_id":
                return nodes.Receive(span, top, items, queue, into, group=value)
    message = (
        "RECEIVE's WHERE can only be conversation_handle = or conversation_group_id = "
        "a variable or a literal"
    )
    hint = "To look at other messages without taking them, SELECT from the queue."
    raise ParseError(message, where.span, hint=hint)


@builds
def channel_name(span: Span, token: Token) -> Name:
    if token.key in RESERVED_BY_POSTGRES:
        message = f'syntax error at or near "{token.text}": expected a channel\'s name'
        hint = f'{token.key} is a reserved word. As a channel, write it "{token.text}".'
        raise ParseError(message, span, 156, hint=hint)
    return Name(span, (common.unquoted(span, token),), token.kind == scanner.QUOTED_NAME)


@builds
def notify(span: Span, channel: Name, *pieces: Token) -> nodes.Notify:
    if len(pieces) == 1:
        return nodes.Notify(span, channel, literals.text(span, pieces[0]))
    for before, piece in pairwise(pieces):
        if not LINE_BREAK.search(span.source.text, before.end, piece.start):
            place = Span(span.source, piece.start, piece.end)
            raise ParseError("strings join only across a line break", place)
    return nodes.Notify(span, channel, "".join(literals.text(span, piece) for piece in pieces))

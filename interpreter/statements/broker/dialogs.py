"""BEGIN DIALOG, SEND, END CONVERSATION, MOVE CONVERSATION and BEGIN CONVERSATION TIMER."""

from collections.abc import Callable
from typing import TypeVar

from dialogsql.engine.broker.contracts import DEFAULT
from dialogsql.engine.broker.definitions import Named
from dialogsql.engine.broker.dialogs import DialogOptions
from dialogsql.engine.broker.ending import Failure
from dialogsql.engine.broker.timers import MAX_LIFETIME
from dialogsql.engine.catalog import Namespace
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.compiler.queries.select_list import compile_assignment
from dialogsql.interpreter.runtime.events import Origin
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.types import (
    GUID,
    INT,
    NVARCHAR_MAX,
    VARBINARY_MAX,
    Value,
    nvarchar,
)

T = TypeVar("T", bound=Named)

_SERVICE_NAME = nvarchar(256)
_DESCRIPTION = nvarchar(3000)


def _required(value: Compiled, node: nodes.Node, number: int, what: str) -> Evaluate:
    evaluate = value.evaluate

    def run(frame: Frame) -> Value:
        if (result := evaluate(frame)) is None:
            raise at(node.span, SqlError(number, f"{what} is NULL", sqlstate="22004", subject=node))
        return result

    return run


def _handle(node: nodes.Expression, scope: Scope) -> Evaluate:
    return _required(compile_as(node, GUID, scope), node, 8418, "the conversation handle")


def _group(node: nodes.Expression, scope: Scope) -> Evaluate:
    return _required(compile_as(node, GUID, scope), node, 8420, "the conversation group")


def _absent(frame: Frame) -> None:
    return None


def _object(
    name: nodes.Name | nodes.Variable | None, objects: Namespace[T], scope: Scope
) -> Callable[[Frame], T]:
    """A service, contract or message type. No name means [DEFAULT]."""
    definitions = scope.session.engine.broker.definitions

    def find(text: str) -> T:
        try:
            return definitions.find(scope.transaction, objects, text)
        except SqlError as error:
            raise (error if name is None else at(name.span, error)) from None

    if isinstance(name, nodes.Variable):
        text = _required(compile_as(name, NVARCHAR_MAX, scope), name, 208, f"the {objects.kind}")
        return lambda frame: find(text(frame))
    found = find(DEFAULT if name is None else name.name)
    return lambda frame: found


def compile_broker_instance(node: nodes.Expression, scope: Scope) -> Callable[[Frame], Guid | None]:
    """A broker id, or 'CURRENT DATABASE'."""
    text = compile_as(node, NVARCHAR_MAX, scope)
    guid = cast(text, GUID, scope.rules)

    def run(frame: Frame) -> Guid | None:
        if (text.evaluate(frame) or "").strip().upper() == "CURRENT DATABASE":
            return scope.database.options.get(scope.transaction).broker_id
        found: Guid | None = guid.evaluate(frame)
        return found

    return run


def _compile_options(node: nodes.BeginDialog, scope: Scope) -> Callable[[Frame], DialogOptions]:
    instance: Evaluate = _absent
    related: Evaluate = _absent
    group: Evaluate = _absent
    lifetime = None
    if node.broker_instance is not None:
        instance = compile_broker_instance(node.broker_instance, scope)
    if node.related_conversation is not None:
        related = _handle(node.related_conversation, scope)
    if node.related_group is not None:
        group = _group(node.related_group, scope)
    if node.lifetime is not None:
        lifetime = _required(compile_as(node.lifetime, INT, scope), node.lifetime, 8406, "LIFETIME")
    return lambda frame: DialogOptions(
        instance(frame),
        related(frame),
        group(frame),
        MAX_LIFETIME if lifetime is None else lifetime(frame),
        node.encryption is not False,
    )


@statement(nodes.BeginDialog)
def begin_dialog(node: nodes.BeginDialog, scope: Scope) -> Action:
    directory = scope.database.broker
    service = _object(node.from_service, directory.services, scope)
    contract = _object(node.contract, directory.contracts, scope)
    name = compile_as(node.to_service, _SERVICE_NAME, scope)
    far_service = _required(name, node.to_service, 8421, "the name of the target service")
    options = _compile_options(node, scope)
    dialogs = scope.session.engine.broker.dialogs

    def begin(frame: Frame) -> Guid:
        return dialogs.begin(
            scope.transaction, service(frame), far_service(frame), contract(frame), options(frame)
        ).handle

    return compile_assignment(node.handle, Compiled(GUID, begin), scope)


@statement(nodes.Send)
def send(node: nodes.Send, scope: Scope) -> Action:
    database, transaction = scope.database, scope.transaction
    handles = [_handle(each, scope) for each in node.handles]
    message_type = _object(node.message_type, database.broker.message_types, scope)
    body: Evaluate = _absent
    origin = Origin(node.span, None)
    if node.body is not None:
        given = compile_expression(node.body, scope)
        origin = Origin(node.span, given.type)
        as_bytes = cast(given, VARBINARY_MAX, scope.rules)
        body = _required(as_bytes, node.body, 8433, "the message body")
    dialogs = scope.session.engine.broker.dialogs
    only = handles[0]

    def to_one(frame: Frame) -> None:
        dialogs.send(transaction, database, only(frame), message_type(frame), body(frame), origin)

    def to_many(frame: Frame) -> None:
        listed = [handle(frame) for handle in handles]
        dialogs.send_to_many(
            transaction, database, listed, message_type(frame), body(frame), origin
        )

    return to_one if len(handles) == 1 else to_many


@statement(nodes.EndConversation)
def end_conversation(node: nodes.EndConversation, scope: Scope) -> Action:
    database, transaction = scope.database, scope.transaction
    handle = _handle(node.handle, scope)
    ending = scope.session.engine.broker.ending
    if node.cleanup:
        return lambda frame: ending.clean_up(transaction, database, handle(frame))
    if node.error_code is None or node.description is None:
        return lambda frame: ending.end(transaction, database, handle(frame))
    code = _required(
        compile_as(node.error_code, INT, scope), node.error_code, 8419, "the ERROR code"
    )
    text = compile_as(node.description, _DESCRIPTION, scope)
    description = _required(text, node.description, 8419, "the DESCRIPTION")
    return lambda frame: ending.end(
        transaction, database, handle(frame), Failure(code(frame), description(frame))
    )


@statement(nodes.MoveConversation)
def move_conversation(node: nodes.MoveConversation, scope: Scope) -> Action:
    handle = _handle(node.handle, scope)
    group = _group(node.group, scope)
    dialogs = scope.session.engine.broker.dialogs
    return lambda frame: dialogs.move(
        scope.transaction, scope.database, handle(frame), group(frame)
    )


@statement(nodes.BeginTimer, "BEGIN CONVERSATION TIMER")
def begin_timer(node: nodes.BeginTimer, scope: Scope) -> Action:
    database, transaction = scope.database, scope.transaction
    handle = _handle(node.handle, scope)
    seconds = _required(compile_as(node.timeout, INT, scope), node.timeout, 8165, "the TIMEOUT")
    timers = scope.session.engine.broker.timers
    return lambda frame: timers.begin(transaction, database, handle(frame), seconds(frame))

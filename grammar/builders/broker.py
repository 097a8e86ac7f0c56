"""Definitions of Service Broker's objects."""

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import Options, builds, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Name
from dialogsql.grammar.source import Span

MAX_READERS = 32767

variant("drop_activation", nodes.Activation, drop=True)


@builds
def create_message_type(
    span: Span, name: Name, validation: tuple[str, Name | None] | None, mode: str = "CREATE"
) -> nodes.CreateMessageType:
    kind, collection = validation or ("NONE", None)
    return nodes.CreateMessageType(span, mode, name, kind, collection)


@builds
def activation(span: Span, options: Options) -> nodes.Activation:
    readers = options.get("MAX_QUEUE_READERS")
    if readers is not None and not 0 <= readers <= MAX_READERS:
        raise ParseError(f"MAX_QUEUE_READERS must be from 0 to {MAX_READERS}", span, 187, "22003")
    status, procedure = options.get("STATUS"), options.get("PROCEDURE_NAME")
    return nodes.Activation(span, status, procedure, readers, options.get("EXECUTE"))


@builds
def create_queue(
    span: Span, name: Name, options: Options | None = None, mode: str = "CREATE"
) -> nodes.CreateQueue:
    option = (options or {}).get
    activated = option("ACTIVATION")
    if activated and mode == "CREATE":
        _require_complete(activated)
    poison = option("POISON_MESSAGE_HANDLING")
    return nodes.CreateQueue(
        span, mode, name, option("STATUS"), option("RETENTION"), activated, poison
    )


def _require_complete(activated: nodes.Activation) -> None:
    required = {
        "PROCEDURE_NAME": activated.procedure,
        "MAX_QUEUE_READERS": activated.max_readers,
        "EXECUTE AS": activated.execute_as,
    }
    if missing := [option for option, value in required.items() if value is None]:
        message = f"in CREATE QUEUE, ACTIVATION needs {' and '.join(missing)}"
        hint = "Write ACTIVATION (PROCEDURE_NAME = p, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER)."
        raise ParseError(message, activated.span, hint=hint)


@builds
def alter_service(
    span: Span, name: Name, queue: Name, changes: tuple[nodes.ContractChange, ...] = ()
) -> nodes.AlterService:
    return nodes.AlterService(span, name, queue, changes)


@builds
def alter_service_contracts(
    span: Span, name: Name, changes: tuple[nodes.ContractChange, ...]
) -> nodes.AlterService:
    return nodes.AlterService(span, name, None, changes)


@builds
def create_priority(
    span: Span, name: Name, options: Options, mode: str = "CREATE"
) -> nodes.CreatePriority:
    keywords = "CONTRACT_NAME", "LOCAL_SERVICE_NAME", "REMOTE_SERVICE_NAME", "PRIORITY_LEVEL"
    return nodes.CreatePriority(span, mode, name, frozenset(options), *map(options.get, keywords))


@builds
def create_route(
    span: Span, name: Name, options: Options, mode: str = "CREATE"
) -> nodes.CreateRoute:
    if mode == "CREATE" and "ADDRESS" not in options:
        raise ParseError("CREATE ROUTE needs an ADDRESS", span)
    keywords = "SERVICE_NAME", "BROKER_INSTANCE", "LIFETIME", "ADDRESS", "MIRROR_ADDRESS"
    return nodes.CreateRoute(span, mode, name, *map(options.get, keywords))


variant("alter_message_type", create_message_type, mode="ALTER")
variant("alter_queue", create_queue, mode="ALTER")
variant("alter_priority", create_priority, mode="ALTER")
variant("alter_route", create_route, mode="ALTER")

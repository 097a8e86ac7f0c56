"""What the interpreter tells observers, through the engine's `Events` and by its rules."""

from typing import NamedTuple

from dialogsql.engine.broker.messages import Message
from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar.source import Span
from dialogsql.interpreter.values.types import SqlType


class Origin(NamedTuple):
    """The SEND that made a message. All of that statement's messages share one."""

    span: Span
    body_type: SqlType | None  # before it became bytes


def send_span(message: Message) -> Span | None:
    """None for the broker's own messages."""
    return message.origin.span if isinstance(message.origin, Origin) else None


def sent_type(message: Message) -> SqlType | None:
    return message.origin.body_type if isinstance(message.origin, Origin) else None


class Reported(NamedTuple):
    """No CATCH took the error. Comes just before the session says so."""

    client: Client
    error: SqlError


class Demarcated(NamedTuple):
    """The client's outermost transaction has begun, has committed, or is about to roll back."""

    client: Client
    change: str  # BEGIN, COMMIT or ROLLBACK


class Defined(NamedTuple):
    """CREATE or ALTER of a routine or a view."""

    defined: SchemaObject


class OddlyDecoded(NamedTuple):
    """Bytes became text of a type whose encoding they do not seem to have."""

    data: bytes
    target: SqlType


class BodiesOverwritten(NamedTuple):
    """A RECEIVE with no TOP put several messages' bodies in one variable, which keeps the last."""

    variable: str
    messages: int


class SubscriptionRefused(NamedTuple):
    """A statement that was to subscribe to a query notification broke one of the rules."""

    span: Span
    rule: str  # follows "because"
    fix: str


class FiringForNoRows(NamedTuple):
    """A trigger runs though its statement changed no row. Comes before that, and again after."""

    client: Client
    trigger: SchemaObject
    is_over: bool


class TriggerPassedOver(NamedTuple):
    """A trigger did not run: a TRUNCATE removed its rows, or it is for each row and had none."""

    trigger: SchemaObject
    by_truncate: bool


class PartlyNull(NamedTuple):
    """`row IS NOT NULL` was false for a row that exists, because one of its columns is NULL."""

    span: Span  # of the row
    column: str


class PastEvent:
    """A row of dialogsql.events. An observer makes these, if a script may ask for them."""

    session: str | None = None
    transaction: str | None = None
    status: str | None = None  # of what a transaction did: open, committed or rolled back
    dialog: str | None = None
    group: str | None = None
    service: str | None = None
    queue: str | None = None
    message_type: str | None = None
    channel: str | None = None
    body: str | None = None

    def __init__(self, number: int, time: int, kind: str) -> None:
        self.number = number
        self.time = time
        self.kind = kind

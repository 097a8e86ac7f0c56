"""What the interpreter tells observers, through the engine's `Events` and by its rules."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dialogsql.engine.broker.messages import Message
    from dialogsql.engine.errors import SqlError
    from dialogsql.engine.schema_objects import SchemaObject
    from dialogsql.grammar.source import Span
    from dialogsql.interpreter.session import Session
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

    session: Session
    error: SqlError


class Defined(NamedTuple):
    """CREATE or ALTER of a routine or a view."""

    defined: SchemaObject


class OddlyDecoded(NamedTuple):
    """Bytes became text of a type whose encoding they do not seem to have."""

    data: bytes
    target: SqlType

"""Checks a body on delivery, by the receiving database's definition. SEND itself never does."""

from dialogsql.engine.broker.contracts import MessageType, Validation
from dialogsql.engine.broker.routing import Refusal
from dialogsql.engine.broker.xml_bodies import MalformedXml, parse_fragment

NOT_EMPTY = -8430
INVALID_XML = -9615


def validate(message_type: MessageType, body: bytes | None) -> Refusal | None:
    if body is None or message_type.validation is Validation.NONE:
        return None
    subject = f'A message of type "{message_type.name}"'
    if message_type.validation is Validation.EMPTY:
        return Refusal(NOT_EMPTY, f"{subject} must be empty, and has a body.", "send no body")
    try:
        fragment = parse_fragment(body)
    except MalformedXml as error:
        reason = f"{subject} is not well-formed XML: {error.reason}."
        return Refusal(INVALID_XML, reason, "send well-formed XML, as xml or as N'...'")
    collection = message_type.collection
    if collection is not None and (fault := collection.latest().fault_in(fragment)):
        reason = f'{subject} does not fit schema collection "{collection.name}": {fault}'
        return Refusal(INVALID_XML, reason, "send a body that fits the schema")
    return None

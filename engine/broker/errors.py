"""The errors of conversation statements, under SQL Server's numbers."""

from dialogsql.engine.broker.contracts import MessageType
from dialogsql.engine.broker.endpoints import Endpoint, State
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid

INVALID_ARGUMENT = "22023"
WRONG_STATE = "55000"
UNDEFINED = "42704"


def unknown_handle(handle: Guid, number: int = 8426) -> SqlError:
    return SqlError(
        number,
        f"conversation handle {handle} is not found",
        sqlstate=UNDEFINED,
        detail="No open dialog in this database has it: it has ended, or never began.",
        subject=handle,
    )


def wrong_state(number: int, verb: str, endpoint: Endpoint) -> SqlError:
    cause = "An Error has arrived" if endpoint.state is State.ERROR else "The far side has ended it"
    return SqlError(
        number,
        f"cannot {verb} a dialog in state {endpoint.state.name}",
        sqlstate=WRONG_STATE,
        detail=f"{cause}.",
        hint=f"RECEIVE what is left in {endpoint.queue.quoted}, then END CONVERSATION.",
        subject=endpoint,
    )


def outside_contract(message_type: MessageType, endpoint: Endpoint) -> SqlError:
    contract = endpoint.contract
    allowed = ", ".join(
        f'"{name}"'
        for name, usage in contract.usages.items()
        if (usage.by_initiator if endpoint.is_initiator else usage.by_target)
    )
    side, other = ("initiator", "target") if endpoint.is_initiator else ("target", "initiator")
    detail = f"The {side} may send {allowed or 'nothing'}."
    if message_type.signal is not None:
        number, problem = 8431, "is sent only by the broker"
    elif message_type.name not in contract.usages:
        number, problem = 8431, f'is not part of contract "{contract.name}"'
    else:
        number = 8432 if endpoint.is_initiator else 8434
        problem = f'is sent only by the {other} in contract "{contract.name}"'
    message = f'message type "{message_type.name}" {problem}'
    return SqlError(number, message, sqlstate=INVALID_ARGUMENT, detail=detail)


def queue_off(queue: Queue, number: int = 9617) -> SqlError:
    poisoned = "Five transactions in a row received from it and rolled back."
    return SqlError(
        number,
        f'queue "{queue.name}" is turned off',
        sqlstate=WRONG_STATE,
        detail=poisoned if queue.settings.committed.was_poisoned else None,
        hint=f"To turn it on: ALTER QUEUE {queue.quoted} WITH STATUS = ON.",
    )


def out_of_range(number: int, what: str, value: int, highest: int) -> SqlError:
    message = f"{what} must be from 1 to {highest}, not {value}"
    return SqlError(number, message, sqlstate=INVALID_ARGUMENT)


def unknown_group(group_id: Guid, *, is_handle: bool) -> SqlError:
    hint = "A group exists while it has a dialog. RELATED_CONVERSATION_GROUP makes one."
    if is_handle:
        hint = (
            "That is a conversation handle. Its group's id is the conversation_group_id "
            "in sys.conversation_endpoints."
        )
    message = f"conversation group {group_id} does not exist"
    return SqlError(8439, message, sqlstate=UNDEFINED, hint=hint)


def foreign_group(number: int, group_id: Guid, owner: str, service: str) -> SqlError:
    message = f'conversation group {group_id} belongs to service "{owner}", not "{service}"'
    return SqlError(number, message, sqlstate=INVALID_ARGUMENT)

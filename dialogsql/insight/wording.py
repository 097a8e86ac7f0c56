"""The words that the trace and the diagrams share.

Invariant: what comes out is one line of printable characters, whatever the user's text held.
"""

import re
from html import unescape

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MINUTE, SECOND, as_datetime
from dialogsql.engine.locks import Lockable
from dialogsql.engine.notifications import Notification
from dialogsql.engine.rows import RowStore
from dialogsql.engine.scheduler import Wait
from dialogsql.grammar import nodes
from dialogsql.insight.bodies import body_text
from dialogsql.insight.short_names import group_name
from dialogsql.insight.text import printable
from dialogsql.interpreter.runtime.events import sent_type
from dialogsql.interpreter.values.types import Family

LONGEST_BODY = 80
_LONGEST_ERROR = 200
_LONGEST_HEX = 16
_LONGEST_STATEMENT = 2_000
_SIGNAL_NAMES = {Signal.TIMER: "DialogTimer", Signal.ERROR: "Error", Signal.END_DIALOG: "EndDialog"}
_ERROR_BODY = re.compile(r"<Code>(-?\d+)</Code><Description>(.*)</Description>", re.S)


def excerpt(text: str, longest: int = LONGEST_BODY) -> str:
    return printable(text[:longest]) + ("…" if len(text) > longest else "")


def type_name(message: Message) -> str:
    signal = message.type.signal
    return printable(message.type.name) if signal is None else _SIGNAL_NAMES[signal]


def sent_number(message: Message) -> int | None:
    """The body, if it was a whole number before it became bytes."""
    sent_as = sent_type(message)
    if message.body is None or sent_as is None or sent_as.family is not Family.INTEGER:
        return None
    return int.from_bytes(message.body, signed=sent_as.name != "tinyint")


def body_words(message: Message, longest: int = LONGEST_BODY) -> str:
    """Text in quotes, a number, bytes in hex, an Error's code and description, or nothing."""
    body = message.body
    if body is None:
        return ""
    if message.type.signal is Signal.ERROR and (error := _ERROR_BODY.search(body.decode("utf-16"))):
        return f"{error[1]} '{excerpt(unescape(error[2]), _LONGEST_ERROR)}'"
    if (number := sent_number(message)) is not None:
        return str(number)
    text = body_text(body)
    if text is not None:
        return f"'{excerpt(text, longest)}'"
    more = f"… ({len(body):,} bytes)" if len(body) > _LONGEST_HEX else ""
    return f"0x{body[:_LONGEST_HEX].hex().upper()}{more}"


def message_words(message: Message, longest: int = LONGEST_BODY) -> str:
    return f"{type_name(message)} {body_words(message, longest)}".rstrip()


def state_words(state: State) -> str:
    return "gone" if state is State.REMOVED else state.name


def notification_words(notification: Notification) -> str:
    payload = f" '{excerpt(notification.payload)}'" if notification.payload else ""
    return printable(notification.channel) + payload


def end_words(error_code: int | None, is_cleanup: bool) -> str:
    """What follows the dialog's name in END CONVERSATION."""
    if is_cleanup:
        return " WITH CLEANUP"
    return "" if error_code is None else f" WITH ERROR {error_code}"


def wait_words(wait: Wait) -> str:
    """Words that follow "waiting for"."""
    subject = wait.subject
    awaited = f"the lock on {group_name(subject)}" if isinstance(subject, Group) else wait.awaited
    holders = " and ".join(holder.name for holder in wait.holders())
    relation = "which has groups locked by" if isinstance(subject, Queue) else "held by"
    return printable(f"{awaited}, {relation} {holders}" if holders else awaited)


def locked_out_of(queue: Queue, client: Client) -> Endpoint | None:
    """An endpoint with messages in the queue that another client's lock keeps from this one."""
    for endpoint in queue.occupied:
        holder = endpoint.group.holder
        has_messages = endpoint.inbox.first is not None or endpoint.inbox.taken
        if has_messages and holder is not None and holder.client is not client:
            return endpoint
    return None


def lock_words(group: Group) -> str:
    holders = " and ".join(holder.name for holder in group.holding_clients())
    return printable(f"{group_name(group)} is locked by {holders}")


def time_of_day(moment: int, precision: str = "seconds") -> str:
    return as_datetime(moment).time().isoformat(precision)


def duration_words(duration: int) -> str:
    milliseconds = round(duration / 1000)
    minutes, rest = divmod(milliseconds * 1000, MINUTE)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, f"{hours:,} h"), (minutes, f"{minutes} min"), (rest, f"{rest / SECOND:g} s")]
    return " ".join(words for amount, words in parts if amount) or "0 s"


def locked_thing_words(thing: Lockable) -> str:
    if isinstance(thing, Group):
        return printable(f"group {group_name(thing)} at {thing.service.name}")
    return printable(thing.describe())


def table_name(store: RowStore) -> str:
    return printable(store.description.removeprefix('table "').removesuffix('"'))


def statement_text(node: nodes.Node) -> str:
    """On one line. A condition that stands as a statement gets its IF or WHILE back."""
    span = node.span
    text = " ".join(span.text[:_LONGEST_STATEMENT].split())
    if isinstance(node, nodes.Expression):
        keyword = re.search(r"(\w+)[\s(]*$", span.source.text[max(0, span.start - 40) : span.start])
        text = f"{keyword[1].upper()} {text}" if keyword else text
    return printable(text.removesuffix(";"))

"""The words that the trace and the diagrams share.

Invariant: what comes out is one line of printable characters, whatever the user's text held.
"""

import re
from html import unescape

from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Signal
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MINUTE, SECOND, as_datetime
from dialogsql.engine.notifications import Notification
from dialogsql.engine.scheduler import Wait
from dialogsql.interpreter.events import sent_type
from dialogsql.interpreter.values.binary import number_from
from dialogsql.interpreter.values.types import Family
from dialogsql.repl.display.bodies import body_text
from dialogsql.repl.trace.names import Names

LONGEST_BODY = 80
_LONGEST_ERROR = 200
_LONGEST_HEX = 16
_SIGNAL_NAMES = {Signal.TIMER: "DialogTimer", Signal.ERROR: "Error", Signal.END_DIALOG: "EndDialog"}
_ERROR_BODY = re.compile(r"<Code>(-?\d+)</Code><Description>(.*)</Description>", re.S)
_JOINER = "\u200d"  # holds emoji and some scripts together


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each == _JOINER else ascii(each)[1:-1] for each in text
    )


def excerpt(text: str, longest: int = LONGEST_BODY) -> str:
    return printable(text[:longest]) + ("…" if len(text) > longest else "")


def type_name(message: Message) -> str:
    signal = message.type.signal
    return printable(message.type.name) if signal is None else _SIGNAL_NAMES[signal]


def body_words(message: Message, longest: int = LONGEST_BODY) -> str:
    """Text in quotes, a number, bytes in hex, an Error's code and description, or nothing."""
    body = message.body
    if body is None:
        return ""
    if message.type.signal is Signal.ERROR and (error := _ERROR_BODY.search(body.decode("utf-16"))):
        return f"{error[1]} '{excerpt(unescape(error[2]), _LONGEST_ERROR)}'"
    sent_as = sent_type(message)
    if sent_as is not None and sent_as.family is Family.INTEGER:
        return str(number_from(body, sent_as))
    text = body_text(body)
    if text is not None:
        return f"'{excerpt(text, longest)}'"
    more = f"… ({len(body):,} bytes)" if len(body) > _LONGEST_HEX else ""
    return f"0x{body[:_LONGEST_HEX].hex().upper()}{more}"


def message_words(message: Message) -> str:
    return f"{type_name(message)} {body_words(message)}".rstrip()


def notification_words(notification: Notification) -> str:
    payload = f" '{excerpt(notification.payload)}'" if notification.payload else ""
    return printable(notification.channel) + payload


def end_words(error_code: int | None, is_cleanup: bool) -> str:
    """What follows the dialog's name in END CONVERSATION."""
    if is_cleanup:
        return " WITH CLEANUP"
    return "" if error_code is None else f" WITH ERROR {error_code}"


def wait_words(wait: Wait, names: Names) -> str:
    """Words that follow "waiting for"."""
    subject = wait.subject
    awaited = f"the lock on {names.group(subject)}" if isinstance(subject, Group) else wait.awaited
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


def lock_words(group: Group, names: Names) -> str:
    holders = " and ".join(holder.name for holder in group.holding_clients())
    return printable(f"{names.group(group)} is locked by {holders}")


def time_of_day(moment: int, precision: str = "seconds") -> str:
    return as_datetime(moment).time().isoformat(precision)


def duration_words(duration: int) -> str:
    milliseconds = round(duration / 1000)
    minutes, rest = divmod(milliseconds * 1000, MINUTE)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, f"{hours:,} h"), (minutes, f"{minutes} min"), (rest, f"{rest / SECOND:g} s")]
    return " ".join(words for amount, words in parts if amount) or "0 s"

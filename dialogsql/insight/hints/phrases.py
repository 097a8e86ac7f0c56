r"""How hints and \why name statements, dialogs and channels."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from dialogsql.engine.errors import Place
from dialogsql.grammar.keywords import RESERVED_BY_POSTGRES
from dialogsql.insight.short_names import dialog_name

if TYPE_CHECKING:
    from collections.abc import Iterable

    from dialogsql.engine.broker.endpoints import Endpoint
    from dialogsql.engine.broker.messages import Message
    from dialogsql.grammar.source import Span

_LONGEST_QUOTATION = 50


def statement_words(noun: str, span: Span | None, here: Span | Place | None = None) -> str:
    """Such as "the SEND on line 3". The file is named unless `here` is in it too."""
    if span is None:
        return f"the {noun}"
    # At a prompt or from a client every text starts on line 1, and so does its dynamic SQL.
    if span.source.file is None or span.source.file.startswith("line:"):
        text = " ".join(span.text[: 4 * _LONGEST_QUOTATION].split()).rstrip(";")
        return f"`{text[:_LONGEST_QUOTATION]}{'...' * (len(text) > _LONGEST_QUOTATION)}`"
    return f"the {noun} on {line_words(span.source.file, span.line, here)}"


def line_words(file: str, line: int, here: Span | Place | None) -> str:
    is_same = here is not None and file == (here if isinstance(here, Place) else here.source).file
    return f"line {line}" if is_same else f"line {line} of {os.path.basename(file)}"


def dialog_words(endpoint: Endpoint) -> str:
    near, far = endpoint.service.name, endpoint.far_service
    initiator, target = (near, far) if endpoint.is_initiator else (far, near)
    return f'dialog {dialog_name(endpoint)} from "{initiator}" to "{target}"'


def error_words(message: Message) -> str:
    """An Error message's code and description."""
    from dialogsql.insight.wording import body_words

    return f"Error {body_words(message)}"


def channel_identifier(channel: str) -> str:
    """The channel as LISTEN must be given it."""
    if re.fullmatch("[a-z_][a-z0-9_]*", channel) and channel.upper() not in RESERVED_BY_POSTGRES:
        return channel
    return '"' + channel.replace('"', '""') + '"'


def session_words(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    return f"session {quoted[0]}" if len(quoted) == 1 else f"sessions {', '.join(quoted)}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]

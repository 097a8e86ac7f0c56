"""The names of the broker's own messages, and the body of an Error.

SQL Server spells them with http://. Microsoft's manual prints https://, and people copy from it.
"""

import re

from dialogsql.engine.errors import SqlWarning

PREFIX = "http://schemas.microsoft.com/SQL/"
MANUAL_PREFIX = "https://schemas.microsoft.com/SQL/"
ERROR_NAMESPACE = PREFIX + "ServiceBroker/Error"
MANUAL_ERROR_NAMESPACE = MANUAL_PREFIX + "ServiceBroker"

MANUAL_SPELLING_WARNING = SqlWarning(
    "a system name is spelled as in Microsoft's manual, which SQL Server would not match",
    hint=f"Write {PREFIX}..., and {ERROR_NAMESPACE} as the namespace of an Error's body.",
    once=True,
    is_hint=True,
)

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\r": "&#x0D;"}
)
_NOT_ALLOWED_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def canonical(text: str) -> str:
    """The text with the manual's prefix turned into SQL Server's."""
    return PREFIX + text[len(MANUAL_PREFIX) :] if text.startswith(MANUAL_PREFIX) else text


def other_spelling(name: str) -> str:
    return MANUAL_PREFIX + name[len(PREFIX) :] if name.startswith(PREFIX) else canonical(name)


def xml_text(text: str) -> str:
    return re.sub(_NOT_ALLOWED_IN_XML, "\ufffd", text).translate(_ESCAPES)


def xml_body(document: str) -> bytes:
    """An xml value as bytes: UTF-16 behind a byte order mark."""
    return b"\xff\xfe" + document.encode("utf-16-le")


class SystemNames:
    """The spelling that one instance uses."""

    def __init__(self, *, manual: bool) -> None:
        prefix = MANUAL_PREFIX if manual else PREFIX
        self.error = prefix + "ServiceBroker/Error"
        self.end_dialog = prefix + "ServiceBroker/EndDialog"
        self.dialog_timer = prefix + "ServiceBroker/DialogTimer"
        self.error_namespace = MANUAL_ERROR_NAMESPACE if manual else ERROR_NAMESPACE

    def error_body(self, code: int, description: str) -> bytes:
        return xml_body(
            f'<?xml version="1.0"?><Error xmlns="{self.error_namespace}"><Code>{code}</Code>'
            f"<Description>{xml_text(description)}</Description></Error>"
        )

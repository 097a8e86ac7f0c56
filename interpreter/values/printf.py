"""The `%` substitutions of RAISERROR and FORMATMESSAGE.

A missing or NULL argument shows as (null). An argument of the wrong kind is an error.
"""

import re
from collections.abc import Sequence

from dialogsql.interpreter.values.failures import invalid_argument
from dialogsql.interpreter.values.types import Value

LONGEST_MESSAGE = 2047
_SPECIFICATION = r"%([-+0# ]*+)(\*|[0-9]{1,9})?(?:\.(\*|[0-9]{0,9}))?(I64|h|l)?([diosuxX%])"


def format_message(template: str, arguments: Sequence[Value]) -> str:
    remaining = enumerate(arguments, 1)

    def take(kinds: tuple[type, ...], specification: str) -> Value:
        position, value = next(remaining, (0, None))
        if isinstance(value, bytes) and int in kinds:
            return int.from_bytes(value[-8:])
        if value is None or isinstance(value, kinds):
            return value
        wanted = "a whole number" if int in kinds else "a string"
        message = f"argument {position} must be {wanted}, to go with {specification}"
        raise invalid_argument(2786, message, "%d takes an integer, and %s a string.")

    def size(written: str | None, specification: str) -> int | None:
        if written is None:
            return None
        number = take((int,), specification) if written == "*" else written
        return min(max(int(number or 0), 0), LONGEST_MESSAGE + 1)

    def substitute(match: re.Match[str]) -> str:
        flags, kind = match[1], match[5]
        if kind == "%":
            return "%"
        width, precision = size(match[2], match[0]) or 0, size(match[3], match[0])
        value = take((str,) if kind == "s" else (int,), match[0])
        if value is None or kind == "s":
            text = "(null)" if value is None else value[:precision]
            return text.ljust(width) if "-" in flags else text.rjust(width)
        if kind not in "di":
            value &= 2 ** (64 if match[4] == "I64" or abs(value) >= 2**32 else 32) - 1
        digits = "" if precision is None else f".{precision}"
        return str(f"%{flags}{width or ''}{digits}{kind}" % value).replace("0o", "0")

    text = re.sub(_SPECIFICATION, substitute, template[: 8 * LONGEST_MESSAGE])
    return text if len(text) <= LONGEST_MESSAGE else text[: LONGEST_MESSAGE - 3] + "..."

"""The errors that values raise, and the limit on a value's size.

As in SQL Server, text that cannot be converted ends the batch and its transaction, while an
overflow or a division by zero ends only the statement.
"""

from collections.abc import Callable, Iterable
from io import StringIO
from typing import AnyStr

from dialogsql.engine.errors import Aborts, SqlError, limit_exceeded
from dialogsql.interpreter.values.types import SqlType

LONGEST_VALUE = 2**27  # characters or bytes; 256 MB of nvarchar
MOST_ITEMS = 5_000_000
_PIECE = 2**20  # characters that are escaped at a time


def check_length(length: int) -> None:
    """Call this before building a value that may be far longer than its ingredients."""
    if length > LONGEST_VALUE:
        raise limit_exceeded("the length of a value", f"{LONGEST_VALUE:,}", 7119)


def check_items(count: int) -> None:
    """Call this before building an array."""
    if count > MOST_ITEMS:
        raise limit_exceeded("the number of items in an array", f"{MOST_ITEMS:,}")


def bounded(value: AnyStr) -> AnyStr:
    if len(value) > LONGEST_VALUE:
        check_length(len(value))
    return value


def bounded_join(separator: str, parts: Iterable[str]) -> str:
    """Join parts that are made on demand, and stop making them as soon as they pass the limit."""
    text = StringIO()
    length, between = 0, ""
    for part in parts:
        length += len(between) + len(part)
        check_length(length)
        text.write(between + part)
        between = separator
    return text.getvalue()


def bounded_escape(escape: Callable[[str], str], text: str) -> str:
    """Apply an escape that may turn each character into several, without overshooting the limit."""
    if len(text) <= _PIECE:
        return bounded(escape(text))
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    return bounded_join("", map(escape, pieces))


def excerpt(text: str) -> str:
    """A user's value, short enough for a message."""
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def unconvertible(number: int, text: str, target: SqlType, hint: str | None = None) -> SqlError:
    return SqlError(
        number,
        f"cannot convert {excerpt(text)} to {target}",
        sqlstate="22007" if target.is_temporal else "22P02",
        hint=hint,
        aborts=Aborts.TRANSACTION,
    )


def overflow(target: SqlType, number: int = 8115) -> SqlError:
    message = f"arithmetic overflow: the value does not fit in {target}"
    return SqlError(number, message, sqlstate="22003")


def date_overflow(target: SqlType | str, number: int = 242) -> SqlError:
    return SqlError(number, f"the value is out of range for {target}", sqlstate="22008")


def division_by_zero() -> SqlError:
    return SqlError(8134, "division by zero", sqlstate="22012")


def invalid_argument(number: int, message: str, hint: str | None = None) -> SqlError:
    return SqlError(number, message, sqlstate="22023", hint=hint)


def type_error(number: int, message: str, hint: str | None = None) -> SqlError:
    """A mismatch that is found when the statement is compiled."""
    return SqlError(number, message, sqlstate="42804", hint=hint, aborts=Aborts.SCOPE)


def wrong_argument_type(function: str, given: SqlType, number: int = 8116) -> SqlError:
    return type_error(number, f"{function} does not take a value of type {given}")

"""Errors, warnings and notices as text, in psql's shape.

dialogsql:setup.sql:12: ERROR:  queue "Inbx" does not exist (Msg 208, SQLSTATE 42P01)
LINE 12: RECEIVE * FROM Inbx;
                        ^
HINT:  Did you mean "Inbox"?
"""

import re

from dialogsql.engine.errors import Place, SqlError, SqlWarning
from dialogsql.engine.notifications import Notification
from dialogsql.insight.text import printable, visible_lines, width
from dialogsql.interpreter.runtime.output import Skipped
from dialogsql.script.errors import ShellError

_EXCERPT_COLUMNS = 66
_COLUMNS_AFTER_CARET = 20
_ELLIPSIS = "..."
_OWN_LINE_BREAK = re.compile(r"(?<=\.)\n(?=The )")  # between a detail's sentences, as in a deadlock


def error_text(error: SqlError, verbosity: str | None = "default", hints: bool = True) -> str:
    start = f"{_prefix(error.place)}ERROR:  "
    if verbosity == "sqlstate":
        return f"{start}{error.sqlstate}\n"
    level = f", Level {error.severity}, State {error.state}" if verbosity == "verbose" else ""
    message = printable(error.message)
    text = f"{start}{message} (Msg {error.number}{level}, SQLSTATE {error.sqlstate})\n"
    if verbosity == "terse":
        return text
    context = f'in routine "{error.procedure}"' if error.procedure else None
    text += "" if error.place is None else excerpt(error.place)
    return text + _detail(error) + _fields(HINT=error.hint if hints else None, CONTEXT=context)


def warning_text(
    warning: SqlWarning, place: Place | None, verbosity: str | None = "default", hints: bool = True
) -> str:
    if not hints and warning.is_hint:
        return ""
    start = f"{_prefix(place)}{warning.level}:  "
    if verbosity == "sqlstate":
        return f"{start}{warning.sqlstate}\n"
    code = f" (SQLSTATE {warning.sqlstate})" if verbosity == "verbose" else ""
    text = f"{start}{printable(warning.message)}{code}\n"
    if verbosity == "terse":
        return text
    return text + _fields(DETAIL=warning.detail, HINT=warning.hint if hints else None)


def hint_text(cause: str, fix: str, place: Place | None) -> str:
    return _prefix(place) + _fields(HINT=cause, FIX=fix)


def notice_text(news: str) -> str:
    return _fields(NOTICE=news)


def skipped_text(skipped: Skipped) -> str:
    file, first, last = skipped
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    return f"{location(file, first)}NOTICE:  {lines} did not run\n"


def shell_error_text(error: ShellError, prefix: str) -> str:
    return f"{prefix}error: {printable(error.message)}\n" + _fields(HINT=error.hint)


def notification_text(notification: Notification) -> str:
    payload = f' with payload "{notification.payload}"' if notification.payload else ""
    return (
        f'Asynchronous notification "{notification.channel}"{payload} '
        f"received from server process with PID {notification.sender_pid}.\n"
    )


def timing_text(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    long_form = f" ({minutes:02.0f}:{rest:06.3f})" if seconds >= 1 else ""
    return f"Time: {seconds * 1000:.3f} ms{long_form}\n"


def location(file: str | None, line: int) -> str:
    return "" if file is None else f"dialogsql:{printable(file)}:{line}: "


def excerpt(place: Place) -> str:
    """The line, cut to fit around the place, and a caret under it."""
    index = place.column - 1
    line = place.line_text
    before = _glyphs(line[max(0, index - 2 * _EXCERPT_COLUMNS) : index])
    after = _glyphs(line[index : index + 2 * _EXCERPT_COLUMNS])
    room_after = max(_COLUMNS_AFTER_CARET, _EXCERPT_COLUMNS - width("".join(before)))
    kept_after = _fitting(after, room_after)
    kept_before = _fitting(before[::-1], _EXCERPT_COLUMNS - width("".join(kept_after)))[::-1]
    left = f"LINE {place.line}: " + _ELLIPSIS * (len(kept_before) < index) + "".join(kept_before)
    right = "".join(kept_after) + _ELLIPSIS * (index + len(kept_after) < len(line))
    return f"{(left + right).rstrip()}\n{' ' * width(left)}^\n"


def _glyphs(text: str) -> list[str]:
    """A tab becomes one space, as in psql, so that no prefix on the line can shift the caret."""
    return [printable(visible_lines(character)[0]) for character in text.replace("\t", " ")]


def _fitting(glyphs: list[str], room: int) -> list[str]:
    for count, glyph in enumerate(glyphs):
        room -= width(glyph)
        if room < 0:
            return glyphs[:count]
    return glyphs


def _prefix(place: Place | None) -> str:
    return "" if place is None else location(place.file, place.line)


def _detail(error: SqlError) -> str:
    if not error.detail:
        return ""
    is_traceback = error.sqlstate == "XX000"
    lines = error.detail.split("\n") if is_traceback else _OWN_LINE_BREAK.split(error.detail)
    return "DETAIL:  " + "".join(f"{printable(line)}\n" for line in lines)


def _fields(**fields: str | None) -> str:
    return "".join(f"{label}:  {printable(text)}\n" for label, text in fields.items() if text)

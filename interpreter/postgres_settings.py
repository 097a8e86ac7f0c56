"""The run-time parameters that PostgreSQL's clients set and ask for."""

import re

from dialogsql.engine.clock import MILLISECOND, MINUTE, SECOND
from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.interpreter.session import Session

# Each can be set to the value that it has, and to nothing else.
FIXED_SETTINGS = {
    "client_encoding": "UTF8",
    "DateStyle": "ISO, MDY",
    "default_transaction_isolation": "read committed",
    "integer_datetimes": "on",
    "IntervalStyle": "postgres",
    "max_prepared_transactions": "0",
    "server_encoding": "UTF8",
    "server_version": "18.0 (dialogsql)",
    "server_version_num": "180000",
    "standard_conforming_strings": "on",
    "statement_timeout": "0",
    "TimeZone": "UTC",
    "transaction_isolation": "read committed",
}
# Any value is kept for SHOW. Only lock_timeout has an effect.
_FREE_SETTINGS = {
    "application_name": "",
    "check_function_bodies": "on",
    "client_min_messages": "notice",
    "extra_float_digits": "1",
    "idle_in_transaction_session_timeout": "0",
    "lock_timeout": "0",
    "row_security": "on",
    "search_path": "public",
    "synchronous_commit": "on",
}
_SYNONYMS = {
    "utf-8": "utf8",
    "unicode": "utf8",
    "sql_ascii": "utf8",  # asks for no conversion
    "iso": "iso, mdy",
    "gmt": "utc",
    "etc/utc": "utc",
    "local": "utc",
}
_UNITS = {"": MILLISECOND, "ms": MILLISECOND, "s": SECOND, "min": MINUTE, "h": 60 * MINUTE}


def all_settings(session: Session) -> dict[str, str]:
    fixed = {name.lower(): value for name, value in FIXED_SETTINGS.items()}
    fixed["max_notify_queue_pages"] = str(session.engine.config.notify_queue_pages)
    return fixed | _FREE_SETTINGS | session.settings


def read_setting(session: Session, name: str) -> str:
    value = all_settings(session).get(name.lower().replace(" ", "_").removesuffix("_level"))
    if value is None:
        message = f'unrecognized configuration parameter "{name}"'
        raise SqlError(UNNUMBERED, message, sqlstate="42704")
    return value


def change_setting(session: Session, name: str, value: str) -> None:
    name = name.lower()
    if value == "default":
        value = session.login_settings.get(name, value)
    is_reset = value == "default"
    if name not in _FREE_SETTINGS and "." not in name:
        current = read_setting(session, name)
        if not is_reset and _SYNONYMS.get(value.lower(), value.lower()) != current.lower():
            raise unsupported(f"setting {name} to {value}", f"It is always {current}.")
        return
    if name == "lock_timeout":
        session.client.lock_timeout = None if is_reset else _duration(value) or None
    if is_reset:
        session.settings.pop(name, None)
    else:
        session.settings[name] = value


def _duration(text: str) -> int:
    found = re.fullmatch(r"\s*(\d{1,10})\s*(\w*)\s*", text)
    if found is None or found[2] not in _UNITS:
        hint = "Write a number of milliseconds, or a value such as '5s'."
        raise SqlError(UNNUMBERED, f"'{text}' is not a duration", sqlstate="22023", hint=hint)
    return int(found[1]) * _UNITS[found[2]]

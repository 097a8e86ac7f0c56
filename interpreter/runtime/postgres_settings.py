"""The run-time parameters that PostgreSQL's clients set and ask for."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import MILLISECOND, MINUTE, SECOND
from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.instance import Config
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar.quoting import postgres_name, unquoted
from dialogsql.interpreter.runtime.isolation import Isolation, Level, level_named
from dialogsql.interpreter.runtime.session_state import Owned
from dialogsql.interpreter.runtime.transaction_control import SessionChange, TransactionControl
from dialogsql.interpreter.values.dialect import POSTGRES

# Each can be set to the value that it has, and to nothing else.
FIXED_SETTINGS = {
    "array_nulls": "on",
    "bytea_output": "hex",
    "client_encoding": "UTF8",
    "DateStyle": "ISO, MDY",
    "default_transaction_read_only": "off",
    "default_with_oids": "off",
    "in_hot_standby": "off",
    "integer_datetimes": "on",
    "IntervalStyle": "postgres",
    "is_superuser": "on",
    "max_identifier_length": "63",
    "max_prepared_transactions": "0",
    "server_encoding": "UTF8",
    "server_version": "18.0 (dialogsql)",
    "server_version_num": "180000",
    "standard_conforming_strings": "on",
    "TimeZone": "UTC",
}
# Any value is kept for SHOW. `Settings._apply` has those that have an effect.
_FREE_SETTINGS = {
    "application_name": "",
    "check_function_bodies": "on",
    "client_min_messages": "notice",
    "default_table_access_method": "heap",
    "default_tablespace": "",
    "default_transaction_isolation": "read committed",
    "extra_float_digits": "1",
    "idle_in_transaction_session_timeout": "0",
    "idle_session_timeout": "0",
    "jit": "on",
    "lock_timeout": "0",
    "maintenance_work_mem": "64MB",
    "plan_cache_mode": "auto",
    "row_security": "on",
    "search_path": "public",
    "session_replication_role": "origin",
    "statement_timeout": "0",
    "synchronous_commit": "on",
    "transaction_timeout": "0",
    "work_mem": "4MB",
    "xmloption": "content",
} | dict.fromkeys(("enable_seqscan", "enable_sort", "enable_bitmapscan", "enable_nestloop"), "on")
_ROLES = ("origin", "replica", "local")
_SYNONYMS = {
    "utf-8": "utf8",
    "unicode": "utf8",
    "sql_ascii": "utf8",  # asks for no conversion
    "iso": "iso, mdy",
    "gmt": "utc",
    "etc/utc": "utc",
    "local": "utc",
    "true": "on",
    "false": "off",
}
_UNITS = {"": MILLISECOND, "ms": MILLISECOND, "s": SECOND, "min": MINUTE, "h": 60 * MINUTE}


class Settings:
    def __init__(
        self,
        client: Client,
        config: Config,
        isolation: Isolation,
        control: TransactionControl,
        owned: Owned,
    ) -> None:
        self._isolation = isolation
        self._control = control
        self._catalog_version = owned.catalog_version
        self.search_path: Sequence[str] = (DEFAULT_SCHEMA,)
        self.is_replica = False
        self._outside: dict[str, str | None] = {}  # what each SET LOCAL hides
        self.statement_timeout: int | None = None
        self.on_statement_timeout: Callable[[], None] = lambda: None  # called when one is set
        self._client = client
        self._queue_pages = str(config.notify_queue_pages)
        self.changed: dict[str, str] = {}
        self.at_login: dict[str, str] = {}  # what RESET goes back to

    def all(self) -> dict[str, str]:
        fixed = {name.lower(): value for name, value in FIXED_SETTINGS.items()}
        fixed["max_notify_queue_pages"] = self._queue_pages
        fixed["transaction_isolation"] = self._isolation.regime(POSTGRES).level.words
        fixed["transaction_read_only"] = "on" if self._control.is_read_only else "off"
        return fixed | _FREE_SETTINGS | self.changed

    def read(self, name: str) -> str:
        if name in _FREE_SETTINGS:  # the server asks for one after every request
            return self.changed.get(name, _FREE_SETTINGS[name])
        value = self.all().get(name.lower().replace(" ", "_").removesuffix("_level"))
        if value is None:
            message = f'unrecognized configuration parameter "{name}"'
            raise SqlError(UNNUMBERED, message, sqlstate="42704")
        return value

    def read_in_postgres(self, name: str) -> str:
        if name.lower() == "search_path":
            return self.changed.get("search_path", '"$user", public')
        return _as_postgres_shows(name.lower(), self.read(name))

    def change(self, name: str, value: str) -> None:
        name = name.lower()
        if value == "default":
            value = self.at_login.get(name, value)
        is_reset = value == "default"
        if name == "transaction_isolation":
            self._isolation.choose_for_block(
                self._isolation.default if is_reset else level_named(value)
            )
            return
        if name == "transaction_read_only":
            is_on = _SYNONYMS.get(value.lower(), value.lower()) == "on"
            self._control.set_read_only(is_on and self._control.depth > 0)
            return
        if name not in _FREE_SETTINGS and "." not in name:
            current = self.read(name)
            if not is_reset and _SYNONYMS.get(value.lower(), value.lower()) != current.lower():
                raise unsupported(f"setting {name} to {value}", f"It is always {current}.")
            return
        self._apply(name, None if is_reset else value)

    def change_in(
        self, transaction: Transaction, name: str, value: str | None, *, is_local: bool
    ) -> None:
        """As PostgreSQL does: a rollback undoes it, and if it `is_local`, so does a commit."""
        name = name.lower()
        nothing = "" if "." in name else None  # a user's own setting never goes away again
        before, outside = self.changed.get(name, nothing), dict(self._outside)
        self.change(name, self.at_login.get(name, nothing or "default") if value is None else value)
        if name not in _FREE_SETTINGS and "." not in name:
            return
        if value is None and nothing is not None:
            self.changed.setdefault(name, nothing)

        def undo() -> None:
            self._outside = outside
            self._apply(name, before)

        transaction.changes.append(SessionChange(lambda: None, undo))
        if is_local:
            self._outside.setdefault(name, before)
            transaction.after_end.append(self._end_local_values)
        else:
            self._outside.pop(name, None)

    @contextmanager
    def during(self, values: Sequence[tuple[str, str]]) -> Iterator[None]:
        """A function's own SET."""
        before = {name: self.changed.get(name, "" if "." in name else None) for name, _ in values}
        try:
            for name, value in values:
                self.change(name, value)
            yield
        finally:
            for name, old in before.items():
                self._apply(name, old)

    def _end_local_values(self) -> None:
        while self._outside:
            self._apply(*self._outside.popitem())

    def _apply(self, name: str, value: str | None) -> None:
        """None is the built-in default."""
        meanings = self.search_path, self.is_replica
        if name == "lock_timeout":
            self._client.lock_timeout = _duration(value or "0") or None
        elif name == "statement_timeout":
            self.statement_timeout = _duration(value or "0") or None
            if self.statement_timeout is not None:
                self.on_statement_timeout()
        elif name == "default_transaction_isolation":
            self._isolation.set_default(level_named(value) if value else Level.READ_COMMITTED)
            value = value and value.lower()
        elif name == "search_path":
            self.search_path = _schemas_in("public" if value is None else value)
        elif name == "session_replication_role":
            value = value and value.lower()
            if value not in (None, *_ROLES):
                message = f'invalid value for parameter "{name}": "{value}"'
                hint = f"Available values: {', '.join(_ROLES)}."
                raise SqlError(UNNUMBERED, message, sqlstate="22023", hint=hint)
            self.is_replica = value == "replica"
        if meanings != (self.search_path, self.is_replica):
            self._catalog_version.advance()
        if value is None:
            self.changed.pop(name, None)
        else:
            self.changed[name] = value


def _as_postgres_shows(name: str, value: str) -> str:
    """A length of time is in the largest unit that leaves no fraction."""
    if name not in ("lock_timeout", "statement_timeout") or not (length := _duration(value)):
        return value
    unit = next(each for each in reversed(_UNITS) if length % _UNITS[each] == 0)
    return f"{length // _UNITS[unit]}{unit}"


def _schemas_in(path: str) -> Sequence[str]:
    written = re.findall(r'"(?:[^"]|"")*"|[^,\s]+', path)
    names = (postgres_name(unquoted(each) if each[0] == '"' else each) for each in written)
    return tuple(DEFAULT_SCHEMA if each == "public" else each for each in names if each)


def _duration(text: str) -> int:
    found = re.fullmatch(r"\s*(\d{1,10})\s*(\w*)\s*", text)
    if found is None or found[2] not in _UNITS:
        hint = "Write a number of milliseconds, or a value such as '5s'."
        raise SqlError(UNNUMBERED, f"'{text}' is not a duration", sqlstate="22023", hint=hint)
    return int(found[1]) * _UNITS[found[2]]

"""Functions on the session: its settings, its names, its clock and its sequences."""

from datetime import UTC, datetime

from dialogsql.engine.schema_objects import DEFAULT_SCHEMA
from dialogsql.interpreter.builtins.functions.postgres_session import pg_sleep
from dialogsql.interpreter.catalog.names import object_by_id
from dialogsql.interpreter.catalog.postgres_names import user_of
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.postgres.types import failure


@function("current_setting(text, bool?) text")
def current_setting(frame: Frame, name: str, missing_ok: bool = False) -> str | None:
    settings = frame.session.settings
    is_missing = missing_ok and name.lower() not in settings.all()
    return None if is_missing else settings.read_in_postgres(name)


@function("set_config(text, text, bool) text", takes_nulls=True)
def set_config(frame: Frame, name: str | None, value: str | None, is_local: bool | None) -> str:
    if name is None:
        raise failure("22004", "SET requires parameter name")
    session = frame.session
    session.settings.change_in(session.transaction, name, value, is_local=bool(is_local))
    return session.settings.read_in_postgres(name)


@function("current_schemas(bool) name[]")
def current_schemas(frame: Frame, with_implicit: bool) -> tuple[str, ...]:
    session = frame.session
    path = session.settings.search_path
    found = (each for each in path if session.database.schemas.get(session.transaction, each))
    names = ["public" if each == DEFAULT_SCHEMA else each for each in found]
    return ("pg_catalog", *names) if with_implicit else tuple(names)


function("current_schema() name")(lambda frame: next(iter(current_schemas(frame, False)), None))
function("current_database current_catalog() name")(lambda frame: frame.session.database.name)
function("current_user current_role session_user user() name")(lambda frame: user_of(frame.session))
function("pg_is_in_recovery() bool")(lambda: False)
function("pg_client_encoding getdatabaseencoding() name")(lambda: "UTF8")


@function("clock_timestamp() timestamptz")
def clock_timestamp(frame: Frame) -> datetime:
    return frame.session.engine.clock.utc_now().replace(tzinfo=UTC)


function("statement_timestamp() timestamptz")(
    lambda frame: frame.session.running.started or clock_timestamp(frame)
)
function("pg_sleep_for(interval) void")(
    lambda frame, length: pg_sleep(frame, length.total_seconds())
)


@function("pg_blocking_pids(int4) int4[]")
def pg_blocking_pids(frame: Frame, pid: int) -> tuple[int, ...]:
    locks = frame.session.engine.locks
    requests = (each for client, each in locks.waiting.items() if client.pid == pid)
    return tuple(dict.fromkeys(other.pid for each in requests for other in locks.blockers(each)))


def _sequence(frame: Frame, oid: int) -> SequenceObject:
    found = object_by_id(frame.session.database.objects, int(oid), frame.session.transaction)
    if not isinstance(found, SequenceObject):
        raise failure("42809" if found else "42P01", f'"{oid}" is not a sequence')
    return found


def _to_change(frame: Frame, oid: int, verb: str) -> SequenceObject:
    if frame.session.control.is_read_only:
        raise failure("25006", f"cannot execute {verb}() in a read-only transaction")
    return _sequence(frame, oid)


@function("nextval(regclass) int8")
def nextval(frame: Frame, oid: int) -> int:
    return _to_change(frame, oid, "nextval").take_for(frame.session)


@function("setval(regclass, int8, bool?) int8")
def setval(frame: Frame, oid: int, number: int, is_called: bool = True) -> int:
    sequence = _to_change(frame, oid, "setval")
    if not sequence.minimum <= number <= sequence.maximum:
        message = f'setval: value {number} is out of bounds for sequence "{sequence.name}"'
        raise failure("22003", message)
    sequence.counter.last = number if is_called else number - sequence.counter.increment
    sequence.uncalled_at = None if is_called else sequence.counter.last
    return sequence.note_for(frame.session, number) if is_called else number


@function("currval(regclass) int8")
def currval(frame: Frame, oid: int) -> int:
    sequence = _sequence(frame, oid)
    if (number := frame.session.owned.sequence_values.get(sequence.object_id)) is None:
        message = f'currval of sequence "{sequence.name}" is not yet defined in this session'
        raise failure("55000", message)
    return number


@function("lastval() int8")
def lastval(frame: Frame) -> int:
    if not (values := frame.session.owned.sequence_values):
        raise failure("55000", "lastval is not yet defined in this session")
    return next(reversed(values.values()))

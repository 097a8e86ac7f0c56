"""PostgreSQL's functions that read or change the session."""

from dialogsql.engine.clock import SECOND
from dialogsql.engine.scheduler import Wait
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.functions import scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, FLOAT, INT, TEXT, VOID

_LONGEST_SLEEP = 366 * 24 * 60 * 60


@scalar("pg_trigger_depth", returns=INT, help="How many triggers are running.")
def pg_trigger_depth(frame: Frame) -> int:
    running = (each.routine for each in frame.session.calls)
    return sum(isinstance(each, PostgresFunction) and each.is_for_triggers for each in running)


@scalar("pg_current_xact_id", returns=BIGINT, help="The same as txid_current.")
@scalar("CURRENT_TRANSACTION_ID", returns=BIGINT, help="As txid_current.")
@scalar("txid_current", returns=BIGINT, help="This transaction's own number.")
def txid_current(frame: Frame) -> int:
    """Unique in the instance, and rising within one session only."""
    return (frame.session.client.pid << 32) + frame.session.transaction.number


@scalar("current_schema", returns=TEXT, help="public")
def current_schema() -> str:
    return "public"


@scalar("set_config", TEXT, TEXT, BOOLEAN, returns=TEXT, help="Changes a setting, as SET does.")
def set_config(frame: Frame, name: str, value: str, is_local: bool) -> str:
    session = frame.session
    if is_local:
        before = session.settings.changed.get(name.lower(), "" if "." in name else "default")
        session.transaction.after_end.append(lambda: session.settings.change(name, before))
    session.settings.change(name, value)
    return value


@scalar("pg_sleep", FLOAT, returns=VOID, help="Waits for this many seconds.")
def pg_sleep(frame: Frame, seconds: float) -> str:
    engine = frame.session.engine
    deadline = engine.clock.now() + int(min(max(seconds, 0), _LONGEST_SLEEP) * SECOND)
    engine.scheduler.block(Wait("pg_sleep to end", deadline=deadline))
    return ""

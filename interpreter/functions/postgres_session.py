"""PostgreSQL's functions that read or change the session."""

from dialogsql.engine.clock import SECOND
from dialogsql.engine.scheduler import Wait
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.registry import scalar
from dialogsql.interpreter.postgres_settings import change_setting
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, FLOAT, INT, TEXT, VOID

_LONGEST_SLEEP = 366 * 24 * 60 * 60


@scalar("pg_trigger_depth", returns=INT, needs_frame=True, help="How many triggers are running.")
def pg_trigger_depth(frame: Frame) -> int:
    return sum(":tg_op" in each.values for each in frame.session.calls)


@scalar("pg_current_xact_id", returns=BIGINT, needs_frame=True, help="The same as txid_current.")
@scalar("CURRENT_TRANSACTION_ID", returns=BIGINT, needs_frame=True, help="As txid_current.")
@scalar("txid_current", returns=BIGINT, needs_frame=True, help="This transaction's own number.")
def txid_current(frame: Frame) -> int:
    """Unique in the instance, and rising within one session only."""
    return (frame.session.client.pid << 32) + frame.session.transaction.number


@scalar("current_schema", returns=TEXT, help="public")
def current_schema() -> str:
    return "public"


@scalar(
    "set_config",
    TEXT,
    TEXT,
    BOOLEAN,
    returns=TEXT,
    needs_frame=True,
    help="Changes a setting, as SET does.",
)
def set_config(frame: Frame, name: str, value: str, is_local: bool) -> str:
    session = frame.session
    if is_local:
        before = session.settings.get(name.lower(), "" if "." in name else "default")
        session.transaction.after_end.append(lambda: change_setting(session, name, before))
    change_setting(session, name, value)
    return value


@scalar("pg_sleep", FLOAT, returns=VOID, needs_frame=True, help="Waits for this many seconds.")
def pg_sleep(frame: Frame, seconds: float) -> str:
    engine = frame.session.engine
    deadline = engine.clock.now() + int(min(max(seconds, 0), _LONGEST_SLEEP) * SECOND)
    engine.scheduler.block(Wait("pg_sleep to end", deadline=deadline))
    return ""

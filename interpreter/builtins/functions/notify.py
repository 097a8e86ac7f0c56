"""PostgreSQL's functions for LISTEN and NOTIFY."""

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.interpreter.compiler.functions import SCALARS, TABLE_FUNCTIONS, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules
from dialogsql.interpreter.values.types import FLOAT, INT, TEXT, VOID, Family


@SCALARS.define("pg_notify", help="NOTIFY, with a channel and a payload that may be expressions.")
def pg_notify(rules: Rules, channel: Compiled, payload: Compiled) -> Compiled:
    if any(each.type.family not in (Family.STRING, Family.NULL) for each in (channel, payload)):
        message = f"function pg_notify({channel.type.name}, {payload.type.name}) does not exist"
        hint = "It takes two strings. Cast the value, as in 42::text."
        raise SqlError(UNNUMBERED, message, sqlstate="42883", hint=hint)

    def notify(frame: Frame) -> str:
        session = frame.session
        if (name := channel.evaluate(frame)) is None:
            hint = "The channel is NULL, as any text joined to a NULL is. Use COALESCE or concat."
            raise SqlError(UNNUMBERED, "channel name cannot be empty", sqlstate="22023", hint=hint)
        session.engine.notifications.notify(
            session.transaction,
            session.database,
            name,
            payload.evaluate(frame) or "",
        )
        return ""

    return Compiled(VOID, notify)


@TABLE_FUNCTIONS.define("pg_listening_channels", help="This session's channels, oldest first.")
def pg_listening_channels(rules: Rules) -> RowSource:
    def rows(frame: Frame) -> list[tuple[str]]:
        channels = frame.session.engine.notifications.channels_of(frame.session.client)
        return [(channel,) for channel in channels]

    return RowSource([("pg_listening_channels", TEXT)], rows)


@scalar(
    "pg_notification_queue_usage",
    returns=FLOAT,
    help="How full the notification queue is, from 0 to 1.",
)
def pg_notification_queue_usage(frame: Frame) -> float:
    return frame.session.engine.notifications.usage()


@scalar("pg_backend_pid", returns=INT, help="The PID that this session's notifications carry.")
def pg_backend_pid(frame: Frame) -> int:
    return frame.session.client.pid

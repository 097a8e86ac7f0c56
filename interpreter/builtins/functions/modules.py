"""Functions on what is running: a DDL trigger's event, and the text of a session's batch."""

from dialogsql.interpreter.catalog.routines import handle_of, options_of
from dialogsql.interpreter.catalog.triggers import EVENT_DATA
from dialogsql.interpreter.compiler.functions import TABLE_FUNCTIONS, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules
from dialogsql.interpreter.values.conversions import convert, converter
from dialogsql.interpreter.values.types import (
    BIT,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    XML,
    Value,
    varbinary,
)


@scalar("EVENTDATA", returns=XML, help="In a DDL trigger, the event that fired it.")
def event_data(frame: Frame) -> Value:
    document = frame.values.get(EVENT_DATA)
    convert = converter(NVARCHAR_MAX, XML, explicit=True)
    return convert(document) if convert and document else None


@TABLE_FUNCTIONS.define(
    "sys.dm_exec_sql_text", help="The text of the batch or routine that a sql_handle stands for."
)
def sql_text(rules: Rules, sql_handle: Compiled) -> RowSource:
    wanted = convert(sql_handle, varbinary(64), rules).evaluate
    columns = [("dbid", SMALLINT), ("objectid", INT), ("number", SMALLINT), ("encrypted", BIT)]

    def rows(frame: Frame) -> list[tuple[Value, ...]]:
        handle = wanted(frame)
        for session in frame.session.server.sessions.values() if handle else ():
            if handle_of(session) == handle and session.running.statement is not None:
                routine = session.calls[-1].routine if session.calls else None
                is_hidden = routine is not None and "ENCRYPTION" in options_of(routine)
                text = None if is_hidden else session.running.statement.span.source.text
                ids = (routine.object_id, 1) if routine else (None, None)
                return [(session.database.database_id, *ids, int(is_hidden), text)]
        return []

    return RowSource([*columns, ("text", NVARCHAR_MAX)], rows)

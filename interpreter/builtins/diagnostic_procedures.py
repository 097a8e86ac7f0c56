"""The system procedures with which people look into a server: its log, its settings, its code."""

import re
from collections.abc import Sequence
from datetime import datetime

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.catalog.configuration import SERVER_OPTIONS
from dialogsql.interpreter.catalog.names import find_object_by_text
from dialogsql.interpreter.catalog.routines import definition_of, options_of
from dialogsql.interpreter.catalog.system_procedures import procedure
from dialogsql.interpreter.catalog.system_views import moment
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.output import Printed, ResultSet
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.types import (
    DATETIME,
    INT,
    NVARCHAR_MAX,
    SYSNAME,
    Column,
    Row,
    SqlType,
    Value,
    nvarchar,
)

_LONGEST_LINE = 255


def _show(session: Session, rows: Sequence[Row], **columns: SqlType) -> None:
    session.emit(ResultSet([Column(*each) for each in columns.items()], rows))
    session.last.row_count = len(rows)


@procedure(0, p1=INT, p2=INT, p3=NVARCHAR_MAX, p4=NVARCHAR_MAX)
def sp_readerrorlog(
    session: Session, p1: int = 0, p2: int = 1, p3: str | None = None, p4: str | None = None
) -> None:
    xp_readerrorlog(session, p1, p2, p3, p4)


@procedure(
    0,
    archive=INT,
    kind=INT,
    first=NVARCHAR_MAX,
    second=NVARCHAR_MAX,
    since=DATETIME,
    until=DATETIME,
    order=NVARCHAR_MAX,
)
def xp_readerrorlog(
    session: Session,
    archive: int | None = 0,
    kind: int | None = 1,
    first: str | None = None,
    second: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    order: str | None = None,
) -> None:
    """The entries that hold both texts. Kind 2 is the log of SQL Server Agent, which is empty."""
    logs = session.server.state.error_logs
    if not 0 <= (archive or 0) < len(logs):
        raise SqlError(22004, f"there is no error log number {archive}", sqlstate="22023")
    rows = [
        (when, f"spid{entry.pid}{'s' * entry.is_background}", entry.text)
        for entry in (() if kind == 2 else logs[archive or 0])
        if all((sought or "").lower() in entry.text.lower() for sought in (first, second))
        and (when := moment(entry.time))
        and (since or when) <= when <= (until or when)
    ]
    if (order or "").lower() == "desc":
        rows.reverse()
    _show(session, rows, LogDate=DATETIME, ProcessInfo=nvarchar(64), Text=nvarchar(4000))


@procedure(0)
def sp_cycle_errorlog(session: Session) -> None:
    session.server.state.start_new_log()


@procedure(2, error_number=INT, message=NVARCHAR_MAX, severity=NVARCHAR_MAX)
def xp_logevent(session: Session, message: str | None, **unused: Value) -> None:
    session.server.state.log(session.engine.clock.now(), session.client, message or "")


@procedure(1, objname=NVARCHAR_MAX, columnname=SYSNAME)
def sp_helptext(session: Session, objname: str | None, columnname: str | None = None) -> None:
    found = find_object_by_text(objname or "", Frame(session))
    if found is None:
        message = f'there is no object "{objname}" in database "{session.database.name}"'
        raise SqlError(15009, message, sqlstate="42704")
    if "ENCRYPTION" in options_of(found):
        session.emit(Printed(f'The text of "{objname}" is encrypted.', 15471))
        return
    text = definition_of(found) if columnname is None else _computed_text(found, columnname)
    if text is None:
        raise SqlError(15197, f'{found.noun} "{objname}" has no such text', sqlstate="42809")
    lines = re.findall(rf"[^\n]{{0,{_LONGEST_LINE - 1}}}\n|[^\n]{{1,{_LONGEST_LINE}}}", text)
    _show(session, [(line,) for line in lines], Text=nvarchar(_LONGEST_LINE))


def _computed_text(table: SchemaObject, name: str) -> str | None:
    position = table.shape.find(name) if isinstance(table, Table) else None
    if not isinstance(table, Table) or position is None:
        return None
    computed = table.shape.columns[position].computed
    return None if computed is None else f"({computed.span.text})"


@procedure(0, configname=NVARCHAR_MAX, configvalue=INT)
def sp_configure(
    session: Session, configname: str | None = None, configvalue: int | None = None
) -> None:
    """Any part of an option's name will do. A new value waits for RECONFIGURE."""
    state = session.server.state
    options = [each for each in SERVER_OPTIONS if (configname or "").lower() in each.name.lower()]
    if not options:
        ignore(f"the server option '{configname}'", "It is not one that is kept.", session)
    elif configvalue is None:
        rows = [
            (name, low, high, state.configured.get(name, usual), state.in_use.get(name, usual))
            for name, usual, high, low in options
        ]
        numbers = dict.fromkeys(["minimum", "maximum", "config_value", "run_value"], INT)
        _show(session, rows, name=nvarchar(35), **numbers)
    elif len(options) > 1:
        raise SqlError(15124, f"'{configname}' names more than one option", sqlstate="22023")
    elif not options[0].minimum <= configvalue <= options[0].maximum:
        message = f"'{options[0].name}' must be from {options[0].minimum} to {options[0].maximum}"
        raise SqlError(15129, message, sqlstate="22023")
    else:
        state.configured[options[0].name] = configvalue

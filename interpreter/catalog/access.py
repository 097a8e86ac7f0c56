"""When SQL Server keeps a session out of a database. Both cases are kindnesses here."""

from dialogsql.engine.databases import Database
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.schema_objects import SchemaObject, bracketed
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.departures import be_kind
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

_OPEN_TO_GUESTS = ("master", "msdb", "tempdb")


def others_in(database: Database, session: Session) -> list[Session]:
    return [
        each
        for each in session.server.sessions.values()
        if each.database is database and each is not session and not each.client.is_background
    ]


def signature_key(routine: SchemaObject) -> str:
    """Its key among the database's labels, if ADD SIGNATURE has signed it."""
    return f"SIGNATURE {routine.object_id}"


def check_access(database: Database, name: nodes.Name, scope: Scope) -> None:
    session = scope.session
    if database is session.database:
        return
    home = session.options.confined_to
    if home is not None and home is not database and not _may_leave(home, database, session):
        remedy = f"ALTER DATABASE {bracketed(home.name)} SET TRUSTWORTHY ON, or sign the procedure"
        summary = "keep an activated or EXECUTE AS procedure out of other databases (error 916)"
        if not be_kind(summary, remedy, session):
            message = f'the user of database "{home.name}" has no access to "{database.name}"'
            raise _kept_out(name, 916, message, f"To let it in, {remedy}.")
    if database.options.committed.is_single_user and others_in(database, session):
        remedy = f"ALTER DATABASE {bracketed(database.name)} SET MULTI_USER"
        if not be_kind("let only one session into a SINGLE_USER database", remedy, session):
            message = f'database "{database.name}" is SINGLE_USER, and another session is in it'
            raise _kept_out(name, 924, message, f"To let others in, {remedy}.")


def _may_leave(home: Database, wanted: Database, session: Session) -> bool:
    if wanted.name in _OPEN_TO_GUESTS or home.options.committed.is_trustworthy:
        return True
    routines = (frame.routine for frame in session.calls if frame.routine is not None)
    return any(each.database.labels.get(None, signature_key(each)) for each in routines)


def _kept_out(name: nodes.Name, number: int, message: str, hint: str) -> SqlError:
    error = SqlError(number, message, sqlstate="42501", hint=hint, severity=14, aborts=Aborts.BATCH)
    return at(name.span, error)

"""PEP 249's exceptions. An SQL error's class follows from the class of its SQLSTATE."""

from dialogsql.engine.errors import SqlError
from dialogsql.script.display.messages import error_text


class Warning(Exception):
    """PEP 249 asks for it. It is never raised: warnings come from `Connection.take_messages`."""


class Error(Exception):
    """The base of every error. Those that no SQL caused have only a `message`."""

    number: int | None = None  # SQL Server's
    sqlstate: str | None = None  # PostgreSQL's
    severity: int | None = None
    state: int | None = None
    procedure: str | None = None
    line: int | None = None
    detail: str | None = None
    hint: str | None = None

    def __init__(self, message: str = "") -> None:
        super().__init__(message)
        self.message = message


class InterfaceError(Error):
    """The engine cannot be reached from here."""


class DatabaseError(Error):
    """The base of the errors below."""


class DataError(DatabaseError):
    """A value is out of range, too long or not of its type."""


class OperationalError(DatabaseError):
    """A deadlock, a timeout, a limit, a wait that cannot end, or an object in the wrong state."""


class IntegrityError(DatabaseError):
    """A constraint is violated."""


class InternalError(DatabaseError):
    """A bug in dialogsql."""


class ProgrammingError(DatabaseError):
    """A mistake in the SQL or in the use of this API, or an error that the SQL raised itself."""


class NotSupportedError(DatabaseError):
    """A feature of the real servers that dialogsql lacks."""


_BY_SQLSTATE_CLASS: dict[str, type[DatabaseError]] = {
    "0A": NotSupportedError,
    "22": DataError,
    "23": IntegrityError,
    **dict.fromkeys(("08", "40", "53", "54", "55", "57"), OperationalError),
    "XX": InternalError,
}


def translated(cause: SqlError, kind: type[DatabaseError] | None = None) -> DatabaseError:
    kind = kind or _BY_SQLSTATE_CLASS.get(cause.sqlstate[:2], ProgrammingError)
    error = kind(error_text(cause).removeprefix("ERROR:  ").rstrip())
    error.message = cause.message
    error.number = cause.number
    error.sqlstate = cause.sqlstate
    error.severity = cause.severity
    error.state = cause.state
    error.procedure = cause.procedure or None
    error.line = None if cause.place is None else cause.place.line
    error.detail = cause.detail
    error.hint = cause.hint
    return error

"""Errors and warnings, as data. Only a front end turns them into text."""

from dataclasses import dataclass
from enum import Enum, auto

# PostgreSQL's errors have no SQL Server number; they take the one that RAISERROR's text has.
UNNUMBERED = 50000

# The errors whose level in SQL Server's list of errors is not the usual 16.
_LEVELS = {
    **dict.fromkeys([104, 109, 110, 120, 121, 132, 154, 155, 156, 164, 167, 174, 195], 15),
    **dict.fromkeys([227, 258, 346, 352, 1031, 1038, 2103, 2110, 4103], 15),
    3701: 11,
    4060: 11,
    924: 14,
    5011: 14,
    8631: 17,
}


class Aborts(Enum):
    """How much an error stops when no CATCH takes it."""

    STATEMENT = auto()
    SCOPE = auto()  # a compile error: ends this procedure or batch, and skips its own CATCH
    BATCH = auto()  # ends the batch, and the transaction lives
    TRANSACTION = auto()  # ends the batch and rolls back; under a CATCH, dooms the transaction
    CONNECTION = auto()


@dataclass(frozen=True, slots=True)
class Place:
    """Where in a user's text something happened. Lines and columns count from 1."""

    file: str | None
    line: int
    column: int
    line_text: str


class SqlError(Exception):
    """A failure that the user can act on: the real server's number, the cause, the next step."""

    def __init__(
        self,
        number: int,
        message: str,
        *,
        sqlstate: str,
        detail: str | None = None,
        hint: str | None = None,
        severity: int | None = None,
        state: int = 1,
        aborts: Aborts = Aborts.STATEMENT,
        subject: object = None,
    ) -> None:
        super().__init__(message)
        self.number = number
        self.message = message
        self.sqlstate = sqlstate
        self.detail = detail
        self.hint = hint
        self.severity = _LEVELS.get(number, 16) if severity is None else severity
        self.state = state
        self.aborts = aborts
        self.subject = subject  # the handle or expression at fault, for whoever explains errors
        # Whoever ran the statement fills these in, since the engine never sees text.
        self.place: Place | None = None
        self.procedure: str | None = None
        self.batch_line = 0  # counted from the start of the batch or routine, as ERROR_LINE() is


class UnsupportedError(SqlError):
    """The real server may well run this, and we do not. So no CATCH may take it."""


class RetiredError(Exception):
    """The table was altered or dropped, so whatever was planned for it must be planned again."""


@dataclass(frozen=True, slots=True)
class SqlWarning:
    """Something worth saying that stops nothing."""

    message: str
    sqlstate: str = "01000"
    detail: str | None = None
    hint: str | None = None
    level: str = "WARNING"  # or NOTICE
    once: bool = False  # say it only the first time in a run
    is_hint: bool = False  # it is only advice, which a user may turn off


def unsupported(feature: str, hint: str | None = None) -> SqlError:
    return UnsupportedError(40517, f"{feature} is not supported", sqlstate="0A000", hint=hint)


def limit_exceeded(what: str, limit: int | str, number: int = UNNUMBERED) -> SqlError:
    message = f"{what} is over the limit of {limit}"
    return SqlError(number, message, sqlstate="54000", aborts=Aborts.BATCH)

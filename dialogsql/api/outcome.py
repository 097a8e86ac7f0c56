"""What came of running the text of one `execute`."""

from dialogsql.api.errors import DatabaseError, translated
from dialogsql.engine.errors import SqlError
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.interpreter.runtime.output import CopiedLines, Done, Failed, Output, ResultSet
from dialogsql.interpreter.values.types import TEXT, Column, Value
from dialogsql.script.display.tags import tag_of

_MOST_ERRORS = 10  # a loop can fail on every round
_ENDLESS_WAIT_HINT = (
    "Give the wait a TIMEOUT, or run it with Connection.start() "
    "and do what it waits for on another connection."
)


class Outcome:
    def __init__(self) -> None:
        self.results: list[ResultSet] = []
        self.errors: list[SqlError] = []
        self.row_count: int | None = None  # of the last statement that counts rows
        self.identity: Value = None

    def hear(self, output: Output) -> None:
        match output:
            case ResultSet():
                self.results.append(output)
            case CopiedLines(lines):
                self.results.append(
                    ResultSet([Column("line", TEXT)], [(each[:-1],) for each in lines])
                )
            case Failed(error) if len(self.errors) < _MOST_ERRORS:
                if isinstance(error, InterruptedTask) and error.sqlstate == "55000":
                    error.hint = _ENDLESS_WAIT_HINT  # in place of the one for scripts
                self.errors.append(error)
            case Done(row_count=row_count) if (tag_of(output) or " ")[-1].isdigit():
                self.row_count = row_count

    def add(self, later: "Outcome") -> None:
        self.results += later.results
        self.identity = later.identity
        if later.row_count is not None:
            self.row_count = (self.row_count or 0) + later.row_count

    def raise_errors(self) -> None:
        if self.errors:
            raise self._first_error()

    def _first_error(self) -> DatabaseError:
        first, *later = map(translated, self.errors)
        for error in later:
            first.add_note(f"Then: {error}")
        return first

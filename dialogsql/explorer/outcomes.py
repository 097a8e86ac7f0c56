"""What came of a run: what each session printed, and the errors that nothing caught."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import FIRST_EXPLORED_READER_PID

FIRST_OWN_ERROR = 50_000  # the least number that THROW takes

_GUID = r"[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?"
_GENERATED = re.compile(
    rf"(?P<guid>{_GUID})|(?P<time>{_TIME})|(?P<pid>PID \d+)|\b(?P<number>3\d{{4}})\b"
)
_NOTIFICATION = "Asynchronous notification "


class Outcome(NamedTuple):
    output: tuple[tuple[str, str], ...]  # by session, for those that printed anything
    errors: tuple[int, ...]  # sorted
    # The messages of the script's own errors, sorted. Its checks often share one number.
    thrown: tuple[str, ...] = ()


class Masking(NamedTuple):
    """What a run generated, and so may differ between two runs that a user would call the same."""

    script: str  # in lower case; what is written there is not generated
    first_time: str
    last_time: str
    readers: int

    def of(self, outcome: Outcome) -> Outcome:
        return outcome._replace(
            output=tuple((name, self._masked(text)) for name, text in outcome.output),
            thrown=tuple(sorted(map(self._masked, outcome.thrown))),
        )

    def _masked(self, text: str) -> str:
        lines = _GENERATED.sub(self._mask, text).splitlines(keepends=True)
        return "".join(sorted(lines, key=lambda line: line.startswith(_NOTIFICATION)))

    def _mask(self, found: re.Match[str]) -> str:
        written = found[0]
        if found["time"]:
            is_generated = self.first_time <= written[:19].replace("T", " ") <= self.last_time
        elif found["number"]:
            is_generated = 0 <= int(written) - FIRST_EXPLORED_READER_PID < self.readers
        else:
            is_generated = True
        return (
            f"<{found.lastgroup}>"
            if is_generated and written.lower() not in self.script
            else written
        )


def outcome_of(output: Mapping[str, str], errors: Sequence[SqlError]) -> Outcome:
    printed = tuple((name, text) for name, text in output.items() if text)
    thrown = sorted(each.message for each in errors if each.number >= FIRST_OWN_ERROR)
    return Outcome(printed, tuple(sorted(each.number for each in errors)), tuple(thrown))

"""`dialogsql.explore`, and its results."""

import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import overload

from dialogsql.engine.instance import Config
from dialogsql.explorer import report
from dialogsql.explorer.command_lines import replay_command
from dialogsql.explorer.exploration import Exploration as Findings
from dialogsql.explorer.exploration import conclude
from dialogsql.explorer.programs import Program, Text, explored
from dialogsql.explorer.search import DEFAULT_MAX_RUNS, FAULTS, Search
from dialogsql.explorer.shells import UnexplorableError
from dialogsql.explorer.workers import Workers
from dialogsql.interpreter.connection import DIALECT_NAMES
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.errors import ShellError
from dialogsql.script.files import read_script

_COLUMNS = 100


@dataclass(frozen=True)
class Outcome:
    """What some orders give. Its `str` is one such order, with the command that replays it."""

    output: dict[str, str]  # what each session printed, with rows as `dialogsql -qAt` has them
    errors: list[int]  # the numbers of those that nothing caught
    replay: str  # the token for --replay
    _order: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._order


class Exploration(Sequence[Outcome]):
    """The different outcomes, the simplest first. Its `str` is the whole report."""

    def __init__(self, findings: Findings, command: report.ReplayCommand) -> None:
        self.outcomes = [
            Outcome(
                each.output,
                each.errors,
                str(each.token),
                "\n".join(report.explanation(each, command, _COLUMNS)),
            )
            for each in findings.findings
        ]
        self.complete = findings.cut is None
        self.runs = findings.runs
        self._verdict = report.verdict(findings)
        self._report = report.as_text(findings, command, _COLUMNS)

    @property
    def safe(self) -> bool:
        """Whether the search was complete, and no order gives an error."""
        return self.complete and not any(each.errors for each in self.outcomes)

    def assert_safe(self) -> None:
        __tracebackhide__ = True  # for pytest
        if not self.safe:
            raise AssertionError(f"{self._verdict}\n\n{self._report}")

    @overload
    def __getitem__(self, index: int) -> Outcome: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Outcome]: ...

    def __getitem__(self, index: int | slice) -> Outcome | Sequence[Outcome]:
        return self.outcomes[index]

    def __len__(self) -> int:
        return len(self.outcomes)

    def __bool__(self) -> bool:
        raise TypeError("an exploration is neither true nor false: ask for its .safe or .outcomes")

    def __str__(self) -> str:
        return self._report

    def __repr__(self) -> str:
        return f"<Exploration: {self._verdict}>"


latest: deque[Exploration] = deque(maxlen=5)  # for the pytest plugin to show if a test fails


def explore(
    script: str | os.PathLike[str],
    *,
    faults: str | Iterable[str] = (),
    max_runs: int = DEFAULT_MAX_RUNS,
    seed: int = 1,
    strict: bool = False,
    dialect: str = "auto",
    variables: Mapping[str, object] | None = None,
    workers: int = 1,
) -> Exploration:
    """Run a script in every order that could matter, as `dialogsql -qAt --explore` does.

    `script` is a path, or a str that is either the name of a .sql file or the text itself.
    More `workers` than one are other processes, which import the program's main module again.
    """
    kinds = faults.split(",") if isinstance(faults, str) else list(faults)
    for kind in set(kinds).difference(FAULTS):
        raise ValueError(f"there is no fault {kind!r}: the faults are {', '.join(FAULTS)}")
    if dialect not in DIALECT_NAMES:
        raise ValueError(f"dialect must be one of {', '.join(DIALECT_NAMES)}, not {dialect!r}")
    for name, number in (("max_runs", max_runs), ("workers", workers)):
        if not isinstance(number, int) or number < 1:
            raise ValueError(f"{name} must be a whole number above 0, not {number!r}")
    settings = {name: str(value) for name, value in (variables or {}).items()}
    try:
        program = Program(
            (_text_of(script),),
            explored(Config(seed=seed, strict=strict, dialect=dialect)),
            PrintOptions(format="unaligned", tuples_only=True),
            (("QUIET", "on"), *settings.items()),
        )
        with closing(Workers(program, workers)) as pool:
            search = Search(pool, kinds, max_runs)
            with stopping_on_interrupt(search):
                search.run()
            findings = conclude(search, program, pool.library)
    except (ShellError, UnexplorableError) as cause:
        raise ValueError(str(cause)) from None
    latest.append(Exploration(findings, lambda token: replay_command(program, token)))
    return latest[-1]


@contextmanager
def stopping_on_interrupt(search: Search) -> Iterator[None]:
    """The first Ctrl-C ends the search with what it has found. A second does not wait."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        search.stop()

    usual = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _text_of(script: str | os.PathLike[str]) -> Text:
    if isinstance(script, str) and ("\n" in script or not script.lower().endswith(".sql")):
        return Text(script)
    path = os.fsdecode(script)
    return Text(read_script(path), path)

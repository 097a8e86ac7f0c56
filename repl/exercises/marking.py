"""Runs an answer inside its exercise, and says in plain words what is wrong.

Invariant: an answer passes only if the exercise ran to its last line with no error. An answer is a
text of its own, so nothing in it can swallow the checks, and it may use no backslash command that
does more than look.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Config
from dialogsql.explorer import order_table
from dialogsql.explorer.exploration import conclude
from dialogsql.explorer.outcomes import FIRST_OWN_ERROR
from dialogsql.explorer.programs import Program, Text, explored
from dialogsql.explorer.search import Search
from dialogsql.explorer.shells import UnexplorableError
from dialogsql.explorer.workers import Workers
from dialogsql.insight.hints.adviser import Hint
from dialogsql.interpreter.runtime.output import Failed, Output
from dialogsql.interpreter.server import Server
from dialogsql.repl.exercises.format import Exercise, Part
from dialogsql.script.commands.table import find_command
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.splitter import Command, Splitter, lines_of
from dialogsql.script.variables import Variables

MAX_STATEMENTS = 50_000
MAX_RUNS = 2_000
_MOST_PROBLEMS = 3
_COLUMNS = 79
_ANSWER = "your answer"  # stands for its file's name


class Mark(NamedTuple):
    """It passes if it has no problems."""

    problems: list[str]
    advice: Sequence[str] = ()
    order: Sequence[str] = ()  # the lines of a table, if only some orders go wrong


def mark(exercise: Exercise, answers: Sequence[Part], config: Config) -> Mark:
    if not any(_has_sql(each.text) for each in answers):
        where = 'between the lines "--> answer" and "--> end of answer"'
        return Mark([f"There is no answer yet. Write it {where}."])
    if refusals := [each for answer in answers for each in _refused_commands(answer)]:
        return Mark(refusals[:_MOST_PROBLEMS])
    texts = [Text(exercise.given[0].in_place, exercise.file)]
    for answer, given in zip(answers, exercise.given[1:], strict=True):
        texts.append(Text(answer.in_place, _ANSWER, pastes=False, is_sealed=True))
        texts.append(Text(given.in_place, exercise.file))
    config = config._replace(seed=1, skip_clock=True)
    usual = _UsualOrder(config).mark(texts)
    if usual.problems or exercise.faults is None:
        return usual
    options = PrintOptions(format="unaligned", tuples_only=True)
    program = Program(tuple(texts), explored(config), options, (("QUIET", "on"),))
    return _mark_every_order(program, exercise.faults)


def _has_sql(text: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("--") for line in lines_of(text))


def _refused_commands(answer: Part) -> Iterator[str]:
    splitter = Splitter()
    for line in lines_of(answer.in_place):
        for item in splitter.feed(line):
            if isinstance(item, Command) and not _only_looks(item):
                place = f"Line {splitter.line_number} of {_ANSWER}"
                yield f"{place} uses {item.name}, which an answer may not."


def _only_looks(command: Command) -> bool:
    try:
        definition = find_command(command.name)
    except ShellError:
        return False
    writes_file = definition.names[0] == r"\diagram" and command.arguments.strip()
    return (definition.before.only_looks and not writes_file) or definition.names[0] == r"\echo"


class _Witness(Printer):
    """Prints nothing, and keeps the errors."""

    def __init__(self) -> None:
        super().__init__(Console(io.StringIO(), io.StringIO()), Variables(), PrintOptions())
        self.errors: list[SqlError] = []
        self.console.is_muted = True

    def show(self, label: str | None, output: Output) -> None:
        if isinstance(output, Failed):
            self.errors.append(output.error)

    def log(self, client: Client, output: Output) -> None:
        self.show(None, output)


class _UsualOrder(Shell):
    def __init__(self, config: Config) -> None:
        self._witness = _Witness()
        server = Server(config, self._witness.log)
        super().__init__(Runner(server, self._witness), self._witness)
        self._hints: list[Hint] = []
        self._statements = 0
        self.hinting.also_tell = self._hints.append
        self.tracing.keep_history()
        server.engine.scheduler.before_statement = self._count_statement
        server.limit_memory()

    def mark(self, texts: Sequence[Text]) -> Mark:
        has_ended = False
        with closing(self.runner.server):
            with suppress(StopInput, Quit):
                for text in texts:
                    run = self.run_sealed if text.is_sealed else self.run_text
                    run(text.content, text.file)
                self.runner.wait_for_all()
                has_ended = True
            errors = list(self._witness.errors)
        if self._statements > MAX_STATEMENTS:
            words = f"It was still running after {MAX_STATEMENTS:,} statements."
            return Mark([f"{words} Is there a loop without an end?"])
        if not errors and not has_ended:
            return Mark(["The exercise stopped before its last check."])
        advice = [f"{each.cause} {each.fix}" for each in self._hints[:1]]
        return Mark(_problems(errors), [*_advice(errors), *advice] if errors else [])

    def report(self, error: ShellError, line: int | None = None) -> None:
        self._witness.errors.append(SqlError(0, error.message, sqlstate="42000", hint=error.hint))

    def _count_statement(self, _: object) -> None:
        self._statements += 1
        if self._statements > MAX_STATEMENTS:
            self.runner.server.engine.broker.activation.is_stopped = True
            self.runner.interrupt()
            self.runner.server.engine.scheduler.check_interruption()


def _mark_every_order(program: Program, faults: Sequence[str]) -> Mark:
    with closing(Workers(program, 1)) as workers:
        search = Search(workers, faults, MAX_RUNS)
        try:
            search.run(lambda: search.stop() if any(e.errors for e in search.found) else None)
        except UnexplorableError as refusal:
            return Mark([f"The exercise cannot be explored: {refusal}"])
        exploration = conclude(search, program, workers.library)
    for finding in exploration.findings:
        if finding.errors and (run := finding.run) is not None:
            cause = finding.cause
            marked = [] if cause is None else [cause.first, cause.second]
            order = order_table.draw(run.steps, run.conductor.names, marked, _COLUMNS)
            when = "if a session dies" if run.faults.crash else "in every order"
            opening = "It works once, but not " + when + "."
            advice = [cause.fix] if cause is not None and cause.fix else []
            return Mark([opening, *_problems(run.errors)], advice, order)
    if exploration.cut is not None:
        return Mark([f"Not every order could be tried: {exploration.cut}."])
    return Mark([])


def _problems(errors: Sequence[SqlError]) -> list[str]:
    """After an error in the answer itself, the checks that fail have nothing to add."""
    if any(map(_is_in_answer, errors)):
        errors = [_first_cause(errors)]
    return list(dict.fromkeys(map(_in_words, errors)))[:_MOST_PROBLEMS]


def _advice(errors: Sequence[SqlError]) -> list[str]:
    hint = _first_cause(errors).hint
    return [hint] if hint else []


def _first_cause(errors: Sequence[SqlError]) -> SqlError:
    """The first error that is no failed check. A missing COMMIT, say, fails in the caller."""
    causes = (each for each in errors if _is_in_answer(each) or each.number < FIRST_OWN_ERROR)
    return next(causes, errors[0])


def _is_in_answer(error: SqlError) -> bool:
    return error.place is not None and error.place.file == _ANSWER


def _in_words(error: SqlError) -> str:
    place, message = error.place, error.message.removesuffix(".")
    if place is not None and place.file == _ANSWER:
        return f"Line {place.line} of {_ANSWER} fails with error {error.number}: {message}."
    if place is None or error.number >= FIRST_OWN_ERROR:
        return f"{message[:1].upper()}{message[1:]}."
    return f"Line {place.line} of the exercise fails with error {error.number}: {message}."

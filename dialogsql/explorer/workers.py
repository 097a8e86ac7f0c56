"""One run of the search, and the processes that share the runs between them."""

import gc
import multiprocessing
import signal
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from dialogsql.explorer.choosers import Chooser, Guided, RandomPriorities, departures_in
from dialogsql.explorer.footprint import Footprint
from dialogsql.explorer.outcomes import Outcome
from dialogsql.explorer.programs import Program
from dialogsql.explorer.races import LONGEST_PHASE, phases_with_a_choice
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.shells import Library
from dialogsql.explorer.steps import Actor, Crash, Faults, switches

_JOBS_PER_MESSAGE = 8
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # several runs' worth


class Job(NamedTuple):
    faults: Faults
    ordered: frozenset[str]  # see `TableRecording`
    choices: Sequence[Actor] = ()
    asleep: Mapping[Actor, Footprint] = {}
    seed: int | None = None  # for a run in a random order, which leads to no others
    expected_choices: int = 1


class Choice(NamedTuple):
    """A step that another actor could have taken."""

    actor: Actor
    footprint: Footprint
    asleep: tuple[Actor, ...]
    was_running: Actor | None  # choosing any other is a switch


class Order(NamedTuple):
    """Enough to run the same steps again. The fewer switches, the easier it is to follow."""

    switches: int
    length: int
    faults: Faults
    departures: dict[int, int]

    @property
    def complexity(self) -> tuple[int, int, int]:
        return sum(each is not None for each in self.faults), self.switches, self.length


class Result(NamedTuple):
    outcome: Outcome | None  # masked; None if the run was redundant or cut
    order: Order
    cut: str | None
    choices: list[Choice]  # from the job's last on
    # The number of a choice, and some actors, one of which should be tried there too.
    detours: list[tuple[int, list[Actor]]]
    possible_crashes: set[Crash]
    phases_with_deadlines: set[int]
    found_ordered: set[str]


def run_job(program: Program, library: Library, job: Job) -> Result:
    guided = Guided(job.choices, job.asleep)
    chooser: Chooser = guided
    if job.seed is not None:
        chooser = RandomPriorities(job.seed, job.expected_choices)
    run = ScriptRun(program, library, chooser, job.faults, job.ordered).run()
    steps, conductor, cut = run.steps, run.conductor, run.cut
    choices: list[Choice] = []
    detours: list[tuple[int, list[Actor]]] = []
    if job.seed is None:
        places = [index for index, step in enumerate(steps) if len(step.enabled) > 1]
        numbers = {index: number for number, index in enumerate(places)}
        new_places = places[max(len(job.choices) - 1, 0) :][:LONGEST_PHASE]
        sleepers = [()] * bool(job.choices) + guided.asleep_at_choices
        for index, asleep in zip(new_places, sleepers, strict=False):
            step, last = steps[index], steps[index - 1]
            could_go_on = index > 0 and last.phase == step.phase and last.actor in step.enabled
            choices.append(
                Choice(step.actor, step.footprint, asleep, last.actor if could_go_on else None)
            )
        first_new = new_places[0] if job.choices else 0
        is_too_long = len(places) > LONGEST_PHASE
        for phase in phases_with_a_choice(steps, first_new):
            is_too_long |= phase.is_too_long
            races = (each for each in phase.races(first_new) if each.first in numbers)
            detours += [(numbers[each.first], each.starters) for each in races if each.starters]
        if is_too_long:
            cut = cut or f"sessions ran side by side for more than {LONGEST_PHASE:,} steps"
    return Result(
        None if run.is_redundant or run.cut else run.masked_outcome,
        Order(switches(steps), len(steps), job.faults, departures_in(steps)),
        cut,
        choices,
        detours,
        conductor.possible_crashes,
        conductor.phases_with_deadlines,
        conductor.recording.found_ordered,
    )


class Workers:
    """Gives results in the order of the jobs, so their number never changes a search."""

    def __init__(self, program: Program, count: int) -> None:
        self._program = program
        self._count = count
        self.library = Library()
        self._pool: ProcessPoolExecutor | None = None

    def start_processes(self) -> None:
        """Until this is called the jobs run here, which is quicker for a short search."""
        if self._pool is None and self._count > 1:
            # Forking would copy the threads' locks of whatever program this is in.
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._count, context, _set_up, (self._program,))

    def run(self, jobs: Sequence[Job]) -> Iterable[Result]:
        if self._pool is None or len(jobs) == 1:
            return (run_job(self._program, self.library, job) for job in jobs)
        share = max(1, min(_JOBS_PER_MESSAGE, len(jobs) // self._count))
        return self._pool.map(_run_in_worker, jobs, chunksize=share)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


_assignment: list[tuple[Program, Library]] = []  # a worker process's own


def _set_up(program: Program) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the search itself hears Ctrl-C
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    _assignment.append((program, Library()))


def _run_in_worker(job: Job) -> Result:
    return run_job(*_assignment[0], job)

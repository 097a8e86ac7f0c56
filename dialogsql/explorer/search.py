"""Tries one order of each kind, until no race is left that has not gone both ways.

The orders form a tree, with a fork at each choice. A run adds the forks along its own path, and
each race in it asks for another branch at the fork before the race. Branches with few switches are
tried first, since most bugs need only one or two (Musuvathi and Qadeer 2007). If the runs that are
allowed cannot finish the tree, the last quarter of them go in random orders.

Each set of faults has a tree of its own, and the runs without a fault show where one could come.
"""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from dialogsql.explorer.footprint import Footprint
from dialogsql.explorer.outcomes import Outcome
from dialogsql.explorer.steps import NO_FAULTS, Actor, Faults
from dialogsql.explorer.workers import Job, Order, Result, Workers

FAULTS = ("crash", "slow")
DEFAULT_MAX_RUNS = 10_000
_MOST_ENDLESS_RUNS = 3  # each takes seconds
_LARGEST_BATCH = 128
_SECONDS_ALONE = 1.0  # starting other processes takes about half of this
_ORDERS_KEPT = 4


@dataclass(eq=False, repr=False, slots=True)
class _Fork:
    """Only unfinished branches refer to a fork, so the finished part of the tree is freed."""

    parent: _Fork | None
    reached_by: Actor | None
    switches: int
    was_running: Actor | None
    asleep: dict[Actor, Footprint]
    tried: dict[Actor, Footprint | None] = field(default_factory=dict)  # None until it has run

    def path(self) -> list[_Fork]:
        forks = [self]
        while forks[-1].parent is not None:
            forks.append(forks[-1].parent)
        return forks[::-1]


class _Branch(NamedTuple):
    cost: int
    number: int
    faults: Faults
    fork: _Fork | None = None  # None for the first run with these faults
    actor: Actor | None = None


@dataclass(eq=False, repr=False)
class Found:
    runs: int = 0
    orders: list[Order] = field(default_factory=list)  # the simplest so far


class Search:
    def __init__(self, workers: Workers, faults: Collection[str], max_runs: int) -> None:
        self._workers = workers
        self._faults = faults
        self._max_runs = max_runs
        self.runs = 0
        self.found: dict[Outcome, Found] = {}
        self.cut: str | None = None  # why the search is not complete
        self._must_stop = False
        self._endless_runs = 0
        self._most_choices = 1
        self._numbers = count()
        self._ordered: frozenset[str] = frozenset()
        self._start_afresh()

    @property
    def waiting(self) -> int:
        return len(self._branches)

    def stop(self) -> None:
        """End after the run that is under way. A signal handler may call this."""
        self._must_stop = True

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        started = time.monotonic()
        while self._branches and self.runs < self._max_runs and not self._must_stop:
            if time.monotonic() - started > _SECONDS_ALONE:
                self._workers.start_processes()
            # The size depends on nothing but the search itself, so neither does the result.
            left = self._max_runs - self.runs
            size = min(1 + self.runs // 16, _LARGEST_BATCH, left)
            if 4 * left <= self._max_runs and left < len(self._branches):
                self._run_random_orders(size)
            else:
                self._run_branches(size)
            on_progress()
        if self._branches or self._must_stop:
            stopped = "it was interrupted" if self._must_stop else None
            self.cut = self.cut or stopped or f"it reached its limit of {self._max_runs:,} runs"

    def _start_afresh(self) -> None:
        self._branches = [_Branch(0, next(self._numbers), NO_FAULTS)]
        self._planned = {NO_FAULTS: None}

    def _run_branches(self, size: int) -> None:
        branches = self._next_batch(size)
        jobs = [self._job_for(each) for each in branches]
        ordered = self._ordered
        for branch, job, result in zip(branches, jobs, self._workers.run(jobs), strict=True):
            self._note(result)
            if self._must_stop:
                return
            if self._ordered is ordered:
                self._grow(branch, job, result)

    def _next_batch(self, size: int) -> list[_Branch]:
        """Never two branches of one fork, since the second can leave out what the first covers."""
        batch: dict[object, _Branch] = {}
        put_off = []
        while self._branches and len(batch) < size:
            branch = heapq.heappop(self._branches)
            if batch.setdefault(branch.fork or branch.faults, branch) is not branch:
                put_off.append(branch)
        for branch in put_off:
            heapq.heappush(self._branches, branch)
        return list(batch.values())

    def _job_for(self, branch: _Branch) -> Job:
        if branch.fork is None:
            return Job(branch.faults, self._ordered)
        choices = [*(each.reached_by for each in branch.fork.path()), branch.actor]
        tried = {actor: step for actor, step in branch.fork.tried.items() if step is not None}
        asleep = branch.fork.asleep | tried
        return Job(branch.faults, self._ordered, [each for each in choices if each], asleep)

    def _grow(self, branch: _Branch, job: Job, result: Result) -> None:
        forks = [] if branch.fork is None else branch.fork.path()
        taken = None
        for choice in result.choices:
            if taken is not None or branch.fork is None:
                parent = forks[-1] if forks else None
                switches = 0 if parent is None else _switches_by(parent, taken)
                asleep = {each: job.asleep[each] for each in choice.asleep}
                forks.append(_Fork(parent, taken, switches, choice.was_running, asleep))
            taken = choice.actor
            forks[-1].tried[taken] = choice.footprint
        fault_cost = sum(each is not None for each in branch.faults)
        for number, starters in result.detours:
            fork = forks[number] if number < len(forks) else None
            if fork and not any(each in fork.tried or each in fork.asleep for each in starters):
                fork.tried[starters[0]] = None
                cost = fault_cost + _switches_by(fork, starters[0])
                self._add(_Branch(cost, next(self._numbers), branch.faults, fork, starters[0]))
        self._plan_faults(branch.faults, result, fault_cost + 1)

    def _plan_faults(self, faults: Faults, result: Result, cost: int) -> None:
        plans = []
        if "crash" in self._faults and faults.crash is None:
            plans += [faults._replace(crash=each) for each in sorted(result.possible_crashes)]
        if "slow" in self._faults and faults.slow_phase is None:
            phases = sorted(result.phases_with_deadlines)
            plans += [faults._replace(slow_phase=each) for each in phases]
        for plan in plans:
            if plan not in self._planned:
                self._planned[plan] = None
                self._add(_Branch(cost, next(self._numbers), plan))

    def _add(self, branch: _Branch) -> None:
        heapq.heappush(self._branches, branch)

    def _run_random_orders(self, size: int) -> None:
        plans = list(self._planned)
        jobs = [
            Job(plans[seed % len(plans)], self._ordered, (), {}, seed, self._most_choices)
            for seed in range(self.runs, self.runs + size)
        ]
        for result in self._workers.run(jobs):
            self._note(result._replace(found_ordered=set()))
            if self._must_stop:
                return

    def _note(self, result: Result) -> None:
        self.runs += 1
        self._most_choices = max(self._most_choices, len(result.choices))
        if result.outcome is not None:
            found = self.found.setdefault(result.outcome, Found())
            found.runs += 1
            found.orders = sorted([*found.orders, result.order], key=lambda each: each.complexity)
            del found.orders[_ORDERS_KEPT:]
        if result.cut is not None:
            self.cut = self.cut or result.cut
            self._endless_runs += 1
            self._must_stop |= self._endless_runs >= _MOST_ENDLESS_RUNS
        if not result.found_ordered <= self._ordered:
            self._ordered |= result.found_ordered
            self._start_afresh()


def _switches_by(fork: _Fork, actor: Actor | None) -> int:
    return fork.switches + (fork.was_running not in (None, actor))

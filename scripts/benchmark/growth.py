"""How the cost of a script grows with its size. Ten times the work should cost ten times as much.

The figures are CPU times of this checkout, with start-up taken off.
"""

import math
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.placements import PLACEMENTS, on_core, ratio, spread
from benchmark.processes import ROOT, THIS_CHECKOUT, WORKLOADS, TooSlowError, run

SHAPES = sorted((WORKLOADS / "growth").glob("*.sql"))
_SHORTEST_TIMED = 0.3  # seconds; a shorter run is lost in the noise of start-up
_LONGEST_RUN = 60  # seconds, at ten times the size
_FEWEST_SMALL_RUNS = 3
_MESSAGES = 100_000
_DEQUEUES = 20_000
_Runs = Sequence[Mapping[str, Any]]  # the variables of each


def cpu_seconds(script: Path, repeats: int, limit: float = 600, **variables: int | str) -> float:
    command = [*THIS_CHECKOUT, "-qAt", "-f", str(script)]
    command += [f"--set={name}={value}" for name, value in variables.items()]
    runs = (run(command, str(variables["n"]), ROOT, math.ceil(limit)) for _ in range(repeats))
    return statistics.median(each.cpu_seconds for each in runs)


@cache
def start_up(shape: Path) -> float:
    """The cost at n = 1, which includes whatever this script makes the program load."""
    return cpu_seconds(shape, repeats=3, n=1)


@cache
def small_size(shape: Path) -> int:
    """The size on the script's first line, raised until a run is long enough to time."""
    header = re.match(r"-- n: (\d+)", shape.read_text("utf-8"))
    if header is None:
        raise SystemExit(f"{shape} must begin with its size, as in `-- n: 1000`")
    size = int(header[1])
    while (cost := cpu_seconds(shape, repeats=1, n=size) - start_up(shape)) < _SHORTEST_TIMED:
        size *= 2 if cost > _SHORTEST_TIMED / 4 else 4
    return size


def growth_rows(shapes: list[Path], repeats: int) -> Iterator[list[str]]:
    yield ["Workload", "n", "Cost at n", "Cost at 10n", "Ratio"]
    for shape in shapes:
        size = small_size(shape)
        try:
            rounds = [_costs_side_by_side(shape, size) for _ in range(repeats)]
            small, large = zip(*rounds, strict=True)
            figures = [spread(small, " s"), spread(large, " s"), ratio(large, small)]
        except TooSlowError:
            figures = ["", f"stopped after {_LONGEST_RUN} s", ""]
        yield [f"`{shape.stem}`", f"{size:,}", *figures]


def _costs_side_by_side(shape: Path, size: int) -> tuple[float, float]:
    """The costs at this size and at ten times it.

    A virtual machine's speed can halve from one second to the next. So small runs are repeated on
    the large run's core for as long as that lasts, and a slow spell slows both.
    """
    fixed: list[float] = []
    small: list[float] = []
    with on_core(PLACEMENTS[0].server), ProcessPoolExecutor(1) as pool:
        large = pool.submit(cpu_seconds, shape, 1, _LONGEST_RUN, n=10 * size)
        while len(small) < _FEWEST_SMALL_RUNS or not large.done():
            fixed.append(cpu_seconds(shape, repeats=1, n=1))
            small.append(cpu_seconds(shape, repeats=1, n=size))
    starting = statistics.mean(fixed)
    return statistics.mean(small) - starting, large.result() - starting


def reader_rows(repeats: int) -> Iterator[list[str]]:
    yield ["Work", "Cost", "Cost to compare", "Ratio"]
    # The first two runs of each list do the work, and the rest only set up for it.
    drains: _Runs = [{"n": _MESSAGES, "reader": reader} for reader in ("exists", "plain", "none")]
    dequeues: _Runs = [{"n": n, "rows": rows} for n in (_DEQUEUES, 1) for rows in (100_000, 1000)]
    for work, script, runs in [
        (f"drain {_MESSAGES:,} messages with `WHILE EXISTS`, and without", "drain", drains),
        (f"{_DEQUEUES:,} dequeues from 100,000 rows, and from 1,000", "dequeue", dequeues),
    ]:
        try:
            rounds = [_costs_together(WORKLOADS / f"{script}.sql", runs) for _ in range(repeats)]
        except TooSlowError:
            yield [work, f"stopped after {_LONGEST_RUN} s", "", ""]
            continue
        ours = [costs[0] - costs[2] for costs in rounds]
        others = [costs[1] - costs[-1] for costs in rounds]
        yield [work, spread(ours, " s"), spread(others, " s"), ratio(ours, others)]


def _costs_together(script: Path, runs: _Runs) -> list[float]:
    """All start at once on one core, so that a slow spell of the machine slows them alike."""
    with on_core(PLACEMENTS[0].server), ProcessPoolExecutor(len(runs)) as pool:
        started = [pool.submit(cpu_seconds, script, 1, _LONGEST_RUN, **each) for each in runs]
    return [each.result() for each in started]

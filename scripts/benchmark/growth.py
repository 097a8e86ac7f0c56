"""How the cost of a script grows with its size. Ten times the work should cost ten times as much.

The figures are CPU times of this checkout, with start-up taken off.
"""

import math
import re
import statistics
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from benchmark.placements import PLACEMENTS, on_core, ratio, spread
from benchmark.processes import ROOT, THIS_CHECKOUT, WORKLOADS, TooSlowError, run

SHAPES = sorted((WORKLOADS / "growth").glob("*.sql"))
_SHORTEST_TIMED = 0.3  # seconds; a shorter run is lost in the noise of start-up
_LONGEST_RUN = 60  # seconds, at ten times the size
_FEWEST_SMALL_RUNS = 3
_WORST_RATIO = 20  # a reader loop is stopped here
_MESSAGES = 100_000
_DEQUEUES = 20_000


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
    def drain(reader: str, limit: float) -> float:
        return cpu_seconds(WORKLOADS / "drain.sql", repeats, limit, n=_MESSAGES, reader=reader)

    def dequeue(rows: int, count: int, limit: float) -> float:
        return cpu_seconds(WORKLOADS / "dequeue.sql", repeats, limit, n=count, rows=rows)

    yield ["Work", "Costs", "Ratio"]

    work = f"drain {_MESSAGES:,} messages: `WHILE EXISTS`, and a plain RECEIVE loop"
    filling = drain("none", 60)
    plain = drain("plain", 60) - filling
    try:
        exists = drain("exists", filling + _WORST_RATIO * plain) - filling
        yield [work, f"{exists:.2f} s and {plain:.2f} s", f"{exists / plain:.2f}x"]
    except TooSlowError:
        yield [work, f"stopped, and {plain:.2f} s", f"over {_WORST_RATIO}x"]

    work = "one dequeue from a table of 100,000 rows, and from one of 1,000"
    try:
        large, small = (
            (dequeue(rows, _DEQUEUES, 20) - dequeue(rows, 1, 20)) / _DEQUEUES
            for rows in (100_000, 1000)
        )
        yield [work, f"{large * 1e6:.0f} µs and {small * 1e6:.0f} µs", f"{large / small:.2f}x"]
    except TooSlowError:
        yield [work, "stopped", ""]

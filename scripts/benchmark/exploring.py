"""How quickly --explore tries orders, on one core."""

import gc
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmark.placements import spread
from benchmark.processes import ROOT, THIS_CHECKOUT, WORKLOADS, run
from dialogsql.engine.instance import Config
from dialogsql.explorer.programs import Program, Text, explored
from dialogsql.explorer.search import DEFAULT_MAX_RUNS, Search
from dialogsql.explorer.workers import OBJECTS_BETWEEN_COLLECTIONS, Workers
from dialogsql.script.display.options import PrintOptions

_SHORTEST_SAMPLE = 1.0  # seconds
# Each script, its faults, and the exit status that its search must have.
_SEARCHES = [
    (WORKLOADS / "lost-update.sql", (), 0),
    (ROOT / "scripts" / "orders_broken.sql", ("slow",), 3),
    (ROOT / "scripts" / "orders_fixed.sql", ("slow",), 0),
    (ROOT / "scripts" / "orders_fixed.sql", ("crash", "slow"), 0),
]


def search_rows(repeats: int) -> Iterator[list[str]]:
    yield ["Script", "Faults", "Runs", "The whole command", "Runs a second"]
    for script, faults, status in _SEARCHES:
        command = [*THIS_CHECKOUT, "-q", "--explore", "--workers=1", str(script)]
        command += [f"--faults={','.join(faults)}"] if faults else []
        seconds = [run(command, "", ROOT, status=status).seconds for _ in range(repeats)]
        samples = [_sample(script, faults) for _ in range(repeats)]
        runs, rates = samples[0][0], [rate for _, rate in samples]
        figures = [f"{runs:,}", spread(seconds, " s"), spread(rates, "", 0)]
        yield [f"`{script.name}`", ", ".join(faults) or "none", *figures]


def _sample(script: Path, faults: Sequence[str]) -> tuple[int, float]:
    """The runs of one search, and their rate, without start-up or the report."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    text = Text(script.read_text("utf-8"), script.name)
    options = PrintOptions(format="unaligned", tuples_only=True)
    workers = Workers(Program((text,), explored(Config(seed=1)), options, (("QUIET", "on"),)), 1)
    Search(workers, faults, 1).run()  # which loads and parses what the others need
    start, runs = time.perf_counter(), 0
    while True:
        search = Search(workers, faults, DEFAULT_MAX_RUNS)
        search.run()
        runs += search.runs
        if (seconds := time.perf_counter() - start) > _SHORTEST_SAMPLE:
            return search.runs, runs / seconds

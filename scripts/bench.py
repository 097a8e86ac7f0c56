"""Measure dialogsql beside a PostgreSQL of its own, and print the table in docs/performance.md.

Every figure is of a whole process, from a wheel installed in a new virtual environment. Every run's
output is checked. Peak memory comes from wait4, so this needs Linux or macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests" / "support"))

from postgres_server import (  # noqa: E402
    PostgresMissingError,
    PostgresServer,
    find_programs,
    running_postgres,
)

WORKLOADS = ROOT / "scripts" / "workloads"
POSTGRES_SETTINGS = {"fsync": "off", "synchronous_commit": "off"}
MESSAGES = 100_000
DIALOGS = 10_000
NOTIFICATIONS = 20_000
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Run(NamedTuple):
    seconds: float
    peak_bytes: int


def run(command: list[str | Path], ending: str, home: Path) -> Run:
    """Run a program, whose last line of output must have `ending` in it."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, env=environment, cwd=home)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        last_line = output.read().rstrip().rpartition("\n")[2]
    if status != 0 or ending not in last_line:
        raise SystemExit(f"{command} ended with status {status} and the line {last_line!r}")
    return Run(seconds, usage.ru_maxrss * _MAXRSS_UNIT)


class Ours:
    """dialogsql, installed as a user would install it."""

    def __init__(self, scratch: Path, home: Path) -> None:
        self.home = home
        self.programs = scratch / "venv" / "bin"
        venv.create(scratch / "venv", with_pip=True)
        self._pip("wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
        self._wheel = next(scratch.glob("*.whl"))
        self._pip("install", self._wheel)

    def run(self, *arguments: str | Path, ending: str) -> Run:
        return run([self.programs / "dialogsql", "-qAt", *arguments], ending, self.home)

    def workload(self, name: str, size: int) -> Run:
        return self.run("-v", f"n={size}", "-f", WORKLOADS / name, ending=str(size))

    def select_1(self) -> float:
        return self.run("-c", "SELECT 1", ending="1").seconds

    def first_select_1(self) -> float:
        self._pip("install", "--force-reinstall", "--no-deps", self._wheel)
        return self.select_1()

    def slowest_completion(self) -> float:
        command = [self.programs / "python", WORKLOADS / "completion.py"]
        return float(subprocess.check_output(command))

    def _pip(self, *arguments: str | Path) -> None:
        pip = subprocess.run([self.programs / "pip", *arguments], capture_output=True, text=True)
        if pip.returncode:
            raise SystemExit(pip.stderr)


class Postgres:
    def __init__(self, programs: Path, home: Path) -> None:
        self.programs = programs
        self.home = home
        self.name = subprocess.check_output([programs / "psql", "-V"], text=True).split()[2]

    def psql(self, *arguments: str | Path, ending: str) -> float:
        """The time of psql alone, on a server that is up already."""
        with running_postgres(self.programs, POSTGRES_SETTINGS) as server:
            return self._psql(server, arguments, ending)

    def select_1(self) -> float:
        start = time.perf_counter()
        with running_postgres(self.programs, POSTGRES_SETTINGS) as server:
            self._psql(server, ("-c", "SELECT 1"), "1")
            return time.perf_counter() - start

    def _psql(self, server: PostgresServer, arguments: tuple[str | Path, ...], end: str) -> float:
        psql = self.programs / "psql"
        return run([psql, "-XqAt", "-d", server.conninfo, *arguments], end, self.home).seconds


class Race(NamedTuple):
    work: str
    ours: Callable[[], float]
    theirs: Callable[[Postgres], float]


def races(ours: Ours, scratch: Path) -> list[Race]:
    script = scratch / "notify.sql"
    lines = (f"NOTIFY jobs, 'message {number + 1}';\n" for number in range(NOTIFICATIONS))
    script.write_text("LISTEN jobs;\n" + "".join(lines), encoding="utf-8")
    last_heard = f'payload "message {NOTIFICATIONS}"'
    loop: list[str | Path] = ["-v", f"n={MESSAGES}", "-f", WORKLOADS / "loop.postgres.sql"]
    return [
        Race("`SELECT 1`, from nothing", ours.select_1, Postgres.select_1),
        Race("the same, first run after installing", ours.first_select_1, Postgres.select_1),
        Race(
            f"`loop.sql`, {MESSAGES:,} messages",
            lambda: ours.workload("loop.sql", MESSAGES).seconds,
            lambda postgres: postgres.psql(*loop, ending=str(MESSAGES)),
        ),
        Race(
            f"{NOTIFICATIONS:,} NOTIFY lines, listening",
            lambda: ours.run("-f", script, ending=last_heard).seconds,
            lambda postgres: postgres.psql("-f", script, ending=last_heard),
        ),
    ]


def race_row(race: Race, rivals: list[Postgres], repeats: int) -> list[str]:
    # Taking turns keeps a slow spell of the machine from falling on one side only.
    rounds = [[race.ours(), *map(race.theirs, rivals)] for _ in range(repeats)]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    return [race.work, f"{ours:.2f} s", *(f"{each:.2f} s ({ours / each:.2f}x)" for each in theirs)]


def growth_rows(ours: Ours, repeats: int) -> Iterator[list[str]]:
    for name, size in [("loop.sql", MESSAGES), ("dialogs.sql", DIALOGS), ("keys.sql", DIALOGS)]:
        small, large = (
            statistics.median(ours.workload(name, each).seconds for _ in range(repeats))
            for each in (size, 10 * size)
        )
        work = f"`{name}`, n = {size:,} and {10 * size:,}"
        yield [work, f"{small:.2f} s and {large:.2f} s ({large / small:.1f}x)"]
    for name, what, size in [
        ("queued.sql", "a queued 40-byte message", MESSAGES),
        ("open.sql", "an open dialog", DIALOGS),
        ("in-turn.sql", "a message sent and received in turn", MESSAGES),
    ]:
        small, large = (ours.workload(name, each).peak_bytes for each in (size, 10 * size))
        work = f"memory for {what} (`{name}`, n = {size:,} and {10 * size:,})"
        yield [work, f"{round((large - small) / (9 * size)):,} B"]
    slowest = statistics.median(ours.slowest_completion() for _ in range(repeats))
    yield ["the slowest completion, with 1,000 objects", f"{slowest * 1000:.0f} ms"]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(list(cells))
    print_row(["---"] * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="folders that hold initdb and psql")
    parser.add_argument("--repeats", type=int, default=5, help="take the median of this many runs")
    arguments = parser.parse_args()
    try:
        folders = [find_programs(folder) for folder in arguments.folders or [None]]
    except PostgresMissingError as missing:
        parser.error(str(missing))

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        home = scratch / "empty-home"
        home.mkdir(mode=0o555)
        ours = Ours(scratch, home)
        rivals = [Postgres(programs, home) for programs in folders]
        print_heading("Work", "dialogsql", *(f"PostgreSQL {rival.name}" for rival in rivals))
        for race in races(ours, scratch):
            print_row(race_row(race, rivals, arguments.repeats))
        print_heading("Work", "dialogsql")
        for row in growth_rows(ours, arguments.repeats):
            print_row(row)


if __name__ == "__main__":
    main()

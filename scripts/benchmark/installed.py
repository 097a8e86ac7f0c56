"""Whole processes of dialogsql, installed from a wheel, beside a PostgreSQL of its own."""

import statistics
import subprocess
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from postgres_server import PostgresServer, running_postgres

from benchmark.placements import PLACEMENTS, Placement, best, on_core, ratio, spread
from benchmark.processes import ROOT, WORKLOADS, Run, run

POSTGRES_SETTINGS = {"fsync": "off", "synchronous_commit": "off"}
MESSAGES = 100_000
DIALOGS = 10_000
NOTIFICATIONS = 20_000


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

    @contextmanager
    def running(self, placement: Placement) -> Iterator[PostgresServer]:
        """Inside, this process is on the client's core."""
        with (
            on_core(placement.server),
            running_postgres(self.programs, POSTGRES_SETTINGS) as server,
            on_core(placement.client),
        ):
            yield server

    def psql(self, placement: Placement, *arguments: str | Path, ending: str) -> float:
        """The time of psql alone, on a server that is up already."""
        with self.running(placement) as server:
            return self._psql(server, arguments, ending)

    def select_1(self, placement: Placement) -> float:
        start = time.perf_counter()
        with self.running(placement) as server:
            self._psql(server, ("-c", "SELECT 1"), "1")
            return time.perf_counter() - start

    def _psql(self, server: PostgresServer, arguments: tuple[str | Path, ...], end: str) -> float:
        psql = self.programs / "psql"
        return run([psql, "-XqAt", "-d", server.conninfo, *arguments], end, self.home).seconds


class Race(NamedTuple):
    work: str
    ours: Callable[[], float]
    theirs: Callable[[Postgres, Placement], float]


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
            lambda postgres, cores: postgres.psql(cores, *loop, ending=str(MESSAGES)),
        ),
        Race(
            f"{NOTIFICATIONS:,} NOTIFY lines, listening",
            lambda: ours.run("-f", script, ending=last_heard).seconds,
            lambda postgres, cores: postgres.psql(cores, "-f", script, ending=last_heard),
        ),
    ]


def race_rows(ours: Ours, rival: Postgres, scratch: Path, repeats: int) -> Iterator[list[str]]:
    rivals = [f"PostgreSQL {rival.name}, {each.name}" for each in PLACEMENTS]
    yield ["Work", "dialogsql", *rivals, "Ratio"]
    for race in races(ours, scratch):
        # Taking turns keeps a slow spell of the machine from falling on one side only.
        rounds = [
            [race.ours(), *(race.theirs(rival, each) for each in PLACEMENTS)]
            for _ in range(repeats)
        ]
        own, *theirs = zip(*rounds, strict=True)
        times = [spread(each, " s") for each in (own, *theirs)]
        yield [race.work, *times, ratio(own, best(theirs))]


def size_rows(ours: Ours, repeats: int) -> Iterator[list[str]]:
    yield ["Work", "dialogsql"]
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

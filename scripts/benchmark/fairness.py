"""How long one client's work keeps others waiting, through the wire server of this checkout.

Each workload runs twice, at its large size. In the first run, a second client keeps asking for
`SELECT 1`. In the second, the workload is cancelled at the moment where that client waited longest.
"""

import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Timer
from typing import Any

import psycopg

from benchmark.growth import small_size
from benchmark.placements import PLACEMENTS, on_core
from benchmark.processes import ROOT, THIS_CHECKOUT

Client = psycopg.Connection[Any]
_WATCHED = 10  # seconds of a workload; one that waits for timers takes hours on a real clock
_LONGEST_RUN = 20  # seconds; then the server is killed
_PAUSE = 0.02  # seconds between two questions, or two attempts to cancel
_IDLE_CLIENTS = 400
_ROWS = 100_000
_NUMBERS = f"generate_series(1, {_ROWS}) AS numbers (n)"
_LOAD = f"""
CREATE TABLE t (id int PRIMARY KEY, name varchar(20));
INSERT t SELECT n, CONCAT('item ', n * 7919 % 100003) FROM {_NUMBERS};
"""
_LONG_STATEMENTS = {
    "a sort": f"SELECT TOP (1) n FROM {_NUMBERS} ORDER BY n * 1.5 % 1009, CONCAT('k', -n)",
    "aggregates": f"SELECT COUNT(DISTINCT CONCAT(n, '')), SUM(n * 1.5), STDEV(n) FROM {_NUMBERS}",
    "windows": f"SELECT TOP (1) RANK() OVER (ORDER BY n % 99), SUM(1) OVER () FROM {_NUMBERS}",
    "a load and an index": _LOAD + "CREATE UNIQUE INDEX by_name ON t (name)",
    "a load, an UPDATE and a DELETE": _LOAD + "UPDATE t SET name += '!'; DELETE t",
}


@contextmanager
def served() -> Iterator[Callable[[], Client]]:
    """Starts a server, and yields the way to connect to it."""
    command = [*THIS_CHECKOUT, "--serve", "--port", "0", "--tds-port", "0"]
    with ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=ROOT)
        )
        watchdog = Timer(_LONGEST_RUN, server.kill)
        try:
            watchdog.start()
            assert server.stdout is not None
            (port,) = re.findall(r"-p (\d+)", server.stdout.readline().decode())

            def connect() -> Client:
                url = f"postgresql://127.0.0.1:{port}"
                client = psycopg.connect(url, autocommit=True, prepare_threshold=None)
                stack.callback(client.close)
                return client

            yield connect
        finally:
            watchdog.cancel()
            server.kill()


class Workload:
    """A script, sent batch by batch. Each session that it names is a connection of its own."""

    def __init__(self, text: str, connect: Callable[[], Client]) -> None:
        self._clients: dict[str, Client] = defaultdict(connect)
        self._pieces = re.split(r"^(GO|\\session \w+)\n", text, flags=re.MULTILINE)
        self._client = self._clients["main"]
        self._is_cancelled = Event()

    def start(self) -> Future[None]:
        return ThreadPoolExecutor(1).submit(self._send)

    def cancel(self) -> None:
        self._is_cancelled.set()
        self._client.cancel_safe(timeout=_LONGEST_RUN)

    def _send(self) -> None:
        for piece in self._pieces:
            if piece.startswith("\\session"):
                self._client = self._clients[piece.split()[1]]
            elif piece not in ("", "GO") and not self._is_cancelled.is_set():
                self._client.execute(piece)


def seconds_to_answer(client: Client) -> float:
    start = time.perf_counter()
    client.execute("SELECT 1")
    return time.perf_counter() - start


def longest_wait(text: str) -> tuple[float, float]:
    """The other client's longest wait, and how far into the workload it began."""
    with served() as connect:
        other = connect()
        seconds_to_answer(other)
        running = Workload(text, connect).start()
        start = time.perf_counter()
        waits: list[tuple[float, float]] = []
        while wait([running], _PAUSE).not_done:
            moment = time.perf_counter() - start
            if moment > _WATCHED:
                return max(waits)
            waits.append((seconds_to_answer(other), moment))
        running.result()
        return max(waits)


def seconds_to_cancel(text: str, moment: float) -> float | None:
    """None if the workload ended before that moment, this time."""
    with served() as connect:
        workload = Workload(text, connect)
        running = workload.start()
        if wait([running], moment).done:
            return None
        start = time.perf_counter()
        while not running.done():  # a cancel that comes just before a batch does nothing
            workload.cancel()
            wait([running], _PAUSE)
        if not isinstance(running.exception(), psycopg.errors.QueryCanceled):
            running.result()
        return time.perf_counter() - start


def waits_during(text: str) -> list[str]:
    try:
        longest, moment = longest_wait(text)
        while (cancel := seconds_to_cancel(text, moment)) is None:
            moment *= 0.8
    except psycopg.OperationalError as error:
        reason = error.diag.message_primary or "the server hung or closed the connection"
        return [f"no figure: {reason}", ""]
    return [f"{longest:.2f} s", f"{cancel:.2f} s"]


def fairness_rows(shapes: list[Path]) -> Iterator[list[str]]:
    yield ["Workload", "n", "Another client's longest wait", "A cancel's wait"]
    for shape in shapes:
        text = shape.read_text("utf-8")
        if re.search(r"^\\(?!session)", text, re.MULTILINE):
            yield [f"`{shape.stem}`", "", "no figure: only the shell can run it", ""]
        else:
            size = 10 * small_size(shape)
            yield [f"`{shape.stem}`", f"{size:,}", *waits_during(re.sub(r":n\b", str(size), text))]


def long_statement_rows() -> Iterator[list[str]]:
    yield [f"On {_ROWS:,} rows", "Another client's longest wait", "A cancel's wait"]
    for name, text in _LONG_STATEMENTS.items():
        yield [name, *waits_during(text)]


def idle_client_rows() -> Iterator[list[str]]:
    yield ["Work", "Times", "Ratio"]
    with on_core(PLACEMENTS[0].server), served() as to_crowded, served() as to_empty:
        for _ in range(_IDLE_CLIENTS):
            to_crowded()
        clients = to_crowded(), to_empty()
        # Taking turns keeps a slow spell of the machine from falling on one side only.
        rounds = [[seconds_to_answer(each) for each in clients] for _ in range(2000)]
    crowded, alone = map(statistics.median, zip(*rounds, strict=True))
    yield [
        f"`SELECT 1` beside {_IDLE_CLIENTS} idle connections, and alone",
        f"{crowded * 1e6:.0f} µs and {alone * 1e6:.0f} µs",
        f"{crowded / alone:.2f}x",
    ]

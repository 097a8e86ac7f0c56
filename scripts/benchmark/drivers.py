"""Round trips through real drivers: to both of our servers, and to a PostgreSQL."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import psycopg
import pymssql

from benchmark.installed import Postgres
from benchmark.placements import PLACEMENTS, Placement, best, on_core, ratio, spread
from benchmark.processes import ROOT, THIS_CHECKOUT

Trip = Callable[[], None]

_TRIPS = 1000  # in one round
_ITEMS = """
CREATE TABLE items (id int PRIMARY KEY, name varchar(20)); INSERT INTO items VALUES (1, 'tea');
"""
_SERVICES = """
CREATE QUEUE sender_q; CREATE SERVICE sender ON QUEUE sender_q;
CREATE QUEUE worker_q; CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
"""
_BEGIN_DIALOG = """
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
"""
_ANY_HANDLE = """
SELECT TOP (1) CAST(conversation_handle AS varchar(36)) FROM sys.conversation_endpoints
WHERE is_initiator = 1
"""
_TABLE_QUEUE = "CREATE UNLOGGED TABLE worker_q (id bigserial PRIMARY KEY, body text);"
_DEQUEUE = """
DELETE FROM worker_q
WHERE id = (SELECT id FROM worker_q WHERE id > %s ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 1)
RETURNING id, body
"""
_SELECT, _LOOK_UP = "`SELECT 1`", "a row by its key, with a parameter"
_NOTIFY, _MESSAGE = "a NOTIFY, until another connection hears it", "a SEND and its RECEIVE"


class Ports(NamedTuple):
    url: str
    tds: str


@contextmanager
def _served(placement: Placement) -> Iterator[Ports]:
    command = [*THIS_CHECKOUT, "-q", "--serve", "--port", "0", "--tds-port", "0"]
    command += ["-c", _ITEMS + _SERVICES]
    with on_core(placement.server):
        server = subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT, text=True)
    with server:
        try:
            assert server.stdout is not None
            banner = server.stdout.readline() + server.stdout.readline()
            port, tds_port = re.findall(r"(?:-p|port) (\d+)", banner)
            yield Ports(f"postgresql://127.0.0.1:{port}", tds_port)
        finally:
            server.kill()


def _only_row(cursor: Any, sql: str, *parameters: object) -> Any:
    cursor.execute(sql, parameters or None)
    (row,) = cursor.fetchall()
    return row


def _queries(cursor: Any) -> dict[str, Trip]:
    return {
        _SELECT: lambda: _only_row(cursor, "SELECT 1"),
        _LOOK_UP: lambda: _only_row(cursor, "SELECT name FROM items WHERE id = %s", 1),
    }


def _through_a_dialog(cursor: Any) -> Trip:
    cursor.execute(_BEGIN_DIALOG)
    (handle,) = _only_row(cursor, _ANY_HANDLE)

    def trip() -> None:
        cursor.execute("SEND ON CONVERSATION %s (%s)", (handle, "work"))
        _only_row(cursor, "RECEIVE TOP (1) message_body FROM worker_q")

    return trip


def _through_a_table(cursor: Any) -> Trip:
    last = 0

    def trip() -> None:
        nonlocal last
        cursor.execute("INSERT INTO worker_q (body) VALUES (%s)", ("work",))
        last, _ = _only_row(cursor, _DEQUEUE, last)

    return trip


def _psycopg_trips(stack: ExitStack, url: str, message: Callable[[Any], Trip]) -> dict[str, Trip]:
    sender, listener = (
        stack.enter_context(psycopg.connect(url, autocommit=True)) for _ in range(2)
    )
    cursor = sender.cursor()
    listener.execute("LISTEN jobs")

    def notify() -> None:
        cursor.execute("NOTIFY jobs, 'work'")
        (_,) = listener.notifies(timeout=10, stop_after=1)

    return {**_queries(cursor), _NOTIFY: notify, _MESSAGE: message(cursor)}


def _microseconds(trip: Trip, placement: Placement) -> float:
    """The median of one round."""
    times = []
    with on_core(placement.client):
        for _ in range(_TRIPS):
            start = time.perf_counter()
            trip()
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def _compared(
    names: tuple[str, str], sides: Sequence[Sequence[dict[str, Trip]]], repeats: int
) -> Iterator[list[str]]:
    """Each of the two sides has its trips for each placement."""
    yield ["Round trip", *(f"{n}, {each.name}" for n in names for each in PLACEMENTS), "Ratio"]
    runners = [each for side in sides for each in zip(side, PLACEMENTS, strict=True)]
    for work in sides[0][0]:
        # Taking turns keeps a slow spell of the machine from falling on one side only.
        rounds = [
            [_microseconds(trips[work], placement) for trips, placement in runners]
            for _ in range(repeats)
        ]
        times = list(zip(*rounds, strict=True))
        first, second = best(times[: len(PLACEMENTS)]), best(times[len(PLACEMENTS) :])
        yield [work, *(spread(each, " µs", 0) for each in times), ratio(first, second)]


def server_rows(rival: Postgres, repeats: int) -> Iterator[list[str]]:
    with ExitStack() as stack:
        ours, theirs = [], []
        for placement in PLACEMENTS:
            url = stack.enter_context(_served(placement)).url
            ours.append(_psycopg_trips(stack, url, _through_a_dialog))
            url = stack.enter_context(rival.running(placement)).conninfo
            with psycopg.connect(url) as owner:
                owner.execute(_ITEMS + _TABLE_QUEUE)
            theirs.append(_psycopg_trips(stack, url, _through_a_table))
        yield from _compared(("dialogsql", f"PostgreSQL {rival.name}"), (ours, theirs), repeats)


def driver_rows(repeats: int) -> Iterator[list[str]]:
    with ExitStack() as stack:
        over_tds, over_postgres = [], []
        for placement in PLACEMENTS:
            url, port = stack.enter_context(_served(placement))
            tds = pymssql.connect("127.0.0.1", "sa", "any", port=port, autocommit=True)
            cursor = stack.enter_context(tds).cursor()
            over_tds.append({**_queries(cursor), _MESSAGE: _through_a_dialog(cursor)})
            over_postgres.append(_psycopg_trips(stack, url, _through_a_dialog))
        yield from _compared(("pymssql", "psycopg"), (over_tds, over_postgres), repeats)

"""Drivers against a server in PostgreSQL's dialect."""

import asyncio
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import asyncpg
import psycopg
import pytest
from wire_kit import PATIENCE, Database, Served

CLIENTS = Path(__file__).parents[2] / "scripts" / "clients"
OPTION = "-c dialect=postgres"


@pytest.fixture
def connection(database):
    with database.connect(options=OPTION, target_session_attrs="read-write") as opened:
        yield opened


def test_a_client_chooses_its_dialect_as_it_starts(database, connection):
    assert connection.execute("SELECT 2 ^ 3").fetchone() == (8.0,)
    assert database.rows("SELECT 2 ^ 3") == [(1,)]


def test_under_auto_a_client_is_warned_once():
    hints = []
    with Served() as server, Database(server.port).connect() as plain:
        plain.add_notice_handler(lambda notice: hints.append(notice.message_hint))
        for _ in range(2):
            plain.execute("SELECT 2 ^ 3")
    assert hints == ["For PostgreSQL's answers, add --dialect postgres."]


def test_the_statements_of_one_message_are_one_transaction(connection):
    connection.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with pytest.raises(psycopg.errors.UniqueViolation) as raised:
        connection.execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)")
    assert raised.value.diag.constraint_name == "t_pkey"
    assert connection.execute("SELECT count(*) FROM t").fetchone() == (0,)


def test_copy_goes_both_ways_and_a_failed_one_loads_nothing(connection):
    rows = [(1, ["a", "b c"]), (2, None)]
    cursor = connection.execute("CREATE TABLE t (id int, tags text[])")
    with cursor.copy("COPY t FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    with suppress(InterruptedError), cursor.copy("COPY t FROM STDIN") as copy:
        copy.write_row((3, None))
        raise InterruptedError
    with cursor.copy("COPY t TO STDOUT") as copy:
        copy.set_types(["int4", "text[]"])
        assert list(copy.rows()) == rows


def test_asyncpg_finds_arrays_enums_and_composite_types(database):
    async def main():
        client = await asyncpg.connect(database.url, server_settings={"dialect": "postgres"})
        await client.execute(
            "CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (n int, m mood)"
        )
        moods, pair = await client.fetchrow("SELECT $1::mood[], $2::pair", ["glad"], (1, "sad"))
        bits = asyncpg.BitString("1010000001")
        assert await client.fetchrow("SELECT $1::bit(10), $1::bit(10)::int", bits) == (bits, 641)
        await client.close()
        return moods, dict(pair)

    assert asyncio.run(main()) == (["glad"], {"n": 1, "m": "sad"})


def test_sqlalchemy_creates_a_table_writes_and_hears():
    with Served("--dialect", "postgres") as server:
        command = [sys.executable, CLIENTS / "sqlalchemy_notify.py", str(server.port)]
        subprocess.run(command, check=True, timeout=PATIENCE)
        assert Database(server.port).rows("SELECT * FROM pg_tables") == []

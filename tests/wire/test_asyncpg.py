"""asyncpg prepares everything, and reads and writes values by the types that Describe gave."""

import asyncio
from datetime import datetime
from decimal import Decimal
from uuid import UUID

import asyncpg
import pytest
from wire_kit import BEGIN_DIALOG, PATIENCE, WAIT_FOR_ONE

SCHEMA = """
CREATE TABLE t (id int PRIMARY KEY, name nvarchar(9), price money, at datetime, big bigint);
GO
CREATE PROC find @id int AS IF @id > 0 SELECT name FROM t WHERE id = @id;
"""
DESCRIPTIONS = {
    "SELECT $1, NULL, 1.5, pg_notify($2, $2)": "varchar varchar > varchar int4 numeric void",
    "INSERT t VALUES ($1, $2, $3, $4, $5)": "int4 varchar numeric timestamp int8 >",
    "INSERT t (id) VALUES ($1 + 1) RETURNING id, at": "int4 > int4 timestamp",
    "INSERT t (id, at) SELECT $1, $2": "int4 timestamp >",
    "UPDATE t SET big = $2 OUTPUT deleted.price WHERE id IN ($1, 2)": "int4 int8 > numeric",
    "DELETE t WHERE at BETWEEN $1 AND $2 RETURNING name": "timestamp timestamp > varchar",
    "SELECT id FROM t WHERE name LIKE $1 ORDER BY id LIMIT $2": "varchar int8 > int4",
    "SELECT id INTO u FROM t WHERE big = COALESCE($1, big)": "int8 >",
    "SELECT $1::jsonb, CAST($2 AS xml), $3::bool": "jsonb xml bool > jsonb xml bool",
    "SEND ON CONVERSATION $1 ($2)": "uuid bytea >",
    "END CONVERSATION $1 WITH ERROR = $2 DESCRIPTION = $3": "uuid int4 varchar >",
    "WAITFOR (RECEIVE TOP ($1) conversation_handle, message_body FROM Inbox "
    "WHERE conversation_group_id = $2), TIMEOUT $3": "int8 uuid int4 > uuid bytea",
    "DECLARE @n smallint = $1; IF @n > $2 BEGIN SELECT @n END": "int2 int2 > int2",
    "SELECT CASE WHEN $1 THEN $2 ELSE 0 END": "bool int4 > int4",
    "EXEC find $1": "int4 > varchar",
    "SHOW server_version": "> text",
    'LISTEN "ch"': ">",
}


@pytest.fixture
def run(database):
    """Runs a coroutine function on a new connection."""

    async def connected(work):
        connection = await asyncpg.connect(database.url)
        try:
            await connection.execute(SCHEMA)
            return await asyncio.wait_for(work(connection), PATIENCE)
        finally:
            connection.terminate()

    return lambda work: asyncio.run(connected(work))


def test_statements_are_described_without_running(run):
    async def work(connection):
        for sql, expected in DESCRIPTIONS.items():
            statement = await connection.prepare(sql)
            takes = [each.name for each in statement.get_parameters()]
            gives = [each.type.name for each in statement.get_attributes()]
            assert " ".join([*takes, ">", *gives]) == expected, sql
        assert await connection.fetchval("SELECT COUNT(*) FROM t") == 0
        with pytest.raises(asyncpg.UndefinedTableError):
            await connection.prepare("SELECT * FROM u")

    run(work)


def test_rows_go_in_and_come_out(run):
    rows = [(n, f"é{n}", Decimal(n) / 8, datetime(2024, 1, 1 + n), n << 40) for n in range(9)]

    async def work(connection):
        insert = "INSERT t VALUES ($1, $2, $3, $4, $5)"
        with pytest.raises(asyncpg.UniqueViolationError):
            await connection.executemany(insert, rows + rows)
        await connection.executemany(insert, rows)
        assert [tuple(row) for row in await connection.fetch("SELECT * FROM t")] == rows
        assert await connection.fetchval("EXEC find $1", 3) == "é3"
        assert await connection.fetchval("EXEC find $1", 0) is None
        async with connection.transaction():
            found = connection.cursor("SELECT id FROM t ORDER BY id", prefetch=3)
            assert [row["id"] async for row in found] == list(range(9))
        assert await connection.execute("DELETE t WHERE id < $1", 4) == "DELETE 4"

    run(work)


def test_a_listener_hears_another_process(run, database):
    async def work(connection):
        heard = asyncio.Queue()
        await connection.add_listener("News", lambda *event: heard.put_nowait(event[2:]))
        database.psql("-c", """NOTIFY "News", 'from psql'""")
        return await heard.get()

    assert run(work) == ("News", "from psql")


def test_waitfor_blocks_until_another_commits(run, database):
    async def work(sender):
        reader = await asyncpg.connect(database.url)
        with pytest.raises(TimeoutError):  # which sends a cancel request
            await reader.fetchval(WAIT_FOR_ONE, timeout=0.05)
        waiting = asyncio.create_task(reader.fetchval(WAIT_FOR_ONE))
        async with sender.transaction():
            handle = await sender.fetchval(BEGIN_DIALOG + "SELECT @h")
            assert isinstance(handle, UUID)
            await sender.execute("SEND ON CONVERSATION $1 ($2)", handle, b"hello")
            await asyncio.to_thread(database.wait_until_blocked, reader.get_server_pid())
        assert await waiting == "hello"
        await reader.close()

    run(work)


def test_a_pool_resets_what_it_lends(run, database):
    async def work(_):
        async with asyncpg.create_pool(database.url, min_size=1, max_size=1) as pool:
            async with pool.acquire() as lent:
                await lent.execute("LISTEN news")
                pid = lent.get_server_pid()
            assert await pool.fetch("SELECT pg_listening_channels()") == []
            assert await pool.fetchval("SELECT pg_backend_pid()") == pid

    run(work)


def test_a_changed_table_is_prepared_again(run):
    async def work(connection):
        await connection.execute("CREATE TABLE u (v int); INSERT u VALUES (1)")
        assert await connection.fetchval("SELECT v FROM u") == 1
        await connection.execute("DROP TABLE u; CREATE TABLE u (v text); INSERT u VALUES ('four')")
        assert await connection.fetchval("SELECT v FROM u") == "four"

    run(work)


def test_rows_that_were_not_described_stay_in_the_queue(run):
    async def work(connection):
        await connection.execute(BEGIN_DIALOG + "SEND ON CONVERSATION @h ('safe')")
        with pytest.raises(asyncpg.FeatureNotSupportedError, match="not known when it was prep"):
            await connection.fetch("EXEC ('RECEIVE message_body FROM Inbox')")
        assert await connection.fetchval(WAIT_FOR_ONE) == "safe"

    run(work)


def test_what_is_unsupported_is_refused_by_name_even_with_parameters(run):
    async def work(connection):
        with pytest.raises(asyncpg.FeatureNotSupportedError, match="TABLESAMPLE"):
            await connection.fetch("SELECT $1 FROM t TABLESAMPLE SYSTEM (10)", 1)

    run(work)


def test_a_plpgsql_trigger_notifies_from_a_prepared_statement(run):
    async def work(connection):
        for definition in (
            "CREATE FUNCTION plus(int, int) RETURNS int AS $$ BEGIN RETURN $1 + $2; END $$"
            " LANGUAGE plpgsql",
            "CREATE FUNCTION tell() RETURNS trigger AS $$ BEGIN"
            " PERFORM pg_notify('added', NEW.id::text); RETURN NEW; END $$ LANGUAGE plpgsql",
            "CREATE TRIGGER told AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION tell()",
        ):
            await connection.fetch(definition)  # prepared, so that a body's $1 could be miscounted
        heard = asyncio.Queue()
        await connection.add_listener("added", lambda *news: heard.put_nowait(news[-1]))
        insert = "INSERT INTO t (id) VALUES (plus($1, $2)) RETURNING id"
        assert await connection.fetchval(insert, 3, 4) == 7
        await connection.fetch("DO $$ BEGIN INSERT INTO t (id) VALUES (8); END $$")
        assert [await heard.get(), await heard.get()] == ["7", "8"]

    run(work)

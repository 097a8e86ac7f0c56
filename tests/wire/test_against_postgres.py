"""The same raw messages go to PostgreSQL and to us, and must draw the same replies."""

import pytest
from needed import needed_postgres
from postgres_server import USER
from wire_kit import (
    FLUSH,
    SYNC,
    RawClient,
    bind,
    describe,
    execute,
    message,
    parse,
    query,
    startup,
    text,
)

THREE = "SELECT n FROM generate_series(1, 3) AS n"
COUNT = query("SELECT COUNT(*) FROM t")


def run(sql, *values):
    return parse(sql) + bind(*values) + describe("P") + execute()


def in_binary(sql):
    return parse(sql) + bind(results=[1]) + execute() + SYNC


# Each item of a story draws one ReadyForQuery.
STORIES = {
    "empty": [query(""), query("; -- nothing"), run("") + SYNC, SYNC],
    "several": [query("SELECT 1; INSERT INTO t VALUES (1) RETURNING n; SELECT 1 / 0; SELECT 2")],
    "row limits": [parse(THREE) + bind() + execute(limit=2) * 3 + SYNC],
    "limit met exactly": [parse(THREE) + bind() + execute(limit=3) * 2 + SYNC],
    "portal ends at Sync": [parse(THREE) + bind(portal="p") + SYNC, execute("p") + SYNC],
    "portal in a transaction": [
        query("BEGIN"),
        parse(THREE) + bind(portal="p") + execute("p", 1) + SYNC,
        describe("P", "p") + execute("p", 1) + SYNC,
        query("COMMIT"),
        execute("p") + SYNC,
    ],
    "describe runs nothing": [
        parse("INSERT INTO t VALUES ($1)") + describe("S") + bind(b"1") + describe("P") + SYNC,
        parse(THREE) + bind() + describe("P") + FLUSH + execute() + SYNC,
        COUNT,
    ],
    "a change runs once": [run("INSERT INTO t VALUES (1)") + execute() + SYNC, COUNT],
    "an error skips to Sync": [
        run("INSERT INTO t VALUES (1)") + parse("SELECT (") + run("SELECT 1") + COUNT + SYNC,
        COUNT,
    ],
    "BEGIN takes a pipeline over": [
        run("INSERT INTO t VALUES (1)") + run("BEGIN") + SYNC,
        query("ROLLBACK"),
        COUNT,
    ],
    "a bad Bind fails the transaction": [
        query("BEGIN"),
        parse("SELECT $1::int") + bind() + SYNC,
        query("SELECT 1"),
        run("COMMIT") + SYNC,
    ],
    "names": [
        parse(THREE, "s") + parse(THREE, "s") + SYNC,
        bind(statement="s", portal="p") * 2 + SYNC,
        query("DEALLOCATE s"),
        bind(statement="s") + SYNC,
        parse(THREE, "s") + message("C", b"S" + text("s")) * 2 + describe("S", "s") + SYNC,
        parse(THREE, "s") + SYNC,
        query("DEALLOCATE ALL"),
        describe("S", "s") + SYNC,
    ],
    "notifications": [
        query("LISTEN c"),
        run("NOTIFY c") * 2 + SYNC,
        query("BEGIN; NOTIFY c"),
        query("COMMIT"),
        query("COMMIT"),
    ],
    "binary values": [
        in_binary("SELECT 0::numeric, 10000::numeric, -0.00012::numeric, 12345.678900::numeric"),
        in_binary("SELECT '1999-12-31 23:59:59.5+02'::timestamptz, '0001-01-01'::date"),
        in_binary("SELECT '-1 day -00:00:01.5'::interval, '12:00:01'::time, 0.1::real, true"),
        in_binary("""SELECT '{"a": 1}'::jsonb, NULL::int, 'é'::text, '\\x00ff'::bytea"""),
    ],
    "text values": [
        query("SELECT 1.50::numeric, 0.1::real, 1e300::float8, false, '\\x00ff'::bytea"),
        query("SELECT '2024-01-01 00:00:00.25'::timestamp, '12:00:01.5'::time, '2 days'::interval"),
    ],
}


@pytest.fixture(scope="module")
def postgres():
    with needed_postgres() as server:
        yield server


@pytest.mark.parametrize("name", STORIES)
@pytest.mark.parametrize("dialect", ["auto", "postgres"])
def test_same_replies(postgres, database, name, dialect):
    with RawClient(postgres.port) as real, RawClient(database.port) as raw:
        raw.send(startup(user="raw", database=database.name, options=f"--dialect={dialect}"))
        raw.finish_login()
        real.send(startup(user=USER))
        real.reply()
        real.send(message("p", text(postgres.password)))
        real.finish_login()
        for client in (real, raw):
            client.ask(query("DROP TABLE IF EXISTS t; CREATE TABLE t (n int)"))
        for number, sent in enumerate(STORIES[name]):
            ours = raw.ask(sent)
            if dialect == "auto":  # which warns of count's type, and of an INSERT that stays
                ours = [each for each in ours if each != "N 01000"]
            assert ours == real.ask(sent), f"item {number}"

"""A client that vanishes, never reads or talks nonsense hurts only itself."""

import asyncio
import socket

import asyncpg
import psycopg
import pytest
from wire_kit import (
    BEGIN_DIALOG,
    HOST,
    PATIENCE,
    SYNC,
    TERMINATE,
    WAIT_FOR_ONE,
    Database,
    RawClient,
    Served,
    bind,
    execute,
    fields_of,
    message,
    opening,
    parse,
    query,
    startup,
)

from dialogsql.engine.instance import Config
from dialogsql.interpreter.server import Server
from dialogsql.wire.postgres.backend import Backend
from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES, MAX_TOKENS
from dialogsql.wire.transport.listener import Listener

CANCEL, SSL, GSS = 80877102, 80877103, 80877104


@pytest.mark.parametrize("doing", ["SELECT 1", "WAITFOR DELAY '10:00'", "WHILE 1 = 1 PRINT 'x'"])
def test_a_dropped_connection_gives_its_message_back(database, raw, doing):
    database.rows(BEGIN_DIALOG + "SEND ON CONVERSATION @h ('job')")
    assert "D job" in raw.ask(query(f"BEGIN; {WAIT_FOR_ONE}"))
    raw.send(query(f"PRINT 'started'; {doing}"))
    assert raw.reply()[0] == "N"
    raw.close()
    assert database.rows(WAIT_FOR_ONE) == [("job",)]


def test_a_dropped_waiter_takes_no_message(database, raw):
    raw.send(query(WAIT_FOR_ONE))
    database.wait_until_blocked(raw.pid)
    raw.close()
    database.wait_until_gone(raw.pid)
    database.rows(BEGIN_DIALOG + "SEND ON CONVERSATION @h ('job')")
    assert database.rows("SELECT COUNT(*) FROM Inbox") == [(1,)]


@pytest.mark.parametrize("kill", ["KILL {}", "SELECT pg_terminate_backend({})"])
@pytest.mark.parametrize("is_waiting", [False, True])
def test_a_killed_client_is_told_by_whom_and_its_socket_closes(database, raw, kill, is_waiting):
    if is_waiting:
        raw.send(query(WAIT_FOR_ONE))
        database.wait_until_blocked(raw.pid)
    database.rows(kill.format(raw.pid))
    ((kind, body),) = raw.replies()
    said = fields_of(body)
    assert (kind, said["S"], said["C"]) == ("E", "FATAL", "57P01")
    assert said["D"].startswith('It was killed by session "tester')


def test_what_is_sent_just_before_leaving_runs(database, raw):
    raw.send(query("CREATE TABLE t (n int)"), TERMINATE)
    raw.close()
    database.wait_until_gone(raw.pid)
    assert database.rows("SELECT * FROM t") == []


@pytest.mark.parametrize("say", ["SELECT", "PRINT"])
def test_one_who_does_not_read_waits_alone_and_loses_nothing(database, raw, say):
    loop = f"WHILE @n < 5000 BEGIN {say} REPLICATE('x', 8000); SET @n += 1 END"
    raw.send(query(f"DECLARE @n int = 0; {loop}"))
    database.wait_until_blocked(raw.pid, "the client to read")
    kinds = [kind for kind, _ in raw.replies()]
    assert kinds.count("D" if say == "SELECT" else "N") == 5000


def test_a_listener_who_does_not_read_is_dropped_and_pins_nothing(database, raw):
    raw.ask(query("LISTEN flood"))
    for _ in range(8):
        database.rows(
            "SELECT pg_notify('flood', CONCAT(n, REPLICATE('x', 7900))) "
            "FROM generate_series(1, 1000) AS n"
        )
    database.wait_until_gone(raw.pid)
    assert database.rows("SELECT pg_notification_queue_usage()") == [(0,)]


def test_a_listener_who_reads_hears_the_whole_of_a_large_commit(database, raw):
    raw.ask(query("LISTEN flood"))
    database.rows(
        "SELECT pg_notify('flood', CONCAT(n, REPLICATE(' ', 7900))) "
        "FROM generate_series(1, 5000) AS n"
    )
    heard = [int(raw.reply()[1].split(b"flood\0")[1][:-1]) for _ in range(5000)]
    assert heard == list(range(1, 5001))
    assert raw.ask(query("SELECT 1")) == ["T", "D 1", "C SELECT 1", "Z I"]


def test_a_drop_is_logged():
    with Served() as server, RawClient(server.port) as client:
        client.log_in("master")
        client.send(
            query("DECLARE @m varchar(max) = SPACE(2000); WHILE 1 = 1 RAISERROR(@m, 16, 1)")
        )
        assert server.process.stderr.readline() == (
            'NOTICE:  dropped session "raw" (PID 52): '
            "it stopped reading, with over 16 MiB left to send\n"
        )


def test_endless_errors_that_nobody_reads_end_the_connection(database, raw):
    raw.send(query("DECLARE @m varchar(max) = SPACE(2000); WHILE 1 = 1 RAISERROR(@m, 16, 1)"))
    database.wait_until_gone(raw.pid)


@pytest.mark.parametrize(
    ("sent", "sqlstate"),
    [
        (b"?", "08P01"),
        (b"Q\0\0\0\3", "08P01"),
        (message("p", b"secret\0"), "08P01"),
    ],
)
def test_bad_framing_ends_the_connection_and_rolls_back(database, raw, sent, sqlstate):
    raw.ask(query("BEGIN; CREATE TABLE t (n int)"))
    assert raw.ask(sent) == [f"E {sqlstate}"]
    database.rows("CREATE TABLE t (n int)")


@pytest.mark.parametrize(
    ("sent", "sqlstate"),
    [
        (message("Q", b"SELECT '\xff'\0"), "22021"),
        (message("Q", b"SELECT 1"), "08P01"),
        (message("F"), "0A000"),
        (query("SELECT 1" + "+1" * (MAX_TOKENS // 2)), "54000"),
        (parse("SELECT $0") + SYNC, "42P02"),
        (parse("SELECT $70000") + SYNC, "42P02"),
        (parse("SELECT $1", oids=[1007]) + SYNC, "0A000"),
        (parse("SELECT $1", oids=[23]) + bind(b"abc", formats=[1]) + execute() + SYNC, "22P03"),
    ],
    ids=range(8),
)
def test_a_bad_message_fails_only_itself(raw, sent, sqlstate):
    assert raw.ask(sent)[-2:] == [f"E {sqlstate}", "Z I"]
    assert "D 1" in raw.ask(query("SELECT 1"))


def test_an_oversized_message_is_refused_by_its_header(raw, connection):
    assert raw.ask(b"Q" + (2**32 - 1).to_bytes(4)) == ["E 54000", "Z I"]
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="over the limit of 67,108,864"):
        connection.execute("SELECT %s", [bytes(MAX_MESSAGE_BYTES)])
    assert connection.execute("SELECT 1").fetchone() == (1,)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "over the limit of 10,000"),
        (opening(2 << 16), "protocol version 2.0"),
        (startup(database="master"), "names no user"),
        (startup(user="u", database="mastr"), 'database "mastr" does not exist'),
        (startup(user="u", replication="true"), "replication"),
    ],
)
def test_a_bad_opening_is_refused_with_its_reason(served, sent, reason):
    with RawClient(served.port) as client:
        client.send(sent)
        error = fields_of(dict(client.replies())["E"])
    assert error["S"] == "FATAL"
    assert reason in error["M"]


def test_encryption_and_newer_protocols_are_declined_politely(served):
    with RawClient(served.port) as client:
        for request in (GSS, SSL):
            client.send(opening(request))
            assert client.stream.read(1) == b"N"
        said = client.ask(startup((3 << 16) + 2, user="u", TimeZone="CET", **{"_pq_.x": "1"}))
    assert said[:3] == ["v", "R", "N 0A000"]
    assert said[-1] == "Z I"


def test_connections_are_limited_in_number_and_in_time_to_log_in(monkeypatch):
    async def crowd():
        listener = Listener(Server(Config(), print), "master", wake=lambda: None, log=print)
        bound = socket.create_server((HOST, 0))
        port = bound.getsockname()[1]
        await listener.start(bound, lambda: Backend(listener, None))
        monkeypatch.setattr("dialogsql.wire.transport.listener.MAX_SESSIONS", 1)
        first = await asyncpg.connect(Database(port).url)
        with pytest.raises(asyncpg.TooManyConnectionsError):
            await asyncpg.connect(Database(port).url)
        monkeypatch.setattr("dialogsql.wire.transport.client.LOGIN_SECONDS", 0)
        silent, writer = await asyncio.open_connection(HOST, port)
        assert await silent.read() == b""
        writer.close()
        first.terminate()
        await listener.stop()

    asyncio.run(asyncio.wait_for(crowd(), PATIENCE))


def test_a_cancel_needs_the_secret(database, raw):
    def cancel(key):
        with RawClient(database.port) as other:
            assert other.ask(opening(CANCEL, key)) == []

    raw.send(query(WAIT_FOR_ONE))
    database.wait_until_blocked(raw.pid)
    cancel(raw.key[:7] + bytes([raw.key[7] ^ 1]))
    database.wait_until_blocked(raw.pid)
    cancel(raw.key)
    assert raw.ask() == ["E 57014", "Z I"]
    cancel(raw.key)  # while idle, it must not hit the next statement
    assert "D 1" in raw.ask(query("SELECT 1"))

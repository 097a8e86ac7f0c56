"""What `--serve` does around the protocol: scripts, passwords, signals and the prompt."""

import asyncio
import re
import signal
import socket
import sys

import asyncpg
import psycopg
import pytest
from command_line import run_cli
from wire_kit import (
    BEGIN_DIALOG,
    BROKER,
    HOST,
    PATIENCE,
    Database,
    RawClient,
    Served,
    query,
    startup,
)

NO_PASSWORD = {"DIALOGSQL_PASSWORD": ""}


def test_scripts_run_first_and_then_time_is_real():
    script = f"CREATE DATABASE shop; USE shop; {BROKER} WAITFOR DELAY '05:00'"
    with Served("--seed", "1", "-c", script) as server:
        assert server.banner.endswith(f"psql -h {HOST} -p {server.port} -d shop\n")
        with Database(server.port, "postgres").connect() as connection:
            assert connection.execute("SELECT DB_NAME()").fetchone() == ("shop",)
            connection.execute(BEGIN_DIALOG + "BEGIN CONVERSATION TIMER (@h) TIMEOUT = 3600")
            waited = connection.execute("WAITFOR (RECEIVE * FROM Outbox), TIMEOUT 20")
            assert waited.fetchall() == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_and_clients_are_told(number):
    with Served() as server, RawClient(server.port) as client:
        client.log_in("master").send(query("WAITFOR DELAY '10:00'"))
        Database(server.port).wait_until_blocked(client.pid)
        server.process.send_signal(number)
        assert client.ask() == ["E 57P01"]
        assert server.process.wait(PATIENCE) == 0
        assert server.process.stderr.read() == ""


def test_another_host_works_with_the_password_only():
    password = "pâss, =word"
    with Served("--host", "localhost", DIALOGSQL_PASSWORD=password) as server:
        database = Database(server.port)
        assert database.psql("-Atc", "SELECT 1", PGPASSWORD=password) == "1\n"
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            database.connect(password="wrong")

        async def log_in(attempt):
            await (await asyncpg.connect(database.url, password=attempt)).close()

        asyncio.run(log_in(password))
        with pytest.raises(asyncpg.InvalidPasswordError):
            asyncio.run(log_in("wrong"))
        with RawClient(server.port) as client:
            assert client.ask(startup(user="u"), query("SELECT 1")) == ["R", "E 08P01"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--serve --port 0 --host localhost", "needs a password"),
        ("--serve --port 65536", "is not a port"),
        ("--port 0", "need --serve"),
        ("--serve --port 0 --clock skip", "cannot be used with"),
    ],
)
def test_bad_usage(arguments, reason):
    outcome = run_cli(*arguments.split(), environment=NO_PASSWORD)
    assert outcome.status == 1
    assert reason in outcome.stderr


def test_a_taken_port_fails_before_any_script():
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        outcome = run_cli("--serve", "--port", port, "-c", "PRINT 1", environment=NO_PASSWORD)
    assert (outcome.status, outcome.stdout) == (1, "")
    assert f"cannot listen on {HOST} port {port}" in outcome.stderr


def test_on_error_stop_keeps_it_from_serving():
    arguments = ["--serve", "--port", 0, "-v", "ON_ERROR_STOP=1", "-c", "SELECT 1 / 0"]
    outcome = run_cli(*arguments, environment=NO_PASSWORD)
    assert (outcome.status, outcome.stdout) == (3, "")


def test_a_teacher_watches_students_from_the_prompt(tmp_path):
    from terminal import Terminal

    terminal = Terminal(tmp_path, "--serve", "--port", 0, environment=NO_PASSWORD)
    try:
        terminal.expect(r"-p \d+ -d master")
        port = int(re.search(r"-p (\d+)", terminal.text)[1])
        terminal.enter("LISTEN news;", r"\trace on", r"\echo ready")
        terminal.expect("^ready")
        with RawClient(port) as ann, RawClient(port) as twin, RawClient(port) as late:
            ann.log_in("master", "ann").ask(query("NOTIFY news, 'hello'; CREATE TABLE t (n int)"))
            terminal.expect('notification "news" with payload "hello"')
            terminal.expect("ann .*news")
            twin.log_in("master", "ann").send(query("WAITFOR DELAY '10:00'"))
            terminal.expect("waiting: ann_2")
            terminal.enter(r"\sessions")
            terminal.expect("ann_2 .*master .*waiting for the clock")
            terminal.enter(r"\cancel ann_2")
            assert twin.ask() == ["E 57014", "Z I"]
            terminal.enter(r"\session close ann_2")
            assert twin.ask() == ["E 57P01"]
            terminal.enter(r"\reset")
            assert ann.ask() == ["E 57P01"]
            late.log_in("master")
            assert late.ask(query("WAITFOR DELAY '00:00:00.01'; SELECT * FROM t"))[0] == "E 42P01"
            terminal.enter(r"\q")
            assert late.ask() == ["E 57P01"]
        assert terminal.exit_status() == 0
        assert "Traceback" not in terminal.raw
    finally:
        terminal.close()

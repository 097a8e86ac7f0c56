"""`--serve` with its second port: what it prints, passwords and certificates."""

import socket
import subprocess
import sys

import pytest
from command_line import run_cli
from tds_drivers import DRIVERS, PYTHON_TDS, need
from tds_kit import PRELOGIN, RawClient, batch, login, packets, prelogin
from wire_kit import HOST, Database, Served, clean_environment

from dialogsql.wire.tds.tls import self_signed
from dialogsql.wire.transport import client, listener

REQUIRED = 3


def test_the_login_names_the_session_its_program_and_its_database(port):
    with RawClient(port) as raw:
        asked = "SELECT @@SPID, DB_NAME(), APP_NAME(), HOST_NAME()"
        assert raw.log_in(database="TEMPDB").rows(asked) == [(raw.pid, "tempdb", "kit", "desk")]


@pytest.mark.parametrize(
    ("options", "number", "words"),
    [
        ({"database": "nowhere"}, 4060, "does not exist"),
        ({"integrated": True}, 18456, "integrated login is not supported"),
        ({"version": 0x71000001}, 18456, "too old"),
    ],
)
def test_a_login_that_cannot_be_served_is_told_why(port, options, number, words):
    with RawClient(port) as raw:
        error = raw.tokens(login(**options))[-2]
        assert (error[1], words in error[2], raw.message()) == (number, True, b"")


def test_a_client_that_asks_for_mars_is_told(port):
    with RawClient(port) as raw:
        raw.send(prelogin(mars=1))
        raw.message()
        assert "MARS is not supported" in raw.tokens(login())[-2][2]


@pytest.mark.parametrize(
    "sent",
    [batch("SELECT 1"), packets(PRELOGIN, bytes(200_000)), b"\x16\3\1"],
    ids=["batch", "long", "TLS"],
)
def test_nothing_else_is_taken_before_the_login(port, sent, caplog):
    with RawClient(port) as raw:
        assert raw.ask(sent) == ["error 4002", "done failed"]
    assert "dropped a client that had not logged in" in caplog.text


def test_connections_are_limited_in_number_and_in_time_to_log_in(instance, port, monkeypatch):
    monkeypatch.setattr(listener, "MAX_SESSIONS", 1)
    with Database(instance.serve().port).connect(), RawClient(port) as raw:
        assert "number of connections" in raw.tokens(login())[0][2]
    monkeypatch.setattr(client, "LOGIN_SECONDS", 0.2)
    with RawClient(port) as raw:
        raw.send(prelogin(encryption=1))
        assert raw.message() != b""
        assert raw.message() == b""


@pytest.fixture(scope="module")
def guarded():
    """Only 127.0.0.1 counts as safe, so this name for it is served as any other address is."""
    with Served("--host", "localhost", DIALOGSQL_PASSWORD="sésame") as server:
        yield server


@pytest.mark.parametrize(
    "driver", [d for d in DRIVERS if d is not PYTHON_TDS], ids=lambda d: d.name
)
def test_a_password_is_checked(guarded, driver):
    connection = driver.connect(guarded.tds_port, password="sésame")
    assert driver.rows(connection, "SELECT 1") == [(1,)]
    connection.close()
    with pytest.raises(Exception, match="login failed"):
        driver.connect(guarded.tds_port, password="sesame")


def test_a_password_is_never_taken_in_the_clear_from_elsewhere(guarded):
    with RawClient(guarded.tds_port) as raw:
        raw.send(prelogin())
        assert raw.message()[32] == REQUIRED
        assert "only over TLS" in raw.tokens(login(password="sésame"))[0][2]
    with RawClient(guarded.tds_port) as raw:
        assert "only over TLS" in raw.tokens(login(password="sésame"))[0][2]


def test_the_printed_connection_strings_work_and_show_no_password(guarded):
    assert "sésame" not in "".join(guarded.process.stdout.readline() for _ in range(6))
    with Served() as server:
        shown = dict(server.process.stdout.readline().split(None, 1) for _ in range(6))
        connections = [
            need("mssql_python").connect(shown["mssql-python"].strip()),
            need("pyodbc").connect(shown["pyodbc"].strip()),
            eval(shown["pymssql"], vars(need("pymssql"))),
            need("sqlalchemy").create_engine(shown["SQLAlchemy"].strip()).raw_connection(),
        ]
        for connection in connections:
            cursor = connection.cursor()
            cursor.execute("SELECT DB_NAME()")
            assert cursor.fetchone()[0] == "master"
            connection.close()


def test_a_certificate_of_ones_own_is_shown(tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    made = self_signed()
    certificate.write_bytes(made.certificate)
    key.write_bytes(made.key)
    pytds = need("pytds")
    options = {"user": "sa", "password": "any", "cafile": str(certificate), "login_timeout": 1}
    with Served("--tls-cert", str(certificate), "--tls-key", str(key)) as server:
        connection = pytds.connect(HOST, port=server.tds_port, validate_host=False, **options)
        assert connection.cursor().execute_scalar("SELECT 1") == 1
        connection.close()
    refused = run_cli("--serve", "--port", "0", "--tls-cert", certificate)
    assert (refused.status, "cannot use the certificate" in refused.stderr) == (1, True)
    assert "No such file" in run_cli("--serve", "--tls-cert", tmp_path / "absent").stderr


def test_a_port_that_was_asked_for_must_be_free():
    with socket.create_server((HOST, 0)) as taken:
        outcome = run_cli("--serve", "--port", "0", "--tds-port", taken.getsockname()[1])
    assert (outcome.status, "Choose another with --tds-port" in outcome.stderr) == (1, True)


def test_a_taken_default_port_draws_only_a_warning():
    with socket.create_server((HOST, 0)) as taken:
        program = f"""if True:
            from dialogsql.repl import main, serving
            serving.DEFAULT_TDS_PORT = {taken.getsockname()[1]}
            main.main(["--serve", "--port", "0"])"""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, **pipes, env=clean_environment(), text=True) as server:
            try:
                assert "SQL Server clients are not served" in server.stderr.readline()
                assert server.stdout.readline().startswith("Listening. Connect with:  psql")
            finally:
                server.kill()

"""A real `dialogsql --serve` on a free loopback port, and a client that speaks in raw messages."""

import asyncio
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import time

import psycopg
import pytest

HOST = "127.0.0.1"
SERVE = [sys.executable, "-m", "dialogsql", "-q", "--serve", "--port", "0", "--tds-port", "0"]
PATIENCE = 60  # seconds; reached only when a test fails

BROKER = """
CREATE QUEUE Outbox; CREATE SERVICE Sender ON QUEUE Outbox;
CREATE QUEUE Inbox; CREATE SERVICE Reader ON QUEUE Inbox ([DEFAULT]);
"""
BEGIN_DIALOG = """
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE Sender TO SERVICE 'Reader' WITH ENCRYPTION = OFF;
"""
WAIT_FOR_ONE = "WAITFOR (RECEIVE TOP (1) CAST(message_body AS varchar(max)) AS body FROM Inbox)"


def clean_environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not re.match("PG|PSQL|DIALOGSQL_PASS", k)}
    return {**inherited, "DIALOGSQLRC": os.devnull, "PGCLIENTENCODING": "UTF8", **extra}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Served:
    def __init__(self, *arguments, **environment):
        self.process = subprocess.Popen(
            [*SERVE, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=clean_environment(**environment),
            text=True,
        )
        self.banner = next((line for line in self.process.stdout if "psql" in line), "")
        assert self.banner, self.process.communicate()
        self.port = int(re.search(r"-p (\d+)", self.banner)[1])
        self.tds_port = int(re.search(r"port (\d+)", self.process.stdout.readline())[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        assert "Traceback" not in self.process.communicate()[1]


class Database:
    """One database of a server, as each kind of client reaches it."""

    def __init__(self, port, name="master"):
        self.port = port
        self.name = name
        self.url = f"postgresql://tester@{HOST}:{port}/{name}"

    def connect(self, autocommit=True, **options):
        return psycopg.connect(self.url, autocommit=autocommit, **options)

    def rows(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def wait_until_blocked(self, pid=None, resource=""):
        def is_blocked():
            waits = self.rows(
                "SELECT session_id, wait_resource FROM sys.dm_exec_requests "
                "WHERE status = 'suspended' AND database_id = DB_ID()"
            )
            return any(pid in (None, each) and resource in what for each, what in waits)

        wait_until(is_blocked)

    def wait_until_gone(self, pid):
        wait_until(lambda: (pid,) not in self.rows("SELECT session_id FROM sys.dm_exec_sessions"))

    def start_psql(self, *arguments, **environment):
        if shutil.which("psql") is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("psql is not installed")
        return subprocess.Popen(
            ["psql", "-X", "-w", "-d", self.url, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=clean_environment(LC_MESSAGES="C", **environment),
            encoding="utf-8",
        )

    def psql(self, *arguments, stdin="", **environment):
        return self.start_psql(*arguments, **environment).communicate(stdin, PATIENCE)[0]


def text(string):
    return string.encode() + b"\0"


def message(kind, body=b""):
    return kind.encode() + (len(body) + 4).to_bytes(4) + body


def opening(code, body=b""):
    return message("", code.to_bytes(4) + body)


def startup(version=3 << 16, **parameters):
    pairs = b"".join(text(name) + text(value) for name, value in parameters.items())
    return opening(version, pairs + b"\0")


def query(sql):
    return message("Q", text(sql))


def _several(code, items):
    return struct.pack(f"!H{len(items)}{code}", len(items), *items)


def parse(sql, name="", oids=()):
    return message("P", text(name) + text(sql) + _several("I", oids))


def bind(*values, statement="", portal="", formats=(), results=()):
    sent = b"".join(
        b"\xff" * 4 if each is None else len(each).to_bytes(4) + each for each in values
    )
    head = text(portal) + text(statement) + _several("H", formats)
    return message("B", head + len(values).to_bytes(2) + sent + _several("H", results))


def describe(kind, name=""):
    return message("D", kind.encode() + text(name))


def execute(portal="", limit=0):
    return message("E", text(portal) + limit.to_bytes(4))


SYNC, FLUSH, TERMINATE = message("S"), message("H"), message("X")


def fields_of(body):
    return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}


def summary(kind, body):
    """A reply in a few characters: its kind, and the part of it that tests compare."""
    if kind in "EN":
        return f"{kind} {fields_of(body)['C']}"
    if kind in "CZ":
        return f"{kind} {body.rstrip(bytes(1)).decode()}"
    return f"D {body[6:].decode('latin-1')}" if kind == "D" else kind


class FakeTransport(asyncio.Transport):
    def __init__(self):
        super().__init__()
        self.written = bytearray()
        self.is_closed = False

    def write(self, data):
        self.written += data

    def is_closing(self):
        return self.is_closed

    def close(self):
        self.is_closed = True

    def pause_reading(self):
        raise AssertionError("nothing here is that long")

    def resume_reading(self):
        pass


class Socket:
    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), PATIENCE)
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()


class RawClient(Socket):
    def log_in(self, database, user="raw"):
        self.send(startup(user=user, database=database))
        return self.finish_login()

    def finish_login(self):
        self.key = dict(self.replies())["K"]
        self.pid = int.from_bytes(self.key[:4])
        return self

    def send(self, *messages):
        self.socket.sendall(b"".join(messages))

    def reply(self):
        head = self.stream.read(5)
        return head and (chr(head[0]), self.stream.read(int.from_bytes(head[1:]) - 4))

    def replies(self):
        """Up to ReadyForQuery, or the end of the connection."""
        while reply := self.reply():
            yield reply
            if reply[0] == "Z":
                return

    def ask(self, *messages):
        self.send(*messages)
        return [summary(*reply) for reply in self.replies()]

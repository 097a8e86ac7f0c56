"""A throwaway PostgreSQL on loopback, for comparing with.

with running_postgres(settings={"max_notify_queue_pages": "64"}) as server:
    psycopg.connect(server.conninfo)
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
USER = "postgres"
_DEBIAN_FOLDER = Path("/usr/lib/postgresql")
_UNPRIVILEGED_ACCOUNT = "nobody"  # PostgreSQL refuses to run as root


class PostgresMissingError(Exception):
    """There is no initdb to start a server with."""


class PostgresServer(NamedTuple):
    programs: Path  # the folder of initdb, and usually of psql
    port: int
    password: str

    @property
    def conninfo(self) -> str:
        """A URL that psql, psycopg and asyncpg all take."""
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/postgres"


def find_programs(folder: Path | None = None) -> Path:
    """The folder that holds initdb: the given one, else on PATH, else Debian's newest."""
    if folder is not None:
        initdb = shutil.which("initdb", path=folder)
    else:
        debian = sorted(_DEBIAN_FOLDER.glob("[0-9]*/bin"), key=lambda bin: float(bin.parent.name))
        search = [os.environ.get("PATH", ""), *map(str, reversed(debian))]
        initdb = shutil.which("initdb", path=os.pathsep.join(search))
    if initdb is None:
        places = folder or f"PATH or {_DEBIAN_FOLDER}"
        raise PostgresMissingError(f"PostgreSQL is not installed: no initdb in {places}")
    return Path(initdb).resolve().parent


@contextmanager
def running_postgres(
    folder: Path | None = None, settings: Mapping[str, str] | None = None
) -> Iterator[PostgresServer]:
    """Start a new cluster, with postgresql.conf `settings`, and remove it afterwards."""
    server = PostgresServer(find_programs(folder), _free_port(), secrets.token_hex())
    with tempfile.TemporaryDirectory(prefix="postgres-") as scratch:
        home = Path(scratch)
        if account := _account():
            shutil.chown(home, account)
        _create_cluster(server, home, settings or {})
        try:
            _run(server, home, "pg_ctl", "start", "--wait", "--pgdata=data", "--log=log")
            yield server
        finally:
            if (home / "data" / "postmaster.pid").exists():
                _run(server, home, "pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=immediate")


def _create_cluster(server: PostgresServer, home: Path, settings: Mapping[str, str]) -> None:
    # Without a password, anyone on the machine could use the server's superuser.
    (home / "password").write_text(server.password, encoding="utf-8")
    if account := _account():
        shutil.chown(home / "password", account)
    login = [f"--username={USER}", "--auth=password", "--pwfile=password"]
    _run(server, home, "initdb", "data", "--no-sync", "--encoding=UTF8", "--locale=C", *login)
    address = {"listen_addresses": HOST, "port": str(server.port), "unix_socket_directories": ""}
    with (home / "data" / "postgresql.conf").open("a", encoding="utf-8") as conf:
        for name, value in {"fsync": "off", **settings, **address}.items():
            conf.write(f"{name} = '{value}'\n")


def _run(server: PostgresServer, home: Path, program: str, *arguments: str) -> None:
    log = home / "log"
    # A file, since the server would inherit a pipe and keep it open.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as said:
        command = [str(server.programs / program), *arguments]
        run = subprocess.run(command, cwd=home, user=_account(), stdout=said, stderr=said)
        if run.returncode:
            said.seek(0)
            logged = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{said.read()}{logged}")


def _account() -> str | None:
    is_root = sys.platform != "win32" and os.geteuid() == 0
    return _UNPRIVILEGED_ACCOUNT if is_root else None


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port: int = probe.getsockname()[1]
        return port

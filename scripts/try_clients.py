"""Try the clients that the tests do not have, each against a new server.

Procrastinate and Django need their packages, and psycopg, in the Python that --python names.
postgres.js and knex need what tedious does.
tedious needs `node`, and the package where NODE_PATH finds it. SqlClient needs PowerShell 7.5.1:
in 7.5.4 and 7.6, SqlDependency.Start fails before it opens a socket.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

CLIENTS = Path(__file__).resolve().parent / "clients"
SERVE = [sys.executable, "-m", "dialogsql", "-qX", "--serve", "--port", "0", "--tds-port", "0"]
SQL_SERVER = str(CLIENTS / "setup.sql")
POSTGRES = "--dialect=postgres"


def passes(command: list[str], setup: str) -> bool:
    """Run the command, with the port of a new server as its last argument."""
    port_pattern = r"-p (\d+)" if setup == POSTGRES else r"to port (\d+)"
    with subprocess.Popen(
        [*SERVE, setup], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout is not None
            ports = (re.search(port_pattern, line) for line in server.stdout)
            port = next(found[1] for found in ports if found)
            return subprocess.run([*command, port], timeout=120).returncode == 0
        except (OSError, subprocess.TimeoutExpired) as cause:
            print(cause)
            return False
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", default="node", metavar="PROGRAM")
    parser.add_argument("--pwsh", default="pwsh", metavar="PROGRAM")
    parser.add_argument("--python", default=sys.executable, metavar="PROGRAM")
    parser.add_argument("names", nargs="*", metavar="CLIENT", help="by default, all")
    arguments = parser.parse_args()
    clients = {
        "tedious": ([arguments.node], "tedious.js", SQL_SERVER),
        "SqlClient": ([arguments.pwsh, "-NoProfile", "-File"], "sqlclient.ps1", SQL_SERVER),
        "Procrastinate": ([arguments.python], "procrastinate_jobs.py", POSTGRES),
        "SQLAlchemy": ([arguments.python], "sqlalchemy_notify.py", POSTGRES),
        "Django": ([arguments.python], "django_notify.py", POSTGRES),
        "postgres.js": ([arguments.node], "postgres_js.js", POSTGRES),
        "knex": ([arguments.node], "knex_js.js", POSTGRES),
    }
    if unknown := set(arguments.names) - clients.keys():
        parser.error(f"there is no client {min(unknown)}; choose from {', '.join(clients)}")
    results = {
        name: passes([*program, str(CLIENTS / file)], setup)
        for name, (program, file, setup) in clients.items()
        if name in (arguments.names or clients)
    }
    for name, has_passed in results.items():
        print(f"{name}: {'passed' if has_passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

"""What golden/plpgsql/*.out hold is what a real PostgreSQL prints.

test_golden.py holds dialogsql to the same files. Those in golden/plpgsql/ours are not PostgreSQL's.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from postgres_server import PostgresMissingError, running_postgres

SCRIPTS = sorted((Path(__file__).parents[1] / "golden" / "plpgsql").glob("*.sql"))


@pytest.fixture(scope="module")
def psql():
    """The command that connects, with the URL last."""
    folder = os.environ.get("DIALOGSQL_POSTGRES")
    try:
        with running_postgres(Path(folder) if folder else None, {"timezone": "UTC"}) as server:
            yield [shutil.which("psql", path=server.programs) or "psql", "-X", server.conninfo]
    except PostgresMissingError as reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(reason))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_postgres_prints_the_same(psql, script):
    text = script.read_text("utf-8")
    header = re.match(r"-- flags:(.*)", text)
    program, *options, url = psql
    subprocess.run([program, *options, "-qc", f'CREATE DATABASE "{script.stem}"', url], check=True)

    flags = shlex.split(header[1]) if header else ["-qAt"]
    database = f"{url.rpartition('/')[0]}/{script.stem}?client_encoding=UTF8"
    command = [program, *options, *flags, database]
    run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=120)

    expected = script.with_suffix(".out").read_text("utf-8")
    assert re.sub(r"PID \d+", "PID N", run.stdout) == expected, run.stderr

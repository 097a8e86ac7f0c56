"""A real PostgreSQL prints golden/plpgsql/*.out, and raises the SQLSTATEs that *.err show.

test_golden.py holds dialogsql to the same files. Those in golden/plpgsql/ours are not PostgreSQL's.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from needed import needed_postgres

SCRIPTS = sorted((Path(__file__).parents[2] / "golden" / "plpgsql").glob("*.sql"))


@pytest.fixture(scope="module")
def psql():
    """The command that connects, with the URL last."""
    with needed_postgres({"timezone": "UTC"}) as server:
        yield [shutil.which("psql", path=server.programs) or "psql", "-X", server.conninfo]


def without_pids(text):
    return re.sub(r"PID \d+", "PID", text)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_postgres_prints_the_same(psql, script):
    text = script.read_text("utf-8")
    header = re.match(r"-- flags:(.*)", text)
    program, *options, url = psql
    subprocess.run([program, *options, "-qc", f'CREATE DATABASE "{script.stem}"', url], check=True)

    flags = shlex.split(header[1]) if header else ["-qAt"]
    database = f"{url.rpartition('/')[0]}/{script.stem}?client_encoding=UTF8"
    command = [program, *options, *flags, "-v", "VERBOSITY=sqlstate", database]
    run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=120)

    expected = script.with_suffix(".out").read_text("utf-8")
    assert without_pids(run.stdout) == without_pids(expected), run.stderr
    errors = script.with_suffix(".err")
    states = re.findall(r"SQLSTATE (\w{5})\)", errors.read_text("utf-8")) if errors.exists() else []
    assert re.findall(r"ERROR:  (\w{5})$", run.stderr, re.MULTILINE) == states

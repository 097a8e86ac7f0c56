"""Each golden/**/NAME.sql must print exactly NAME.out, and NAME.err on standard error.

The last line of NAME.err gives the exit status, unless that is 0. So a script with no NAME.err
must succeed and print nothing there. The flags are -qAt unless the first line is `-- flags: ...`.
"""

import re
import shlex
from pathlib import Path

import pytest
from command_line import run_cli

GOLDEN = Path(__file__).parent / "golden"
SCRIPTS = sorted(GOLDEN.rglob("*.sql"))


def recorded(script, suffix):
    file = script.with_suffix(suffix)
    return file.read_text("utf-8") if file.exists() else ""


@pytest.mark.parametrize(
    "script", SCRIPTS, ids=lambda path: path.relative_to(GOLDEN).with_suffix("").as_posix()
)
def test_golden(script):
    header = re.match(r"-- flags:(.*)", script.read_text("utf-8"))
    flags = shlex.split(header[1]) if header else ["-qAt"]

    outcome = run_cli("--seed", "1", *flags, "-f", script.name, folder=script.parent)

    status = f"[exit status {outcome.status}]\n" if outcome.status != 0 else ""
    assert outcome.stderr + status == recorded(script, ".err")
    assert outcome.stdout == recorded(script, ".out")


def test_every_recording_has_its_script():
    recordings = [*GOLDEN.rglob("*.out"), *GOLDEN.rglob("*.err")]
    assert {each.with_suffix(".sql") for each in recordings} == set(SCRIPTS)

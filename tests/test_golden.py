"""Each golden/**/NAME.sql must print NAME.out, and NAME.err on standard error if there is one.

The flags are -qAt unless the first line is `-- flags: ...`. Expected output may say `PID N` for
any PID.
"""

import re
import shlex
from pathlib import Path

import pytest
from command_line import run_cli

GOLDEN = Path(__file__).parent / "golden"
SCRIPTS = sorted(GOLDEN.rglob("*.sql"))


def assert_matches(actual, expected_file):
    expected = expected_file.read_text("utf-8")
    if "PID N" in expected:
        actual = re.sub(r"PID \d+", "PID N", actual)
        expected = re.sub(r"PID \d+", "PID N", expected)
    assert actual == expected


@pytest.mark.parametrize(
    "script", SCRIPTS, ids=lambda path: path.relative_to(GOLDEN).with_suffix("").as_posix()
)
def test_golden(script):
    header = re.match(r"-- flags:(.*)", script.read_text("utf-8"))
    flags = shlex.split(header[1]) if header else ["-qAt"]

    outcome = run_cli("--seed", "1", *flags, "-f", script.name, folder=script.parent)

    print(outcome.stderr)  # pytest shows this if the test fails
    assert "internal error" not in outcome.stderr
    assert_matches(outcome.stdout, script.with_suffix(".out"))
    if script.with_suffix(".err").exists():
        assert_matches(outcome.stderr, script.with_suffix(".err"))
    assert outcome.status in (0, 3)

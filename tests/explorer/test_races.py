"""Each races/NAME.sql must give exactly the outcomes in NAME.json, which are model-derived."""

import json
import re
from pathlib import Path

import pytest
from command_line import run_cli

CASES = sorted((Path(__file__).parent / "races").glob("*.sql"))


def without_pids(text):
    return re.sub(r"PID \w+", "PID", text.strip())


def comparable(outcome):
    printed = {name: without_pids(text) for name, text in outcome["output"].items() if text}
    return sorted(printed.items()), sorted(outcome["errors"])


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_every_outcome_is_found_and_can_be_replayed(case, tmp_path):
    header = re.match(r"-- flags:(.*)", case.read_text("utf-8"))
    flags = header[1].split() if header else []
    expected = json.loads(case.with_suffix(".json").read_text("utf-8"))

    search = run_cli("-qAt", "--explore", *flags, "--report", tmp_path / "report.json", case)

    report = json.loads((tmp_path / "report.json").read_text("utf-8"))
    assert report["complete"]
    assert report["runs"] <= expected.get("max_runs", 500)
    found = report["outcomes"]
    assert sorted(map(comparable, found)) == sorted(map(comparable, expected["outcomes"]))
    assert search.status == (3 if any(each["errors"] for each in found) else 0)
    for outcome in found:
        replay = run_cli("-qAt", "--replay", outcome["replay"], case)
        own_lines = [line for line in replay.stdout.splitlines(True) if not line.startswith("[")]
        assert "".join(own_lines) == outcome["output"].get("main", "")
        assert replay.status == (3 if outcome["errors"] else 0)


@pytest.mark.parametrize(
    ("case", "statements", "fix"),
    [
        ("lost-update", ["SELECT @n = n", "UPDATE counter"], "This is a lost update"),
        ("two-groups", ["SELECT @replies", "UPDATE job"], "WITH RELATED_CONVERSATION"),
        ("check-then-insert", ["IF EXISTS", "INSERT customer"], "WITH (UPDLOCK, HOLDLOCK)"),
        ("deadlock", ["WHERE id = 1", "WHERE id = 2"], "This is a deadlock"),
        ("look-then-listen", ["COMMIT", "LISTEN jobs"], "LISTEN first"),
    ],
)
def test_the_race_and_its_fix_are_named(case, statements, fix):
    report = " ".join(run_cli("-q", "--explore", CASES[0].with_stem(case)).stdout.split())
    first, second = map(re.escape, statements)
    named = rf'The race \(\*\): first "[^"]*{first}[^"]*" \([^)]*\), and then "[^"]*{second}'
    assert re.search(named, report), report
    assert fix in report

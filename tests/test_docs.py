"""Every ```sql or ```python block in the docs is run. A ```text block next is its output.

A Python block that defines tests is run by pytest. Beside it are the page's SQL blocks that open
with a file name, such as `-- orders.sql`.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import run_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sql|python)\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.S | re.M)
NAMED_SCRIPT = re.compile(r"^```sql\n(-- (\w+\.sql)\n.*?)^```", re.S | re.M)


def examples(language):
    for page in PAGES:
        text = page.read_text("utf-8")
        for found in EXAMPLE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            if found[1] == language:
                yield pytest.param(page, found[2], found[3], id=f"{page.name}:{line}")


def visible(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.parametrize(("page", "script", "output"), list(examples("sql")))
def test_example(page, script, output):
    outcome = run_cli("-q", "--seed", "1", stdin=script)
    assert "internal error" not in outcome.stderr
    if output is None:
        assert outcome.status == 0, outcome.stderr
    else:
        assert visible(outcome.stdout) == visible(output), outcome.stderr


@pytest.mark.parametrize(("page", "program", "output"), list(examples("python")))
def test_python_example(page, program, output, tmp_path):
    for script, name in NAMED_SCRIPT.findall(page.read_text("utf-8")):
        (tmp_path / name).write_text(script, "utf-8")
    (tmp_path / "example.py").write_text(program, "utf-8")
    runner = ["-m", "pytest"] if "def test_" in program else []
    command = [sys.executable, *runner, "example.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stdout + run.stderr
    if output is not None:
        assert visible(run.stdout) == visible(output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

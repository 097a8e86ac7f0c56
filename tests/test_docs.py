"""Every ```sql block in the docs is a script. A ```text block straight after it is its output."""

import re
from pathlib import Path

import pytest
from command_line import run_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```sql\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def examples():
    for page in PAGES:
        text = page.read_text("utf-8")
        for found in EXAMPLE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            yield pytest.param(found[1], found[2], id=f"{page.name}:{line}")


def visible(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.parametrize(("script", "output"), list(examples()))
def test_example(script, output):
    outcome = run_cli("-q", "--seed", "1", stdin=script)
    assert "internal error" not in outcome.stderr
    if output is None:
        assert outcome.status == 0, outcome.stderr
    else:
        assert visible(outcome.stdout) == visible(output), outcome.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

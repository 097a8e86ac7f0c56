"""Every ```sql or ```python block in the docs is run. A ```text block next is its output.

A Python block that defines tests is run by pytest. Beside it are the page's SQL blocks that open
with a file name, such as `-- orders.sql`. A ```console block that shows `$ dialogsql -q ...` or
`$ dialogsql --exercise ...` with its output is run too. There `[...]` stands for any lines.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import run_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sql|python)\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.S | re.M)
NAMED_SCRIPT = re.compile(r"^```sql\n(-- (\w+\.sql)\n.*?)^```", re.S | re.M)
COMMAND = re.compile(
    r"^```console\n\$ dialogsql ((?:-q|--exercise)[^\n]*)\n([^$`].*?)^```", re.S | re.M
)


def examples(language):
    for page in PAGES:
        text = page.read_text("utf-8")
        for found in EXAMPLE.finditer(text):
            line = text.count("\n", 0, found.start()) + 1
            if found[1] == language:
                yield pytest.param(page, found[2], found[3], id=f"{page.name}:{line}")


def commands():
    for page in PAGES:
        for number, found in enumerate(COMMAND.finditer(page.read_text("utf-8")), 1):
            yield pytest.param(page, found[1], found[2], id=f"{page.name}-{number}")


def visible(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.parametrize(("page", "script", "output"), list(examples("sql")))
def test_example(page, script, output):
    outcome = run_cli("-q", "--seed", "1", stdin=script)
    assert outcome.status == 0, outcome.stderr
    assert not re.search("ERROR:|WARNING:", outcome.stderr), outcome.stderr
    if output is not None:
        assert visible(outcome.stdout) == visible(output), outcome.stderr


@pytest.mark.parametrize(("page", "program", "output"), list(examples("python")))
def test_python_example(page, program, output, tmp_path):
    for script, name in NAMED_SCRIPT.findall(page.read_text("utf-8")):
        (tmp_path / name).write_text(script, "utf-8")
    (tmp_path / "example.py").write_text(program, "utf-8")
    runner = ["-m", "pytest"] if "def test_" in program else []
    command = [sys.executable, *runner, "example.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout + run.stderr
    if output is not None:
        assert visible(run.stdout) == visible(output)


@pytest.mark.parametrize(("page", "command", "output"), list(commands()))
def test_command_example(page, command, output, tmp_path):
    for script, name in NAMED_SCRIPT.findall(page.read_text("utf-8")):
        (tmp_path / name).write_text(script, "utf-8")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    outcome = run_cli(*shlex.split(command), folder=tmp_path)
    pattern = re.escape("\n".join(visible(output))).replace(re.escape("[...]"), "(?s:.*)")
    assert re.fullmatch(pattern, "\n".join(visible(outcome.stdout))), outcome.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_is_missed(page):
    """A block that is indented or spelt otherwise would silently go unrun."""
    text = page.read_text("utf-8")
    assert len(EXAMPLE.findall(text)) == len(re.findall(r"(?i)``` *(t?sql|py)", text))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_table_of_flags_has_every_flag_and_no_other():
    flag = re.compile(r"(?<![\w-])--?[\w?][\w-]*")
    rows = re.findall(r"^\| (`.*?) \| ", (ROOT / "docs/running.md").read_text("utf-8"), re.M)
    usages = re.findall(r"^  (-.*?)(?:  |$)", run_cli("--help").stdout, re.M)
    assert len(usages) > 40
    assert set(flag.findall(" ".join(rows))) == set(flag.findall(" ".join(usages)))

"""Each lesson and example prints what its .out file holds, when run with `-q --seed 1`."""

import re
from pathlib import Path

import pytest
from command_line import run_cli
from trace_kit import without_listing

from dialogsql.repl.lessons import all_lessons

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
EXAMPLES = sorted((ROOT / "scripts").glob("*.sql"))

each_lesson = pytest.mark.parametrize("lesson", all_lessons(), ids=lambda lesson: lesson.name)


def expected(folder, script):
    return (HERE / folder / f"{script.stem}.out").read_text("utf-8")


@each_lesson
def test_a_lesson_is_an_ordinary_script(lesson):
    outcome = run_cli("-q", "--seed", "1", lesson.path)
    assert outcome.status == 0, outcome.stderr
    assert outcome.stdout == expected("lessons", lesson.path)


@each_lesson
def test_in_steps_it_shows_every_line_and_does_the_same(lesson):
    outcome = run_cli("-q", "--lesson", lesson.name)

    assert outcome.status == 0, outcome.stderr
    listed = re.findall(r"^ *\d+ │ (.+)", outcome.stdout, re.M)
    assert listed == [line for line in lesson.path.read_text("utf-8").splitlines() if line]
    assert without_listing(outcome.stdout) == expected("lessons", lesson.path)


def test_the_list_has_every_file_in_order():
    rows = re.findall(r"^ *(\d+) +(\S+) +(.+)", run_cli("--lesson").stdout, re.M)
    files = list((ROOT / "repl/lessons").glob("*.sql"))
    assert [int(row[0]) for row in rows] == list(range(1, len(files) + 1))
    assert rows[3] == ("4", "timers", "Timers: a message to yourself, for when no answer comes")


@pytest.mark.parametrize("name", ["4", "04", "timers", "Timer", "04-timers.sql"])
def test_ways_to_name_a_lesson(name):
    assert "-- Timers: a message to yourself" in run_cli("--lesson", name).stdout


def test_an_unknown_lesson():
    outcome = run_cli("--lesson", "tiemrs")
    assert outcome.status == 1
    assert "Did you mean timers?" in outcome.stderr


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_draws_no_warning_or_hint(script):
    assert run_cli("-q", "--seed", "1", script) == (0, expected("examples", script), "")


def test_the_picture_in_the_readme_is_what_hello_draws(tmp_path):
    run_cli("--seed", "1", ROOT / "scripts/hello.sql", "--diagram", tmp_path / "hello.svg")
    committed = (ROOT / "docs/images/hello.svg").read_text("utf-8")
    redraw = "dialogsql --seed 1 scripts/hello.sql --diagram docs/images/hello.svg"
    assert (tmp_path / "hello.svg").read_text("utf-8") == committed, redraw

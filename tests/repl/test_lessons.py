"""Each lesson and example prints what its .out file holds, when run with `-q --seed 1`."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from command_line import run_cli
from trace_kit import without_listing

import dialogsql
from dialogsql.repl.lessons import LESSONS
from dialogsql.repl.main import main

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
EXAMPLES = sorted((ROOT / "scripts").glob("*.sql"))

each_lesson = pytest.mark.parametrize("lesson", LESSONS.items(), ids=lambda lesson: lesson.name)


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
    assert sorted(listed) == sorted(filter(None, lesson.path.read_text("utf-8").splitlines()))
    steps = re.findall(r"^step (\d+) of (\d+)", outcome.stdout, re.M)
    assert steps == [(str(number), str(len(steps))) for number in range(1, len(steps) + 1)]
    assert str(lesson.path.parent) not in outcome.stdout + outcome.stderr
    assert without_listing(outcome.stdout) == expected("lessons", lesson.path)


class Screen(io.StringIO):
    encoding = "utf-8"

    def isatty(self):
        return True


def on_a_terminal(lesson, columns, monkeypatch):
    screen = Screen()
    for name, value in {"COLUMNS": columns, "LINES": 24, "NO_COLOR": 1}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr("sys.stdin", io.StringIO())
    with redirect_stdout(screen), redirect_stderr(screen):
        assert main(["-X", "--lesson", lesson.name]) == 0
    return screen.getvalue()


@each_lesson
def test_at_eighty_columns_no_word_is_broken(lesson, monkeypatch):
    narrow, wide = (on_a_terminal(lesson, columns, monkeypatch) for columns in (80, 400))
    assert [line for line in narrow.splitlines() if len(line) > 80] == []
    assert set(re.findall(r"\w+", narrow)) == set(re.findall(r"\w+", wide))
    assert not re.search(r"(?m)^ +│ .*\n *\d+ │", narrow.partition("\\diagram")[0])


# What `main` may print in the lessons that are about losing an update.
ENDINGS = {"race": {"8\n8\n", "9\n8\n"}, "group-locks": {"11\n100\n"}}


@each_lesson
def test_no_order_of_a_lesson_gives_an_error(lesson):
    found = dialogsql.explore(lesson.path)
    found.assert_safe()
    if lesson.name in ENDINGS:
        assert {each.output["main"] for each in found} == ENDINGS[lesson.name]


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


@pytest.mark.parametrize("picture", sorted(ROOT.glob("docs/images/*.svg")), ids=lambda p: p.stem)
def test_a_picture_in_the_manual_is_what_its_script_draws(picture, tmp_path):
    (script,) = [
        *ROOT.glob(f"scripts/{picture.stem}.sql"),
        *ROOT.glob(f"repl/lessons/??-{picture.stem}.sql"),
    ]
    run_cli("--seed", "1", script, "--diagram", tmp_path / picture.name)
    redraw = f"dialogsql --seed 1 {script} --diagram {picture}"
    assert (tmp_path / picture.name).read_text("utf-8") == picture.read_text("utf-8"), redraw

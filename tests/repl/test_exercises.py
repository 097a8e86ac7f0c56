"""Each exercise passes its solution, and refuses the answers in wrong_answers/NAME.sql.

Those follow one another, each under a line `-- refused: WORDS` with words of the expected mark.
"""

import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import run_cli

from dialogsql.engine.instance import Config
from dialogsql.repl.exercises import EXERCISES, marker, marking
from dialogsql.repl.exercises.format import Part, read_exercise

WRONG = Path(__file__).parent / "wrong_answers"
SEND = """DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE Shop TO SERVICE 'Warehouse' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('tea');
"""
OWN = """-- Put a 2 in the table.
CREATE TABLE t (n int);
--> answer
--> end of answer
GO
IF NOT EXISTS (SELECT * FROM t WHERE n = 2) THROW 50000, 'there is no 2', 1;
"""

each_exercise = pytest.mark.parametrize("item", EXERCISES.items(), ids=lambda item: item.name)


def mark(name, answer=None):
    """With no answer, the one that the exercise is handed out with."""
    path = EXERCISES.find(name).path
    exercise = read_exercise(path.read_text("utf-8"), path.name)
    answers = exercise.answers if answer is None else [Part(answer, 1)]
    found = marking.mark(exercise, answers, Config())
    return " ".join([*found.problems, *found.advice])


def wrong_answers():
    for item in EXERCISES.items():
        text = (WRONG / f"{item.name}.sql").read_text("utf-8")
        _, *parts = re.split(r"(?m)^-- refused: (.*)\n", text)
        for number, (words, answer) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
            yield pytest.param(item.name, answer, words, id=f"{item.name}-{number}")


@each_exercise
def test_the_solution_passes_and_what_is_handed_out_does_not(item):
    assert mark(item.name, run_cli("--exercise", item.name, "--solution").stdout) == ""
    assert mark(item.name) != ""


@pytest.mark.parametrize(("name", "answer", "words"), list(wrong_answers()))
def test_a_plausible_wrong_answer_is_refused(name, answer, words):
    assert words in mark(name, answer)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("PRINT 1;\n\\q", "Line 2 of your answer uses \\q"),
        ("PRINT 1; \\if false", "uses \\if"),
        (":exit", "uses :exit"),
        ("\\set ON_ERROR_STOP 1", "uses \\set"),
        ("\\o stolen.txt", "uses \\o"),
        ("\\i secret.sql", "uses \\i"),
        ("\\copy (SELECT 1) TO stolen.txt", "uses \\copy"),
        ("\\diagram stolen.txt", "uses \\diagram"),
        ("RETURN;", "No message was sent"),
        ("PRINT 1; /*", "Line 1 of your answer fails"),
        ("PRINT 'open", "Line 1 of your answer fails"),
        ("CREATE PROCEDURE swallows AS PRINT 1;", "No message was sent"),
        ("SET NOEXEC ON;", "Line 1 of your answer fails"),
        ("RAISERROR('bye', 20, 1) WITH LOG;", "Line 1 of your answer fails"),
        ("USE tempdb; CREATE TABLE warehouse_q (n int);", "No message was sent"),
        ("WHILE 1 = 1 CONTINUE;", "still running"),
        ("again: BEGIN TRY PRINT 1 END TRY BEGIN CATCH END CATCH GOTO again;", "still running"),
        ("PRINT 1\nGO 999999999", "still running"),
        ("WAITFOR (RECEIVE * FROM shop_q);", "would wait for ever"),
    ],
)
def test_an_answer_cannot_escape_the_checks(answer, words, tmp_path, monkeypatch):
    monkeypatch.setattr(marking, "MAX_STATEMENTS", 300)
    monkeypatch.chdir(tmp_path)
    assert words in mark("first-message", answer)
    assert list(tmp_path.iterdir()) == []


def test_from_copying_an_exercise_out_to_passing_it(tmp_path):
    assert "Wrote first-message.sql" in run_cli("--exercise", "1", folder=tmp_path).stdout
    copy = tmp_path / "first-message.sql"
    handed_out = copy.read_text("utf-8")
    assert "is there already" in run_cli("--exercise", "1", folder=tmp_path).stderr

    copy.write_text(handed_out.partition("--> end of answer")[0] + "--> end of answer")
    without_checks = run_cli("--exercise", copy.name, folder=tmp_path)
    assert without_checks == (3, f"{copy.name} does not pass yet.\n- No message was sent.\n", "")

    copy.write_text(handed_out.replace("DECLARE @dialog uniqueidentifier;", SEND), "utf-16")
    assert run_cli(copy.name, folder=tmp_path).status == 0
    passing = run_cli("--exercise", copy.name, folder=tmp_path)
    assert passing == (0, f"{copy.name} passes every check.\n", "")


def test_a_class_of_a_hundred(tmp_path):
    odd = {
        "=1+1.sql": ("THROW 50000, '<b>&\x01', 1;", "fails with error 50000: <b>&\\x01."),
        "endless.sql": ("WHILE 1 = 1 CONTINUE;", "Is there a loop without an end?"),
        "quits.sql": ("\\q", "which an answer may not."),
        "unclosed.sql": ("--> answer\n" + SEND, 'has no line "--> end of answer".'),
        "unreadable.sql": ("\0\0\0", "text."),
    }
    usual = {f"{n:02}.sql": (SEND, "") if n % 3 else ("PRINT 1", "was sent.") for n in range(95)}
    (folder := tmp_path / "class").mkdir()
    for name, (text, _) in (odd | usual).items():
        (folder / name).write_text(text)

    outcome = run_cli("--exercise", "first-message", folder, "--report", tmp_path / "marks.csv")

    assert outcome.status == 3
    assert "(63 of 100 pass)" in outcome.stdout
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {name: rest for name, *rest in list(csv.reader(file))[1:]}
    rows["=1+1.sql"] = rows.pop("'=1+1.sql")
    assert rows.keys() == (odd | usual).keys()
    for name, (_, ending) in (odd | usual).items():
        assert rows[name][0] == ("fail" if ending else "pass"), name
        assert rows[name][1].endswith(ending), name


def test_a_teachers_own_exercise_and_junit(tmp_path):
    files = {
        "own.sql": OWN,
        "a & b.sql": "THROW 50000, '</failure>\x01', 1;",
        "good.sql": OWN.replace("answer\n--> end", "answer\nINSERT t VALUES (2);\n--> end"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    run_cli("--exercise", "own.sql", ".", "--report", "marks.xml", folder=tmp_path)

    (suite,) = ElementTree.parse(tmp_path / "marks.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    bad, good = suite
    assert (bad.get("name"), good.get("name"), len(good)) == ("a & b.sql", "good.sql", 0)
    assert "</failure>\\x01" in bad.find("failure").text


def test_an_answer_that_no_count_of_statements_stops_runs_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(marker, "MAX_SECONDS", 0.5)
    series = "generate_series(1, 100000)"
    (tmp_path / "slow.sql").write_text(f"SELECT COUNT(*) FROM {series} a, {series} b, {series} c;")
    assert "after 0.5 seconds" in run_cli("--exercise", "1", tmp_path / "slow.sql").stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("PRINT 1;", "has no place for an answer"),
        ("--> answer\n--> end of answer\n", "has no checks"),
        ("--> anser\n" + OWN, "own.sql:1: this is no marker"),
        ("--> end of answer\n" + OWN, '"--> answer" is missing'),
        ("--> explore: fire\n" + OWN, 'there is no fault "fire"'),
        ("--> exercise 2: new\n" + OWN, "needs a newer dialogsql"),
    ],
)
def test_a_mistake_in_an_exercise_is_named(text, complaint, tmp_path):
    (tmp_path / "own.sql").write_text(text)
    outcome = run_cli("--exercise", "own.sql", folder=tmp_path)
    assert outcome.status == 1
    assert complaint in outcome.stderr


def test_a_students_file_is_never_taken_for_the_exercise(tmp_path):
    without_checks = "--> exercise: first-message\n--> answer\nPRINT 1\n--> end of answer\nPRINT 2"
    for name in ("a.sql", "b.sql"):
        (tmp_path / name).write_text(without_checks)

    as_a_glob = run_cli("--exercise", "a.sql", "b.sql", folder=tmp_path)

    assert (as_a_glob.status, as_a_glob.stdout) == (1, "")
    assert "dialogsql --exercise first-message FOLDER" in as_a_glob.stderr
    assert "Name the exercise first" in run_cli("--exercise", tmp_path).stderr


def test_a_file_that_is_passed_over_is_named(tmp_path):
    for name in ("a.sql", "b.sql.txt"):
        (tmp_path / name).write_text(SEND)
    assert "b.sql.txt is not marked" in run_cli("--exercise", "1", tmp_path).stderr

"""What a search says of itself, and the scripts that it must cope with."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import run_cli

import dialogsql
from dialogsql.explorer import search

SCRIPTS = Path(__file__).parents[2] / "scripts"
LOST_UPDATE = Path(__file__).parent / "races" / "lost-update.sql"
COUNTER = "CREATE TABLE c (n int); INSERT c VALUES (0);\n"


def appenders(names, times):
    """Every order gives another number."""
    texts = (
        f"\\session {name}\n" + f"UPDATE c SET n = n * 10 + {digit};\n" * times
        for digit, name in enumerate(names, 1)
    )
    return COUNTER.replace("int", "bigint") + "".join(texts) + "\\session main\nSELECT n FROM c;"


def printed(exploration, session="main"):
    return sorted(each.output.get(session, "").strip() for each in exploration)


def test_a_search_that_is_cut_never_says_safe():
    outcome = run_cli("--explore", "--max-runs", "2", stdin=appenders("ab", 2).split("SELECT")[0])
    assert outcome.status == 4
    assert "The search was cut after 2 runs" in outcome.stdout
    assert "safe" not in outcome.stdout.lower()


def test_a_run_that_never_ends_cuts_the_search(monkeypatch):
    monkeypatch.setattr("dialogsql.explorer.conductor.MAX_STEPS_IN_PHASE", 200)
    found = dialogsql.explore(COUNTER + "\\session a\nWHILE 1 = 1 UPDATE c SET n += 1;")
    assert (found.complete, found.safe) == (False, False)
    assert "a was still running at line 3" in " ".join(str(found).split())


def test_reading_a_table_and_then_locking_it_can_deadlock():
    text = "BEGIN; SELECT count(*) FROM c; LOCK TABLE c; COMMIT;"
    found = dialogsql.explore(f"{COUNTER}\\session a\n{text}\n\\session b\n{text}")
    assert sorted(list(each.errors) for each in found) == [[], [1205]]


def test_a_loop_that_polls_is_searched_to_the_end():
    found = dialogsql.explore(
        COUNTER
        + "\\session a\nWHILE NOT EXISTS (SELECT * FROM c WHERE n > 0) CONTINUE; SELECT n FROM c;\n"
        + "\\session b\nUPDATE c SET n = 1; UPDATE c SET n = 2;"
    )
    assert found.safe
    assert printed(found, "a") == ["1", "2"]


@pytest.mark.parametrize(
    "wait", ["WAITFOR (RECEIVE * FROM q)", "WHILE NOT EXISTS (SELECT * FROM q) CONTINUE"]
)
def test_a_wait_that_nothing_can_end_is_an_error(wait, monkeypatch):
    monkeypatch.setattr("dialogsql.explorer.conductor.MAX_FRUITLESS_JUMPS", 5)
    found = dialogsql.explore(f"CREATE QUEUE q;\n\\session a\n{wait};")
    assert found.complete
    assert [len(each.errors) for each in found] == [1]
    assert "would wait for ever" in str(found)


def test_each_session_has_shell_variables_of_its_own():
    reader = "SELECT n FROM c \\gset\nUPDATE c SET n = :n + 1;\n"
    script = f"{COUNTER}\\session a\n{reader}\\session b\n{reader}\\session main\nSELECT n FROM c;"
    assert printed(dialogsql.explore(script)) == ["1", "2"]


def test_a_switch_can_come_inside_a_trigger():
    script = f"""{COUNTER}CREATE TABLE t (n int);
        GO
        CREATE TRIGGER counts ON t AFTER INSERT AS
            DECLARE @n int = (SELECT n FROM c);
            UPDATE c SET n = @n + 1;
        GO
        \\session a
        INSERT t VALUES (1);
        \\session b
        INSERT t VALUES (2);
        \\session main
        SELECT n FROM c;"""
    assert printed(dialogsql.explore(script)) == ["1", "2"]


def test_generated_values_do_not_make_outcomes_differ():
    script = "\\session a\nPRINT NEWID();\n\\session b\nPRINT NEWID(); PRINT GETDATE();"
    assert len(dialogsql.explore(script)) == 1


def test_the_number_of_workers_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_SECONDS_ALONE", 0)
    reports = []
    for workers in (1, 2):
        file = tmp_path / f"{workers}.json"
        flags = ["--explore", "--max-runs", 70, "--workers", workers, "--report", file]
        reports.append((run_cli(*flags, stdin=appenders("abc", 2)).stdout, file.read_text()))
    assert reports[0] == reports[1]
    assert len(json.loads(reports[0][1])["outcomes"]) > 40


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_keeps_what_was_found(tmp_path):
    (tmp_path / "big.sql").write_text(appenders("abcd", 4))
    program = (
        "import sys; from dialogsql.repl import exploring, main\n"
        "exploring._SECONDS_BETWEEN_LINES = 0\n"
        "sys.exit(main.main(['-q', '--explore', '--report', 'found.json', 'big.sql']))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, **pipes) as child:
        assert child.stderr.readline().startswith("Exploring: ")
        child.send_signal(signal.SIGINT)
        report, remarks = child.communicate(timeout=60)
    assert child.returncode == 4, remarks
    assert "it was interrupted" in report
    found = json.loads((tmp_path / "found.json").read_text())
    assert not found["complete"]
    assert found["outcomes"]


def test_a_token_is_only_for_its_own_text(tmp_path):
    (tmp_path / "part.sql").write_text(LOST_UPDATE.read_text())
    (tmp_path / "whole.sql").write_text("\\ir part.sql\n")
    (token,) = [
        each.replay
        for each in dialogsql.explore(tmp_path / "whole.sql")
        if each.output["main"] == "1\n"
    ]
    assert run_cli("-qAt", "--replay", token, tmp_path / "whole.sql") == (0, "1\n", "")

    (tmp_path / "part.sql").write_text(LOST_UPDATE.read_text().replace("+ 1", "+ 2"))
    outcome = run_cli("--replay", token, tmp_path / "whole.sql")
    assert outcome.status == 1
    assert "this token is for another script" in outcome.stderr


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--replay", "nonsense"], "is not a replay token"),
        (["--replay", "2.00000000"], "another version"),
        (["--faults", "crash"], "--faults needs --explore"),
        (["--explore", "--faults", "fire"], 'there is no fault "fire"'),
        (["--explore", "--report", "nowhere/r.json"], "there is no folder"),
        (["--explore", "-c", "\\reset"], "cannot be used in a script that is explored"),
    ],
)
def test_bad_usage_is_named(flags, complaint):
    outcome = run_cli(*flags, LOST_UPDATE)
    assert outcome.status == 1
    assert complaint in outcome.stderr


def test_a_failed_assertion_shows_the_order_and_how_to_replay_it():
    found = dialogsql.explore(SCRIPTS / "orders_broken.sql", faults="slow")
    with pytest.raises(AssertionError) as failure:
        found.assert_safe()
    assert "the customer was charged for a canceled order" in str(failure.value)
    assert "... the next deadline comes ..." in str(failure.value)
    assert f"dialogsql --replay {found[1].replay}" in str(failure.value)


def test_the_fixed_example_is_safe():
    found = dialogsql.explore(SCRIPTS / "orders_fixed.sql", faults="slow")
    found.assert_safe()
    assert printed(found) == ["1|canceled|0", "1|paid|1"]


def test_a_check_on_the_order_of_events_makes_that_order_matter():
    script = "\\session a\nNOTIFY x;\n\\session b\nNOTIFY y;\n\\session main\n"
    first = "SELECT TOP (1) channel FROM dialogsql.events ORDER BY event_number;"
    assert printed(dialogsql.explore(script + first)) == ["x", "y"]
    assert dialogsql.explore(script + "SELECT COUNT(*) FROM dialogsql.events;").runs == 1


def test_two_checks_with_one_number_are_two_outcomes():
    found = dialogsql.explore(r"""
        CREATE TABLE t (n int);
        \session a
        INSERT t VALUES (1);
        \session b
        IF EXISTS (SELECT * FROM t) THROW 50000, 'too late', 1;
        THROW 50000, 'too early', 1;
    """)
    assert [each.errors for each in found] == [[50000], [50000]]
    assert "error 50000 (too late)" in str(found)
    assert "error 50000 (too early)" in str(found)


def test_a_check_and_then_an_update_of_one_row_is_a_lost_update():
    book = """IF EXISTS (SELECT * FROM seats WHERE id = 1 AND owner IS NULL)
        BEGIN UPDATE seats SET owner = @@SPID WHERE id = 1; INSERT tickets VALUES (1); END"""
    found = dialogsql.explore(rf"""
        CREATE TABLE seats (id int PRIMARY KEY, owner int); CREATE TABLE tickets (n int);
        INSERT seats VALUES (1, NULL);
        \session a
        {book}
        \session b
        {book}
        \session main
        IF (SELECT COUNT(*) FROM tickets) > 1 THROW 50000, 'sold twice', 1;
    """)
    assert "This is a lost update" in str(found)

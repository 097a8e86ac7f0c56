from pathlib import Path

import pytest
from command_line import run_cli
from trace_kit import DIALOG, LOCK_WAIT, without_listing

import dialogsql


def stepped(folder, script, *flags):
    (folder / "talk.sql").write_text(script, "utf-8")
    return run_cli("-qAt", *flags, "--step", "talk.sql", folder=folder)


def test_each_step_is_shown_with_its_comment_before_it_runs(tmp_path):
    script = "-- One.\nPRINT 1\nGO\n\n/* Two. */\n\\echo 2\nPRINT 3; PRINT 4;\n-- The end.\n"
    assert stepped(tmp_path, script).stdout == (
        "\nstep 1 of 3\n1 │ -- One.\n2 │ PRINT 1\n3 │ GO\n1\n"
        "\nstep 2 of 3\n5 │ /* Two. */\n6 │ \\echo 2\n2\n"
        "\nstep 3 of 3\n7 │ PRINT 3; PRINT 4;\n3\n4\n"
        "\n8 │ -- The end.\n"
    )


@pytest.mark.parametrize(
    "script",
    [
        "PRINT 1;\nPRINT 2;\nGO 2\nPRINT 3;",
        "DECLARE @n int = 0;\nagain:\nSET @n += 1;\nIF @n < 3 GOTO again;\nPRINT @n;",
        "PRINT 1;\nIF 1 = 1 RETURN;\nPRINT 2;\nGO\nPRINT 3;",
        "PRINT 1;\nTHROW 50000, 'stop', 1;\nPRINT 2;\nGO\nPRINT 3;",
        "PRINT 1; THROW 50000, 'stop', 1;\nPRINT 2;\n\\echo 3",
        "SELECT 1 / 0;\nPRINT 2;",
        "BEGIN;\nSELECT * FROM missing;\nROLLBACK;\nPRINT 2;",
        "PRINT 1;\nSELECT FROM FROM;\nGO\nPRINT 3;",
        "PRINT 1;\nSELECT 5 AS n \\gset\nPRINT :n;",
        "\\set n 1\n\\if :n\nPRINT 'yes';\n\\else\nPRINT 'no';\n\\endif\n",
        "PRINT 1; \\echo 2 \\\\ PRINT 3;\nPRINT 4;",
        "DECLARE @n int = 1;\nGO\nPRINT @n;",
        "\\set ON_ERROR_STOP 1\nSELECT 1 / 0;\nPRINT 2;",
        LOCK_WAIT + "GO\nRECEIVE CAST(message_body AS varchar(9)) FROM bq;",
        LOCK_WAIT.replace("('second');", "('second');\nPRINT 'sent';\nGO\n-- Back.") + "GO\n",
        "WAITFOR DELAY '00:01';\nPRINT 1; \\session other\nPRINT 2;",
        "WAITFOR DELAY '00:01';\n\\why\nPRINT 1;\n\\session b\nPRINT 2;",
        "DECLARE @n int = 1;\nWAITFOR DELAY '00:01';\nPRINT @n;\nGO\n\\session b\n\\sleep 1h",
        "BEGIN TRAN;\nBEGIN TRY PRINT 1 + 'a' END TRY BEGIN CATCH END CATCH\nROLLBACK;",
        "WAITFOR DELAY '00:01';\nTHROW 50000, 'x', 1;\nPRINT 1;\n\\session b\nPRINT 2;",
        # What main does after its own wait is what ends the other's.
        DIALOG + "WAITFOR DELAY '00:01';\nSEND ON CONVERSATION @a;\n"
        "\\session b\nWAITFOR (RECEIVE 'came' FROM bq), TIMEOUT 90000;\nPRINT GETDATE();",
        "",
    ],
)
def test_a_file_does_in_steps_what_it_does_whole(tmp_path, script):
    in_steps = stepped(tmp_path, script)
    whole = run_cli("-qAt", "--seed", "1", "talk.sql", folder=tmp_path)
    assert without_listing(in_steps.stdout) == whole.stdout
    assert (in_steps.status, in_steps.stderr) == (whole.status, whole.stderr)


def test_the_statements_after_one_that_blocks_are_steps_of_their_own(tmp_path):
    script = LOCK_WAIT.replace("('second');", "('second');\nPRINT 'one';\nPRINT 'two';")
    assert stepped(tmp_path, script).stdout.endswith(
        "\nstep 10 of 12\n13 │ COMMIT;\n"
        "\nstep 11 of 12, in other\n10 │ PRINT 'one';\n[other] one\n"
        "\nstep 12 of 12, in other\n11 │ PRINT 'two';\n[other] two\n"
    )


def test_a_file_of_ones_own_can_be_a_lesson(tmp_path):
    (tmp_path / "mine.sql").write_text("PRINT 'mine';")
    assert run_cli("--lesson", "./mine.sql", folder=tmp_path).stdout.endswith("\nmine\n")
    assert "./gone.sql: No such file" in run_cli("--lesson", "./gone.sql", folder=tmp_path).stderr


def test_step_may_follow_its_file(tmp_path):
    (tmp_path / "talk.sql").write_text("PRINT 1;")
    assert "step 1 of 1" in run_cli(tmp_path / "talk.sql", "--step").stdout
    assert "--step needs a file" in run_cli("-c", "PRINT 1", "--step").stderr


def test_a_missing_file(tmp_path):
    outcome = run_cli("--step", "missing.sql", folder=tmp_path)
    assert outcome.status == 1
    assert "missing.sql" in outcome.stderr


@pytest.fixture
def start(tmp_path):
    from terminal import Terminal

    opened = []

    def start_terminal(*arguments, script=None):
        if script is not None:
            (tmp_path / "talk.sql").write_text(script, "utf-8")
            arguments = ("--step", "talk.sql", *arguments)
        opened.append(Terminal(tmp_path, *arguments))
        return opened[-1]

    yield start_terminal
    for terminal in opened:
        terminal.close()


def test_the_prompt_between_steps_shares_the_variables(start):
    terminal = start(script="-- Count.\nDECLARE @n int = 20;\nPRINT CONCAT('n is ', @n);\n")
    terminal.expect("step 1 of 2\n1 │ -- Count.\n2 │ DECLARE @n int = 20;")
    assert "\x1b[1;34mDECLARE" in terminal.raw
    assert "PRINT" not in terminal.text

    terminal.enter("", "SET @n += 1;", "SELECT 1 / 0;", "\\session aside", "")
    terminal.expect("^n is 21\n\nThat was the last step")
    terminal.enter("PRINT @n * 2;")
    terminal.expect("^42$")
    terminal.enter("\\q")
    assert terminal.exit_status() == 0


def test_a_step_may_stay_blocked_while_the_presenter_looks_around(start):
    terminal = start(script=LOCK_WAIT)
    terminal.enter(*[""] * 8)
    terminal.expect(r"NOTICE:  waiting for the lock")
    terminal.expect(r"│ \\session main")
    terminal.enter("\\session aside", "\\diagram")
    terminal.expect("waits for the lock on g1")
    terminal.enter("", "", "SELECT COUNT(*) * 111 FROM bq;")
    terminal.expect("222")


def test_ctrl_c_ends_the_step_and_not_the_talk(start):
    terminal = start(script=DIALOG + "WAITFOR (RECEIVE * FROM aq);\nPRINT 'go' + 'ne on';\n")
    terminal.enter(*[""] * 5)
    terminal.expect("NOTICE:  waiting for a message")
    terminal.type("\x03")
    terminal.expect("│ PRINT")
    terminal.enter("")
    terminal.expect("^gone on$")


def test_a_prompt_can_draw_with_no_flag(start):
    terminal = start()
    terminal.enter("LISTEN news; NOTIFY news, 'hi';", "\\diagram")
    terminal.expect("● hears news 'hi'")


def test_a_wait_moves_the_clock_no_further_than_it_must(start):
    script = DIALOG + (
        "BEGIN CONVERSATION TIMER (@a) TIMEOUT = 600;\nWAITFOR DELAY '00:01';\n"
        "PRINT CONCAT('minute ', DATEPART(minute, GETUTCDATE()), '.');\n"
    )
    terminal = start(script=script)
    terminal.enter(*[""] * 7)
    terminal.expect("That was the last step")
    assert "\nminute 1.\n" in terminal.text


def test_going_back_forgets_later_steps_and_what_was_typed(start, tmp_path):
    (tmp_path / "setup.sql").write_text("CREATE TABLE t (n int); PRINT 'set' + ' up';")
    script = "INSERT t VALUES (1);\nINSERT t VALUES (20);\nINSERT t VALUES (300);\n"
    terminal = start("setup.sql", script=script)
    terminal.enter("\\back")
    terminal.expect("this is the first step")
    terminal.enter("", "INSERT t VALUES (4000);", "", "")
    terminal.expect("That was the last step")
    terminal.enter("\\back 2", "PRINT CONCAT('sum ', (SELECT SUM(n) FROM t), '.');", "\\state")
    terminal.expect(r"\\back 2\n\nstep 2 of 3\n2 │ INSERT t VALUES \(20\);\n.*\nsum 1\.")
    terminal.expect("inserted: n = 1 +│ committed")
    assert terminal.text.count("set up") == 1


def test_a_replay_in_steps(start, tmp_path):
    race = Path(__file__).parents[1] / "explorer/races/lost-update.sql"
    (lost,) = [each for each in dialogsql.explore(race) if each.output["main"] == "1\n"]
    terminal = start("--replay", lost.replay, "--step", race)
    terminal.enter(*[""] * 5)
    terminal.expect("step 6 of 13, in b\n11 │ DECLARE")
    terminal.enter("DELETE counter;", "\\state", "\\back")
    terminal.expect("that could change the order")
    terminal.expect(r"(?s)a +│ in a transaction.*step 5 of 13, in a\n 7 │ SELECT")
    terminal.enter(*[""] * 9)
    terminal.expect(r"(?s)│ 1 │.*That was the last step")
    terminal.enter("")
    assert terminal.exit_status() == 0

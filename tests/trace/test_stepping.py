import pytest
from command_line import run_cli
from trace_kit import DIALOG, LOCK_WAIT, without_listing


def stepped(folder, script, *flags):
    (folder / "talk.sql").write_text(script, "utf-8")
    return run_cli("-qAt", *flags, "--step", "talk.sql", folder=folder)


def test_each_step_is_shown_with_its_comment_before_it_runs(tmp_path):
    script = "-- One.\nPRINT 1\nGO\n\n/* Two. */\n\\echo 2\nPRINT 3; PRINT 4;\n-- The end.\n"
    assert stepped(tmp_path, script).stdout == (
        "\n1 │ -- One.\n2 │ PRINT 1\n3 │ GO\n1\n"
        "\n5 │ /* Two. */\n6 │ \\echo 2\n2\n"
        "\n7 │ PRINT 3; PRINT 4;\n3\n4\n"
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
        "",
    ],
)
def test_a_file_does_in_steps_what_it_does_whole(tmp_path, script):
    in_steps = stepped(tmp_path, script)
    whole = run_cli("-qAt", "--seed", "1", "talk.sql", folder=tmp_path)
    assert without_listing(in_steps.stdout) == whole.stdout
    assert (in_steps.status, in_steps.stderr) == (whole.status, whole.stderr)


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
    terminal.expect("1 │ -- Count.\n2 │ DECLARE @n int = 20;")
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

"""The prompt, driven through a pseudo-terminal as a person would drive it."""

import re

import pytest
from terminal import CTRL_C, CTRL_D, CTRL_R, CTRL_Z, ESCAPE, RIGHT, UP, Terminal

DIALOG = (
    "CREATE QUEUE Inbox; CREATE SERVICE Desk ON QUEUE Inbox ([DEFAULT]);"
    "DECLARE @h uniqueidentifier;"
    "BEGIN DIALOG @h FROM SERVICE Desk TO SERVICE 'Desk' WITH ENCRYPTION = OFF;"
)
READY = "master=# "


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments, prompt=READY, **settings):
        started.append(Terminal(tmp_path, *arguments, **settings))
        if prompt:
            started[-1].expect_line(prompt)
        return started[-1]

    yield start
    for terminal in started:
        terminal.close()
        assert "Traceback" not in terminal.raw
        assert "internal error" not in terminal.raw


def test_the_banner_says_what_to_type_and_ctrl_d_quits(start):
    terminal = start()
    terminal.enter(re.search("Try this first: +(.*)", terminal.text)[1], "SELECT 1 / 0;")
    terminal.expect('Asynchronous notification "news" with payload "hello"')
    terminal.expect("ERROR:")
    terminal.expect_line(READY)
    terminal.type(CTRL_D)
    assert terminal.exit_status() == 0
    assert terminal.text.endswith("\\q")


def test_the_prompt_shows_what_is_open(start):
    terminal = start("-q")
    for line, prompt in [
        ("SELECT", "master-# "),
        ("('a;", "master'# "),
        ("b'", "master(# "),
        (") /* ;", "master*# "),
        ("*/ AS joined;", READY),
        ("BEGIN;", "master=*# "),
        ("SELECT 1 / 0;", "master=!# "),
        ("ROLLBACK;", READY),
        ("\\if false", "master@# "),
        ("\\endif", READY),
    ]:
        terminal.enter(line)
        terminal.expect_line(prompt)
    terminal.expect(r"joined[^$]*a;[^$]*b[^$]*\(1 row\)")


def test_history_keeps_whole_statements_between_runs(start):
    first = start("-q")
    first.enter("PRINT 40", "+ 2;", "PRINT 'other';", "\\q")
    assert first.exit_status() == 0

    second = start("-q")
    second.type("PRINT 'o")
    second.expect("PRINT 'other';")
    second.type(RIGHT + "\r")
    second.expect("^other$")
    second.type(CTRL_R + "40")
    second.expect("PRINT 40")
    second.type("\r\r")
    second.expect("^42$")
    second.expect_line(READY)
    second.type(UP)
    second.expect_line("master-# + 2;")


def test_a_corrupt_history_and_an_unwritable_one_stop_nothing(start, tmp_path):
    (tmp_path / ".dialogsql_history").write_bytes(bytes(range(256)) + b"\n+\xff\xfe\n")
    for environment in ({}, {"HOME": str(tmp_path / "missing")}):
        terminal = start("-q", environment=environment)
        terminal.enter("PRINT 6 * 7;")
        terminal.expect("^42$")


def test_tab_completes_a_queue_in_brackets(start):
    terminal = start("-qi", "-c", "CREATE QUEUE [Order Queue]")
    terminal.type("RECEIVE * FROM Ord\t")
    terminal.expect_line(READY + "RECEIVE * FROM [Order Queue]")
    terminal.enter(";")
    terminal.expect(r"\(0 rows\)")


def test_a_timer_fires_at_an_idle_prompt_and_the_typed_line_survives(start):
    terminal = start("-qi", "-c", DIALOG, "-c", "LISTEN bell;")
    terminal.enter(
        "BEGIN CONVERSATION TIMER (@h) TIMEOUT = 2;",
        "\\session reader",
        "WAITFOR (RECEIVE message_type_name FROM Inbox); NOTIFY bell; \\session main",
    )
    terminal.type("PRINT 'half")
    terminal.expect_line(READY + "PRINT 'half")
    terminal.expect(r"^\[reader\] .*DialogTimer")
    terminal.expect('^Asynchronous notification "bell"')
    terminal.expect_line(READY + "PRINT 'half")
    terminal.enter(" done';")
    terminal.expect("^half done$")


def test_an_activated_procedure_prints_at_an_idle_prompt(start):
    reader = "CREATE PROC ring AS RECEIVE * FROM Inbox; PRINT 'rang';"
    activation = (
        "ALTER QUEUE Inbox WITH ACTIVATION"
        " (STATUS = ON, PROCEDURE_NAME = ring, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);"
    )
    terminal = start("-qi", "-c", DIALOG, "-c", reader, "-c", activation)
    terminal.enter("BEGIN CONVERSATION TIMER (@h) TIMEOUT = 1;")
    terminal.expect(r"^\[Inbox reader\] rang$")
    terminal.expect_line(READY)


def test_the_clock_can_skip_at_the_prompt(start):
    terminal = start("-q", "--clock", "skip")
    terminal.enter("WAITFOR DELAY '10:00'; PRINT 6 * 7;")
    terminal.expect("^42$")


def test_one_person_plays_both_sides_of_a_lock_wait(start):
    terminal = start("-qi", "-c", "CREATE TABLE t (n int); INSERT t VALUES (1);")
    terminal.enter("BEGIN TRAN; UPDATE t SET n = 2;")
    terminal.expect(r"main \(PID 51\) \| transaction depth 1 \| \d locks?")
    terminal.enter("\\session other", "UPDATE t SET n = n * 21; SELECT n FROM t;")
    terminal.expect('waiting for the lock on .*, held by session "main"')
    terminal.type(CTRL_Z)
    terminal.expect_line("other@master=# ")
    terminal.enter("PRINT 1;")
    terminal.expect('session "other" is still busy')
    terminal.enter("\\session main")
    terminal.expect(r"main \(PID 51\).*waiting: other")
    terminal.enter("COMMIT;")
    terminal.expect(r"^\[other\] .* 42 ")


@pytest.mark.parametrize(
    "statement",
    [
        "WAITFOR (RECEIVE * FROM Inbox);",
        "WHILE @n = 0 SET @n = 0;",
        "WHILE 1 = 1 SET @n += 1;",
        "SELECT 1 \\watch 60",
    ],
)
def test_ctrl_c_cancels_the_statement_and_the_session_lives(start, statement):
    terminal = start("-qi", "-c", DIALOG, "-c", "DECLARE @n int = 0, @kept int = 42")
    terminal.enter(f"PRINT 'started'; {statement}")
    terminal.expect("^started$")
    terminal.type("PRINT @kept" + CTRL_C + ";\r")
    terminal.expect("^42$")
    assert ("canceled" in terminal.text) == ("watch" not in statement)


def test_the_prompt_answers_while_another_session_loops_for_ever(start):
    terminal = start("-q")
    terminal.enter(
        "\\session busy", "DECLARE @n bigint = 0; PRINT 'started'; WHILE 1 = 1 SET @n += 1;"
    )
    terminal.expect("^started$")
    terminal.type(CTRL_Z)
    terminal.enter("\\session main", "PRINT 6 * 7;", "\\cancel busy")
    terminal.expect("^42$")
    terminal.expect(r"^\[busy\] ERROR:  canceled")


def test_ctrl_c_clears_the_text_and_never_quits(start):
    terminal = start("-q")
    terminal.enter("PRINT 'never")
    terminal.expect_line("master'# ")
    terminal.type(CTRL_C + CTRL_C)
    terminal.enter("PRINT 6 * 7;")
    terminal.expect("^42$")


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_pasted_script_runs(start, is_marked):
    script = "CREATE PROC p AS\r\tPRINT 'a';\r\tPRINT 'b';\rGO\rEXEC p\rgo 2\rPRINT 'end';"
    terminal = start("-q")
    (terminal.paste if is_marked else terminal.type)(script)
    terminal.enter("")
    terminal.expect("^a\nb\na\nb\n(.*\n)?end$")


def test_the_toolbar_says_that_a_procedure_waits_for_go(start):
    terminal = start("-q")
    terminal.enter("CREATE PROCEDURE p AS PRINT 1;")
    terminal.expect("waiting for GO")


def test_a_late_else_is_explained_and_none_of_it_runs(start):
    terminal = start("-q")
    terminal.enter("IF 1 = 1 PRINT 'yes';", "ELSE BEGIN PRINT 1;", "PRINT 6 * 7;", "END;")
    terminal.expect("this ELSE did not run")
    assert "42" not in terminal.text


def test_results_fit_and_bodies_are_readable_and_harmless(start):
    send = "SEND ON CONVERSATION @h (N'<a><b>[bold]x</b></a>');"
    terminal = start("-qi", "-c", DIALOG + send, columns=60)
    terminal.enter("RECEIVE * FROM Inbox;", "SELECT E'\\x1b[2J' AS c; PRINT E'\\x07';")
    terminal.expect(r"message_body +│ <a> +│\n│ +│   <b>\[bold\]x</b>")
    terminal.expect(r"\\x1B\[2J[^$]*\\x07")
    assert "\x1b[2J" not in terminal.raw


def test_no_color_is_honoured(start):
    colour = r"\x1b\[[\d;]*\b3[1-7]\b[\d;]*m"
    for environment in ({}, {"NO_COLOR": "1"}):
        terminal = start("-q", environment=environment)
        terminal.enter("SELECT 'a', 1 / 0;")
        terminal.expect("ERROR")
        assert bool(re.search(colour, terminal.raw)) == (not environment)


def test_a_dumb_terminal_gets_no_escape_codes_and_still_hears_news(start):
    terminal = start("-q", environment={"TERM": "dumb"})
    terminal.enter("LISTEN news; SELECT 'a", "bx\x7f' AS joined;", "\\session other")
    terminal.expect(r"master'# b' AS joined;[^$]*\(1 row\)")
    terminal.enter("WAITFOR DELAY '00:00:01'; NOTIFY news;")
    terminal.type(CTRL_Z + "half")
    terminal.expect("Asynchronous notification")
    terminal.expect_line("other@master=# half")
    terminal.type(CTRL_C + CTRL_D)
    assert terminal.exit_status() == 0
    assert ESCAPE not in terminal.raw


@pytest.mark.parametrize("is_pasted", [False, True])
def test_a_function_in_dollar_quotes_runs_at_its_last_semicolon(start, is_pasted):
    terminal = start("-q")
    lines = [
        "CREATE FUNCTION twice(n int) RETURNS int AS $$",
        "BEGIN",
        "    RETURN n * 2;",
        "END;",
        "$$ LANGUAGE plpgsql;",
    ]
    if is_pasted:
        terminal.paste("\n".join(lines))
        terminal.enter("")
    else:
        terminal.enter(*lines)
    terminal.expect_line(READY)
    terminal.enter("SELECT twice(21);")
    terminal.expect(r"42[^$]*\(1 row\)")


def test_the_editor_and_the_pager(start, tmp_path):
    (tmp_path / "edited.sql").write_text("SELECT value FROM generate_series(1, 70);")
    programs = {"PSQL_EDITOR": "cp edited.sql", "PSQL_PAGER": "sed -n 's/.*(70 rows)/paged/p'"}
    terminal = start("-q", environment=programs)
    terminal.enter("\\e")
    terminal.expect("^paged$")
    terminal.enter("\\pset pager off", "\\g")
    terminal.expect(r"^\(70 rows\)$")


def test_the_rc_file_can_choose_vi_keys_and_a_prompt(start, tmp_path):
    (tmp_path / ".dialogsqlrc").write_text("\\keys vi\n\\set PROMPT1 '%s %p> '\n")
    terminal = start("-q", prompt="main 51> ")
    terminal.type("xPRINT 42;" + ESCAPE + "0x\r")
    terminal.expect("^42$")


def test_sleep_and_reset_at_the_prompt(start):
    terminal = start("-qi", "-c", DIALOG + "BEGIN CONVERSATION TIMER (@h) TIMEOUT = 3600;")
    terminal.enter("\\sleep 1h", "\\peek Inbox")
    terminal.expect("DialogTimer")
    terminal.enter("\\reset", "\\d", "WAITFOR DELAY '00:00:00.1'; PRINT 6 * 7;")
    terminal.expect("Did not find any relations")
    terminal.expect("^42$")


def test_a_slow_script_shows_progress_and_stops_at_ctrl_c(start, tmp_path):
    (tmp_path / "slow.sql").write_text("PRINT 1;\nWAITFOR DELAY '01:00';\nGO\nPRINT 'not reached';")
    terminal = start("--clock", "real", "slow.sql", prompt=None)
    terminal.expect(r"^\d+ s: slow.sql:2: waiting for")
    terminal.type(CTRL_C)
    assert terminal.exit_status() == 3
    assert "slow.sql:2: ERROR:  canceled" in terminal.text
    assert "not reached" not in terminal.text
    assert " s: " not in terminal.text


def test_a_step_is_folded_between_words_to_fit_the_terminal(start, tmp_path):
    (tmp_path / "talk.sql").write_text(f"-- {'conversation ' * 6}[red]\nPRINT 1;\n")
    terminal = start("--step", "talk.sql", columns=50)
    words = " conversation" * 3
    assert f"1 │ --{words}\n  │{words} [red]\n2 │ PRINT 1;" in terminal.text


def test_brackets_do_not_quote_in_postgresqls_dialect(start):
    terminal = start("-qAt", "--dialect", "postgres")
    terminal.enter("SELECT (ARRAY[40 + 2])[(ARRAY[1])[1]];")
    terminal.expect("42")

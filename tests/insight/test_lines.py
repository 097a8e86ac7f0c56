import re

import pytest
from trace_kit import DIALOG, LOCK_WAIT, SERVICES, run


def traced(script, *flags):
    """The lines of the trace, without their times or padding."""
    lines = re.findall(r"^\d\d:\d\d:\d\d\.\d{3} (.*)", run(script, *flags).stderr, re.M)
    return [" ".join(line.split()) for line in lines]


def test_a_message_is_sent_then_committed_then_delivered():
    assert traced(DIALOG + "SEND ON CONVERSATION @a (N'héllo');", "--trace") == [
        "main locked g1 at A",
        "main begun d1 A -> B, on contract DEFAULT, in g1",
        "main committed 1 change",
        "main locked g1 at A",
        "main sent d1 A -> B: DEFAULT 'héllo'",
        "main committed 1 change",
        "main state d1 at A: STARTED_OUTBOUND -> CONVERSING",
        "main delivered d1 DEFAULT to queue bq, in g2",
    ]


@pytest.mark.parametrize(
    ("script", "line"),
    [
        (
            "SEND ON CONVERSATION @a (0x00000007); RECEIVE * FROM bq",
            "main received d1 at B: DEFAULT 0x00000007",
        ),
        ("BEGIN TRAN; SEND ON CONVERSATION @a; ROLLBACK", "main rolled back 1 change"),
        (
            "ALTER QUEUE bq WITH STATUS = OFF; SEND ON CONVERSATION @a",
            'main held d1 DEFAULT: Queue "bq" of service "B" is turned off.',
        ),
        (
            "ALTER SERVICE B (DROP CONTRACT [DEFAULT]); SEND ON CONVERSATION @a",
            'main refused d1 DEFAULT: Service "B" does not accept contract "DEFAULT".',
        ),
        (
            "SEND ON CONVERSATION @a; RECEIVE @b = conversation_handle FROM bq;"
            "SEND ON CONVERSATION @b ('x'); END CONVERSATION @a",
            "main dropped d1 at A: DEFAULT 'x' (unread when the dialog ended)",
        ),
        ("END CONVERSATION @a WITH CLEANUP", "main ended d1 at A WITH CLEANUP"),
        ("BEGIN CONVERSATION TIMER (@a) TIMEOUT = 90", "main timer d1 at A, set for 1 min 30 s"),
        (
            "BEGIN CONVERSATION TIMER (@a) TIMEOUT = 9; WAITFOR (RECEIVE * FROM aq)",
            "- timer d1 at A, fired into queue aq",
        ),
        ("WAITFOR (RECEIVE * FROM aq), TIMEOUT 1500", "- clock jumped 1.5 s"),
        ("WAITFOR (RECEIVE * FROM aq), TIMEOUT 1500", "main timed out"),
        ("NOTIFY c, 'p'", "main notified c 'p' to nobody"),
        ("LISTEN c; NOTIFY c", "main heard c"),
        ("BEGIN; NOTIFY c; NOTIFY c; COMMIT", "main merged c, with an equal one"),
        (r"NOTIFY c, E'a\nb\x1b[2J'", r"main notify c 'a\nb\x1b[2J'"),
    ],
)
def test_each_event_has_a_line(script, line):
    assert line in traced(DIALOG + script, "--trace")


def test_a_lock_wait_names_the_group_and_its_holder():
    assert "other waiting for the lock on g1, held by main" in traced(LOCK_WAIT, "--trace")


def test_work_on_tables_alone_is_left_out():
    assert traced(SERVICES + "CREATE TABLE t (n int); INSERT t VALUES (1);", "--trace") == []


def test_a_polling_loop_gets_one_line():
    loop = "DECLARE @i int = 0; WHILE @i < 50 BEGIN RECEIVE * FROM aq; SET @i += 1; END"
    assert traced(SERVICES + loop, "--trace") == ["main empty nothing to receive from queue aq"]


def test_it_is_switched_on_and_off_and_outlasts_a_reset():
    script = "LISTEN a;\n\\trace on\nLISTEN b;\n\\reset\nLISTEN c;\n\\trace\nLISTEN d;"
    assert traced(script) == ["main listen b", "main closed", "main listen c"]


def test_switching_it_off_waits_for_the_statement_before():
    assert "main resumed" in traced("\\trace on\nWAITFOR DELAY '00:01';\n\\trace off")


def test_it_changes_no_result():
    assert (
        run(LOCK_WAIT + "RECEIVE * FROM bq", "--trace").stdout
        == run(LOCK_WAIT + "RECEIVE * FROM bq").stdout
    )


def test_a_session_that_closes_gets_a_line_but_not_at_the_end_of_the_run():
    script = "\\session other\n\\session main\n\\session close other\n"
    assert traced(script, "--trace") == ["other closed"]

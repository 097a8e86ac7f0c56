r"""\why: what it finds, and the ways to name its subject."""

import pytest
from trace_kit import DIALOG, SERVICES, run

SEND = "SEND ON CONVERSATION @a ('x');\n"
# d1 has a message in bq, and d2 one that is held.
TWO_DIALOGS = f"""{DIALOG}{SEND}\\why
BEGIN DIALOG @b FROM SERVICE A TO SERVICE 'Nowhere' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @b ('y');
SELECT @a AS handle, LEFT(CAST(@a AS varchar(36)), 8) AS short \\gset
\\echo =====
"""


def why(script, subject=""):
    return run(f"{script}\n\\why {subject}\n").stdout.rpartition("=====\n")[2]


def activated(body, options="STATUS = ON, MAX_QUEUE_READERS = 1"):
    return f"""CREATE PROCEDURE p AS {body}\nGO\n{DIALOG}
        ALTER QUEUE bq WITH ACTIVATION ({options}, PROCEDURE_NAME = p, EXECUTE AS OWNER);
        {SEND} WAITFOR DELAY '00:00:01';"""


@pytest.mark.parametrize(
    "subject", ["@a", "d1", "D1;", ":handle", ":short", "bq", "[dbo].[bq]", "B"]
)
def test_a_subject_leaves_out_the_rest(subject):
    answer = why(TWO_DIALOGS, subject)
    assert '1 message unread in queue "bq", on dialog d1' in answer
    assert "Nowhere" not in answer


@pytest.mark.parametrize("subject", ["", "@b", "aq", "Nowhere"])
def test_a_held_message(subject):
    answer = why(TWO_DIALOGS, subject)
    assert '1 message held on dialog d2 from "A" to "Nowhere", since the SEND on line 8' in answer
    assert "Fix: CREATE SERVICE [Nowhere]" in answer


def test_a_queue_owns_up_to_messages_for_a_misspelling_of_its_service():
    assert 'write "B"' in why(DIALOG.replace("'B'", "'b'") + SEND, "bq")


@pytest.mark.parametrize(
    ("script", "finding"),
    [
        (SERVICES, "Nothing is stuck."),
        (f"{DIALOG}BEGIN TRAN;{SEND}", "and not yet committed"),
        (f"{SERVICES}ALTER QUEUE bq WITH STATUS = OFF;", 'Queue "bq" is off, by its STATUS'),
        (
            DIALOG + SEND + "BEGIN TRAN; RECEIVE @b = conversation_handle FROM bq; ROLLBACK;" * 5,
            'Queue "bq" is off: five transactions',
        ),
        (DIALOG.replace(" ([DEFAULT])", "") + SEND, "There is an Error -8408"),
        (activated("RETURN"), "so activation has stalled"),
        (activated("THROW 50001, 'oops', 1"), "failed with error 50001: oops."),
        (activated("RETURN", "STATUS = OFF, MAX_QUEUE_READERS = 1"), "Its activation is off."),
        (activated("RETURN", "STATUS = ON, MAX_QUEUE_READERS = 0"), "allows no readers"),
        (activated("WAITFOR DELAY '01:00'"), "has 1 reader running"),
        (activated("RECEIVE TOP (0) * FROM bq"), "without committing a RECEIVE"),
        (f"{SERVICES}WAITFOR (RECEIVE * FROM bq);", 'Session "main" waits for a message'),
        (
            "CREATE TABLE t (n int); INSERT t VALUES (1); BEGIN TRAN; DELETE t;\n"
            "\\session other\nDELETE t;",
            'Session "other" waits for the lock on',
        ),
        (
            f"{DIALOG}SELECT @a AS h \\gset\nBEGIN TRAN;{SEND}"
            "\\session other\nEND CONVERSATION :'h';",
            'That keeps session "other" waiting.',
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_findings(script, finding):
    assert finding in why(script)


def test_dialogs_stuck_alike_make_one_finding():
    begin = "BEGIN DIALOG @a FROM SERVICE A TO SERVICE 'B' WITH ENCRYPTION = OFF;"
    answer = why(DIALOG + (begin + SEND) * 50)
    assert answer.startswith(
        '- 50 messages unread in queue "bq", on dialogs d2, d3, d4 and 47 more'
    )
    assert answer.count("\n") == 2


@pytest.mark.parametrize(
    ("script", "subject", "answer"),
    [
        ("LISTEN jobs;", "Jobs", 'is heard by session "main".\nNothing is stuck there.'),
        ("LISTEN jobs; BEGIN; NOTIFY news;", "jobs", "Nothing is stuck there."),
        ("BEGIN; LISTEN jobs;", "jobs", 'Nobody listens on channel "jobs".\n- The open'),
        ("LISTEN news; NOTIFY jobs; LISTEN jobs;", "jobs", "Nobody heard 1 notification on"),
        ("LISTEN jobs; USE tempdb; NOTIFY jobs;", "jobs", 'in database "tempdb": no session'),
        ("", "jobs", "To hear it: LISTEN jobs."),
        ("CREATE QUEUE inbox;", "inbx", 'Did you mean "inbox"?'),
        ("BEGIN TRAN; CREATE QUEUE inbox;", "inbox", "Nothing can reach it."),
        (DIALOG, "@a", "The target knows nothing of it until a SEND commits."),
        (f"{DIALOG}END CONVERSATION @a;", "@a", "ended with the END CONVERSATION on line 5"),
        (DIALOG, "g9", "Nothing is called g9 yet."),
        (DIALOG, "12345678", "No dialog or conversation group has the id 12345678."),
    ],
)
def test_answers_about_one_thing(script, subject, answer):
    assert answer in why(script, subject)


@pytest.mark.parametrize(("subject", "error"), [("@b", "@b is NULL"), ("@z", "is not declared")])
def test_a_variable_that_holds_no_handle(subject, error):
    outcome = run(f"{DIALOG}\\why {subject}\n")
    assert outcome.status == 3
    assert error in outcome.stderr


def test_the_summary_is_the_same_on_standard_error_even_after_a_stop():
    script = f"{DIALOG}{SEND}SELECT 1 / 0;"
    outcome = run(script, "--summary", "-v", "ON_ERROR_STOP=1")
    assert outcome.stdout == ""
    assert outcome.stderr.endswith(f"Summary:\n{why(DIALOG + SEND)}")

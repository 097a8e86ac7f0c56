"""What makes a run fail a build: --fail-on, a refusal, and --check."""

import json

import pytest
from command_line import run_cli
from trace_kit import DIALOG, run

SEND = "SEND ON CONVERSATION @a ('x');"
CLEAN = f"""{DIALOG}{SEND} RECEIVE @b = conversation_handle FROM bq; END CONVERSATION @b;
    RECEIVE @a = conversation_handle FROM aq; END CONVERSATION @a;"""


def activated(body):
    return f"""CREATE PROCEDURE p AS {body}\nGO\n{DIALOG}
        ALTER QUEUE bq WITH ACTIVATION
            (STATUS = ON, PROCEDURE_NAME = p, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
        {SEND} WAITFOR DELAY '00:01';"""


POISONED = activated("BEGIN TRAN; RECEIVE * FROM bq; THROW 50000, 'no', 1;")
# Each with the conditions that it meets.
SCRIPTS = {
    "clean": (CLEAN, ""),
    "poisoned": (POISONED, "activation stuck hint"),
    "failed before a reset": (f"{POISONED}\n\\reset\n", "activation hint"),
    "unread": (DIALOG + SEND, "stuck"),
    "a kindness": (CLEAN.replace(" WITH ENCRYPTION = OFF", ""), "hint"),
    "a reader that still waits": (activated("WHILE 1 = 1 WAITFOR (RECEIVE * FROM bq);"), ""),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_condition_fails_only_its_own_runs(name):
    script, met = SCRIPTS[name]
    assert run(script).status == 0
    for condition in ("activation", "stuck", "hint"):
        outcome = run(script, "--no-hints", "--fail-on", condition)
        assert outcome.status == (3 if condition in met else 0)
        assert (f"error: --fail-on {condition}: " in outcome.stderr) == (condition in met)


def test_conditions_add_up_and_what_is_stuck_is_listed_once():
    for flags in ([], ["--summary"]):
        stderr = run(POISONED, "--fail-on", "activation,stuck", "--fail-on", "hint", *flags).stderr
        assert stderr.count("--fail-on") == 3
        assert stderr.count('- Queue "bq" is off') == 1


@pytest.mark.parametrize("flags", [["--fail-on", "stuk"], ["--fail-on", "hint", "--check"]])
def test_bad_usage(flags):
    outcome = run_cli(*flags, "-c", "PRINT 1")
    assert (outcome.status, outcome.stdout) == (1, "")
    assert "--fail-on" in outcome.stderr


def test_a_refusal_in_an_activated_procedure_fails_the_run():
    outcome = run(activated("BEGIN TRY DBCC CHECKDB; END TRY BEGIN CATCH END CATCH"))
    assert outcome.status == 3
    assert "DBCC is not supported" in outcome.stderr


REFUSED = [
    "DBCC CHECKDB",
    "EXEC msdb.dbo.sp_send_dbmail @subject = 'x'",
    "SET DATEFORMAT dmy",
    "SELECT * FROM sys.dm_os_ring_buffers",
    "SELECT PWDENCRYPT('x')",
    "PRINT @@CPU_BUSY",
    "DECLARE @g geography",
    "EXEC ('BACKUP DATABASE d TO DISK = ''d'' ')",
    "EXEC sp_executesql N'SHUTDOWN'",
    "SELECT CAST('<a/>' AS xml).query('/a cast as xs:QName')",
]


@pytest.mark.parametrize("statement", REFUSED)
def test_no_catch_takes_a_refusal(statement):
    outcome = run(f"BEGIN TRY {statement}; END TRY BEGIN CATCH PRINT 'caught'; END CATCH")
    assert (outcome.status, outcome.stdout) == (3, "")


def test_check_lists_every_refusal_in_a_procedure():
    outcome = run_cli("--check", stdin="CREATE PROCEDURE p AS\n" + ";\n".join(REFUSED))
    assert outcome.status == 3
    for line in range(2, 2 + len(REFUSED)):
        assert outcome.stderr.count(f"<stdin>:{line}") == 1, REFUSED[line - 2]


def test_check_warns_of_a_refusal_that_no_run_could_hide():
    outcome = run_cli("--check", stdin="PRINT 1;\nDBCC CHECKDB;")
    assert outcome.status == 0
    assert "<stdin>:2: WARNING:  DBCC is not supported\nDETAIL:  Every run" in outcome.stderr


@pytest.mark.parametrize(
    ("flags", "script"),
    [
        (["--strict"], "DBCC CHECKDB"),
        (["--dialect", "tsql"], "DBCC CHECKDB"),
        ([], "CREATE VIEW v AS SELECT * FROM sys.assembly_files"),
        ([], "IF 1 = 0 DBCC CHECKDB"),
        ([], "BEGIN TRY DBCC CHECKDB END TRY BEGIN CATCH END CATCH"),
        ([], "IF 1 = 1 RETURN; DBCC CHECKDB"),
        ([], "\\if false\nDBCC CHECKDB;\n\\endif"),
    ],
)
def test_check_fails_on_any_other_refusal(flags, script):
    outcome = run_cli("--check", *flags, stdin=script)
    assert outcome.status == 3
    assert "DBCC is not supported" in outcome.stderr or "assembly_files" in outcome.stderr
    assert "WARNING" not in outcome.stderr


def test_check_passes_a_procedure_of_the_scripts_own_with_a_refused_name():
    script = "CREATE PROCEDURE sp_help_me AS RETURN\nGO\nEXEC sp_help_me"
    assert run_cli("--check", stdin=script) == (0, "", "")


def test_json_output_holds_only_rows():
    script = r"""\timing on
        LISTEN news; PRINT 'text'; RAISERROR ('note', 1, 1); NOTIFY news; SELECT 1 AS n;
        \echo words
        \why
        \session other
        WAITFOR DELAY '00:01'; SELECT 2 AS n;
        \session main
        """
    outcome = run_cli("--json", "-a", stdin=script)
    assert [json.loads(line) for line in outcome.stdout.splitlines()] == [{"n": 1}, {"n": 2}]
    for said in ("\ntext\n", "\nnote\n", "\nwords\n", "Asynchronous", "Nothing is stuck", "Time:"):
        assert said in outcome.stderr

"""The process stays near its memory limit, and the user can still look and tidy up."""

import re
import sys

import pytest
from capped import run_capped

BIG = "repeat('x', 1000000) || NEWID()::text"
HOARDS = {
    "rows": f"WHILE 1 = 1 BEGIN TRY INSERT t VALUES ({BIG}) END TRY BEGIN CATCH END CATCH",
    "messages": f"WHILE 1 = 1 SEND ON CONVERSATION @h ({BIG})",
    "one statement": f"INSERT t SELECT {BIG} FROM generate_series(1, 100000)",
}


def hoard(statement, megabytes, **options):
    script = f"""
        CREATE TABLE t (body text); CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]);
        DECLARE @h uniqueidentifier; BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's';
        BEGIN TRAN; {statement}
        GO
        SELECT 'left', @@TRANCOUNT, (SELECT COUNT(*) FROM t), (SELECT COUNT(*) FROM q);
    """
    environment = {"DIALOGSQL_MAX_MEMORY": megabytes}
    return run_capped(stdin=script.encode(), environment=environment, **options)


@pytest.mark.parametrize("statement", HOARDS.values(), ids=HOARDS)
def test_endless_growth_is_stopped_and_rolled_back(statement):
    said = hoard(statement, "200")
    assert "the memory in use is over the limit of 200 MB" in said
    assert said.endswith("left|0|0|0\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_the_system_may_run_out_first():
    said = hoard(HOARDS["messages"], "99999", cap=2**29)
    assert "out of memory" in said
    assert said.endswith("left|0|0|0\n")


LIMIT = 64
ALLOWANCE = 128  # as docs/limits.md says
OVERSHOOT = 250  # what a statement can take between two looks, on a busy machine
SETUP = """
    CREATE TABLE t (body text); CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]);
    GO
    CREATE PROCEDURE fill_queue @bytes int AS
        DECLARE @h uniqueidentifier;
        BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
        WHILE 1 = 1 SEND ON CONVERSATION @h (repeat('x', @bytes) || NEWID()::text);
    GO
"""
RUNAWAYS = {
    "committed rows": f"WHILE 1 = 1 INSERT t VALUES ({BIG})",
    "committed messages": "EXEC fill_queue 1000000",
    "notifications": "LISTEN c; BEGIN TRAN; WHILE 1 = 1 SELECT @out = "
    "pg_notify('c', repeat('x', 7000) || NEWID()::text)",
    "a sort": f"SELECT {BIG} FROM generate_series(1, 100000) ORDER BY 1",
    "a table variable": f"DECLARE @t TABLE (body text); WHILE 1 = 1 INSERT @t VALUES ({BIG})",
}


def run_limited(*batches, **options):
    script = SETUP + "\nGO\n".join(batches)
    return run_capped(
        stdin=script.encode(), environment={"DIALOGSQL_MAX_MEMORY": str(LIMIT)}, **options
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak size from /proc")
@pytest.mark.parametrize("runaway", RUNAWAYS.values(), ids=RUNAWAYS)
def test_the_limit_does_not_creep(runaway):
    said = run_limited(*[f"DECLARE @out text; {runaway}"] * 16, tells_peak=True)
    assert said.count("Msg 701") == 16
    peak = int(re.search(r"VmHWM:\s*(\d+) kB", said)[1]) // 1024
    assert LIMIT <= peak < LIMIT + ALLOWANCE + OVERSHOOT


@pytest.mark.parametrize(
    ("fill", "name", "tidy"),
    [
        (
            "EXEC fill_queue 500",
            "q",
            "RECEIVE @h = conversation_handle FROM q",
        ),
        ("EXEC fill_queue 50000", "q", "END CONVERSATION @h WITH CLEANUP"),
        ("WHILE 1 = 1 INSERT t SELECT NEWID()::text FROM generate_series(1, 999)", "t", "DELETE t"),
        (RUNAWAYS["committed rows"], "t", "TRUNCATE TABLE t"),
        (RUNAWAYS["committed rows"], "t", "\n\\reset\nCREATE TABLE t (body text)"),
    ],
    ids=["RECEIVE", "END CONVERSATION", "DELETE", "TRUNCATE", "reset"],
)
def test_a_full_process_can_be_read_and_emptied_and_then_stores_again(fill, name, tidy):
    find_handle = "SELECT TOP (1) @h = conversation_handle FROM q"
    said = run_limited(
        fill,
        f"SELECT 'kept' FROM {name} HAVING COUNT(*) > 10",
        f"DECLARE @h uniqueidentifier; {find_handle}; {tidy}",
        f"SELECT 'left', COUNT(*) FROM {name}",
        "INSERT t VALUES ('again'); SELECT body FROM t",
    )
    assert said.count("ERROR:") == said.count("Msg 701") == 1
    assert said.endswith("kept\nleft|0\nagain\n")

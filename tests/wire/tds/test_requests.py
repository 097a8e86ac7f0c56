"""The tokens that each kind of request draws."""

import pytest
from tds_kit import (
    ATTENTION,
    BATCH,
    BULK_LOAD,
    RawClient,
    argument,
    batch,
    call,
    counted,
    headers,
    packets,
    rpc,
    table,
    transaction,
    wait_until_blocked,
    wide,
)
from wire_kit import BEGIN_DIALOG, WAIT_FOR_ONE, Database, wait_until

from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES, MAX_TOKENS

OUTPUT, DEFAULT = 1, 2
SEND = f"{BEGIN_DIALOG} SEND ON CONVERSATION @h ('tea')"


@pytest.fixture(autouse=True)
def _objects(instance):
    instance.run_text("""
        CREATE TABLE t (n int PRIMARY KEY); CREATE TYPE numbers AS TABLE (n int UNIQUE);
        GO
        CREATE PROCEDURE fill @n int = 5, @next int = NULL OUTPUT AS
            INSERT t VALUES (@n); SET @next = @n + 1; SELECT n FROM t; RETURN 3;
        GO
        CREATE PROCEDURE outermost AS EXEC fill; RETURN 4;
        GO
        CREATE PROCEDURE total @rows numbers READONLY AS SELECT SUM(n) AS n FROM @rows;
    """)


FILLED = ["doneinproc 1", "columns n", "row 5", "doneinproc 1"]


@pytest.mark.parametrize(
    ("sql", "tokens"),
    [
        ("", ["done"]),
        ("DECLARE @n int = 1; SET @n = 2", ["done"]),
        (
            "SELECT 1 AS a, ABS(2) UNION ALL SELECT 3, 4",
            ["columns a ", "row 1 2", "row 3 4", "done 2"],
        ),
        ("INSERT t VALUES (1), (2); IF 1 = 1 DELETE t", ["done 2", "done 2"]),
        ("INSERT t OUTPUT inserted.n VALUES (1)", ["columns n", "row 1", "done 1"]),
        ("SET NOCOUNT ON; INSERT t VALUES (1); SELECT n FROM t", ["columns n", "row 1", "done"]),
        ("INSERT t VALUES (1), (1); INSERT t VALUES (2)", ["error 2627", "done failed", "done 1"]),
        ("BEGIN TRY SELECT 1 / 0 END TRY BEGIN CATCH PRINT 'a' END CATCH", ["info 0", "done"]),
        ("EXEC fill", [*FILLED, "status 3", "doneproc"]),
        ("EXEC outermost", [*FILLED, "status 4", "doneproc"]),
        ("BEGIN TRAN; BEGIN TRAN; COMMIT; COMMIT", ["begin", "commit", "done"]),
        (
            "SET XACT_ABORT ON; BEGIN TRAN; SELECT 1 / 0; PRINT 'never'",
            ["begin", "error 8134", "rollback", "done failed"],
        ),
        ("USE tempdb", ["database", "info 5701", "done"]),
        ("INSERT BULK t (n int)", ["error 40517", "done failed"]),
        pytest.param("SELECT 1" + "+1" * MAX_TOKENS, ["error 50000", "done failed"], id="long"),
    ],
)
def test_a_batch(raw, sql, tokens):
    assert raw.ask(batch(sql)) == tokens


def test_variables_end_with_their_batch_but_the_identity_lasts(raw):
    raw.ask(batch("DECLARE @n int; CREATE TABLE i (n int IDENTITY(7, 1)); INSERT i DEFAULT VALUES"))
    assert raw.ask(batch("SELECT @n")) == ["error 137", "done failed"]
    assert raw.rows("SELECT SCOPE_IDENTITY()") == [(7,)]


def test_a_message_tells_its_number_level_state_procedure_and_line(raw):
    raw.ask(batch("CREATE PROCEDURE p AS\nRAISERROR('soft', 5, 2);\nRAISERROR('hard', 15, 3)"))
    assert [each for each in raw.tokens(batch("EXEC p")) if len(each) > 3] == [
        ("info", 50000, "soft", 5, 2, "p", 2),
        ("error", 50000, "hard", 15, 3, "p", 3),
    ]


def test_a_message_with_nowait_is_sent_at_once(raw):
    raw.send(batch(f"RAISERROR('now', 0, 1) WITH NOWAIT; {WAIT_FOR_ONE}"))
    is_last, body = raw.packet()
    assert (is_last, wide("now") in body) == (False, True)


def test_hints_arrive_as_messages(raw):
    hint, error, _ = raw.tokens(batch("SELECT * FROM Inbx"))
    assert (hint[:3], error[:2]) == (("info", 0, 'HINT: Did you mean "Inbox"?'), ("error", 208))
    hint, _ = raw.tokens(batch(SEND.replace("'Reader'", "'reader'")))
    assert "is held, not delivered" in hint[2]


@pytest.mark.parametrize(
    ("calls", "tokens"),
    [
        (
            [call("dbo.fill", argument(5), argument(0, "@Next", OUTPUT))],
            [*FILLED, "status 3", "output 1 @Next 6", "doneproc"],
        ),
        ([call("fill", argument(9, "", DEFAULT))], [*FILLED, "status 3", "doneproc"]),
        ([call("fill", argument("5"))], [*FILLED, "status 3", "doneproc"]),
        (
            [call("missing"), call(10, argument("INSERT t VALUES (1)"))],
            ["error 2812", "doneproc failed", "doneinproc 1", "status 0", "doneproc"],
        ),
        (
            [call("sp_getapplock", *map(argument, ["it", "Shared", "Session"]))],
            ["status 0", "doneproc"],
        ),
        (
            [
                call(11, argument(0, "", OUTPUT), *map(argument, ["@n int", "SELECT @n a", 1])),
                call(12, argument(1), argument(8)),
            ],
            [
                *["columns a", "doneinproc 0", "status 0", "output 0  1", "doneproc"],
                *["columns a", "row 8", "doneinproc 1", "status 0", "doneproc"],
            ],
        ),
        (
            [call("total", argument(table("", 1, 2)))],
            ["columns n", "row 3", "doneinproc 1", "status 0", "doneproc"],
        ),
        ([call("total", argument(table("numbers", 1, 1)))], ["error 2627", "doneproc failed"]),
        ([call("total", argument(table("other", 1)))], ["error 2715", "doneproc failed"]),
        ([call(2, argument(0))], ["error 40517", "doneproc failed"]),
        ([call("fill", argument(b"\xf0"))], ["error 40517", "done failed"]),
        ([call("fill", argument(b"\x6d\4\4\0\0\xc0\x7f"))], ["error 8023", "done failed"]),
        ([call("fill", *[argument(1)] * 2101)], ["error 8003", "done failed"]),
    ],
)
def test_a_call(raw, calls, tokens):
    assert raw.ask(rpc(*calls)) == tokens
    assert raw.rows("SELECT 1") == [(1,)]


def test_the_transaction_manager(raw):
    name = counted(wide("it]s"), 1)
    assert raw.ask(transaction(5, b"\2\0")) == ["begin", "done"]
    raw.ask(batch("INSERT t VALUES (1)"))
    assert raw.ask(transaction(9, name)) == ["done"]
    raw.ask(batch("INSERT t VALUES (2)"))
    assert raw.ask(transaction(8, name + b"\0")) == ["done"]
    assert raw.ask(transaction(7, b"\0\1\0\0")) == ["commit", "begin", "done"]
    raw.ask(batch("INSERT t VALUES (3)"))
    assert raw.ask(transaction(8, b"\0\0")) == ["rollback", "done"]
    assert raw.rows("SELECT n FROM t") == [(1,)]
    assert raw.ask(transaction(7, b"\0\0")) == ["error 3902", "done failed"]
    raw.ask(transaction(5, b"\4\0"))
    level = "SELECT transaction_isolation_level FROM sys.dm_exec_sessions WHERE session_id = @@SPID"
    assert raw.rows(level) == [(4,)]
    assert raw.ask(transaction(0, b"\0\0")) == ["error 40517", "done failed"]


def test_a_reset_leaves_nothing_of_the_last_user(raw, observer):
    raw.ask(batch("""
        CREATE TABLE #mine (n int); SET NOCOUNT, XACT_ABORT ON; SET LOCK_TIMEOUT 5;
        EXEC sp_set_session_context 'who', 1; EXEC sp_getapplock 'it', 'Exclusive', 'Session';
        BEGIN TRAN; INSERT t VALUES (1); USE tempdb
    """))  # fmt: skip
    asked = """SELECT OBJECT_ID('tempdb..#mine'), @@LOCK_TIMEOUT, SESSION_CONTEXT(N'who'),
        APPLOCK_MODE('public', 'it', 'Session'), DB_NAME(), @@TRANCOUNT, (SELECT COUNT(*) FROM t)"""
    said = raw.ask(batch(asked, flags=0x08))
    assert said[:1] + said[2:] == ["reset", "row None -1 None NoLock master 0 0", "done 1"]
    raw.ask(batch("BEGIN TRAN"))
    assert raw.rows("SELECT @@TRANCOUNT", flags=0x10) == [(1,)]


def test_attention_ends_a_wait_and_keeps_the_transaction(raw, observer):
    raw.send(batch(f"BEGIN TRAN; INSERT t VALUES (1); {WAIT_FOR_ONE}; DELETE t"))
    wait_until_blocked(observer)
    assert raw.ask(packets(ATTENTION)) == ["begin", "done 1", "done failed"]
    assert raw.ask() == ["done attention"]
    observer.execute(SEND)
    assert raw.rows(f"SELECT @@TRANCOUNT, n FROM t; {WAIT_FOR_ONE}") == [(1, 1), ("tea",)]


def test_attention_stops_a_loop_and_the_calls_after_it(raw, observer):
    looping = call(10, argument("RAISERROR('on', 0, 1) WITH NOWAIT; WHILE 1 = 1 SET NOCOUNT OFF"))
    raw.send(rpc(looping, call("fill")))
    raw.packet()
    assert raw.ask(packets(ATTENTION)) + raw.ask() == ["doneproc failed", "done attention"]
    assert raw.rows("SELECT n FROM t") == []


def test_attention_with_nothing_running_touches_nothing(raw):
    raw.ask(batch("BEGIN TRAN"))
    assert raw.ask(packets(ATTENTION) + batch("SELECT @@TRANCOUNT")) == ["done attention"]
    assert "row 1" in raw.ask()


def test_a_request_that_is_withdrawn_does_not_run(raw):
    assert raw.ask(batch("INSERT t VALUES (1)", flags=0x02)) == ["done"]
    assert raw.rows("SELECT n FROM t") == []


def test_a_dropped_connection_rolls_back(raw, observer):
    observer.execute(SEND)
    raw.send(batch(f"BEGIN TRAN; {WAIT_FOR_ONE}; {WAIT_FOR_ONE}"))
    wait_until_blocked(observer)
    raw.close()
    assert observer.execute(WAIT_FOR_ONE).fetchall() == [("tea",)]


def test_one_who_does_not_read_waits_alone(raw, observer):
    raw.send(batch("SELECT REPLICATE('x', 8000) FROM GENERATE_SERIES(1, 4000)"))
    wait_until_blocked(observer)
    assert raw.ask()[-1] == "done 4000"


@pytest.mark.parametrize(
    "sent",
    [
        b"\x99",
        b"\x53\x01\0\0",  # MARS
        b"\1\1\0\7\0\0\0\0",
        packets(BATCH, b"\xff\xff\0\0"),
        packets(BATCH, headers() + b"odd"),
        rpc(call(99)),
        packets(BATCH, bytes(5000))[:4096] + packets(ATTENTION),
    ],
    ids=range(7),
)
def test_a_malformed_packet_closes_that_connection_alone(port, raw, observer, sent):
    with RawClient(port) as other:
        other.log_in().ask(batch("BEGIN TRAN; INSERT t VALUES (1)"))
        assert other.ask(sent) == ["error 4002", "done failed"]
        assert other.message() == b""
    assert raw.ask(batch("INSERT t VALUES (1)")) == ["done 1"]


def test_what_is_too_long_or_not_spoken_fails_alone(raw):
    too_long = packets(BATCH, bytes(MAX_MESSAGE_BYTES + 1), size=32000)
    assert "over the limit of 64 MiB" in raw.tokens(too_long)[0][2]
    assert raw.ask(packets(BULK_LOAD, b"\x81")) == ["error 40517", "done failed"]
    assert raw.rows("SELECT 1") == [(1,)]


@pytest.mark.parametrize("option", ["FMTONLY", "NOEXEC", "PARSEONLY"])
def test_what_was_only_to_be_described_does_not_run(raw, option):
    raw.ask(batch("CREATE TABLE t (n int)"))
    sent = batch(f"SET {option} ON INSERT t VALUES (1) SELECT * FROM t SET {option} OFF")
    assert raw.ask(sent) == ["error 40517", "done failed"]
    assert raw.rows("SELECT n FROM t") == []


def test_a_fatal_error_ends_the_connection(raw):
    assert raw.ask(batch("RAISERROR('bye', 20, 1) WITH LOG")) == ["error 50000", "done failed"]
    assert raw.message() == b""


def test_a_client_is_told_that_the_instance_has_closed(instance, raw, observer):
    raw.send(batch(WAIT_FOR_ONE))
    wait_until_blocked(observer)
    instance.close()
    (error, _) = raw.tokens()
    assert (error[0], error[3]) == ("error", 20)


def test_a_statement_that_is_stopped_from_outside_is_no_success(instance, raw, observer):
    raw.send(batch(WAIT_FOR_ONE))
    wait_until_blocked(observer)
    instance.run_text("\\reset")
    assert raw.ask() == ["error 596", "done failed"]


@pytest.mark.parametrize("kill", ["KILL {};", "SELECT pg_terminate_backend({});"])
def test_kill_ends_a_connection_whether_it_waits_or_is_idle(port, raw, observer, kill):
    raw.send(batch(WAIT_FOR_ONE))
    wait_until_blocked(observer)
    with RawClient(port) as idle:
        observer.execute(kill.format(raw.pid) + kill.format(idle.log_in().pid))
        assert (raw.ask().count("error 596"), raw.message(), idle.message()) == (1, b"", b"")


def test_both_servers_share_the_instance(instance, raw, observer):
    instance.run_text("""
        CREATE PROCEDURE relay AS RECEIVE * FROM Inbox; NOTIFY news, 'arrived';
        GO
        ALTER QUEUE Inbox WITH ACTIVATION
            (STATUS = ON, PROCEDURE_NAME = relay, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
    """)
    with Database(instance.serve().port).connect() as listener:
        listener.execute("LISTEN news")
        raw.ask(batch(SEND))
        assert [each.payload for each in listener.notifies(stop_after=1)] == ["arrived"]


def test_a_served_instance_can_still_be_advanced_and_reset(instance, port, raw, observer):
    raw.send(batch("WAITFOR DELAY '10:00'; SELECT 1"))
    wait_until_blocked(observer)
    instance.advance(36_000)
    assert "row 1" in raw.ask()
    instance.run_text("\\reset")
    wait_until(lambda: raw.message() == b"")
    with RawClient(port) as client:
        assert client.log_in().rows("SELECT OBJECT_ID('t')") == [(None,)]

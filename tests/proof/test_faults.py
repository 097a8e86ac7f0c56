"""Ctrl-C or a bug of ours, at any point of a reader's work, loses and repeats no message."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

import greenlet
import pytest
from command_line import run_cli
from faults import Tripwire, fail
from run_length import examples

from dialogsql.engine.broker.events import Delivered, Received, Sent
from dialogsql.engine.instance import Config
from dialogsql.engine.locks import Locked
from dialogsql.engine.transactions import Committed, RolledBack, Transaction
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.output import Failed, ResultSet, Warned
from dialogsql.interpreter.server import Server

SETUP = [
    """
    CREATE QUEUE orders; CREATE SERVICE shop ON QUEUE orders ([DEFAULT]);
    CREATE QUEUE receipts; CREATE SERVICE buyer ON QUEUE receipts;
    CREATE TABLE sold (n int PRIMARY KEY);
    CREATE TABLE till (total int); INSERT till VALUES (0);
    DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'shop' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h (1); SEND ON CONVERSATION @h (2); SEND ON CONVERSATION @h (3);
    LISTEN sales;
    """,
    "CREATE FUNCTION price (@n int) RETURNS int AS BEGIN RETURN 10 * @n END",
    """
    CREATE TRIGGER ring_up ON sold AFTER INSERT AS
    UPDATE till SET total += (SELECT SUM(dbo.price(n)) FROM inserted);
    DECLARE @nothing text = (SELECT pg_notify('sales', n::text)::text FROM inserted);
    """,
    """
    CREATE PROCEDURE serve AS
    DECLARE @h uniqueidentifier, @n int;
    WHILE 1 = 1 BEGIN
        BEGIN TRAN;
        WAITFOR (RECEIVE TOP (1) @h = conversation_handle, @n = message_body FROM orders),
            TIMEOUT 9;
        IF @@ROWCOUNT = 0 BEGIN ROLLBACK; BREAK; END;
        SAVE TRAN attempt;
        BEGIN TRY
            SEND ON CONVERSATION @h (0);
            THROW 50000, 'taken back', 1;
        END TRY BEGIN CATCH
            ROLLBACK TRAN attempt;
        END CATCH;
        INSERT sold VALUES (@n);
        WAITFOR DELAY '00:00:01';
        EXEC sp_executesql N'SEND ON CONVERSATION @h (@n)', N'@h uniqueidentifier, @n int', @h, @n;
        COMMIT;
    END
    """,
]
AUDIT = """
SET LOCK_TIMEOUT 0;
SELECT n FROM sold ORDER BY n;
UPDATE till SET total = total OUTPUT inserted.total;
RECEIVE CAST(message_body AS int) FROM receipts;
SELECT * FROM orders;
"""
ALL_SERVED_ONCE = [[(1,), (2,), (3,)], [(60,)], [(1,), (2,), (3,)], []]


class Client:
    def __init__(self, server, name):
        self.outputs = []
        self._driver = server.engine.driver
        self.session = server.connect(name, self.outputs.append)

    def run(self, text):
        self.outputs.clear()
        self.session.end_batch()
        self._driver.finish(self.session.start(Source(text)))

    @property
    def errors(self):
        return [each.error for each in self.outputs if isinstance(each, Failed)]

    def rows(self, text):
        self.run(text)
        assert [error.message for error in self.errors] == []
        results = (each for each in self.outputs if isinstance(each, ResultSet))
        return [list(map(tuple, each.rows)) for each in results]


@contextmanager
def open_shop():
    with closing(Server(Config(seed=1), log=print)) as server:
        auditor, reader = Client(server, "auditor"), Client(server, "reader")
        for text in SETUP:
            auditor.rows(text)
        yield auditor, reader


def serve_the_rest_and_audit(auditor, reader):
    assert reader.rows("IF @@TRANCOUNT > 0 ROLLBACK; SELECT @@NESTLEVEL") == [[(0,)]]
    reader.rows("EXEC serve")
    assert auditor.rows(AUDIT) == ALL_SERVED_ONCE
    assert [each.payload for each in auditor.session.take_notifications()] == ["1", "2", "3"]


def trips(is_watched, action):
    """Serve with a wire at each of many points. Yields both clients, for what comes after."""
    for _ in range(2):  # the first run also imports and fills caches
        with open_shop() as (_, reader), Tripwire(is_watched=is_watched).armed() as counter:
            reader.run("EXEC serve")
    for point in range(1, counter.calls, max(1, counter.calls // examples(40))):
        with open_shop() as (auditor, reader):
            with Tripwire(point, action(reader), is_watched).armed() as tripwire:
                reader.run("EXEC serve")
            print(f"call {point}, to {tripwire.place}")  # pytest shows this if the test fails
            yield auditor, reader


def in_a_statement(frame):
    return greenlet.getcurrent().parent is not None and frame.f_back is not None


def in_the_engine(frame):
    return in_a_statement(frame) and frame.f_globals["__name__"].startswith("dialogsql.engine")


def in_the_interpreter(frame):
    return in_a_statement(frame) and not in_the_engine(frame)


def assert_owned_up(client):
    error = client.errors[0]
    assert error.message.startswith("internal error: PlantedError")
    assert "This is a bug in dialogsql. Set DIALOGSQL_TRACEBACK=1" in error.hint


def test_ctrl_c_at_any_point():
    outcomes = set()
    for auditor, reader in trips(lambda frame: True, lambda reader: reader.session.cancel):
        outcomes.add(tuple(error.message for error in reader.errors))
        serve_the_rest_and_audit(auditor, reader)
    assert outcomes - {()} == {("canceled",)}  # at the very end, it comes too late


def test_a_bug_anywhere_in_the_interpreter():
    for auditor, reader in trips(in_the_interpreter, lambda reader: fail):
        assert_owned_up(reader)
        serve_the_rest_and_audit(auditor, reader)


def test_a_bug_in_the_engine_itself_is_reported_and_the_session_lives():
    """Here the change that it strikes may be spoilt, so there is no audit."""
    for _, reader in trips(in_the_engine, lambda reader: fail):
        assert_owned_up(reader)
        new_work = "IF @@TRANCOUNT > 0 ROLLBACK; CREATE TABLE t (n int); INSERT t VALUES (1)"
        assert reader.rows(f"{new_work}; SELECT n FROM t") == [[(1,)]]


@pytest.mark.parametrize("kind", [Locked, Received, Sent, Committed, Delivered, RolledBack])
def test_a_bug_in_an_observer_is_only_a_warning(kind):
    with open_shop() as (auditor, reader):
        reader.session.engine.events.subscribe(kind, lambda event: fail())
        reader.rows("EXEC serve")
        (warned,) = (each for each in reader.outputs if isinstance(each, Warned))
        assert warned.warning.message.startswith("internal error")
        serve_the_rest_and_audit(auditor, reader)


@pytest.mark.parametrize(("ending", "sold"), [("COMMIT", [(1,), (2,)]), ("ROLLBACK", [])])
def test_a_change_that_fails_does_not_stop_the_others(ending, sold):
    with open_shop() as (auditor, reader):
        reader.rows("BEGIN TRAN; INSERT sold VALUES (1)")
        reader.session.transaction.changes.append(SimpleNamespace(apply=fail, discard=fail))
        reader.run(f"INSERT sold VALUES (2); {ending}")
        assert_owned_up(reader)
        assert "one change may be half made" in reader.errors[0].detail
        assert auditor.rows("SET LOCK_TIMEOUT 0; SELECT n FROM sold WITH (UPDLOCK)") == [sold]


@pytest.mark.parametrize("begin", ["BEGIN TRAN", "BEGIN"])
@pytest.mark.parametrize(("shortage", "number"), [(MemoryError, 701), (RecursionError, 8631)])
def test_half_a_statement_is_never_committed(begin, shortage, number):
    def run_out():
        raise shortage

    def writes_a_row(frame):
        return frame.f_code.co_qualname == "RowWrite.__init__"

    with open_shop() as (auditor, reader):
        with Tripwire(2, run_out, writes_a_row).armed():
            reader.run(f"{begin}; INSERT till VALUES (1), (2); PRINT 'not reached'")
        assert [error.number for error in reader.errors] == [number]
        reader.run("COMMIT")
        assert auditor.rows("SELECT total FROM till") == [[(0,)]]


def test_the_traceback_is_shown_on_request(monkeypatch):
    monkeypatch.setattr(Transaction, "commit", lambda transaction: fail())
    quiet, loud = (
        run_cli(
            "-c", "CREATE QUEUE q", environment={"DIALOGSQL_TRACEBACK": wish}, has_planted_bug=True
        ).stderr
        for wish in ("", "1")
    )
    assert "This is a bug in dialogsql" in quiet
    assert "Traceback" not in quiet
    assert "in fail" in loud.partition("Traceback")[2]

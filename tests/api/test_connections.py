import pytest

import dialogsql


def ids(connection):
    return [row[0] for row in connection.execute("SELECT id FROM t ORDER BY id")]


def test_others_see_only_what_is_committed(connection, other):
    connection.execute("INSERT t VALUES (1, 0)")
    assert (connection.in_transaction, ids(other)) == (True, [])
    connection.commit()
    assert (connection.in_transaction, ids(other)) == (False, [1])
    connection.execute("INSERT t VALUES (2, 0)")
    connection.rollback()
    assert ids(connection) == [1]


def test_a_transaction_survives_an_error_and_commits_at_any_depth(connection, other):
    connection.execute("INSERT t VALUES (1, 0); BEGIN TRAN; BEGIN TRAN")
    with pytest.raises(dialogsql.IntegrityError):
        connection.execute("INSERT t VALUES (1, 0)")
    connection.commit()
    assert ids(other) == [1]


def test_a_batch_may_run_its_own_transactions(connection, other):
    connection.execute("BEGIN TRAN; INSERT t VALUES (1, 0); COMMIT; INSERT t VALUES (2, 0)")
    assert (ids(other), ids(connection)) == ([1], [1, 2])


@pytest.mark.parametrize("mistake", ["SELECT 1 / 0", "SELECT (1"])
def test_commit_rolls_back_a_failed_postgres_transaction(connection, mistake):
    connection.execute("BEGIN; INSERT t VALUES (1, 0)")
    with pytest.raises(dialogsql.DatabaseError):
        connection.execute(mistake)
    connection.commit()
    assert ids(connection) == []


def test_a_procedure_that_rolls_back_needs_autocommit(connection, other):
    other.execute("CREATE PROCEDURE undo AS BEGIN TRAN; ROLLBACK")
    other.execute("EXEC undo")
    with pytest.raises(dialogsql.ProgrammingError) as caught:
        connection.execute("EXEC undo")
    assert caught.value.number == 266


def test_with_commits_or_rolls_back_and_stays_open(connection, other):
    with connection:
        connection.execute("INSERT t VALUES (1, 0)")

    def fail_while_blocked():
        with connection:
            connection.start("INSERT t VALUES (2, 0); EXEC await_mail")
            raise KeyError

    with pytest.raises(KeyError):
        fail_while_blocked()
    assert ids(other) == ids(connection) == [1]


def test_autocommit_changes_only_between_transactions(connection, other):
    connection.execute("INSERT t VALUES (1, 0)")
    with pytest.raises(dialogsql.ProgrammingError, match="commit or roll back"):
        connection.autocommit = True
    connection.rollback()
    connection.autocommit = True
    connection.execute("INSERT t VALUES (2, 0)")
    assert ids(other) == [2]


def test_closing_or_dropping_a_connection_frees_its_locks(instance, other):
    closed, dropped = instance.connect(), instance.connect()
    closed.execute("INSERT t VALUES (1, 0)")
    dropped.execute("INSERT t VALUES (2, 0)")
    closed.close()
    del dropped
    assert other.execute("INSERT t VALUES (1, 0), (2, 0)").rowcount == 2


def test_a_fatal_error_closes_the_connection(connection):
    with pytest.raises(dialogsql.DatabaseError, match="fatal"):
        connection.execute("RAISERROR('fatal', 20, 1) WITH LOG")
    assert connection.closed


def test_connecting_to_a_database(instance, other):
    other.execute("CREATE DATABASE shop")
    shop = instance.connect(database="shop")
    assert shop.execute("SELECT DB_NAME(), @@SPID").fetchone() == ("shop", shop.pid)
    with pytest.raises(dialogsql.OperationalError, match='Did you mean "shop"') as caught:
        instance.connect("shpo")
    assert caught.value.number == 4060


def test_instances_are_private_and_a_seed_repeats():
    first, second, third = (dialogsql.connect(seed=seed) for seed in (1, 1, 2))
    for connection in (first, second, third):
        connection.execute("CREATE TABLE t (n int)")
    rows = [each.execute("SELECT NEWID(), GETDATE()").fetchone() for each in (first, second, third)]
    assert rows[0] == rows[1] != rows[2]


def test_messages_are_taken_once(connection):
    connection.execute("PRINT 'a'; RAISERROR('b', 0, 1)")
    connection.commit()
    connection.execute("COMMIT")
    assert connection.take_messages() == ["a", "b", "WARNING: there is no transaction in progress"]
    assert connection.take_messages() == []


def test_notifications_come_between_transactions(connection, other):
    connection.execute("LISTEN jobs")
    connection.commit()
    other.execute("NOTIFY jobs, 'before'")
    connection.execute("SELECT 1")
    other.execute("NOTIFY jobs, 'during'")
    assert connection.take_notifications() == [("jobs", "before", other.pid)]
    with pytest.raises(dialogsql.ProgrammingError, match="during a transaction"):
        connection.take_notifications(timeout=1)
    connection.commit()
    assert [each.payload for each in connection.take_notifications()] == ["during"]
    assert connection.take_notifications() == []


def test_unlisten_keeps_what_had_arrived(other):
    other.execute("LISTEN jobs; NOTIFY jobs, 'kept'; UNLISTEN jobs; NOTIFY jobs, 'unheard'")
    assert [each.payload for each in other.take_notifications()] == ["kept"]


def test_waiting_for_a_notification(instance, other):
    other.execute("LISTEN jobs")
    sender = instance.connect(autocommit=True)
    sender.start("NOTIFY elsewhere; WAITFOR DELAY '01:00'; NOTIFY elsewhere; NOTIFY jobs")
    assert other.take_notifications(timeout=3599) == []
    assert other.take_notifications(timeout=None) == [("jobs", "", sender.pid)]
    with pytest.raises(dialogsql.OperationalError, match="for ever for a notification"):
        other.take_notifications(timeout=None)


def test_a_connection_has_its_own_dialect_or_the_instances():
    with dialogsql.Instance(dialect="postgres") as instance:
        assert instance.connect().execute("SELECT CAST(1.5 AS int)").fetchone()[0] == 2
        assert (
            instance.connect(dialect="tsql").execute("SELECT CAST(1.5 AS int)").fetchone()[0] == 1
        )
        with pytest.raises(ValueError, match="one of auto, tsql, postgres"):
            instance.connect(dialect="mysql")

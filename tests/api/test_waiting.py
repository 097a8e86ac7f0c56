from datetime import timedelta

import pytest

import dialogsql


def now(connection):
    return connection.execute("SELECT SYSUTCDATETIME()").fetchone()[0]


def test_a_timeout_is_skipped(connection):
    start = now(connection)
    assert connection.execute("EXEC await_mail 3600000").fetchall() == []
    assert now(connection) - start == timedelta(hours=1)


def test_an_endless_wait_raises_and_names_the_holder(connection, other):
    connection.execute("INSERT t VALUES (1, 0)")
    with pytest.raises(
        dialogsql.OperationalError, match=f"held by .*PID {connection.pid}"
    ) as caught:
        other.execute("INSERT t VALUES (1, 1)")
    assert "start()" in caught.value.hint
    connection.rollback()
    assert other.execute("INSERT t VALUES (1, 1)").rowcount == 1


def test_a_started_batch_goes_on_by_itself(connection, other):
    pending = other.start("PRINT 'waiting'; EXEC await_mail ?", [5000])
    connection.execute("EXEC mail 'hello'")
    assert (pending.done(), pending.waiting_for()) == (False, 'a message in queue "inbox"')
    assert other.take_messages() == ["waiting"]
    with pytest.raises(dialogsql.ProgrammingError, match="still running"):
        other.execute("SELECT 1")
    connection.commit()
    assert (pending.done(), pending.waiting_for()) == (True, None)
    assert other.execute("SELECT 1").fetchall() == [(1,)]
    assert pending.result() is pending.result()
    assert pending.result().fetchall() == [("hello",)]


def test_result_waits_as_execute_does(connection):
    assert connection.start("EXEC await_mail 5000").result().fetchall() == []
    pending = connection.start("EXEC await_mail")
    for _ in range(2):
        with pytest.raises(dialogsql.OperationalError, match="for ever"):
            pending.result()


def test_cancel_stops_only_its_own_batch(connection):
    first = connection.start("INSERT t VALUES (1, 0); EXEC await_mail")
    first.cancel()
    second = connection.start("EXEC await_mail")
    first.cancel()
    assert not second.done()
    connection.cancel()
    for pending in (first, second):
        with pytest.raises(dialogsql.OperationalError, match="canceled"):
            pending.result()
    assert connection.execute("SELECT id FROM t").fetchall() == [(1,)]


def test_closing_a_connection_stops_its_batch_and_lets_others_go_on(connection, other):
    blocked = connection.start("INSERT t VALUES (1, 0); EXEC await_mail")
    behind = other.start("INSERT t VALUES (1, 1)")
    connection.close()
    assert behind.done()
    with pytest.raises(dialogsql.ProgrammingError, match="closed"):
        blocked.result()


def test_a_deadlock_has_one_victim(instance):
    first, second = instance.connect(), instance.connect()
    first.execute("INSERT t VALUES (1, 0)")
    second.execute("INSERT t VALUES (2, 0)")
    survivor = first.start("INSERT t VALUES (2, 0)")
    with pytest.raises(dialogsql.OperationalError) as caught:
        second.execute("INSERT t VALUES (1, 0)")
    assert (caught.value.number, second.in_transaction) == (1205, False)
    assert survivor.result().rowcount == 1


def test_advance_stops_at_each_deadline(instance, connection, other):
    start = now(connection)
    pending = other.start("WAITFOR DELAY '00:01'; SELECT SYSUTCDATETIME()")
    instance.advance(59.5)
    assert not pending.done()
    instance.advance(timedelta(hours=1))
    assert pending.result().fetchone() == (start + timedelta(minutes=1),)
    assert now(connection) == start + timedelta(hours=1, seconds=59.5)


@pytest.mark.parametrize("duration", [-1, float("nan"), float("inf"), timedelta.max, "5s"])
def test_advance_refuses_what_is_no_duration(instance, duration):
    with pytest.raises((TypeError, ValueError), match="a duration"):
        instance.advance(duration)


def test_the_clock_stays_within_the_calendar(instance):
    for _ in range(7):
        instance.advance(timedelta(days=365_000))
    with pytest.raises(OverflowError, match="year 9999"):
        instance.advance(timedelta(days=365_000))


def test_what_activated_procedures_say_is_kept(instance, other):
    other.execute("CREATE PROCEDURE noisy AS EXEC await_mail 0; PRINT 'read'; PRINT 1 / 0")
    other.execute(
        "ALTER QUEUE inbox WITH ACTIVATION"
        " (STATUS = ON, PROCEDURE_NAME = noisy, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);"
        "EXEC mail 'a'"
    )
    assert instance.activation_messages == ["read"]
    assert [(each.number, each.procedure) for each in instance.activation_errors] == [
        (8134, "noisy")
    ]
    assert other.take_messages() == []

"""The rule for threads. Patience is mostly endless, so that no test passes by outlasting it."""

import math
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import dialogsql

patient = pytest.mark.parametrize(
    "instance",
    [{"patience": math.inf}, {"patience": math.inf, "seed": None}],
    ids=["frozen", "unseeded"],
    indirect=True,
)


@pytest.fixture
def pool(instance):
    with ThreadPoolExecutor(8) as pool:
        yield pool
        instance.close()  # so that a failed test leaves no thread waiting


def until_it_prints(connection):
    while not connection.take_messages():
        time.sleep(0.001)


@patient
@pytest.mark.parametrize("timeout", [-1, 3_600_000])
def test_a_thread_waits_for_another_s_commit(connection, other, pool, timeout):
    reading = pool.submit(other.execute, "PRINT 'in'; EXEC await_mail ?", [timeout])
    until_it_prints(other)
    connection.execute("EXEC mail 'hello'")
    assert not reading.done()
    connection.commit()
    assert reading.result().fetchall() == [("hello",)]


@patient
def test_a_thread_that_has_yet_to_call_is_waited_for(connection, other):
    sender = threading.Timer(0.05, other.execute, ["EXEC mail 'late'"])
    sender.start()
    assert connection.execute("EXEC await_mail").fetchall() == [("late",)]
    sender.join()


@patient
def test_concurrent_readers_take_each_message_once(instance, other, pool):
    def read():
        connection, taken = instance.connect(), []
        while (text := connection.execute("EXEC await_mail").fetchone()[0]) != "stop":
            taken.append(int(text))
            connection.commit()
        connection.commit()
        return taken

    readers = [pool.submit(read) for _ in range(6)]
    other.executemany("EXEC mail ?", [[str(n)] for n in range(200)] + [["stop"]] * 6)
    assert sorted(n for reader in readers for n in reader.result()) == list(range(200))


@patient
def test_threads_may_share_a_connection(other, pool):
    def echo(n):
        return other.execute("WAITFOR DELAY '00:00:00.001'; SELECT ?", [n]).fetchone()[0]

    assert list(pool.map(echo, range(40))) == list(range(40))


@patient
def test_a_batch_outlives_the_thread_that_started_it(connection, other):
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(connection.start, "EXEC await_mail").result()
    other.execute("EXEC mail 'hello'")
    assert pending.result().fetchall() == [("hello",)]


@patient
def test_a_timeout_comes_while_other_threads_are_elsewhere(other, pool):
    assert pool.submit(other.execute, "EXEC await_mail 20").result().fetchall() == []


@patient
def test_time_is_skipped_once_every_thread_is_blocked(connection, other):
    sender = threading.Thread(target=other.execute, args=["WAITFOR DELAY '09:00'; EXEC mail 'a'"])
    sender.start()
    assert connection.execute("EXEC await_mail").fetchall() == [("a",)]
    sender.join()


@patient
def test_a_wait_is_endless_once_the_other_threads_have_ended(connection):
    threading.Timer(0.02, lambda: None).start()
    with pytest.raises(dialogsql.OperationalError, match="for ever"):
        connection.execute("EXEC await_mail")


@pytest.mark.parametrize("instance", [{"patience": 0.05}], indirect=True)
def test_patience_runs_out(connection, pool):
    assert pool.submit(connection.execute, "EXEC await_mail 9000000").result().fetchall() == []
    with pytest.raises(dialogsql.OperationalError, match="for ever"):
        pool.submit(connection.execute, "EXEC await_mail").result()


@patient
def test_a_worker_s_timeouts_do_not_keep_an_endless_wait_alive(connection, other, monkeypatch):
    monkeypatch.setattr("dialogsql.engine.driver.MAX_FRUITLESS_JUMPS", 20)
    stop = threading.Event()

    def work():
        while not stop.is_set():
            other.execute("WAITFOR DELAY '00:00:00.050'")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work)
        try:
            with pytest.raises(dialogsql.OperationalError, match="still waiting"):
                connection.execute("EXEC await_mail")
        finally:
            stop.set()


def test_an_older_thread_that_never_calls_does_not_count():
    released = threading.Event()
    bystander = threading.Thread(target=released.wait)
    bystander.start()
    try:
        connection = dialogsql.Instance(patience=math.inf).connect()
        with pytest.raises(dialogsql.OperationalError, match="for ever"):
            connection.execute("CREATE QUEUE q; WAITFOR (RECEIVE * FROM q)")
    finally:
        released.set()
        bystander.join()


@patient
@pytest.mark.parametrize("body", ["SET @n = 0", "UPDATE t SET n += 1 WHERE id = 1"])
def test_a_loop_does_not_hold_up_other_threads(connection, other, pool, body):
    other.execute("INSERT t VALUES (1, 0)")
    loop = f"DECLARE @n int; PRINT 'in'; WHILE NOT EXISTS (SELECT * FROM t WHERE id = 2) {body}"
    looping = pool.submit(other.execute, loop + "; SELECT 'out'")
    until_it_prints(other)
    connection.execute("INSERT t VALUES (2, 0)")
    connection.commit()
    assert looping.result().fetchall() == [("out",)]


@patient
@pytest.mark.parametrize(("stop", "message"), [("cancel", "canceled"), ("close", "was closed")])
def test_another_thread_can_stop_a_wait(other, pool, stop, message):
    reading = pool.submit(other.execute, "PRINT 'in'; EXEC await_mail")
    until_it_prints(other)
    getattr(other, stop)()
    with pytest.raises(dialogsql.OperationalError, match=message):
        reading.result()


def test_ctrl_c_cancels_the_statement_and_keeps_the_connection(connection, pool):
    def press_ctrl_c():
        until_it_prints(connection)
        signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        pool.submit(press_ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            connection.execute("INSERT t VALUES (1, 0); PRINT 'in'; WHILE 1 = 1 CONTINUE")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert connection.execute("SELECT id FROM t").fetchall() == [(1,)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_needs_its_own_instance(connection):
    if (child := os.fork()) == 0:
        status = 1
        try:
            with pytest.raises(dialogsql.InterfaceError, match="forked"):
                connection.execute("SELECT 1")
            status = dialogsql.connect().execute("SELECT 7").fetchone()[0]
        finally:
            os._exit(status)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7

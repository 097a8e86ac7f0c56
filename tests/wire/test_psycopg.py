from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb
from wire_kit import BEGIN_DIALOG, PATIENCE, WAIT_FOR_ONE

VALUES = [
    ("bit", 1),
    ("boolean", True),
    ("tinyint", 255),
    ("int", -(2**31)),
    ("bigint", 2**63 - 1),
    ("decimal(38, 10)", Decimal("-1234567890123456789012345678.0000000001")),
    ("decimal(9, 0)", Decimal("1E+4")),
    ("decimal(9, 9)", Decimal("0.000000001")),
    ("money", Decimal("0.0000")),
    ("real", 1.5),
    ("float", -1e300),
    ("nvarchar(max)", "é 😀 '; DROP TABLE t; --"),
    ("text", ""),
    ("varbinary(max)", bytes(range(256))),
    ("uniqueidentifier", UUID("6f9619ff-8b86-d011-b42d-00c04fc964ff")),
    ("date", date(1, 1, 1)),
    ("time", time(23, 59, 59, 999999)),
    ("datetime", datetime(1999, 12, 31, 1, 2, 3, 500000)),
    ("datetime2", datetime(9999, 12, 31, 1, 2, 3, 456789)),
    ("datetimeoffset", datetime(2024, 2, 29, 12, tzinfo=timezone(timedelta(minutes=-210)))),
    ("timestamptz", datetime(2024, 2, 29, 12, tzinfo=UTC)),
    ("interval", timedelta(days=-2, seconds=5, microseconds=7)),
    ("int", None),
]


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
@pytest.mark.parametrize("binary", [False, True])
def test_values_come_back_as_they_went(connection, placeholder, binary):
    for number, (column_type, value) in enumerate(VALUES):
        connection.execute(f"CREATE TABLE t{number} (v {column_type})")
        connection.execute(f"INSERT INTO t{number} VALUES ({placeholder})", [value])
        found = connection.execute(f"SELECT v FROM t{number}", binary=binary).fetchall()
        assert found == [(value,)], column_type
    document = {"a": [1, "é"]}
    sql = f"SELECT {placeholder}"
    assert connection.execute(sql, [Jsonb(document)], binary=binary).fetchone() == (document,)


def test_a_string_takes_the_type_that_it_meets(connection):
    connection.execute("CREATE TABLE t (n int, name nvarchar(3), exact text)")
    connection.execute("INSERT t VALUES (%s, %s, %s)", ["7", "Ann", "Ann"])
    count = "SELECT COUNT(*) FROM t WHERE "
    assert connection.execute(count + "name = %s AND n = %s", ["ANN", "7"]).fetchone() == (1,)
    assert connection.execute(count + "exact = %s", ["ANN"]).fetchone() == (0,)
    assert connection.execute("SELECT TRY_CAST(%s AS int)", ["seven"]).fetchone() == (None,)
    assert connection.execute("SELECT CAST(%s AS bit)", ["true"]).fetchone() == (1,)
    with pytest.raises(errors.StringDataRightTruncation):
        connection.execute("UPDATE t SET name = %s", ["Annabel"])
    with pytest.raises(errors.DataError, match=r"parameter \$1: .*seven"):
        connection.execute("UPDATE t SET n = %s", ["seven"])


def test_an_idle_listener_hears_only_what_commits(database, connection):
    connection.execute("LISTEN news")
    with database.connect(autocommit=False) as sender:
        sender.execute("SELECT pg_notify(%s, %s)", ["news", "undone"])
        sender.rollback()
        sender.execute("SELECT pg_notify(%s, %s)", ["news", "kept"])
        sender.commit()
        heard = list(connection.notifies(timeout=PATIENCE, stop_after=1))
        assert heard == [psycopg.Notify("news", "kept", sender.info.backend_pid)]


def test_a_listener_in_a_transaction_hears_at_its_end(database, connection):
    heard = []
    connection.add_notify_handler(lambda each: heard.append(each.payload))
    connection.execute("LISTEN news")
    with connection.transaction():
        database.rows("NOTIFY news, 'late'")
        connection.execute("SELECT 1")
        assert heard == []
    assert heard == ["late"]


def test_waitfor_blocks_until_another_commits(database, connection):
    with ThreadPoolExecutor() as pool, database.connect(autocommit=False) as sender:
        waiting = pool.submit(lambda: connection.execute(WAIT_FOR_ONE).fetchall())
        sender.execute(BEGIN_DIALOG + "SEND ON CONVERSATION @h (%s)", ["hello"])
        database.wait_until_blocked(connection.info.backend_pid)
        sender.commit()
        assert waiting.result(PATIENCE) == [("hello",)]


@pytest.mark.parametrize("sql", [WAIT_FOR_ONE, "DECLARE @i int = 0; WHILE 1 = 1 SET @i = 1 - @i"])
def test_cancel_stops_a_wait_or_a_loop_and_others_go_on(database, connection, sql):
    connection.pgconn.send_query(sql.encode())
    busy = f"SELECT 1 FROM sys.dm_exec_requests WHERE session_id = {connection.info.backend_pid}"
    assert database.rows(busy) == [(1,)]
    connection.cancel_safe()
    results = list(iter(connection.pgconn.get_result, None))
    assert results[-1].error_field(psycopg.pq.DiagnosticField.SQLSTATE) == b"57014"
    assert connection.execute("SELECT 1").fetchone() == (1,)


def test_transaction_status_and_savepoints(database):
    with database.connect(autocommit=False) as connection:
        connection.execute("CREATE TABLE t (n int PRIMARY KEY); INSERT t VALUES (1)")
        assert connection.info.transaction_status is TransactionStatus.INTRANS
        with pytest.raises(errors.UniqueViolation), connection.transaction():
            connection.execute("INSERT t VALUES (%s)", [1])
        connection.commit()
        with pytest.raises(errors.SyntaxError):
            connection.execute("SELECT FROM %s", [1])
        assert connection.info.transaction_status is TransactionStatus.INERROR
        with pytest.raises(errors.InFailedSqlTransaction):
            connection.execute("SELECT 1")
        connection.rollback()
        assert connection.info.transaction_status is TransactionStatus.IDLE
    assert database.rows("SELECT n FROM t") == [(1,)]


def test_statements_are_prepared_evicted_and_deallocated(database):
    with database.connect(autocommit=False, prepare_threshold=0) as connection:
        connection.prepared_max = 2
        for number in [1, 2, 3, 1, 2, 3]:
            assert connection.execute(f"SELECT {number} + %s", [1]).fetchone() == (number + 1,)
        connection.rollback()
        assert connection.execute("SELECT 3 + %s", [1]).fetchone() == (4,)


def test_a_pipeline_stands_or_falls_as_one(connection):
    connection.execute("CREATE TABLE t (n int PRIMARY KEY)")
    cursor = connection.cursor()
    with pytest.raises(errors.UniqueViolation):
        cursor.executemany("INSERT t VALUES (%s)", [(1,), (2,), (1,), (3,)])
    cursor.executemany("INSERT t VALUES (%s)", [(n,) for n in range(10, 1010)])
    assert cursor.rowcount == 1000
    assert cursor.execute("SELECT MIN(n), COUNT(*) FROM t").fetchone() == (10, 1000)


def test_a_pipeline_can_wait_for_its_own_send(connection):
    connection.execute(BEGIN_DIALOG)
    with connection.pipeline():
        connection.execute("SEND ON CONVERSATION @h (%s)", [b"mine"])
        waiting = connection.execute(WAIT_FOR_ONE + ", TIMEOUT 60000")
    assert waiting.fetchall() == [("mine",)]


def test_variables_last_until_go_or_discard(connection):
    for ending in ("GO", "DISCARD ALL"):
        connection.execute("DECLARE @n int = %s", [41])
        assert connection.execute("SELECT @n + 1").fetchone() == (42,)
        connection.execute(ending)
        with pytest.raises(errors.UndefinedColumn, match="@n is not declared"):
            connection.execute("SELECT @n")


def test_a_procedure_gives_results_notices_and_its_first_error(connection):
    notices = []
    connection.add_notice_handler(lambda n: notices.append((n.severity, n.message_primary)))
    connection.execute("CREATE PROC two @n int AS PRINT 'hi'; SELECT @n; SELECT 'b'")
    cursor = connection.execute("EXEC two 5")
    assert (cursor.fetchall(), cursor.nextset(), cursor.fetchall()) == ([(5,)], True, [("b",)])
    with pytest.raises(errors.FeatureNotSupported, match="only one result"):
        connection.execute("EXEC two %s", [5])
    connection.execute("CREATE PROC bad AS RAISERROR('one', 16, 2); RAISERROR('two', 16, 1)")
    notices.clear()
    with pytest.raises(errors.RaiseException, match="one") as raised:
        connection.execute("EXEC bad")
    assert raised.value.diag.context == 'Msg 50000, Level 16, State 2, routine "bad", line 1'
    assert notices == [("WARNING", "two")]


def test_a_fatal_severity_ends_the_connection(connection):
    with pytest.raises(psycopg.Error, match="grave"):
        connection.execute("RAISERROR('grave', 20, 1) WITH LOG")
    assert connection.closed


def test_a_zero_character_cannot_forge_a_field(connection):
    with pytest.raises(errors.RaiseException, match="a\ufffdC00000"):
        connection.execute("DECLARE @m varchar(9) = 'a' + CHAR(0) + 'C00000'; THROW 50001, @m, 1")


def test_settings_from_the_login_outlast_reset(database):
    with database.connect(application_name="app", options="-c lock_timeout=5s") as connection:
        connection.execute("SET application_name = 'other'; SET lock_timeout = 1")
        assert connection.info.parameter_status("application_name") == "other"
        connection.execute("RESET ALL")
        assert connection.info.parameter_status("application_name") == "app"
        assert connection.execute("SHOW lock_timeout").fetchone() == ("5s",)


def test_a_ten_megabyte_body_just_works(connection):
    body = bytes(range(256)) * 40_000
    connection.execute(BEGIN_DIALOG + "SEND ON CONVERSATION @h (%t)", [body])
    assert connection.execute("RECEIVE message_body FROM Inbox").fetchone() == (body,)


@pytest.mark.parametrize("text", [r"\! echo hi", r"\i /etc/hostname", ":r x.sql", r"SELECT 1 \g x"])
def test_a_client_reaches_no_command_or_file(connection, text):
    with pytest.raises(errors.SyntaxError):
        connection.execute(text)

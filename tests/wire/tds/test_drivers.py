"""Each of SQL Server's Python drivers, with its default settings."""

from contextlib import closing
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest
from tds_drivers import MSSQL_PYTHON, PYMSSQL, PYODBC, PYTHON_TDS, need
from wire_kit import BEGIN_DIALOG, wait_until

RECEIVE = """WAITFOR (
    RECEIVE TOP (1) conversation_handle, message_type_name, CAST(message_body AS nvarchar(max))
    FROM {}
)"""
SEND = "SEND ON CONVERSATION ? (CAST(? AS nvarchar(max)))"


def begin_dialog(driver, connection):
    return driver.rows(connection, f"SET NOCOUNT ON; {BEGIN_DIALOG} SELECT @h")[0][0]


def test_a_whole_dialog(driver, port, observer):
    with closing(driver.connect(port, autocommit=False)) as one:
        with closing(driver.connect(port, autocommit=False)) as two:
            near = begin_dialog(driver, one)
            driver.execute(one, SEND, near, "tea ☕")
            assert driver.rows(two, "SELECT COUNT(*) FROM Inbox") == [(0,)]
            one.commit()
            driver.rows(two, RECEIVE.format("Inbox"))
            two.rollback()
            ((far, _, body),) = driver.rows(two, RECEIVE.format("Inbox"))
            assert body == "tea ☕"
            driver.execute(two, SEND, far, "milk?")
            driver.execute(two, "END CONVERSATION ?", far)
            two.commit()
        assert driver.rows(one, RECEIVE.format("Outbox")) == [(near, "DEFAULT", "milk?")]
        assert driver.rows(one, RECEIVE.format("Outbox"))[0][1].endswith("/EndDialog")
        driver.execute(one, "END CONVERSATION ?", near)
        one.commit()
    states = observer.execute("SELECT state_desc FROM sys.conversation_endpoints").fetchall()
    assert states == [("CLOSED",)]


GUID = UUID("0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9")
MOMENT = datetime(2024, 2, 29, 23, 59, 58, 123456)
ZONED = MOMENT.replace(tzinfo=timezone(timedelta(hours=-5, minutes=-30)))
LONG = "é☕😀" * 5000
# A type, a literal, and the value that should arrive.
VALUES = [
    ("bit", "1", True),
    ("tinyint", "255", 255),
    ("smallint", "-32768", -32768),
    ("int", "-2147483647", -2147483647),
    ("bigint", "9223372036854775807", 2**63 - 1),
    ("real", "0.5", 0.5),
    ("float", "-1.25e300", -1.25e300),
    ("decimal(5, 2)", "-123.45", Decimal("-123.45")),
    ("numeric(28, 10)", "123456789012345678.0123456789", Decimal("123456789012345678.0123456789")),
    ("money", "-922337203685477.5807", Decimal("-922337203685477.5807")),
    ("smallmoney", "1.2345", Decimal("1.2345")),
    ("char(4)", "'é€'", "é€  "),
    ("varchar(9)", "''", ""),
    ("varchar(max)", "REPLICATE(CAST('é' AS varchar(max)), 9000)", "é" * 9000),
    ("nchar(2)", "N'☕'", "☕ "),
    ("nvarchar(9)", "N'😀ж'", "😀ж"),
    ("nvarchar(max)", f"N'{LONG}'", LONG),
    ("ntext", "N'old'", "old"),
    ("binary(3)", "0xFF", b"\xff\0\0"),
    ("varbinary(max)", "0x" + "00FF" * 5000, b"\0\xff" * 5000),
    ("uniqueidentifier", f"'{GUID}'", GUID),
    ("date", "'2024-02-29'", MOMENT.date()),
    ("time", "'23:59:58.123456'", MOMENT.time()),
    ("time(0)", "'01:02:03'", time(1, 2, 3)),
    ("smalldatetime", "'2024-02-29 23:59'", datetime(2024, 2, 29, 23, 59)),
    ("datetime", "'1800-01-02 03:04:05.120'", datetime(1800, 1, 2, 3, 4, 5, 120000)),
    ("datetime2", f"'{MOMENT}'", MOMENT),
    ("datetime2(3)", "'0001-01-01 00:00:00.001'", datetime(1, 1, 1, 0, 0, 0, 1000)),
    ("datetimeoffset", f"'{ZONED}'", ZONED),
    ("xml", "N'<a b=\"1\">ж</a>'", '<a b="1">ж</a>'),
]


def test_every_type_comes_back(driver, connection):
    for kind, literal, wanted in VALUES:
        if driver is PYODBC and kind == "datetimeoffset":
            continue  # it needs a converter of the program's own, as with SQL Server
        if driver is PYODBC and wanted is GUID:
            wanted = str(GUID).upper()
        ((found, null),) = driver.rows(
            connection, f"SELECT CAST({literal} AS {kind}), CAST(NULL AS {kind})"
        )
        assert (kind, found, type(found), null) == (kind, wanted, type(wanted), None)
        assert not isinstance(wanted, datetime) or found.utcoffset() == wanted.utcoffset()


def test_a_column_that_is_not_null_comes_back(driver, connection):
    kept = [each for each in VALUES if each[0] not in ("datetimeoffset", "uniqueidentifier")]
    columns = ", ".join(f"c{number} {kind} NOT NULL" for number, (kind, _, _) in enumerate(kept))
    driver.execute(connection, f"CREATE TABLE t ({columns})")
    driver.execute(connection, f"INSERT t VALUES ({', '.join(each[1] for each in kept)})")
    assert driver.rows(connection, "SELECT * FROM t") == [tuple(each[2] for each in kept)]


def test_parameters_arrive_whole(driver, connection):
    moment = MOMENT.replace(microsecond=123000) if driver is PYMSSQL else MOMENT
    values = {
        "bit": True,
        "bigint": -(2**63) + 1,
        "float": 0.1,
        "decimal(20, 6)": Decimal("-12345678901234.000001"),
        "nvarchar(max)": LONG,
        "varchar(20)": "it's",
        "varbinary(max)": b"\0\xff" * 9000,
        "date": date(1999, 12, 31),
        "datetime2": moment,
    }
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(values))
    driver.execute(connection, f"CREATE TABLE t ({columns})")
    insert = f"INSERT t VALUES ({', '.join('?' * len(values))})"
    sent = [driver.binary(each) if isinstance(each, bytes) else each for each in values.values()]
    driver.execute(connection, insert, *sent)
    nulls = [None] * len(values)
    if driver is PYODBC:  # FreeTDS declares any other None as varchar, which binary refuses
        nulls[list(values).index("varbinary(max)")] = need("pyodbc").BinaryNull
    driver.execute(connection, insert, *nulls)
    stored = driver.rows(connection, "SELECT * FROM t")
    assert stored == [tuple(values.values()), (None,) * len(values)]


@pytest.mark.parametrize(
    ("sql", "number"),
    [
        ("SELECT * FROM Inbx", 208),
        ("SELECT FROM", 156),
        ("THROW 50123, 'mine', 1", 50123),
        (f"END CONVERSATION '{GUID}'", 8426),
    ],
)
def test_an_error_has_its_number_and_the_connection_lives(driver, connection, sql, number):
    with pytest.raises(Exception, match=r".") as raised:
        driver.rows(connection, sql)
    assert driver.number_of(raised.value) == number
    assert driver.rows(connection, "SELECT ?", 7) == [(7,)]


def test_a_rollback_is_harmless_after_an_error_has_rolled_back(driver, port):
    with closing(driver.connect(port, autocommit=False)) as connection:
        with pytest.raises(Exception, match="zero"):
            driver.rows(connection, "SET XACT_ABORT ON; SELECT 1 / 0")
        connection.rollback()
        assert driver.rows(connection, "SELECT @@TRANCOUNT") == [(1,)]


def test_several_results_and_row_counts(driver, connection):
    driver.execute(connection, "CREATE TABLE t (n int)")
    assert driver.execute(connection, "INSERT t VALUES (?), (2), (3)", 1).rowcount == 3
    cursor = connection.cursor()
    cursor.executemany(f"INSERT t VALUES ({driver.mark})", [(4,), (5,)])
    assert driver.execute(connection, "DELETE t WHERE n > 3").rowcount == 2
    cursor = driver.execute(connection, "SELECT COUNT(*) FROM t; SELECT n FROM t WHERE n = 2")
    assert (cursor.description[0][0], tuple(cursor.fetchall()[0])) == ("", (3,))
    assert cursor.nextset()
    assert (cursor.description[0][0], tuple(cursor.fetchall()[0])) == ("n", (2,))
    assert not cursor.nextset()
    assert driver.execute(connection, "SET NOCOUNT ON; UPDATE t SET n = 0").rowcount <= 0


def test_giving_up_a_wait_loses_no_message(driver, port, observer):
    impatient = driver.connect(port, timeout=1)
    with pytest.raises(Exception, match=r"(?i)time"):
        driver.rows(impatient, RECEIVE.format("Inbox"))
    waits = "SELECT COUNT(*) FROM sys.dm_exec_requests WHERE status = 'suspended'"
    wait_until(lambda: observer.execute(waits).fetchone() == (0,))
    observer.execute(f"{BEGIN_DIALOG} SEND ON CONVERSATION @h (N'late')")
    reader = driver.connect(port) if driver is PYMSSQL else impatient  # which has hung up
    assert driver.rows(reader, RECEIVE.format("Inbox"))[0][2] == "late"
    reader.close()


@pytest.fixture
def procedure(observer):
    observer.execute("CREATE TYPE numbers AS TABLE (n int PRIMARY KEY, word nvarchar(9))")
    observer.execute(
        "CREATE PROCEDURE twice @n int, @twice int OUTPUT AS SET @twice = 2 * @n; RETURN 7"
    )
    observer.execute("CREATE PROCEDURE shows @n int AS SELECT 2 * @n")
    observer.execute("CREATE PROCEDURE echo @rows numbers READONLY AS SELECT * FROM @rows")


def test_pymssql_calls_a_procedure(port, procedure):
    with PYMSSQL.connect(port) as connection:
        cursor = connection.cursor()
        assert cursor.callproc("twice", (21, need("pymssql").output(int))) == (21, 42)
        assert cursor.returnvalue == 7


def test_python_tds_passes_outputs_and_tables(port, procedure):
    pytds = need("pytds")
    with PYTHON_TDS.connect(port) as connection:
        cursor = connection.cursor()
        assert cursor.callproc("twice", (21, pytds.output(param_type=int))) == [21, 42]
        assert cursor.get_proc_return_status() == 7
        rows = [(1, "one"), (2, None)]
        cursor.execute("EXEC echo %s", [pytds.TableValuedParam("dbo.numbers", rows=rows)])
        assert cursor.fetchall() == rows


@pytest.mark.parametrize("odbc", [PYODBC, MSSQL_PYTHON], ids=lambda driver: driver.name)
def test_odbc_calls_a_procedure(odbc, port, procedure):
    with closing(odbc.connect(port)) as connection:
        assert odbc.rows(connection, "{CALL shows (?)}", 21) == [(42,)]
        assert odbc.rows(connection, "{CALL dbo.shows (?)}", 4) == [(8,)]


@pytest.mark.parametrize("name", ["pymssql", "pyodbc"])
def test_sqlalchemy(port, name):
    need(name)
    from sqlalchemy import ForeignKey, MetaData, String, Table, create_engine, inspect, select
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        item: Mapped[str] = mapped_column(String(20), index=True, server_default="?")
        placed: Mapped[datetime | None]
        follows: Mapped[int | None] = mapped_column(ForeignKey("orders.id"))

    query = "?driver=FreeTDS" if name == "pyodbc" else ""
    engine = create_engine(f"mssql+{name}://sa:any@127.0.0.1:{port}/master{query}")
    Base.metadata.create_all(engine)
    reflected = Table("orders", MetaData(), autoload_with=engine)
    assert [(each.name, each.nullable) for each in reflected.columns] == [
        (each.name, each.nullable) for each in Order.__table__.columns
    ]
    assert (reflected.c.item.type.length, reflected.c.item.server_default.arg.text) == (20, "('?')")
    assert [each.target_fullname for each in reflected.foreign_keys] == ["orders.id"]
    with Session(engine) as session:
        orders = [Order(item=item, placed=datetime(2024, 1, 2)) for item in ("tea", "milk", "jam")]
        session.add_all(orders)
        session.commit()
        assert [order.id for order in orders] == [1, 2, 3]
        orders[0].item = "coffee"
        with session.begin_nested() as savepoint:
            session.delete(orders[1])
            session.flush()
            savepoint.rollback()
        session.commit()
        session.add(Order(item="never"))
        session.flush()
        session.rollback()
        paged = select(Order.item).order_by(Order.item).offset(1).limit(5)
        assert session.scalars(paged).all() == ["jam", "milk"]
    Base.metadata.drop_all(engine)
    assert not inspect(engine).has_table("orders")
    engine.dispose()

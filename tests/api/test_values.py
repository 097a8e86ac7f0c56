from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum
from uuid import UUID

import pytest

import dialogsql

GUID = UUID("0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9")


@pytest.mark.parametrize(
    ("value", "type_name"),
    [
        (True, "bit"),
        (-(2**31), "int"),
        (2**31, "bigint"),
        (1.5, "float"),
        (Decimal("-12.50"), "numeric"),
        ("it's ? -- 日本 🙂\0\r\nGO\n", "nvarchar"),
        ("", "nvarchar"),
        (b"\0\xff", "varbinary"),
        (GUID, "uniqueidentifier"),
        (date(2024, 2, 29), "date"),
        (time(1, 2, 3, 456789), "time"),
        (datetime(2024, 2, 29, 1, 2, 3, 456789), "datetime2"),
        (datetime(2024, 2, 29, tzinfo=timezone(timedelta(hours=5, minutes=30))), "datetimeoffset"),
        (timedelta(days=-1, microseconds=5), "interval"),
    ],
)
def test_a_value_comes_back_as_it_went_in(connection, value, type_name):
    connection.execute("SELECT ? AS v INTO kept", [value])
    cursor = connection.execute("SELECT v FROM kept WHERE v = ?", [value])
    assert cursor.description[0].type_code == type_name
    assert repr(cursor.fetchall()) == repr([(value,)])


class Colour(str, Enum):  # noqa: UP042 (its str() is not its value)
    RED = "red"


class Size(IntEnum):
    BIG = 9


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (None, None),
        (Colour.RED, "red"),
        (Size.BIG, 9),
        (bytearray(b"a"), b"a"),
        (memoryview(b"a"), b"a"),
        (dialogsql.Binary(b"a"), b"a"),
        (10**30 + 1, Decimal(10**30 + 1)),
        (Decimal("1E+3"), Decimal("1000")),
        (Decimal("-0.0"), Decimal("0.0")),
        (dialogsql.Date(2024, 1, 2), date(2024, 1, 2)),
        (dialogsql.TimestampFromTicks(1e9), datetime.fromtimestamp(1e9)),
        (dialogsql.DateFromTicks(1e9), datetime.fromtimestamp(1e9).date()),
        (dialogsql.TimeFromTicks(1e9), datetime.fromtimestamp(1e9).time()),
    ],
)
def test_other_values_become_plain_ones(connection, value, plain):
    assert repr(connection.execute("SELECT ?", [value]).fetchone()) == repr((plain,))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("CAST('<a  b=''1''></a>' AS xml)", '<a b="1"/>'),
        (f"'{GUID}'::uuid", GUID),
        ("CAST(NULL AS uniqueidentifier)", None),
        ("CAST(1.5 AS money)", Decimal("1.5000")),
        ("'t'::boolean", True),
        ("'[1]'::json", "[1]"),
        ("'2024-01-01 01:00+01'::timestamptz", datetime(2024, 1, 1, tzinfo=UTC)),
    ],
)
def test_types_that_only_sql_makes(connection, expression, value):
    assert repr(connection.execute(f"SELECT {expression}").fetchone()) == repr((value,))


def test_a_long_string_is_sent_whole_as_utf_16(other):
    text = "é" * 10_000
    other.execute("EXEC mail ?", [text])
    assert other.execute("RECEIVE message_body FROM inbox").fetchone() == (
        text.encode("utf-16-le"),
    )


def test_a_handle_can_be_read_and_bound_again(other):
    (handle,) = other.execute(
        "DECLARE @h uniqueidentifier;"
        "BEGIN DIALOG @h FROM SERVICE post TO SERVICE ? WITH ENCRYPTION = OFF; SELECT @h",
        ["post"],
    ).fetchone()
    other.executemany("SEND ON CONVERSATION ? (?)", [(handle, b"a"), (str(handle), b"b")])
    other.execute("END CONVERSATION ?", [handle])
    bodies = other.execute("RECEIVE TOP (?) message_body FROM inbox", [2]).fetchall()
    assert bodies == [(b"a",), (b"b",)]


def test_only_real_marks_are_parameters(connection):
    cursor = connection.execute("SELECT '?' AS [?], ? /* ? */ -- ?", [1])
    assert cursor.fetchall() == [("?", 1)]


@pytest.mark.parametrize(
    "value",
    [
        float("nan"),
        float("inf"),
        Decimal("sNaN"),
        Decimal("1E+999999"),
        10**38,
        "\ud800",
        time(1, tzinfo=UTC),
        datetime(2024, 1, 1, tzinfo=timezone(timedelta(seconds=1))),
        datetime(1, 1, 1, tzinfo=timezone(timedelta(hours=1))),
    ],
    ids=ascii,
)
def test_a_value_that_no_type_holds_is_named(connection, value):
    with pytest.raises(dialogsql.DataError, match="parameter 2: "):
        connection.execute("SELECT ?, ?", [1, value])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ((), "number of parameters is 0"),
        ((1, 2), "number of parameters is 2"),
        ("a", "must be a sequence"),
        (1, "must be a sequence"),
        ({"a": 1}, "must be a sequence"),
        ([[1]], "parameter 1: .* list"),
    ],
)
def test_wrong_parameters_run_nothing(connection, parameters, message):
    with pytest.raises(dialogsql.ProgrammingError, match=message):
        connection.execute("PRINT 'ran'; SELECT ?", parameters)
    assert connection.take_messages() == []


def test_a_list_is_an_array_in_postgresqls_dialect():
    with dialogsql.connect(dialect="postgres") as connection:
        connection.execute("CREATE TABLE t (id int PRIMARY KEY, tags text[], marks bool[])")
        row = (1, ['a"\\', "NULL", None], [True, False])
        connection.execute("INSERT INTO t VALUES (?, ?, ?)", row)
        assert connection.execute("SELECT * FROM t WHERE id = ANY (?)", ([2, 1],)).fetchall() == [
            row
        ]

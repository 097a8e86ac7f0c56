from decimal import Decimal

import pytest
from value_kit import RULES, outcome, shown, typed

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.interpreter.values.conversions import column_converter, convert, converter
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.type_names import parse_type
from dialogsql.interpreter.values.types import INT, VARBINARY_MAX, VARCHAR_MAX, varchar

GUID = "6F9619FF-8B86-D011-B42D-00C04FC964FF"


@pytest.mark.parametrize(
    ("value", "types", "expected"),
    [
        (" 12 ", "int", "12"),
        ("", "int", "0"),
        ("1.5", "int", 245),
        ("١٢", "int", 245),
        ("1_000", "int", 245),
        ("x", "bigint", 8114),
        ("2147483648", "int", 248),
        ("9" * 9000, "int", 248),
        (256, "tinyint", 220),
        (Decimal("-10.6496"), "int", "-10"),
        (Decimal("10.6496"), "numeric", "11"),
        (Decimal("10.6496"), "money > int", "11"),
        (Decimal("2.345"), "decimal(5,2)", "2.35"),
        (Decimal("-0.001"), "decimal(5,2)", "0.00"),
        (1000, "decimal(5,2)", 8115),
        ("", "decimal(5,2)", 8114),
        ("nan", "float", 8114),
        ("1e999", "float", 8115),
        (0.1, "real", "0.1"),
        (1234567.0, "varchar(30)", "1.23457e+006"),
        ("$1,234.567", "money > varchar(30)", "1234.57"),
        ("true", "bit", "1"),
        (-5, "bit", "1"),
        ("yes", "boolean > text", "true"),
        (12345, "varchar(3)", "*"),
        (12345, "nvarchar(3)", 8115),
        ("abcdef", "varchar(3)", "abc"),
        ("a", "char(3)", "a  "),
        (258, "varbinary(max)", "0x00000102"),
        (123456, "binary(2)", "0xE240"),
        (1, "binary(6)", "0x000000000001"),
        ("ab", "binary(4)", "0x61620000"),
        ("é€", "varbinary(max)", "0xE980"),
        ("é", "nvarchar(1) > varbinary(max)", "0xE900"),
        (b"A", "nvarchar(9) > varbinary(9)", "0x4100"),
        (b"\xff\xff\xff\xff", "int", "-1"),
        (Decimal("-1.5"), "varbinary(20) > decimal(3,1)", "-1.5"),
        (GUID.lower(), "uniqueidentifier > binary(16)", "0xFF19966F868B11D0B42D00C04FC964FF"),
        (GUID, "uniqueidentifier > binary(16) > uniqueidentifier", GUID),
        (GUID, "uuid > text", GUID.lower()),
        (GUID, "uniqueidentifier > varchar(30)", 8170),
        ("nope", "uniqueidentifier", 8169),
        (1, "uniqueidentifier", 529),
        ("<a> <b></b> </a>", "xml", "<a><b/></a>"),
        ("<a/>", "xml > varbinary(max)", "0xFFFE3C0061002F003E00"),
        ("x &amp; <a/><b/>", "xml > varbinary(max) > xml", "x &amp; <a/><b/>"),
        ("<a/>", "xml > varchar(2)", 6354),
        ("<a>", "xml", 9400),
        ("2024-01-31 23:59:59.999", "datetime", "2024-02-01 00:00:00.000"),
        ("2024-01-31 23:59:59.995", "datetime", "2024-01-31 23:59:59.997"),
        ("2024-01-31 23:59:59.992", "datetime", "2024-01-31 23:59:59.993"),
        ("2024-01-31 23:59:59.991", "datetime", "2024-01-31 23:59:59.990"),
        ("2024-01-31 12:35:29.998", "smalldatetime", "2024-01-31 12:35:00"),
        ("2024-01-31 12:35:29.999", "smalldatetime", "2024-01-31 12:36:00"),
        ("2024-01-31T10:00:00.456", "datetime2(2)", "2024-01-31 10:00:00.46"),
        ("20240131", "date", "2024-01-31"),
        ("1/2/49", "date", "2049-01-02"),
        ("Apr 15, 1996 4 PM", "datetime > varchar(30)", "Apr 15 1996  4:00PM"),
        ("10:30", "datetime", "1900-01-01 10:30:00.000"),
        ("2024-02-30", "datetime", 242),
        ("2024-02-30", "date", 241),
        ("1700-01-01", "datetime", 242),
        ("soon", "datetime", 241),
        ("2024-01-01 10:00 +02:00", "datetimeoffset(0)", "2024-01-01 10:00:00 +02:00"),
        ("2024-01-01 10:00:00.50+02", "timestamptz", "2024-01-01 08:00:00.5+00"),
        (Decimal("1.5"), "datetime", "1900-01-02 12:00:00.000"),
        ("1900-01-02 00:00:01", "datetime > binary(8)", "0x000000010000012C"),
        (1, "date", 529),
        ("1 day 90 min", "interval", "1 day 01:30:00"),
        ('{"bb":1e2,"a":[1.0,null],"a":2}', "jsonb", '{"a": 2, "bb": 100}'),
        ("{a}", "json", 13609),
        ("[" * 100_000, "json", 13606),
        (7, "sql_variant > varchar(9)", "7"),
    ],
    ids=lambda each: ascii(each)[:40],
)
def test_cast(value, types, expected):
    def build():
        result = value
        for name in types.split(">"):
            result = typed(result, name)
        return result

    assert outcome(build) == expected


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (1, "03/05/24"),
        (103, "05/03/2024"),
        (108, "14:07:09"),
        (109, "Mar  5 2024  2:07:09:123PM"),
        (112, "20240305"),
        (113, "05 Mar 2024 14:07:09:123"),
        (120, "2024-03-05 14:07:09"),
        (121, "2024-03-05 14:07:09.123"),
        (127, "2024-03-05T14:07:09.123"),
    ],
)
def test_a_date_style_reads_back_what_it_wrote(style, expected):
    written = typed(typed("2024-03-05 14:07:09.123", "datetime"), "varchar(40)", style)
    assert shown(written) == expected
    assert shown(typed(typed(written, "datetime", style), "varchar(40)", style)) == expected


def test_binary_styles():
    assert shown(typed(b"\xca\xfe", "varchar(9)", 1)) == "0xCAFE"
    assert shown(typed("cafe", "varbinary(9)", 2)) == "0xCAFE"
    assert outcome(lambda: typed("cafe", "varbinary(9)", 1)) == 8114


@pytest.mark.parametrize(
    ("source", "target", "number"),
    [
        ("varchar(9)", "varbinary(9)", 257),
        ("xml", "nvarchar(max)", 257),
        ("datetime", "int", 257),
        ("sql_variant", "int", 257),
        ("int", "uniqueidentifier", 206),
        ("date", "int", 206),
    ],
)
def test_an_implicit_conversion_is_refused_even_for_null(source, target, number):
    assert outcome(lambda: convert(typed(None, source), parse_type(target), RULES)) == number


@pytest.mark.parametrize(
    ("value", "aborts"), [("x", Aborts.TRANSACTION), (2**40, Aborts.STATEMENT)]
)
def test_bad_text_aborts_more_than_an_overflow(value, aborts):
    compiled = typed(value, "int")  # compiling never fails for a value
    with pytest.raises(SqlError) as caught:
        shown(compiled)
    assert caught.value.aborts is aborts


def test_a_column_refuses_to_lose_anything_but_spaces():
    store = column_converter(VARCHAR_MAX, varchar(3), "t.c")
    assert [store("abc   "), store(None)] == ["abc", None]
    with pytest.raises(SqlError, match=r'"t\.c"') as caught:
        store("abcd")
    assert caught.value.number == 2628


def test_every_byte_survives_varchar_and_a_lost_character_warns():
    warnings = []
    encode = converter(VARCHAR_MAX, VARBINARY_MAX, explicit=True, warn=warnings.append)
    decode = converter(VARBINARY_MAX, VARCHAR_MAX, explicit=False)
    assert encode(decode(bytes(range(256)))) == bytes(range(256))
    assert not warnings
    assert encode("a日") == b"a?"
    assert [warning.once for warning in warnings] == [True]


def test_a_widening_needs_no_work():
    assert converter(parse_type("tinyint"), INT, explicit=False) is None
    assert converter(varchar(3), varchar(4), explicit=False) is None


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("varchar(9) | nvarchar(3)", "nvarchar(9)"),
        ("varchar(8000) | nchar(1)", "nvarchar(max)"),
        ("char(2) | char(5)", "char(5)"),
        ("int | decimal(5,2)", "decimal(12,2)"),
        ("varchar(9) | int | bit", "int"),
        ("datetime | float", "datetime"),
    ],
)
def test_common_type(names, expected):
    assert str(common_type(parse_type(name) for name in names.split("|"))) == expected

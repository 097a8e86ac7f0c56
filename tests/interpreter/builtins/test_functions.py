import re
from decimal import Decimal
from pathlib import Path

import pytest
from value_kit import FRAME, RULES, call, outcome, shown, typed

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import AGGREGATES, SCALARS, TABLES
from dialogsql.interpreter.values.compiled import Compiled, literal
from dialogsql.interpreter.values.failures import LONGEST_VALUE
from dialogsql.interpreter.values.operators import binary
from dialogsql.interpreter.values.printf import format_message
from dialogsql.interpreter.values.type_names import parse_type
from dialogsql.interpreter.values.types import INT

WHEN = typed("2024-03-05 14:07:09.123", "datetime")
ORDER = '{"id": 7, "lines": [ {"n":"a\\"b"} ], "none": null}'
FAILS = binary("/", literal(1), literal(0), RULES)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("LEN", ["ab  "], "2"),
        ("LEN", [], 174),
        ("length", ["ab  "], "4"),
        ("octet_length", ["é"], "2"),
        ("DATALENGTH", [typed("a😀", "nvarchar(9)")], "6"),
        ("SUBSTRING", ["abcdef", 0, 3], "ab"),
        ("SUBSTRING", [b"\1\2\3", 2, 9], "0x0203"),
        ("LEFT", ["abc", -1], 537),
        ("RIGHT", ["abc", 0], ""),
        ("CHARINDEX", ["B", "abcb", 3], "4"),
        ("CHARINDEX", ["", "abc"], "0"),
        ("PATINDEX", ["%[0-9]%", "ab3"], "3"),
        ("PATINDEX", ["%b", "abab"], "4"),
        ("REPLACE", ["a.A", "a", "\\1"], "\\1.\\1"),
        ("REPLACE", [typed("aA", "text"), "a", "-"], "-A"),
        ("STUFF", ["abcdef", 2, 3, "X"], "aXef"),
        ("STUFF", ["", 1, 1, ""], None),
        ("UPPER", ["straße"], "STRAßE"),
        ("CONCAT", ["a", None, 1], "a1"),
        ("CONCAT_WS", [",", "a", None, "b"], "a,b"),
        ("QUOTENAME", ["a]b"], "[a]]b]"),
        ("PARSENAME", ["db..[a.b]", 1], "a.b"),
        ("PARSENAME", ["db..[a.b]", 3], "db"),
        ("PARSENAME", ["s.t", 2], "s"),
        ("STR", [123.456, 7, 1], "  123.5"),
        ("STR", [123.456, 2], "**"),
        ("COALESCE", [None, 1, FAILS], "1"),
        ("ISNULL", [typed(None, "varchar(2)"), "abc"], "ab"),
        ("NULLIF", ["a", "A"], None),
        ("IIF", [True, 1, FAILS], "1"),
        ("CHOOSE", [3, "a", "b"], None),
        ("GREATEST", [1, None, Decimal("2.5")], "2.5"),
        ("ROUND", [Decimal("150.75"), 0], "151.00"),
        ("ROUND", [Decimal("150.75"), 0, 1], "150.00"),
        ("ROUND", [Decimal("748.58"), -3], 8115),
        ("ROUND", [1250, -2], "1300"),
        ("CEILING", [Decimal("-1.5")], "-1"),
        ("ABS", [-(2**31)], 8115),
        ("POWER", [2, 31], 8115),
        ("POWER", [typed(3, "bigint"), 39], str(3**39)),
        ("POWER", [Decimal("2.0"), -1], "0.5"),
        ("SQRT", [-1], 3623),
        ("DATEADD", ["month", 1, "2024-01-31"], "2024-02-29 00:00:00.000"),
        ("DATEADD", ["hour", 1, typed("2024-01-31", "date")], 9810),
        ("DATEADD", ["year", 9000, WHEN], 517),
        ("DATEADD", ["fortnight", 1, WHEN], 155),
        ("DATEDIFF", ["year", "2023-12-31 23:59", "2024-01-01"], "1"),
        ("DATEDIFF", ["week", "2024-03-02", "2024-03-03"], "1"),
        ("DATEDIFF", ["ms", 0, WHEN], 535),
        ("DATEPART", ["weekday", WHEN], "3"),
        ("DATEPART", ["week", "2007-04-21"], "16"),
        ("DATENAME", ["month", WHEN], "March"),
        ("DATETRUNC", ["week", WHEN], "2024-03-03 00:00:00.000"),
        ("EOMONTH", [WHEN, -1], "2024-02-29"),
        ("DATEFROMPARTS", [2023, 2, 29], 289),
        ("GETDATE", [], "2025-01-01 12:00:00.000"),
        ("now", [], "2025-01-01 12:00:00+00"),
        ("FORMAT", [WHEN, "ddd d MMM yy, hh:mm:ss.ff tt"], "Tue 5 Mar 24, 02:07:09.12 PM"),
        ("FORMAT", [Decimal("-1234.565"), "N2"], "-1,234.57"),
        ("FORMAT", [Decimal("1234.5"), "#,##0.00"], "1,234.50"),
        ("FORMAT", [123456789, "###-##-####"], "123-45-6789"),
        ("FORMAT", [7, "000"], "007"),
        ("format", ["%s: %I = %L", 1, "Name", "it's"], "1: \"Name\" = 'it''s'"),
        ("HASHBYTES", ["MD5", "abc"], "0x900150983CD24FB0D6963F7D28E17F72"),
        ("DECOMPRESS", [call("COMPRESS", "ab")], "0x6162"),
        ("DECOMPRESS", [b"ab"], 9826),
        ("JSON_VALUE", [ORDER, "$.lines[0].n"], 'a"b'),
        ("JSON_VALUE", [ORDER, "$.lines"], None),
        ("JSON_VALUE", [ORDER, "strict $.missing"], 13608),
        ("JSON_VALUE", [ORDER, "id"], 13607),
        ("JSON_QUERY", [ORDER, '$."lines"'], '[ {"n":"a\\"b"} ]'),
        ("ISJSON", ["[NaN]"], "0"),
        ("JSON_MODIFY", ['{"a":1, "b":2}', "$.a", None], '{ "b":2}'),
        ("JSON_MODIFY", ['{"a":1, "b":2}', "$.b", None], '{"a":1}'),
        ("JSON_MODIFY", ["{}", "$.a", 'x"'], '{"a":"x\\""}'),
        ("JSON_MODIFY", ['{"a":[1]}', "append $.a", call("JSON_QUERY", "{}")], '{"a":[1,{}]}'),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_function(name, arguments, expected):
    assert outcome(lambda: call(name, *arguments)) == expected


@pytest.mark.parametrize(
    ("name", "type_name", "values", "expected"),
    [
        ("COUNT", "int", [1, None], 1),
        ("SUM", "tinyint", [200, 200], 400),
        ("SUM", "int", [None], None),
        ("AVG", "int", [-1, -2], -1),
        (
            "AVG",
            "decimal(3,1)",
            [Decimal("1.0"), Decimal("0.0"), Decimal("1.0")],
            Decimal("0.666666"),
        ),
        ("MAX", "varchar(1)", ["a", "B"], "B"),
        ("STDEV", "float", [1.0, 3.0, 5.0], 2.0),
        ("VAR", "float", [1.0], None),
    ],
)
def test_aggregate(name, type_name, values, expected):
    column = Compiled(parse_type(type_name), lambda frame: None)
    assert AGGREGATES.find(name).compile([column], RULES).reduce(values, FRAME) == expected


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("%s has %d", ["q", 3], "q has 3"),
        ("%s %d", [None], "(null) (null)"),
        ("<%7.3s>", ["abcde"], "<    abc>"),
        ("<%*.*s>", [7, 3, "abcde"], "<    abc>"),
        ("%05d %+d %-3d|", [-12, 1, 2], "-0012 +1 2  |"),
        ("%#x %X %u %I64d", [255, 255, -1, 2**40], "0xff FF 4294967295 1099511627776"),
        ("100%% or 5%", [], "100% or 5%"),
        ("%s", ["x" * 3000], "x" * 2044 + "..."),
    ],
    ids=lambda each: str(each)[:20],
)
def test_printf(template, arguments, expected):
    assert format_message(template, arguments) == expected


def test_printf_names_the_argument_of_the_wrong_kind():
    with pytest.raises(SqlError, match="argument 2 must be a whole number"):
        format_message("%s %d", ["a", "b"])


def test_only_pure_calls_on_constants_are_worked_out_early():
    assert call("LEN", "a").constant
    assert not call("NEWID").constant
    assert not call("ABS", Compiled(INT, lambda frame: 1)).constant


def test_replicate_stops_at_8000_bytes_unless_its_string_is_max():
    assert len(shown(call("REPLICATE", "ab", 2**40))) == 8000
    assert len(shown(call("REPLICATE", typed("ab", "varchar(max)"), 5000))) == 10000


@pytest.mark.parametrize(
    "build",
    [
        lambda text: call("REPLICATE", text, 2**40),
        lambda text: call("repeat", text, 2**30),
        lambda text: call("REPLACE", text, "x", text),
        lambda text: call("lpad", text, LONGEST_VALUE * 2),
        lambda text: call("format", "%999999999s", text),
    ],
)
def test_a_huge_result_is_refused_before_it_is_built(build):
    assert outcome(lambda: build(typed("x" * 100_000, "varchar(max)"))) == 7119


def test_help_shows_a_functions_parameters():
    assert SCALARS.find("substring").signature == "SUBSTRING(text, start, [length])"
    assert SCALARS.find("pg_catalog.now").signature == "now()"
    assert SCALARS.find("dateadd").takes_date_part
    assert not SCALARS.find("date_trunc").takes_date_part


def test_the_manual_lists_every_function():
    page = (Path(__file__).parents[3] / "docs" / "functions.md").read_text(encoding="utf-8")
    functions = [each for table in TABLES for each in table.all()]
    assert [each.name for each in functions if not re.search(f"`{each.name}[(`]", page)] == []

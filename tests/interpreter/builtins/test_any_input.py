"""Whatever the types and the values, the outcome is a value of the stated type or a refusal.

A refusal is an error that blames the input. Each test must also get some values, or else it would
pass if everything were refused.
"""

import contextlib
import itertools
import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
from run_length import examples
from value_kit import FRAME, RULES, typed

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import AGGREGATES, SCALARS, TABLE_FUNCTIONS
from dialogsql.interpreter.values import comparisons, operators
from dialogsql.interpreter.values.compiled import OutputColumn, constant, literal
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.for_json import ForJson, for_json
from dialogsql.interpreter.values.like import like
from dialogsql.interpreter.values.seventh_digit import to_microseconds
from dialogsql.interpreter.values.type_names import TYPE_NAMES, parse_type
from dialogsql.interpreter.values.types import INT, MAX, NUMERIC, TEXT, VOID, Family, record
from dialogsql.interpreter.values.xml.document import Xml
from dialogsql.interpreter.values.xml.for_xml import ForXml, for_xml
from dialogsql.interpreter.values.xml.methods import call_method, nodes
from dialogsql.interpreter.values.xml.paths import XQueryContext

TEXTS = [
    "",
    " ",
    "1",
    "-",
    "é日😀",
    "\0",
    "%s%*.*d%5$I",
    "[a-",
    "<a b='1'>x</a>",
    "1e400",
    "9" * 50,
]
TEXTS += ['{"a":[1,"\\ud800",{}]}', "$.a[0]", "append $.a", "{a,9}", "day", "ns", "week", "tz"]
TEXTS += ["9999-12-31 23:59:59.9999999", "+14:00", "#,0.0%;(0)", "N99", "hex", "MD5", "yyyy K"]
NUMBERS = [0, 1, -1, 7, 127, 2**31 - 1, -(2**31), 10**38 - 1, Decimal("-0.5"), Decimal("1e-38")]
NUMBERS += [1.7e308, -5e-324, 0.5]
TYPED = [
    (255, "tinyint"),
    (2**63 - 1, "bigint"),
    (1, "bit"),
    ("922337203685477.5807", "money"),
    (3e38, "real"),
    ("0001-01-01", "date"),
    ("23:59:59.999999", "time"),
    ("9999-12-31 23:59:59.997", "datetime"),
    ("2079-06-06", "smalldatetime"),
    ("0001-01-01", "datetime2"),
    ("9999-12-31 23:59 +14:00", "datetimeoffset"),
    ("0001-01-01 00:00 -14:00", "datetimeoffset"),
    ("2024-02-29", "timestamptz"),
    ("400000000 days", "interval"),
    ("6F9619FF-8B86-D011-B42D-00C04FC964FF", "uniqueidentifier"),
    ("<a/>x", "xml"),
    (" [1, null] ", "json"),
    ('{"a": 1}', "jsonb"),
    ("x", "sql_variant"),
    (1.5, "sql_variant"),
    ("ab", "text"),
    ("ab", "nchar(4)"),
    ("ab", "bytea"),
]
SAMPLES = [literal(each) for each in [None, True, b"", b"\xff" * 9, *TEXTS, *NUMBERS]]
SAMPLES += [typed(value, name) for value, name in TYPED]
SAMPLES += [constant(Decimal("1.50"), NUMERIC), constant("", VOID)]
SAMPLES += [constant((1, None), record([("a", INT), ("b", TEXT)]))]
SAMPLES += [constant(("x",), record([("a", TEXT)]))]

PYTHON_FORMS = {
    Family.BIT: int,
    Family.BOOLEAN: bool,
    Family.INTEGER: int,
    Family.DECIMAL: Decimal,
    Family.MONEY: Decimal,
    Family.FLOAT: float,
    Family.STRING: str,
    Family.BINARY: bytes,
    Family.GUID: str,
    Family.DATE: date,
    Family.TIME: time,
    Family.DATETIME: datetime,
    Family.ZONED: datetime,
    Family.INTERVAL: timedelta,
    Family.XML: Xml,
    Family.JSON: str,
}


# The classes of SQLSTATE for what is unsupported, bad data, a wrong statement, and a limit.
REFUSALS = ("0A", "22", "42", "54")


@pytest.fixture
def value_or_refusal():
    values = 0

    @contextlib.contextmanager
    def attempt(*inputs):
        nonlocal values
        try:
            yield
            values += 1
        except Exception as error:
            if not (isinstance(error, SqlError) and error.sqlstate.startswith(REFUSALS)):
                error.add_note(ascii([describe(each) for each in inputs]))
                raise

    yield attempt
    assert values > 0, "every input was refused"


def describe(each):
    return f"{each.type} {each.value!r}" if hasattr(each, "evaluate") else each


def check_value(value, value_type):
    if value is None:
        return
    plain = to_microseconds(value) if value_type.is_temporal and value_type.scale == 7 else value
    assert type(plain) is PYTHON_FORMS.get(value_type.family, type(value))
    assert value_type.length in (None, MAX) or len(value) <= value_type.length
    displayer(value_type)(value).encode()


def check(compiled):
    check_value(compiled.evaluate(FRAME), compiled.type)


def argument_lists(seed):
    source = random.Random(seed)
    yield from ([each] for each in SAMPLES)
    for count in [0, *[2, 3] * (examples(300) // 2), *[4, 6, 8] * 20]:
        yield source.choices(SAMPLES, k=count)
    # Chance seldom finds arguments that the choosiest functions take.
    yield from ([literal(2000), *[literal(1)] * count] for count in range(2, 10))
    yield [literal(1)] * 5
    yield [literal("day"), typed("2024-02-29", "timestamptz")]
    yield [literal("text"), literal("json")]


def value_functions(table):
    """All but those that need a real session."""
    stateful = (".session", ".postgres_session", ".catalog", ".notify", ".table_state")
    stateful += (
        ".open_xml",
        ".result_shapes",
        ".modules",
        ".locks",
    )
    return [each for each in table.all() if not each.module.endswith(stateful)]


def test_conversions(value_or_refusal):
    targets = {parse_type(name) for name in (*TYPE_NAMES, "varchar(max)", "varbinary(max)")}
    for sample, target in itertools.product(SAMPLES, targets):
        for style in (None, literal(1), literal(127)):
            with value_or_refusal(sample, target, style):
                check(cast(sample, target, RULES, style=style))


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "%", "&", "<<", "||", "->>"])
def test_operators(symbol, value_or_refusal):
    for left, right in itertools.product(SAMPLES, repeat=2):
        with value_or_refusal(left, right):
            check(operators.binary(symbol, left, right, RULES))
    for operand in SAMPLES:
        with value_or_refusal(operand):
            check(operators.unary("-" if symbol == "-" else "~", operand, RULES))


@pytest.mark.parametrize(
    "build",
    [
        lambda left, right: comparisons.compare("=", left, right, RULES),
        lambda left, right: comparisons.compare("<", left, right, RULES),
        lambda left, right: comparisons.in_list(left, [right], RULES),
        lambda left, right: like(left, right, None, RULES),
    ],
)
def test_predicates(build, value_or_refusal):
    for left, right in itertools.product(SAMPLES, repeat=2):
        with value_or_refusal(left, right):
            check(build(left, right))


@pytest.mark.parametrize("function", value_functions(SCALARS), ids=lambda each: each.name)
def test_scalar_functions(function, value_or_refusal):
    for arguments in argument_lists(function.name):
        if function.takes_date_part and arguments:
            arguments[0] = literal(
                ["year", "week", "ms", "ns", "tz"][len(str(arguments[0].type)) % 5]
            )
        with value_or_refusal(*arguments):
            check(function.compile(arguments, RULES))


@pytest.mark.parametrize("function", value_functions(AGGREGATES), ids=lambda each: each.name)
def test_aggregates(function, value_or_refusal):
    for arguments in argument_lists(function.name):
        with value_or_refusal(*arguments):
            call = function.compile(arguments, RULES)
            value = call.argument.evaluate(FRAME)
            check_value(call.reduce([value, value], FRAME), call.type)
        with value_or_refusal(*arguments):
            call = function.compile(arguments, RULES)
            check_value(call.reduce([call.argument.evaluate(FRAME), None], FRAME), call.type)


@pytest.mark.parametrize("function", value_functions(TABLE_FUNCTIONS), ids=lambda each: each.name)
def test_table_functions(function, value_or_refusal):
    for arguments in argument_lists(function.name):
        with value_or_refusal(*arguments):
            source = function.compile(arguments, RULES)
            for row in itertools.islice(source.rows(FRAME), 3):
                for value, (_, column_type) in zip(row, source.columns, strict=True):
                    check_value(value, column_type)


def test_for_xml_and_for_json(value_or_refusal):
    names = ["", "a", "@a", "a/@b", "a.b", "*", "data()", "comment()", "<", "x:y", "²"]
    for sample, name, mode in itertools.product(SAMPLES, names, ["PATH", "AUTO"]):
        columns, rows = [OutputColumn(name, sample.type, "t")], [[sample.value]] * 2
        with value_or_refusal(sample, name, mode):
            assert for_xml(columns, ForXml(mode, typed=True))(rows).text.startswith("<")
        with value_or_refusal(sample, name, mode):
            check(typed(for_json(columns, ForJson(mode))(rows), "json"))


def test_xquery(value_or_refusal):
    source = random.Random(1)
    words = (
        "/ // a * @ b . .. [ ] ( ) 1 'x' = | text() node() comment() count( data( *:a xs:a , div"
    )
    words += ' namespace:: sql:variable("@v") local-name( upper-case( declare ; \0'
    document = typed("x<a b='1'>y<!--c--><a/>z<?p q?></a>", "xml")
    context = XQueryContext({}, lambda name: source.choice(SAMPLES), literal, lambda: None)
    found = nodes(document, [literal("/ | //node() | //@*")], RULES, context)
    starts = [constant(node, document.type) for (node,) in found.rows(FRAME)]
    for _ in range(examples(4000)):
        query = literal(" ".join(source.choices(words.split(), k=source.randrange(5))))
        start = source.choice(starts)
        with value_or_refusal(query, start.value.text):
            check(call_method("query", start, [query], RULES, context))
            check(call_method("value", start, [query, literal("varchar(9)")], RULES, context))
            for (node,) in nodes(start, [query], RULES, context).rows(FRAME):
                check(call_method("exist", constant(node, start.type), [query], RULES, context))

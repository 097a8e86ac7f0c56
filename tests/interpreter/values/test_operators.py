import fnmatch
import random
from decimal import Decimal
from functools import partial

import pytest
from run_length import examples
from value_kit import FRAME, RULES, given, outcome, shown, typed

from dialogsql.interpreter.values.comparisons import comparable, compare, in_list, is_distinct
from dialogsql.interpreter.values.compiled import Compiled, Rules, constant, literal
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.like import like
from dialogsql.interpreter.values.operators import binary, chain
from dialogsql.interpreter.values.types import GUID, INT, SYSNAME, binary_collated

REAL_NAME = "http://schemas.microsoft.com/SQL/ServiceBroker/EndDialog"
MANUAL_NAME = REAL_NAME.replace("http", "https")
SMALL = Decimal("0.0000009")


@pytest.mark.parametrize(
    ("left", "symbol", "right", "expected"),
    [
        (-7, "/", 2, "-3"),
        (-7, "%", 2, "-1"),
        (1, "/", 0, 8134),
        (2**31 - 1, "+", 1, 8115),
        (typed(200, "tinyint"), "+", typed(100, "tinyint"), 8115),
        (2**31, "/", 2, "1073741824.000000"),
        (Decimal("2.0"), "/", 3, "0.666666"),
        (Decimal("1.10"), "*", Decimal("2.5"), "2.750"),
        (typed(SMALL, "decimal(30,20)"), "*", typed(1, "decimal(30,20)"), "0.00000090000000000"),
        (typed(SMALL, "decimal(30,10)"), "*", typed(1, "decimal(30,10)"), "0.000001"),
        (10**37, "+", 1, "1" + "0" * 36 + "1"),
        (1e308, "*", 10, 8115),
        ("1", "+", 2, "3"),
        ("1", "+", "2", "12"),
        ("a", "+", None, None),
        ("a", "-", "b", 8117),
        ("n", "||", 1, "n1"),
        (True, "||", None, None),
        (12, "&", 10, "8"),
        (1, "<<", 31, "-2147483648"),
        (typed("2024-01-31", "datetime"), "+", Decimal("1.5"), "2024-02-01 12:00:00.000"),
        (typed("2024-01-31", "date"), "+", 1, 402),
        (typed('{"a": {"b" : 1}}', "json"), "->", "a", '{"b" : 1}'),
        (typed('["x", "y"]', "json"), "->>", -1, "y"),
        (typed('{"a": 1, "b": 2}', "jsonb"), "-", "a", '{"b": 2}'),
        (typed('{"b": 1}', "jsonb"), "||", '{"a": 2}', '{"a": 2, "b": 1}'),
    ],
    ids=lambda each: "typed" if isinstance(each, Compiled) else None,
)
def test_binary_operator(left, symbol, right, expected):
    assert outcome(lambda: binary(symbol, given(left), given(right), RULES)) == expected


def test_concatenation_stops_at_8000_bytes_unless_a_side_is_max():
    half = "x" * 5000
    assert len(shown(binary("+", literal(half), literal(half), RULES))) == 8000
    assert len(shown(binary("+", typed(half, "varchar(max)"), literal(half), RULES))) == 10000


def test_a_long_chain_needs_no_deep_stack():
    one = Compiled(INT, lambda frame: 1)
    assert chain(one, [("+", one)] * 20_000, partial(binary, rules=RULES)).evaluate(FRAME) == 20_001


@pytest.mark.parametrize(
    ("left", "symbol", "right", "expected"),
    [
        ("abc  ", "=", "ABC", True),
        ("é", "=", "e", False),
        ("é", "<", "f", True),
        ("a", "<", "B", True),
        (typed("a", "text"), "=", "A", False),
        (constant("a ", binary_collated(SYSNAME)), "=", "a", True),
        (constant("a", binary_collated(SYSNAME)), "=", "A", False),
        ("10", ">", 9, True),
        (Decimal("1.5"), "=", "1.54", False),
        (b"\x01", "=", b"\x01\x00", True),
        (None, "=", None, None),
        (typed("2024-01-31", "date"), "<", typed("2024-01-31 00:01", "datetime"), True),
    ],
    ids=lambda each: "typed" if isinstance(each, Compiled) else None,
)
def test_comparison(left, symbol, right, expected):
    left, right = given(left), given(right)
    assert compare(symbol, left, right, RULES).evaluate(FRAME) is expected
    if symbol == "=" and expected is not None:
        one, other = comparable(left, right, RULES)
        assert (one.value == other.value) is expected
        assert in_list(left, [right], RULES).evaluate(FRAME) is expected
        assert is_distinct(left, right, RULES).evaluate(FRAME) is not expected


def test_in_is_unknown_when_a_null_might_have_matched():
    candidates = [literal(1), literal(None)]
    assert in_list(literal(1), candidates, RULES).evaluate(FRAME) is True
    assert in_list(literal(2), candidates, RULES).evaluate(FRAME) is None


def test_sort_orders():
    assert sorted(["b", "É", "A", "1", "_", "f"], key=sort_key(SYSNAME)) == list("_1AbÉf")
    guids = ["FFFFFFFF-0000-0000-0000-000000000000", "00000000-0000-0000-0000-000000000001"]
    assert sort_key(GUID)(guids[0]) < sort_key(GUID)(guids[1])


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("names", [(REAL_NAME, MANUAL_NAME), (MANUAL_NAME, REAL_NAME)])
@pytest.mark.parametrize(
    "build",
    [
        lambda one, other, rules: compare("=", one, other, rules),
        lambda one, other, rules: in_list(one, [other], rules),
        lambda one, other, rules: like(one, other, None, rules),
    ],
)
def test_the_manuals_spelling_draws_a_warning_and_matches_unless_strict(build, names, strict):
    warnings = []
    found = build(*map(literal, names), Rules(strict, warnings.append)).evaluate(FRAME)
    assert (found, bool(warnings)) == (not strict, True)


def matches(text, pattern, escape=None):
    return like(given(text), given(pattern), escape and given(escape), RULES).evaluate(FRAME)


def test_like():
    assert matches("Abc  ", "a_[b-d]")
    assert not matches("abc", "abc ")
    assert matches("5%", "%!%", "!")
    assert matches("[x", "[[][^0-9]")
    assert not matches("a", "[a")
    assert not matches(typed("A", "text"), "a")
    assert not matches("a" * 5000, "%a" * 200 + "%b")


def test_like_agrees_with_fnmatch():
    source = random.Random(1)
    for _ in range(examples(3000)):
        text = "".join(source.choices("ab", k=source.randrange(7)))
        pattern = "".join(source.choices("ab%_", k=source.randrange(6)))
        glob = pattern.replace("%", "*").replace("_", "?")
        assert matches(text, pattern) == fnmatch.fnmatchcase(text, glob), (text, pattern)

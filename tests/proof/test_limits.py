"""Past a limit comes a clear error, within 2 GB, and the run goes on. docs/limits.md states it."""

import random
import re
import sys
from pathlib import Path

import pytest
from capped import outputs_of, run_capped

MANUAL = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")

# What comes before, what opens a level, the core, what closes a level, and what comes after.
NESTINGS = {
    "parentheses": ("SELECT ", "(", "1", ")", ""),
    "operands": ("SELECT ", "0 + (", "1", ")", ""),
    "signs": ("SELECT ", "- ", "1", "", ""),
    "NOT": ("SELECT 1 WHERE ", "NOT ", "1 = 1", "", ""),
    "calls": ("SELECT ", "COALESCE(", "1", ", 2)", ""),
    "CAST": ("SELECT ", "CAST(", "1", " AS int)", ""),
    "::": ("SELECT ", "", "1", "::int", ""),
    "CASE": ("SELECT ", "CASE ", "1", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", ""),
    "subqueries": ("SELECT ", "(SELECT ", "1", ")", ""),
    "IN": ("", "SELECT 1 WHERE 1 IN (", "SELECT 1", ")", ""),
    "EXISTS": ("", "SELECT 1 WHERE EXISTS (", "SELECT 1", ")", ""),
    "derived tables": ("", "SELECT a FROM (", "SELECT 1 AS a", ") AS t", ""),
    "blocks": ("", "BEGIN ", "PRINT 1", " END", ""),
    "IF": ("", "IF 1 = 1 ", "PRINT 1", "", ""),
    "WHILE": ("", "WHILE 1 = 0 ", "PRINT 0", "", "; PRINT 1"),
    "TRY": ("", "BEGIN TRY ", "PRINT 1", " END TRY BEGIN CATCH END CATCH", ""),
    "PL/pgSQL": ("DO $$ BEGIN ", "IF true THEN ", "NULL; ", "END IF; ", "END $$; PRINT 1"),
}


def nested(depth):
    return {
        name: before + opening * depth + core + closing * depth + after
        for name, (before, opening, core, closing, after) in NESTINGS.items()
    }


def assert_each_says(outputs, complaint):
    assert {name: said[:300] for name, said in outputs.items() if complaint not in said} == {}


def assert_each_is_over(limit, scripts):
    assert_each_says(outputs_of(scripts), f"is over the limit of {limit}")
    assert re.search(rf"\| {limit}\b", MANUAL)


def test_nesting_below_the_limit_works():
    has_small_stack = sys.platform == "win32" and sys.version_info < (3, 12)
    depth = 150 if has_small_stack else 496
    assert outputs_of(nested(depth)) == dict.fromkeys(NESTINGS, "1")


def test_nesting_past_the_limit():
    assert_each_says(outputs_of(nested(502)), "nested more than 500 levels deep")


def test_deep_nesting_times_deep_recursion_does_not_crash():
    query = "SELECT DISTINCT a FROM (" * 480 + "SELECT dbo.f() AS a" + ") AS t" * 480
    script = f"CREATE FUNCTION f () RETURNS int AS BEGIN RETURN ({query}) END\nGO\nSELECT dbo.f()"
    assert_each_says(outputs_of({"function": script}), "nested too deeply")


def test_routines_that_call_themselves():
    again = "EXEC sp_executesql @s, $$@s text$$, @s"
    scripts = {
        "procedure": "CREATE PROCEDURE p AS EXEC p; EXEC p;\nGO\nEXEC p",
        "function": "CREATE FUNCTION f () RETURNS int AS BEGIN RETURN dbo.f() END\nGO\n"
        "SELECT dbo.f()",
        "dynamic SQL": f"DECLARE @s nvarchar(99) = '{again}'; {again}",
        "triggers": "CREATE TABLE a (n int); CREATE TABLE b (n int);\nGO\n"
        "CREATE TRIGGER ab ON a AFTER INSERT AS INSERT b VALUES (1)\nGO\n"
        "CREATE TRIGGER ba ON b AFTER INSERT AS INSERT a VALUES (1)\nGO\nINSERT a VALUES (1)",
        "PL/pgSQL trigger": "CREATE TABLE t (n int); CREATE FUNCTION f() RETURNS trigger AS "
        "$$ BEGIN INSERT INTO t VALUES (1); RETURN NEW; END $$ LANGUAGE plpgsql; CREATE TRIGGER g "
        "AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f(); INSERT t VALUES (1)",
    }
    assert_each_is_over("32", scripts)


def test_values_that_grow_without_end():
    variables = "DECLARE @s varchar(max) = 'ab', @t text = 'a', @b varbinary(max) = 0x01;"
    growths = [
        "@s += @s",
        "@t = @t || @t",
        "@b += @b",
        "@s = CONCAT_WS(@s, @s, @s)",
        "@s = REPLACE(@s, 'a', @s + @s)",
        "@s = (SELECT STRING_AGG(@s, '') FROM generate_series(1, 100))",
        "@s = REPLICATE(@s, 2000000000)",
        "@t = repeat(@t, 2000000000)",
        "@t = lpad(@t, 2000000000)",
    ]
    scripts = {each: f"{variables} WHILE 1 = 1 SET {each}" for each in growths}
    assert_each_is_over("134,217,728", scripts)


@pytest.mark.parametrize(
    ("kind", "opening", "closing", "complaint"),
    [("xml", "<a>", "</a>", "more than 128 deep"), ("json", "[", "]", "over the limit of 128")],
)
def test_the_depth_of_a_document(kind, opening, closing, complaint):
    query = "SELECT 1 WHERE (repeat('{0}', {2}) || repeat('{1}', {2}))::{3} IS NOT NULL"
    depths = (128, 129, 100_000)
    outputs = outputs_of({each: query.format(opening, closing, each, kind) for each in depths})
    assert outputs.pop(128) == "1"
    assert_each_says(outputs, complaint)


def test_a_document_with_too_many_parts():
    assert_each_is_over("4,000,000", {"xml": "SELECT repeat('<a/>', 30000000)::xml"})


def test_numbers_of_a_million_digits():
    digits = "9" * 1_000_000
    literals = {start: f"SELECT {start}{digits}" for start in ["9", "0.", "$", "TOP "]}
    assert_each_says(outputs_of(literals), "at most 38 digits")
    types = ["int", "bigint", "decimal(38)", "float", "money", "date", "interval", "json"]
    outputs = outputs_of({each: f"SELECT repeat('9', 1000000)::{each}" for each in types})
    assert_each_says(outputs, "ERROR:")
    assert max(map(len, outputs.values())) < 1000


def test_a_query_with_too_many_rows():
    columns = ", ".join(["1"] * 1000)
    query = f"SELECT {columns} FROM generate_series(1, 9999) AS a, generate_series(1, 9999) AS b"
    assert_each_says(outputs_of({"join": query}), "rows that this query holds is over the limit")


def test_a_file_that_includes_itself_twice(tmp_path):
    (tmp_path / "again.sql").write_text("\\i again.sql\n\\i again.sql\n", "utf-8")
    said = run_capped("again.sql", folder=tmp_path)
    assert said.count("the nesting of included files is over the limit of 32") == 1


def test_binary_junk():
    said = run_capped(stdin=random.Random(1).randbytes(10_000_000))
    assert "cannot be read as UTF-8, UTF-16 or Windows-1252 text" in said


def test_a_command_with_a_very_long_word():
    word = "xxxxxxxxx:" * 500_000
    assert run_capped(stdin=f"\\echo {word}".encode()) == word + "\n"


@pytest.mark.parametrize("pattern", ["[" * 20_000, "*" * 40 + "!"], ids=["brackets", "stars"])
def test_a_pattern_that_could_be_tried_in_countless_ways(pattern):
    assert "did not find" in run_capped(stdin=f"\\d {pattern}".encode())


def test_a_shell_variable_that_doubles():
    script = "\\set a " + "x" * 2**20 + "\n" + "\\set a :a:a\n" * 8 + "PRINT 'alive'"
    said = run_capped(stdin=script.encode())
    assert 'the length of "a" is over the limit of 134,217,728' in said
    assert said.endswith("alive\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/zero")
def test_a_script_without_end():
    assert "its size is over the limit of 256 MiB" in run_capped("/dev/zero")

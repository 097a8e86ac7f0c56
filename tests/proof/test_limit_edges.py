"""Each limit in docs/limits.md lets its own figure through, and past that has the stated effect.

The figures and the effects are read from the page. Where the real edge would take many seconds,
the test checks that the constant has the stated figure, and then lowers it.
"""

import importlib
import pkgutil
import re
import sys
from pathlib import Path

import pytest
from command_line import run_cli

import dialogsql.interpreter

MANUAL = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
ROWS = re.findall(r"^\| (.+) \| ([\d,]+).* \| (\w+) \|$", MANUAL, re.MULTILINE)
STATED = {what: (int(figure.replace(",", "")), effect) for what, figure, effect in ROWS}

# How each row's text begins: the constant to lower, and what it becomes.
LOWERED = {
    "One value": ("LONGEST_VALUE", 1000),
    "A `\\set` variable": ("LONGEST_VALUE", 1000),
    "A script": ("_MOST_MEBIBYTES", 1),
    "Tags": ("MAX_TAGS", 1000),
    "Commas": ("MOST_PARTS", 1000),
    "Uses": ("MAX_USES", 50),
    "Rows that": ("MAX_ROWS", 100),
    "Values": ("MAX_VALUES", 100),
}


def listed(count, pattern, separator=", "):
    """Each `#` in the pattern becomes its position, from 1, and each `^` the position before."""
    terms = (pattern.replace("#", str(at + 1)).replace("^", str(at)) for at in range(count))
    return separator.join(terms)


def series(n):
    return f"GENERATE_SERIES(1, {n})"


def counted(query):
    return f"SELECT COUNT(*) FROM ({query}) AS counted"


def recursion(n, option=""):
    query = f"SELECT 1 AS i UNION ALL SELECT i + 1 FROM r WHERE i < {n}"
    return f"WITH r AS ({query}) SELECT MAX(i) FROM r {option}"


def procedures(n):
    chain = listed(n - 1, "CREATE PROCEDURE p# AS EXEC p^\nGO\n", "")
    return f"CREATE PROCEDURE p0 AS RETURN\nGO\n{chain}EXEC p{n - 1}"


def views(n):
    # They are made from the top down, so that only using them meets the whole depth.
    bare = listed(n, "CREATE VIEW v^ AS SELECT 1 AS a\nGO\n", "")
    links = [f"ALTER VIEW v{at} AS SELECT a FROM v{at + 1}\nGO\n" for at in range(n - 1)]
    return bare + "".join(links) + "SELECT a FROM v0"


# For each row, the ways to write a script of size n. Its last batch is the statement to try.
STATEMENTS = {
    "Nesting in one": [lambda n: f"PRINT {'(' * n}1{')' * n}"],
    "Procedures": [procedures],
    "Views": [views],
    "Nesting in XML": [lambda n: f"SELECT '{'<a>' * n}{'</a>' * n}'::xml"],
    "Nesting in JSON": [lambda n: f"SELECT '{'[' * n}{']' * n}'::json"],
    "Rounds": [lambda n: recursion(n + 1)],
    "One value": [
        lambda n: f"SELECT repeat('x', {n})",
        lambda n: f"SELECT repeat('x', {n - 1}) || 'x'",
        lambda n: f"SELECT repeat('x', {n - 7}) AS a FOR XML PATH('')",
    ],
    "A number in a": [lambda n: f"SELECT {'9' * n}"],
    "A number in JSON": [lambda n: f"SELECT '{'9' * n}'::json"],
    "A name": [lambda n: f"SELECT 1 AS {'a' * n}"],
    "A channel": [lambda n: f"SELECT pg_notify(repeat('c', {n}), '')"],
    "A notification": [lambda n: f"NOTIFY c, '{'x' * n}'"],
    "A `LIKE`": [
        lambda n: f"SELECT 1 WHERE 'x' LIKE repeat('y', {n})",
        lambda n: f"SELECT 1 WHERE 'x' ~ repeat('y', {n})",
    ],
    "An XQuery": [lambda n: f"SELECT CAST('<a/>' AS xml).exist('{'a':{n}}')"],
    "Tags": [lambda n: f"SELECT repeat('<a/>', {n})::xml"],
    "Commas": [lambda n: f"SELECT '[0{',0' * n}]'::json"],
    "Columns": [lambda n: f"CREATE TABLE t ({listed(n, 'c# int')})"],
    "Tables": [lambda n: f"SELECT 1 FROM {listed(n, '(VALUES (1)) AS t# (a)')}"],
    "Uses": [lambda n: f"WITH c AS (SELECT 1 AS a) {listed(n, 'SELECT a FROM c', ' UNION ')}"],
    "Rows that": [
        lambda n: f"SELECT value FROM {series(n)}",
        lambda n: counted(f"SELECT value FROM {series(n)} ORDER BY -value OFFSET 1 ROWS"),
        lambda n: counted(f"SELECT DISTINCT value FROM {series(n)}"),
        lambda n: counted(f"SELECT 1 AS a UNION SELECT value FROM {series(n)}"),
        lambda n: counted(f"SELECT value FROM {series(n)} GROUP BY value"),
        lambda n: counted(f"SELECT RANK() OVER (ORDER BY value) AS a FROM {series(n)}"),
        lambda n: recursion(n, "OPTION (MAXRECURSION 0)"),
    ],
    "Values": [
        lambda n: f"SELECT {listed(n, '#')}",
        lambda n: f"SELECT MAX(value) FROM {series(n)}",
        lambda n: counted(f"SELECT DISTINCT value FROM {series(n)}"),
        lambda n: counted(f"SELECT 1 AS a UNION SELECT value FROM {series(n)}"),
        lambda n: recursion(n, "OPTION (MAXRECURSION 0)"),
    ],
    "Rows from": [
        lambda n: f"SELECT TOP (1) value FROM {series(n)}",
        lambda n: f"SELECT TOP (1) value FROM STRING_SPLIT(repeat(',', {n - 1}), ',')",
    ],
}
IN_THE_SHELL = ["Included files", "A `\\set` variable", "A script"]

# What is printed around the statement. The number is @@TRANCOUNT in the next batch.
EFFECTS = {
    "statement": "before\nafter\n1\n",
    "batch": "before\n1\n",
    "transaction": "before\n0\n",
    "syntax": "1\n",
}


@pytest.fixture
def stated(monkeypatch):
    """Gives a row's figure and its effect, after lowering the figure if it is a slow one."""

    def figure_and_effect(start):
        ((figure, effect),) = (row for what, row in STATED.items() if what.startswith(start))
        if start not in LOWERED:
            return figure, effect
        name, lowered = LOWERED[start]
        holders = [each for each in all_modules() if getattr(each, name, None) == figure]
        assert holders, f"{name} is not {figure:,}"
        for module in holders:
            monkeypatch.setattr(module, name, lowered)
        return lowered, effect

    return figure_and_effect


def all_modules():
    """A module that was first loaded during a test would keep a lowered figure for ever."""
    for module in pkgutil.walk_packages(dialogsql.interpreter.__path__, "dialogsql.interpreter."):
        importlib.import_module(module.name)
    return [module for name, module in sys.modules.items() if name.startswith("dialogsql.")]


def attempt(script, around="{}"):
    setup, _, statement = script.rpartition("\nGO\n")
    batch = f"PRINT 'before'; {around.format(statement)}; PRINT 'after'"
    return run_cli("-qAt", stdin=f"{setup}\nGO\nBEGIN TRAN\nGO\n{batch}\nGO\nPRINT @@TRANCOUNT")


def test_every_stated_limit_is_tested():
    starts = (*STATEMENTS, *IN_THE_SHELL)
    assert [what for what in STATED if not what.startswith(starts)] == []


@pytest.mark.parametrize(
    ("start", "script_of_size"),
    [
        pytest.param(start, way, id=f"{start} {number}")
        for start, ways in STATEMENTS.items()
        for number, way in enumerate(ways)
    ],
)
def test_the_edge_of_a_limit(stated, start, script_of_size):
    figure, effect = stated(start)
    assert attempt(script_of_size(figure)).stderr == ""

    too_large = script_of_size(figure + 1)
    outcome = attempt(too_large)
    assert outcome.stdout == EFFECTS[effect], outcome.stderr
    assert re.search(r"limit|most|more than|from 1 to|after 100 rounds", outcome.stderr)
    if effect != "syntax":
        guarded = "BEGIN TRY {} END TRY BEGIN CATCH PRINT 'caught' END CATCH"
        assert attempt(too_large, guarded).stdout.startswith("before\ncaught\nafter\n")


def test_a_table_may_have_more_rows_than_a_query_holds(stated):
    figure, _ = stated("Rows that")
    fill = f"INSERT t SELECT value FROM {series(figure)};"
    script = f"CREATE TABLE t (n int); {fill * 3} SELECT COUNT(*) FROM t; SELECT TOP (1) n FROM t"
    assert run_cli("-qAt", "-c", script) == (0, f"{3 * figure}\n1\n", "")


def test_the_edge_of_included_files(stated, tmp_path):
    def include(depth):
        for level in range(depth):
            (tmp_path / f"{level}.sql").write_text(f"\\i {level + 1}.sql\n\\echo back\n")
        (tmp_path / f"{depth}.sql").write_text("\\echo deepest\n")
        return run_cli("0.sql", folder=tmp_path)

    figure, effect = stated("Included files")
    assert include(figure) == (0, "deepest\n" + "back\n" * figure, "")
    outcome = include(figure + 1)
    assert (effect, outcome.stdout) == ("script", "")
    assert f"over the limit of {figure}" in outcome.stderr


def test_the_edge_of_a_shell_variable(stated):
    figure, effect = stated("A `\\set` variable")
    outcome = run_cli(stdin=f"\\set a {'x' * figure}\n\\set a :a'y'\n\\echo :a")
    assert (effect, outcome.stdout) == ("command", "x" * figure + "\n")
    assert outcome.stderr.count("over the limit") == 1


def test_the_edge_of_a_script(stated):
    figure, effect = stated("A script")
    script = "PRINT 1 --".ljust(figure * 2**20, "-")
    assert run_cli(stdin=script) == (0, "1\n", "")
    outcome = run_cli(stdin=script + "-")
    assert (effect, outcome.stdout) == ("script", "")
    assert f"over the limit of {figure} MiB" in outcome.stderr

"""A statement that a session repeats is compiled once, and never outlives what it was based on."""

import pytest

import dialogsql
from dialogsql.interpreter.compiler.queries import compiler

QUERY = "SELECT * FROM t"
SETUP = "CREATE TABLE t (n int); INSERT t VALUES (1)"


@pytest.fixture
def instance():
    with dialogsql.Instance() as fresh:
        fresh.run_text(f"CREATE DATABASE other; {SETUP}")
        yield fresh


@pytest.fixture(params=["{}", "EXEC sp_executesql N'{}'"])
def ask(request, instance):
    """Gives the rows of a query, once it has been sent often enough to be kept."""
    connection = instance.connect(autocommit=True)

    def rows(sql):
        first, *later = [connection.execute(request.param.format(sql)).fetchall() for _ in range(3)]
        assert later == [first, first]
        return first

    rows.connection = connection
    return rows


def test_a_kept_statement_is_not_compiled_again(ask, instance, monkeypatch):
    assert ask(QUERY) == [(1,)]
    instance.run_text("INSERT t VALUES (2)")
    monkeypatch.setattr(compiler, "compile_select", None)
    assert ask(QUERY) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("change", "rows"),
    [
        ("ALTER TABLE t ADD m int", [(1, None)]),
        ("DROP TABLE t; SELECT 'new' AS s INTO t", [("new",)]),
        ("USE other; SELECT 2 AS n INTO t", [(2,)]),
    ],
)
def test_it_follows_a_change_of_names(ask, change, rows):
    assert ask(QUERY) == [(1,)]
    ask.connection.execute(change)
    assert ask(QUERY) == rows


def test_it_follows_a_rollback_of_ddl(ask):
    ask.connection.execute("BEGIN TRANSACTION; ALTER TABLE t ADD m int")
    assert ask(QUERY) == [(1, None)]
    ask.connection.execute("ROLLBACK")
    assert ask(QUERY) == [(1,)]


def test_it_follows_the_types_of_its_parameters(instance):
    connection = instance.connect(autocommit=True)
    for value, doubled in [(1, 2)] * 3 + [("1", "11")] * 3 + [(1.5, 3.0)]:
        assert connection.execute("SELECT ? + ?", (value, value)).fetchall() == [(doubled,)]


def test_the_same_dynamic_sql_reads_the_database_that_runs_it(instance):
    procedure = f"GO\nCREATE PROCEDURE p AS EXEC ('{QUERY}');\nGO\n"
    instance.run_text(f"{procedure}USE other; SELECT 2 AS n INTO t;\n{procedure}")
    connection = instance.connect(autocommit=True)
    for name, number in [("master", 1), ("other", 2)] * 3:
        assert connection.execute(f"EXEC {name}.dbo.p").fetchall() == [(number,)]


def test_it_follows_the_search_path_and_the_time(instance):
    connection = instance.connect(autocommit=True, dialect="postgres")
    connection.execute("CREATE SCHEMA s; CREATE TABLE s.t (n int); INSERT INTO s.t VALUES (2)")
    for path, number in [("public", 1)] * 3 + [("s", 2)]:
        connection.execute(f"SET search_path = {path}")
        assert connection.execute(QUERY).fetchall() == [(number,)]
    days = set()
    for _ in range(4):
        days.update(connection.execute("SELECT 'today'::date").fetchall())
        instance.advance(24 * 60 * 60)
    assert len(days) == 4

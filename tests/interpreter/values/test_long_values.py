"""Whatever builds one large value keeps to the limit on its length, and gives way meanwhile."""

from unittest.mock import patch

import pytest
from command_line import run_cli

from dialogsql.engine.scheduler import Scheduler
from dialogsql.interpreter.values import failures

LIMIT = 10_000
SETUP = """
    CREATE TABLE t (n int); INSERT t SELECT value FROM GENERATE_SERIES(1, 50);
    DECLARE @s nvarchar(max) = REPLICATE(N'x', 3000), @x xml = '<r><a/><a/><a/><a/><a/></r>';
"""
# Row 40 divides by zero, so a builder that read all its rows first would give that error.
ROWS = "SELECT n, 1 / (n - 40) AS a, @s AS b FROM t"
TWO_TABLES = "SELECT t.n, 1 / (u.n - 40) AS a, u.n AS m, @s AS b FROM t, t AS u"
BUILDERS = [
    *(f"{ROWS} FOR XML {mode}" for mode in ("PATH", "RAW", "AUTO, ELEMENTS", "PATH, TYPE")),
    *(f"{ROWS} FOR JSON {mode}" for mode in ("PATH", "AUTO")),
    f"{TWO_TABLES} FOR XML AUTO",
    f"{TWO_TABLES} FOR JSON AUTO",
    "SELECT @s a, @s b, @s c, @s d FOR XML RAW",
    "SELECT @s a, @s b, @s c, @s d FOR JSON PATH",
    "SELECT REPLACE(@s, 'x', '&') FOR XML PATH",
    "SELECT REPLACE(@s, 'x', CHAR(1)) FOR XML PATH",
    """SELECT @x.query('for $a in //a return sql:variable("@s")')""",
    """SELECT @x.query('<b c="{for $a in //a return sql:variable("@s")}"/>')""",
    """SELECT @x.value('concat({0}, {0}, {0}, {0})', 'text')""".format('sql:variable("@s")'),
    """WHILE 1 = 1 SET @x.modify('insert text {sql:variable("@s")} into (/r)[1]')""",
    "SELECT JSON_ARRAY(@s, @s, @s, @s)",
    "SELECT json_agg(@s) FROM t",
    "SELECT ('[' || repeat('1e999,', 20) || '1]')::jsonb",
    "SELECT repeat('x', 6000)::bytea::text",
    "SELECT repeat('é', 6000)::bytea",
]


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(failures, "LONGEST_VALUE", LIMIT)


@pytest.mark.parametrize("statement", BUILDERS)
@pytest.mark.usefixtures("low_limit")
def test_a_builder_stops_at_the_limit(statement):
    outcome = run_cli("-qAt", stdin=SETUP + statement)
    assert "the length of a value is over the limit of 10,000 (Msg 7119" in outcome.stderr
    assert outcome.stdout == ""


@pytest.mark.parametrize(
    ("query", "wrapping"),
    [
        ("SELECT repeat('x', {}) AS a FOR XML PATH('')", "<a></a>"),
        ("SELECT repeat('x', {}) AS a FOR JSON PATH", '[{"a":""}]'),
        ("SELECT json_build_array(repeat('x', {}))", '[""]'),
    ],
)
@pytest.mark.usefixtures("low_limit")
def test_a_document_may_be_exactly_as_long_as_the_limit(query, wrapping):
    room = LIMIT - len(wrapping)
    assert len(run_cli("-qAt", "-c", query.format(room)).stdout) == LIMIT + len("\n")
    assert "Msg 7119" in run_cli("-qAt", "-c", query.format(room + 1)).stderr


def test_escaping_in_pieces_gives_the_same_text(monkeypatch):
    value = "N'a<\"/é😀&' + CHAR(1) + CHAR(10)"
    script = f"SELECT {value} AS [@a], {value} AS b FOR XML PATH; SELECT {value} a FOR JSON PATH"
    whole = run_cli("-qAt", "-c", script)
    monkeypatch.setattr(failures, "_PIECE", 2)
    assert run_cli("-qAt", "-c", script) == whole
    assert whole.status == 0


@pytest.mark.parametrize("clause", ["FOR XML PATH", "FOR JSON PATH"])
def test_writing_a_few_long_rows_takes_several_turns(clause):
    def turns(ending):
        query = f"SELECT repeat('x', 1000000) AS a FROM generate_series(1, 30) {ending}"
        run_round = Scheduler.run_round
        with patch.object(Scheduler, "run_round", autospec=True, side_effect=run_round) as rounds:
            assert run_cli("-qAt", "-c", f"SELECT 1 WHERE EXISTS ({query})").stdout == "1\n"
        return rounds.call_count

    assert turns(clause) > turns("") + 5

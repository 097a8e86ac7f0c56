"""A long statement gives way as it goes: more rows make more turns, not longer ones."""

import random
import sys

import pytest

from dialogsql.engine import scheduler, sorting
from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.output import Failed
from dialogsql.interpreter.server import Server

SETUP = """
CREATE TABLE t (id int PRIMARY KEY, k int);
INSERT t SELECT value, value % 7 FROM generate_series(1, {n});
CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier, @i int = 0;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
WHILE @i < {n} BEGIN SET @i += 1; SEND ON CONVERSATION @h ('x'); END;
BEGIN TRANSACTION;
"""
STATEMENTS = [
    "SELECT id FROM t ORDER BY k DESC, id",
    "SELECT COUNT(DISTINCT k), STRING_AGG(k, '') WITHIN GROUP (ORDER BY k) FROM t",
    "SELECT SUM(k) OVER (PARTITION BY id % 2 ORDER BY k) FROM t",
    "INSERT t SELECT -id, k FROM t",
    "UPDATE t SET k += 1",
    "MERGE t USING t AS u ON t.id = u.id WHEN MATCHED THEN UPDATE SET k = 0;",
    "SELECT * INTO u FROM t",
    "CREATE INDEX by_k ON t (k)",
    "RECEIVE * FROM q",
]


def longest_turn(statement, rows):
    """In calls of Python functions, which no other program on the machine can change."""
    said, turns = [], [0]
    server = Server(Config(), print)
    connection, engine = server.connect("main", said.append), server.engine
    engine.driver.finish(connection.start(Source(SETUP.format(n=rows))))
    engine.scheduler.before_turn = lambda client: turns.append(0)

    def count(frame, event, argument):
        turns[-1] += 1

    sys.setprofile(count)
    try:
        engine.driver.finish(connection.start(Source(statement)))
    finally:
        sys.setprofile(None)
        server.close()
    assert [each for each in said if isinstance(each, Failed)] == []
    return max(turns)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_no_turn_grows_with_the_rows(statement, monkeypatch):
    monkeypatch.setattr(scheduler, "SCAN_STEPS_PER_TURN", 200)
    longest_turn(statement, 1)  # which loads its modules
    assert longest_turn(statement, 1600) < 2 * longest_turn(statement, 400)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_sort_in_turns_is_as_stable_as_one_in_a_piece(reverse, monkeypatch):
    monkeypatch.setattr(sorting, "SHORTEST_PIECE", 7)
    keys = random.Random(1).choices(range(20), k=500)
    order, turns = list(range(len(keys))), []
    expected = sorted(order, key=keys.__getitem__, reverse=reverse)
    sorting.sort_in_turns(order, turns.append, keys.__getitem__, reverse=reverse)
    assert order == expected
    assert len(turns) > len(keys) // 7

"""Random transactions, taken in the same order here and on PostgreSQL, block, fail and read alike.

There are two exceptions, and a program ends at either. PostgreSQL's SERIALIZABLE may refuse a
transaction that ours lets through, and the victim of its deadlock depends on timing.
"""

import random
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from needed import needed_postgres
from postgres_twins import OurSession, RealSession
from run_length import examples

from dialogsql.engine.instance import Config
from dialogsql.interpreter.server import Server

LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
STEPS = 24
DEADLOCK, REFUSED = "40P01", "40001"
SET_UP = [
    "CREATE TABLE t (id int PRIMARY KEY, n int)",
    "INSERT INTO t VALUES (1, 1), (2, 2), (4, 4)",
]
WEIGHTS = {
    "SELECT id, n FROM t WHERE id = {key}": 4,
    "SELECT id, n FROM t WHERE n % 2 = {bit} ORDER BY id": 3,
    "SELECT count(*) FROM t": 1,
    "SELECT id, n FROM t WHERE id = {key} FOR {strength} {patience}": 5,
    "SELECT id, n FROM t WHERE n > 0 ORDER BY id LIMIT 1 FOR UPDATE {patience}": 2,
    "UPDATE t SET n = n + {key} WHERE id = {key}": 6,
    "UPDATE t SET n = n + 1 WHERE id = {key} AND n % 2 = {bit}": 3,
    "DELETE FROM t WHERE id = {key}": 2,
    "INSERT INTO t VALUES ({key}, {bit})": 2,
    "INSERT INTO t VALUES ({key}, 0) ON CONFLICT DO NOTHING": 1,
    "INSERT INTO t VALUES ({key}, 0) ON CONFLICT (id) DO UPDATE SET n = t.n + 10": 2,
    "COMMIT": 8,
    "ROLLBACK": 1,
}
TABLE_MODES = [
    "ACCESS SHARE",
    "ROW SHARE",
    "ROW EXCLUSIVE",
    "SHARE UPDATE EXCLUSIVE",
    "SHARE",
    "SHARE ROW EXCLUSIVE",
    "EXCLUSIVE",
    "ACCESS EXCLUSIVE",
]
TABLE_WEIGHTS = {
    "SELECT * FROM t WHERE id = {key}": 8,
    "SELECT count(*) FROM t": 3,
    "SELECT id FROM t WHERE id = {key} FOR {strength}": 3,
    "INSERT INTO t (id, n) VALUES ({key}, 0) ON CONFLICT DO NOTHING": 3,
    "LOCK TABLE t IN {mode} MODE": 4,
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS c{key} int NOT NULL DEFAULT {bit}": 2,
    "ALTER TABLE t DROP COLUMN IF EXISTS c{key}": 1,
    "TRUNCATE t": 1,
    "DROP TABLE t": 1,
    "COMMIT": 8,
    "ROLLBACK": 3,
}


@pytest.fixture(scope="module")
def postgres():
    with needed_postgres({"deadlock_timeout": "20ms"}) as server:
        yield server


class Twins:
    def __init__(self, postgres, server):
        self.real, self.ours = RealSession(postgres, "postgres"), OurSession(server, "master")
        self.status = "IDLE"
        self.is_blocked = False

    def close(self):
        self.real.close()
        self.ours.close()


def next_statement(chance, twins, level, weights):
    if twins.status == "IDLE":
        return f"BEGIN ISOLATION LEVEL {level}"
    if twins.status == "INERROR":
        return "ROLLBACK"
    (template,) = chance.choices(list(weights), list(weights.values()))
    return template.format(
        mode=chance.choice(TABLE_MODES),
        key=chance.randint(1, 4),
        bit=chance.randint(0, 1),
        strength=chance.choice(["UPDATE", "NO KEY UPDATE", "SHARE", "KEY SHARE"]),
        patience=chance.choice(["", "", "NOWAIT", "SKIP LOCKED"]),
    )


def told(story):
    return "\n".join(story)


def play(seed, level, weights, sessions, watcher, tally):
    chance, story = random.Random(seed), [f"seed {seed}"]
    for _ in range(STEPS):
        name = chance.choice([name for name, each in sessions.items() if not each.is_blocked])
        sql = next_statement(chance, sessions[name], level, weights)
        story.append(f"{name}: {sql}")
        sessions[name].real.send(sql)
        sessions[name].ours.send(sql)
        running = [name, *(other for other, each in sessions.items() if each.is_blocked)]
        ours = {each: sessions[each].ours.reply_unless_blocked() for each in running}
        if any(each and DEADLOCK in each.sqlstates for each in ours.values()):
            assert watcher.meets_deadlock([sessions[each].real for each in running]), told(story)
            tally["deadlocks"] += 1
            return
        real = watcher.replies_unless_blocked({each: sessions[each].real for each in running})
        if level == "SERIALIZABLE" and any(
            real[each] != ours[each] and real[each] and REFUSED in real[each].sqlstates
            for each in running
        ):
            tally["refused only there"] += 1
            return
        assert ours == real, told(story)
        for each, reply in real.items():
            sessions[each].is_blocked = reply is None
            sessions[each].status = reply.status if reply else "INTRANS"
            tally.update(reply.sqlstates if reply else ["blocked"])
        tally["statements"] += 1
        if sum(each.is_blocked for each in sessions.values()) > 1:
            return  # which of two waiters goes first is a matter of timing there


def play_many(postgres, level, weights, dialect):
    tally = Counter()
    for seed in range(examples(25)):
        server = Server(Config(seed=1, dialect=dialect), lambda client, output: None)
        with ExitStack() as stack:
            first = stack.enter_context(closing(Twins(postgres, server)))
            first.real.run("DROP TABLE IF EXISTS t")
            for sql in SET_UP:
                assert first.ours.run(sql) == first.real.run(sql)
            sessions = {
                name: stack.enter_context(closing(Twins(postgres, server))) for name in "abc"
            }
            play(seed, level, weights, sessions, first.real, tally)
    print(level, dict(tally))
    return tally


@pytest.mark.parametrize("level", LEVELS)
def test_random_transactions(postgres, level):
    tally = play_many(postgres, level, WEIGHTS, "auto")
    assert tally["blocked"]
    assert bool(tally[REFUSED]) == (level != "READ COMMITTED")


def test_random_table_locks_and_ddl(postgres):
    assert play_many(postgres, "READ COMMITTED", TABLE_WEIGHTS, "postgres")["blocked"]

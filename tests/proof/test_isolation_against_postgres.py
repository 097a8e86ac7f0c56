"""Random transactions, taken in the same order here and on PostgreSQL, block, fail and read alike.

A program ends early at any of these:

- PostgreSQL's SERIALIZABLE refuses a transaction that ours lets through.
- One side refuses a transaction sooner. The other must then fail it too, before it can commit.
- There is a deadlock, whose victim depends on timing there.
- A row has been updated and then deleted, for which its FOR KEY SHARE waits in spite of NOWAIT.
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
IMPATIENT_KEY_SHARES = ("FOR KEY SHARE NOWAIT", "FOR KEY SHARE SKIP LOCKED")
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
FOREIGN_KEY_SET_UP = [
    *SET_UP,
    "CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES t {rule})",
    "INSERT INTO child VALUES (1, 1), (2, 2)",
]
FOREIGN_KEY_RULES = ["", "ON DELETE CASCADE", "ON DELETE SET NULL", "DEFERRABLE INITIALLY DEFERRED"]
FOREIGN_KEY_WEIGHTS = {
    "SELECT id, coalesce(parent, 0) FROM child ORDER BY id": 3,
    "SELECT id FROM t WHERE id = {key} FOR {strength}": 2,
    "INSERT INTO t VALUES ({key}, 0) ON CONFLICT DO NOTHING": 3,
    "UPDATE t SET n = n + 1 WHERE id = {key}": 1,
    "DELETE FROM t WHERE id = {key}": 4,
    "INSERT INTO child VALUES ({other}, {key}) ON CONFLICT DO NOTHING": 5,
    "UPDATE child SET parent = {key} WHERE id = {other}": 2,
    "DELETE FROM child WHERE id = {other}": 2,
    "COMMIT": 8,
    "ROLLBACK": 1,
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
        other=chance.randint(1, 4) if "{other}" in template else None,
        mode=chance.choice(TABLE_MODES),
        key=chance.randint(1, 4),
        bit=chance.randint(0, 1),
        strength=chance.choice(["UPDATE", "NO KEY UPDATE", "SHARE", "KEY SHARE"]),
        patience=chance.choice(["", "", "NOWAIT", "SKIP LOCKED"]),
    )


def told(story):
    return "\n".join(story)


def is_refused(reply):
    return reply is not None and REFUSED in reply.sqlstates


def fails_in_the_end(sessions, side, name, replies):
    """Roll back the others on one side, and then try to commit."""
    session, reply = getattr(sessions[name], side), replies[name]
    for other, twins in sessions.items():
        if other != name and replies.get(other, "idle") is not None:
            getattr(twins, side).run("ROLLBACK")
    if reply is None:
        reply = session.reply_when_ready()
    return reply.status == "INERROR" or is_refused(session.run("COMMIT"))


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
            ends = [DEADLOCK, REFUSED] if level == "SERIALIZABLE" else [DEADLOCK]
            waiters = [sessions[each].real for each in running]
            assert watcher.sees_one_fail(waiters, ends), told(story)
            tally["deadlocks"] += 1
            return
        real = watcher.replies_unless_blocked({each: sessions[each].real for each in running})
        if level == "SERIALIZABLE" and any(
            real[each] != ours[each] and is_refused(real[each]) for each in running
        ):
            tally["refused only there"] += 1
            return
        for each in running:
            if is_refused(ours[each]) != is_refused(real[each]):
                side, late = ("real", real) if is_refused(ours[each]) else ("ours", ours)
                assert fails_in_the_end(sessions, side, each, late), told(story)
                tally[f"refused later by {side}"] += 1
                return
        if real[name] is None and ours[name] and sql.endswith(IMPATIENT_KEY_SHARES):
            tally["waits only there"] += 1
            return
        assert ours == real, told(story)
        for each, reply in real.items():
            sessions[each].is_blocked = reply is None
            sessions[each].status = reply.status if reply else "INTRANS"
            tally.update(reply.sqlstates if reply else ["blocked"])
        tally["statements"] += 1
        if sum(each.is_blocked for each in sessions.values()) > 1:
            return  # which of two waiters goes first is a matter of timing there


def play_many(postgres, level, weights, dialect, set_up=SET_UP):
    tally = Counter()
    for seed in range(examples(25)):
        server = Server(Config(seed=1, dialect=dialect), lambda client, output: None)
        with ExitStack() as stack:
            first = stack.enter_context(closing(Twins(postgres, server)))
            while DEADLOCK in first.real.run("DROP TABLE IF EXISTS child, t").sqlstates:
                pass  # the last program's sessions were still finishing their statements
            for template in set_up:
                sql = template.format(rule=FOREIGN_KEY_RULES[seed % len(FOREIGN_KEY_RULES)])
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


@pytest.mark.parametrize("level", LEVELS)
def test_random_foreign_keys(postgres, level):
    tally = play_many(postgres, level, FOREIGN_KEY_WEIGHTS, "postgres", FOREIGN_KEY_SET_UP)
    assert tally["blocked"]
    assert tally["23503"]

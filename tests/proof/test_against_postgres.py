"""Random LISTEN/NOTIFY programs must do the same here as on a real PostgreSQL.

After each statement the two must agree on its tag, rows and SQLSTATEs, on the state of the
transaction, and on what every session has heard, in what order and from whom.
"""

import random
from collections import Counter
from contextlib import closing

import pytest
from needed import needed_postgres
from postgres_twins import OurSession, RealSession
from run_length import examples

from dialogsql.engine.instance import Config
from dialogsql.interpreter.server import Server

PROGRAMS = examples(50)
STEPS = 60
DATABASES = {"ann": "here", "bob": "here", "cat": "here", "dan": "elsewhere"}
RECONNECT = "\\c"

# Most programs must meet on few names, or nothing would be heard, merged or forgotten.
CHANNELS = ["a", "b"] * 12 + ["A", '"A"', '"a b"', "ÉA", "key", "x" * 63, "x" * 64, "é" * 32]
CHANNEL_VALUES = ["'a'", "'b'"] * 8 + ["'A'", "'Éa'", "'a' || ' b'", "''", "NULL"]
CHANNEL_VALUES += ["repeat('x', 63)", "repeat('x', 64)"]
PAYLOADS = ["'p'", "'q'"] * 8 + ["''", "'P'", "'p '", "'it''s'", "'é😀'", "$$p$$", "$t$'$$$t$"]
PAYLOADS += [r"'a\n'", r"E'a\n\x41\101\u00e9'", r"U&'\00e9'"]
PAYLOAD_VALUES = [*PAYLOADS, "NULL", "'n' || 1", "1::text", "repeat('x', 7999)"]
PAYLOAD_VALUES += ["repeat('x', 8000)", "repeat('é', 4000)"]
FAULTS = ["SELECT 1 / 0", "NOTIFY a, 1", "NOTIFY a, NULL", "LISTEN *", "LISTEN a.b"]
FAULTS += ["SELECT pg_notify('a', 1)", r"NOTIFY a, E'\0'"]
WEIGHTS = {
    "LISTEN {channel}": 24,
    "UNLISTEN {channel}": 6,
    "UNLISTEN *": 2,
    "NOTIFY {channel}": 6,
    "NOTIFY {channel}, {payload}": 30,
    "NOTIFY a, 'p'\n'q'": 1,
    "SELECT pg_notify({channel_value}, {payload_value})": 10,
    "SELECT pg_notify('a', (n % 3)::text) FROM generate_series(1, 5) AS n ORDER BY n DESC": 2,
    "SELECT pg_notify('b', (6 / (3 - n))::text) FROM generate_series(1, 5) AS n": 1,
    "SELECT pg_listening_channels()": 4,
    "BEGIN": 14,
    "START TRANSACTION READ ONLY": 2,
    "COMMIT": 14,
    "END": 1,
    "ROLLBACK": 4,
    "ABORT": 1,
    "COMMIT AND CHAIN": 2,
    "ROLLBACK AND CHAIN": 1,
    "SAVEPOINT {savepoint}": 10,
    "ROLLBACK TO {savepoint}": 6,
    "RELEASE {savepoint}": 2,
    "DISCARD ALL": 1,
    "{fault}": 2,
    RECONNECT: 1,
}


def random_program(seed):
    chance = random.Random(seed)
    name = "ann"
    for template in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        if chance.random() < 0.4:
            name = chance.choices(list(DATABASES), [4, 4, 2, 1])[0]
        statement = template.format(
            channel=chance.choice(CHANNELS),
            channel_value=chance.choice(CHANNEL_VALUES),
            payload=chance.choice(PAYLOADS),
            payload_value=chance.choice(PAYLOAD_VALUES),
            savepoint=chance.choice("ssst"),
            fault=chance.choice(FAULTS),
        )
        yield name, statement
    for name in DATABASES:
        yield name, "COMMIT"
    # PostgreSQL is slow to connect to, so the next program takes over these sessions.
    for name in DATABASES:
        yield name, "DISCARD ALL"


class Cast:
    """The named sessions of a program, on one server."""

    def __init__(self, kind, server):
        self._kind = kind
        self._server = server
        self._sessions = {}
        self._senders = {}  # by PID, since the two servers number sessions differently
        for name in DATABASES:
            self._connect(name)

    def play(self, name, statement):
        reply = None
        if statement == RECONNECT:
            self._sessions[name].close()
            self._connect(name)
        else:
            reply = self._sessions[name].run(f"{statement};")
        heard = [
            (listener, channel, payload, self._senders[pid])
            for listener, session in self._sessions.items()
            for channel, payload, pid in session.heard()
        ]
        return reply, heard

    def close(self):
        for session in self._sessions.values():
            session.close()

    def _connect(self, name):
        self._sessions[name] = self._kind(self._server, DATABASES[name])
        self._senders[self._sessions[name].pid] = name


def with_databases(kind, server, first_database):
    with closing(kind(server, first_database)) as session:
        for database in set(DATABASES.values()):
            assert not session.run(f"CREATE DATABASE {database}").sqlstates
    return server


@pytest.fixture(scope="module")
def postgres():
    with needed_postgres() as server:
        yield with_databases(RealSession, server, "postgres")


def test_random_programs_do_the_same_on_both(postgres):
    tally = Counter()
    with closing(Cast(RealSession, postgres)) as real:
        for seed in range(PROGRAMS):
            server = with_databases(OurSession, Server(Config(seed=1), print), "master")
            ours = Cast(OurSession, server)
            script = [f"Program {seed} differs at its last statement:"]
            for name, statement in random_program(seed):
                script.append(f"{name}: {statement};")
                reply, heard = real.play(name, statement)
                assert ours.play(name, statement) == (reply, heard), "\n".join(script)
                tally.update(reply.sqlstates if reply else [], steps=1, heard=len(heard))
    print(f"{PROGRAMS} programs: {dict(tally.most_common())}")
    assert tally["heard"] > PROGRAMS, "the programs have stopped reaching each other"

"""Generated and mutated bytes draw only well-formed replies, and leave nothing behind.

DIALOGSQL_EXAMPLES gives the number of connections for a longer run. No socket is involved.
"""

import asyncio
import os
import random
import struct

from wire_kit import (
    BEGIN_DIALOG,
    BROKER,
    FLUSH,
    SYNC,
    WAIT_FOR_ONE,
    FakeTransport,
    bind,
    describe,
    execute,
    fields_of,
    message,
    opening,
    parse,
    query,
    startup,
    text,
)

from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.parsing import parse_text
from dialogsql.interpreter.server import Server
from dialogsql.wire.postgres.backend import Backend
from dialogsql.wire.postgres.login import Password
from dialogsql.wire.transport.listener import Listener

EXAMPLES = int(os.environ.get("DIALOGSQL_EXAMPLES") or 2000)

SCHEMA = parse_text(Source(BROKER + "CREATE TABLE t (n int PRIMARY KEY)"))
TEXTS = [
    "SELECT $1",
    "SELECT $1, $1 + 1",
    "SELECT CAST($1 AS varchar(max))",
    "SELECT pg_notify('c', $1)",
    "INSERT t VALUES ($1) RETURNING n",
    "DECLARE @v xml = $1; SELECT @v; SELECT 2",
    BEGIN_DIALOG + "SEND ON CONVERSATION @h ($1)",
    WAIT_FOR_ONE + ", TIMEOUT $1",
]
PLAIN_TEXTS = ["", "BEGIN", "COMMIT", "LISTEN c", "DISCARD ALL", "DELETE t", "PRINT 1\nGO 2\n("]
OIDS = [0, 16, 17, 20, 21, 23, 25, 26, 114, 142, 700, 701, 1082, 1083, 1114, 1184, 1186, 1700]
OIDS += [2278, 2950, 3802, 1007]
VALUES = [
    None,
    b"",
    b"1",
    b"1e400",
    b"1e-9999999",
    b"NaN",
    b"2024-02-30",
    b"<a/>",
    b"\x01{}",
    b"\\x0",
]
VALUES += [struct.pack("!d", float("inf")), struct.pack("!HhHHH", 1, 32767, 0, 65535, 1)]
VALUES += [b"\x7f" + b"\xff" * 7, b"\x80" + bytes(7), b"\xff" * 4]


def some_messages(chance):
    name, portal = chance.choice(["", "", "s"]), chance.choice(["", "", "p"])
    value = chance.choice(
        [chance.choice(VALUES), chance.randbytes(chance.choice([1, 2, 4, 8, 16]))]
    )
    formats, results = [chance.randrange(2)], [chance.randrange(2)]
    steps = [
        parse(chance.choice(TEXTS), name, [chance.choice(OIDS)]),
        describe("S", name),
        bind(value, statement=name, portal=portal, formats=formats, results=results),
        describe("P", portal),
        execute(portal, chance.randrange(3)),
        chance.choice([FLUSH, execute(portal), message("C", b"P" + text(portal))]),
        SYNC,
        query(chance.choice(PLAIN_TEXTS)),
        message("C", b"S" + text(name)),
    ]
    return [step for step in steps if chance.random() < 0.9]


def mutated(data, chance):
    start = chance.randrange(len(data) + 1)
    added = chance.choice([b"", b"\0", b"\xff\xff", chance.randbytes(chance.randrange(1, 5))])
    return data[:start] + added + data[start + chance.choice([0, 1, len(added), 9]) :]


def damaged(sent, chance):
    """Most damage keeps the frame whole, so that it reaches the code behind the framing."""
    head = 1 if sent[0] else 0
    if chance.random() < 0.2:
        return mutated(sent, chance)
    return message(sent[:head].decode(), mutated(sent[head + 4 :], chance))


def some_bytes(chance, has_password):
    messages = [startup(user="u", options="-c lock_timeout=1")]
    if has_password:
        first = b"n,,n=,r=nonce"
        messages.append(message("p", text("SCRAM-SHA-256") + len(first).to_bytes(4) + first))
        messages.append(message("p", b"c=biws,r=nonceours,p=" + b"A" * 43 + b"="))
    elif chance.random() < 0.03:
        messages = [opening(80877102, chance.randbytes(8))]
    for _ in range(3):
        messages += some_messages(chance)
    rate = 0.3 if has_password else chance.choice([0, 0.05, 0.2])
    return b"".join(damaged(each, chance) if chance.random() < rate else each for each in messages)


def replies_in(data):
    while data:
        size = 1 + int.from_bytes(data[1:5])
        assert chr(data[0]) in "123ACDEIKNRSTZnstv"
        assert 5 <= size <= len(data)
        yield chr(data[0]), data[5:size]
        data = data[size:]


def converse(data, chance, password):
    server = Server(Config(seed=1), lambda session, output: None)
    owner = server.connect("owner", lambda output: None)
    server.engine.driver.finish(owner.start(SCHEMA))
    listener = Listener(server, "master", lambda: None, lambda news: None)
    connection, transport = Backend(listener, password), FakeTransport()
    connection.connection_made(transport)
    while data and not transport.is_closed:
        size = chance.choice([1, 7, 100, 1000])
        connection.data_received(data[:size])
        data = data[size:]
        server.engine.scheduler.run_round()
        listener.after_turn()
    connection.connection_lost(None)
    assert list(server.connections.values()) == [owner]
    assert list(server.engine.transactions.values()) == [owner.transaction]
    assert not server.engine.notifications.listeners
    return list(replies_in(bytes(transport.written)))


async def fuzz():
    password = Password("never guessed")
    kinds, sqlstates = set(), set()
    for seed in range(EXAMPLES):
        chance = random.Random(seed)
        has_password = seed % 5 == 0
        data = some_bytes(chance, has_password)
        for kind, body in converse(data, chance, password if has_password else None):
            assert not (has_password and kind == "Z"), f"seed {seed} got in"
            kinds.add(kind)
            if kind in "EN":
                fields = fields_of(body)
                assert fields["C"] != "XX000", f"seed {seed}: {fields}"
                sqlstates.add(fields["C"])
        await asyncio.sleep(0)
    return kinds, sqlstates


def test_any_bytes_draw_a_result_or_a_proper_error():
    kinds, sqlstates = asyncio.run(fuzz())
    if EXAMPLES >= 1000:  # the fuzz must get past the door
        assert kinds >= set("123ACDEINTZnst")
        assert sqlstates >= {"08P01", "22021", "22P03", "26000", "28P01", "34000", "54000"}

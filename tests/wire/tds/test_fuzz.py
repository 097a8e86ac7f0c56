"""Whatever bytes a client sends, it gets well-formed replies, and leaves nothing behind."""

import asyncio
import random
from datetime import UTC, datetime
from decimal import Decimal

import tds_kit as kit
from run_length import examples
from tds_kit import argument, batch, call, packets, rpc
from wire_kit import FakeTransport

from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.values import types
from dialogsql.wire.tds.backend import Backend
from dialogsql.wire.tds.columns import form_of
from dialogsql.wire.tds.login import Security
from dialogsql.wire.transport.listener import Listener

EXAMPLES = examples(600)
MOMENT = datetime(2024, 2, 29, 1, 2, 3)
SCHEMA = [
    "CREATE TABLE t (n int); CREATE TYPE numbers AS TABLE (n int)",
    "CREATE PROCEDURE total @rows numbers READONLY AS SELECT SUM(n) FROM @rows",
]
SAMPLES = {
    "bigint": 7,
    "bit": 1,
    "float": 0.5,
    "decimal": Decimal(12),
    "money": Decimal("1.2500"),
    "varchar": "é",
    "nchar": "é",
    "ntext": "long",
    "varbinary": b"\1",
    "uniqueidentifier": "0A1B2C3D-4E5F-6071-8293-A4B5C6D7E8F9",
    "date": MOMENT.date(),
    "time": MOMENT.time(),
    "datetime": MOMENT,
    "smalldatetime": MOMENT,
    "datetime2": MOMENT,
    "datetimeoffset": MOMENT.replace(tzinfo=UTC),
    "xml": "<a/>",
    "sql_variant": Decimal("1.5"),
}


def echo(name, value):
    form = form_of(types.NAMED[name], [value])
    text = map(argument, ["SELECT @v, CAST(@v AS nvarchar(99))", f"@v {name} OUTPUT"])
    return rpc(call(10, *text, argument(form.info + form.write(value), "@v", 1)))


REQUESTS = [
    *(echo(name, value) for name, value in SAMPLES.items()),
    batch("BEGIN TRAN; INSERT t VALUES (1); SELECT n FROM t"),
    batch("WAITFOR DELAY '01:00'") + packets(kit.ATTENTION),
    batch("SELECT n FROM dbo.t WHERE n = 1", flags=8, notify=("id", 'service="s"', 5)),
    rpc(
        call("total", argument(kit.table("numbers", 1, 2))), call("total", argument(kit.table("")))
    ),
    rpc(
        call(13, argument(0, "", 1), *map(argument, ["@n int", "SELECT @n", 1])),
        call(15, argument(1)),
    ),
    rpc(call(14, argument(0, "", 1), argument("total")), call(12, argument(1))),
    rpc(call("sp_describe_undeclared_parameters", argument("INSERT t VALUES (@a)"))),
    rpc(call("sp_datatype_info_100", argument(12), argument(3))),
    kit.transaction(5, b"\2\2a\0"),
    kit.transaction(7, b"\0\1\0\0"),
    packets(kit.ATTENTION),
]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 3])):
        # Values are at the end of a request, and have the most ways to be wrong.
        start = chance.randrange(max(0, len(data) - chance.choice([12, 30, 999])), len(data) + 1)
        other = chance.choice(
            [b"", b"\0", b"\xff", b"\x7f", chance.randbytes(1), chance.randbytes(3)]
        )
        data[start : start + chance.choice([len(other), len(other), 0, 1, 99])] = other
    return bytes(data)


def damaged(sent, chance):
    """Most damage keeps the packet whole, so that it reaches the code behind the framing."""
    if chance.random() < 0.15:
        return mutated(sent, chance)
    return packets(sent[0], mutated(sent[8:], chance))


def some_bytes(chance):
    opening = [kit.prelogin(chance.choice([2] * 20 + [0, 1])), kit.login()]
    if chance.random() < 0.2:
        opening = [chance.choice([each, damaged(each, chance)]) for each in opening]
    requests = chance.sample(REQUESTS, 4)
    return opening + [damaged(each, chance) if chance.random() < 0.6 else each for each in requests]


def replies_in(data):
    message = b""
    while data:
        size = int.from_bytes(data[2:4])
        assert 8 < size <= len(data)
        message += data[8:size]
        if data[1] & 1:
            if message[0] not in (0x00, 0x16):  # the answer to PRELOGIN, and TLS
                yield from kit.tokens_in(message)
            message = b""
        data = data[size:]


def converse(server, messages, security):
    listener = Listener(server, "master", lambda: None, lambda news: None)
    connection, transport = Backend(listener, security), FakeTransport()
    connection.connection_made(transport)
    for message in messages:
        if not transport.is_closed:
            connection.data_received(message)
        for _ in range(4):
            server.engine.scheduler.run_round()
            listener.after_turn()
    connection.connection_lost(None)
    assert len(server.connections) == len(server.engine.transactions) == 1
    return list(replies_in(bytes(transport.written)))


def new_server():
    server = Server(Config(seed=1), lambda client, output: None)
    owner = server.connect("owner", lambda output: None)
    for text in SCHEMA:
        server.engine.driver.finish(owner.start(Source(text)))
    return server


async def fuzz():
    kinds, numbers = set(), set()
    for seed in range(EXAMPLES):
        chance, has_password = random.Random(seed), seed % 10 == 0
        security = Security("never guessed" if has_password else None)
        for token in converse(new_server(), some_bytes(chance), security):
            assert not (has_password and token == ("welcome",)), f"seed {seed} got in"
            kinds.add(token[0])
            if token[0] == "error":
                assert "internal error" not in token[2], f"seed {seed}: {token}"
                numbers.add(token[1])
        await asyncio.sleep(0)
    return kinds, numbers


def test_any_bytes_draw_a_result_or_a_proper_error():
    kinds, numbers = asyncio.run(fuzz())
    if EXAMPLES >= 500:  # the fuzz must get past the door
        assert kinds >= {"row", "output", "status", "begin", "commit", "reset"}
        assert numbers >= {4002, 8023, 18456, 40517}

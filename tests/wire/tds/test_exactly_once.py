"""A hundred clients that cancel and vanish at random neither lose nor repeat a message."""

import random
import select
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from run_length import examples
from tds_kit import ATTENTION, RawClient, batch, packets, transaction
from wire_kit import BEGIN_DIALOG, Database, Served, wait_until

CLIENTS = 100
MESSAGES = examples(400)
SETUP = """
CREATE TABLE done (n int);
CREATE QUEUE Outbox; CREATE SERVICE Sender ON QUEUE Outbox;
CREATE QUEUE Inbox WITH POISON_MESSAGE_HANDLING (STATUS = OFF);
CREATE SERVICE Reader ON QUEUE Inbox ([DEFAULT]);
"""
RECEIVE = "WAITFOR (RECEIVE TOP (1) CAST(message_body AS int) FROM Inbox)"
BEGIN, COMMIT, ROLLBACK = transaction(5, b"\0\0"), transaction(7, b"\0\0"), transaction(8, b"\0\0")


def receive(client, chance, mishaps):
    """The number that came, or None. A reply that crosses its ATTENTION is still read."""
    client.send(batch(RECEIVE))
    is_impatient = not select.select([client.socket], [], [], chance.choice([0, 0.01, 0.2]))[0]
    if is_impatient:
        client.send(packets(ATTENTION))
    said = client.tokens()
    if is_impatient:
        assert client.ask() == ["done attention"]
    if said[-1] != ("done", 1):
        assert is_impatient
        mishaps.append("cancel")
        return None
    return said[1][1]


def work(port, seed, is_over, mishaps):
    chance, client = random.Random(seed), RawClient(port).log_in()
    while not is_over.is_set():
        if in_transaction := chance.random() < 0.8:
            client.ask(BEGIN)
        if in_transaction and chance.random() < 0.1:
            client.send(batch(RECEIVE))
        elif (number := receive(client, chance, mishaps)) is None:
            client.ask(ROLLBACK)
            continue
        else:
            assert client.ask(batch(f"INSERT done VALUES ({number})")) == ["done 1"]
            if not in_transaction:
                continue
            if chance.random() < 0.8:
                assert client.ask(COMMIT) == ["commit", "done"]
                continue
            client.send(chance.choice([COMMIT, COMMIT[:9], b""]))
        mishaps.append("kill")
        client.close()
        client = RawClient(port).log_in()
    client.close()


def test_every_message_is_handled_once():
    is_over, mishaps = Event(), []
    with Served("-c", SETUP) as server, ThreadPoolExecutor(CLIENTS) as pool:
        database, port = Database(server.port), server.tds_port
        workers = [pool.submit(work, port, seed, is_over, mishaps) for seed in range(CLIENTS)]
        try:
            with RawClient(port) as sender:
                sender.log_in()
                for first in range(0, MESSAGES, 20):
                    numbers = range(first, min(first + 20, MESSAGES))
                    sends = "".join(f"SEND ON CONVERSATION @h ({n});" for n in numbers)
                    sender.rows(BEGIN_DIALOG + sends)
            waiting = "SELECT (SELECT COUNT(*) FROM done), (SELECT COUNT(*) FROM Inbox)"
            wait_until(lambda: (n := database.rows(waiting)[0])[0] >= MESSAGES and not n[1])
        finally:
            is_over.set()
        for worker in workers:
            worker.result()
        assert database.rows("SELECT n FROM done ORDER BY n") == [(n,) for n in range(MESSAGES)]
    assert min(Counter(mishaps)[each] for each in ("kill", "cancel")) > MESSAGES // 20

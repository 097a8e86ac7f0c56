"""The indexes of queues, endpoints and held messages agree with a search through the dialogs."""

import random
from contextlib import suppress

import pytest

from dialogsql.engine.broker.endpoints import State
from dialogsql.engine.broker.messages import Status
from dialogsql.engine.errors import SqlError


def queued(rig, queue, reader):
    rows = []
    for endpoint in rig.database.broker.endpoints.values():
        inbox, is_own = endpoint.inbox, endpoint.is_held_by(reader)
        if endpoint.queue is not queue or (is_own and endpoint.is_ending):
            continue
        found = [(Status.READY, message) for message in inbox] + (inbox.retained or [])
        unsent = [row for row in found if row[0] is Status.SENT]
        unsent = [row for row in unsent if row[1].sequence >= endpoint.send_sequence]
        found = [row for row in found if is_own or row not in unsent]
        if not is_own or queue.settings.get(reader).retains:
            status = Status.RECEIVED if is_own else Status.READY
            found += [(status, message) for message in inbox.taken or ()]
        group = endpoint.group_seen_by(reader)
        rows += [(status, endpoint, message, group) for status, message in found]
    return sorted(rows, key=lambda row: row[2].order)


def next_to_receive(rig, queue, reader):
    ready = [
        each
        for each in rig.database.broker.endpoints.values()
        if each.queue is queue
        and each.inbox.first
        and not each.is_ending
        and each.group.holder in (None, reader)
    ]
    return min(ready, key=lambda each: min(message.order for message in each.inbox), default=None)


def check_reads(rig, queue, reader, sample):
    """Gives a read that has not begun, and the rows that it must give later."""
    rows, messages = queued(rig, queue, reader), queue.messages
    assert messages.count(reader) == len(rows)
    assert list(messages.read(reader, backward=True)) == rows[::-1]
    of_dialog = [row for row in rows if row[1] is sample]
    assert list(messages.read(reader, handle=sample.handle)) == of_dialog
    of_group = [row for row in rows if row[3].id == sample.group.id]
    assert list(messages.read(reader, group_id=sample.group.id)) == of_group

    directory = rig.database.broker
    endpoints = [
        (each, state, each.group_seen_by(reader))
        for each in directory.endpoints.values()
        if (state := each.state_seen_by(reader)) is not State.REMOVED
    ]
    assert [row[:3] for row in directory.endpoint_rows.read(reader)] == endpoints
    in_group = directory.endpoint_rows.read(reader, group_id=sample.group.id)
    assert [row[:3] for row in in_group] == [row for row in endpoints if row[2] is sample.group]

    held = sorted(
        (order, sender, message)
        for sender, outbox in rig.broker.transmission.outboxes.items()
        for order, message in outbox.messages
        if sender.state_seen_by(reader) is not State.REMOVED
    )
    found = rig.broker.transmission.read(reader, rig.database)
    assert [row[:2] for row in found] == [row[1:] for row in held]
    return messages.read(reader), rows


def random_statement(rig, chance, transaction, queue, endpoint, other):
    database, broker, move = rig.database, rig.broker, chance.randrange(20)
    if move < 2 or endpoint is None:
        related = endpoint.handle if endpoint and chance.random() < 0.5 else None
        to = chance.choice(["seller", "seller", "nobody"])
        rig.send(transaction, rig.begin(transaction, to, related_conversation=related), b"first")
    elif move < 7:
        rig.send(transaction, endpoint, b"more")
    elif move < 10 and queue.settings.get(transaction).is_on:
        expected = next_to_receive(rig, queue, transaction)
        rows = broker.receiving.receive(transaction, queue, chance.randint(1, 3))
        assert (rows[0][0] if rows else None) is expected
    elif move == 10:
        chance.choice([broker.ending.end, broker.ending.clean_up])(
            transaction, database, endpoint.handle
        )
    elif move < 13:
        broker.dialogs.move(transaction, database, endpoint.handle, other.group.id)
    elif move == 13:
        changes = {"retains": chance.random() < 0.3, "is_on": chance.random() < 0.8}
        broker.administration.alter_queue(transaction, queue, lambda old: old._replace(**changes))
    elif move == 14:
        broker.administration.alter_service(transaction, database, endpoint.service.name, queue, [])
    elif move == 15:
        transaction.rollback_to(chance.randint(0, transaction.savepoint()))
    else:
        (transaction.rollback if move == 16 else transaction.commit)()


@pytest.mark.parametrize("seed", range(25))
def test_random_work(rig, seed):
    chance, suspended = random.Random(seed), []
    rig.main.client.lock_timeout = rig.other.client.lock_timeout = 0
    for _ in range(300):
        transaction = chance.choice([rig.main, rig.other])
        queue = chance.choice([rig.buyer_q, rig.seller_q])
        endpoints = list(rig.database.broker.endpoints.values()) or [None]
        endpoint, other = chance.choice(endpoints), chance.choice(endpoints)
        with suppress(SqlError):
            random_statement(rig, chance, transaction, queue, endpoint, other)
        if endpoint is not None and chance.random() < 0.4:
            reader = chance.choice([rig.main, rig.other, None])
            suspended.append(check_reads(rig, queue, reader, endpoint))
    assert any(rows for _, rows in suspended)
    for read, rows in suspended:
        assert list(read) == rows


def test_counting_a_queue_builds_no_index(rig):
    rig.dialog(b"one", b"two")
    assert rig.seller_q.messages.count(rig.main) == 2
    assert not rig.seller_q.messages.is_indexed


def test_a_queue_cannot_be_dropped_once_a_savepoint_has_brought_its_service_back(rig):
    administration = rig.broker.administration
    spare, _ = rig.service("spare")
    administration.drop_service(rig.main, rig.database, "spare")
    administration.alter_service(rig.main, rig.database, "seller", spare, [])
    savepoint = rig.main.savepoint()
    administration.alter_service(rig.main, rig.database, "seller", rig.buyer_q, [])
    administration.drop_queue(rig.main, rig.seller_q)
    rig.main.rollback_to(savepoint)
    with pytest.raises(SqlError, match='service "seller" refers to it'):
        administration.drop_queue(rig.main, spare)

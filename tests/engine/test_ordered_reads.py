"""Lazy reads of a table. A row here is (id, bucket), and the index leaves out bucket 0."""

import random
from itertools import islice

import pytest
from work_counter import lines_run

from dialogsql.engine import listings, rows
from dialogsql.engine.indexes import UNLISTED
from dialogsql.engine.instance import Config, Engine
from dialogsql.engine.listings import KeyRange
from dialogsql.engine.rows import AppendingStore, Index, RowStore
from dialogsql.engine.scheduler import InterruptedTask


class Table:
    def __init__(self, size=0, kind=RowStore):
        self.engine = Engine(Config(seed=1))
        self.a, self.b, self.c = (self.engine.connect(name) for name in "abc")
        self.index = Index(lambda row: row[1] or UNLISTED, is_unique=False)
        self.store = kind("t", [self.index])
        self.store.load((number, 1) for number in range(size))

    def write(self, transaction, row, values):
        transaction.lock(row)
        self.store.write(transaction, row, values)

    def read(self, how, transaction, **options):
        if how == "scan":
            return self.store.scan(transaction, **options)
        if how == "seek":
            return self.store.seek(transaction, self.index, 1, **options)
        return self.store.scan_range(transaction, in_order, backward=how == "backward", **options)


def sort_key(row):
    return (row[1], row[0] % 3) if row[1] else None


def in_order(found):
    return sort_key(found[1])


def is_within(key, within):
    low, high = key[: len(within.low)], key[: len(within.high)]
    if within.low and (low < within.low or (within.excludes_low and low == within.low)):
        return False
    return (
        not within.high or high < within.high or (high == within.high and not within.excludes_high)
    )


def random_read(table, transaction, chance):
    """A lazy read, and what filtering and sorting a copy of the table gives."""
    store, skip = table.store, chance.random() < 0.3
    locked = {row.read(transaction) for row in store.rows if row.holder not in (None, transaction)}
    copy = [row for row in store.values(transaction) if not (skip and row in locked)]
    how = chance.randrange(4)
    if how == 0:
        read, expected = store.scan(transaction, skip_locked=skip), copy
    elif how == 1:
        read = store.seek(transaction, table.index, 2, skip_locked=skip)
        expected = [row for row in copy if row[1] == 2]
    else:
        low, high = (
            (chance.randrange(4), chance.randrange(3))[: chance.randrange(3)] for _ in "lh"
        )
        within = KeyRange(low, high, chance.random() < 0.5, chance.random() < 0.5)
        read = store.scan_range(transaction, in_order, within, backward=how == 3, skip_locked=skip)
        listed = [row for row in copy if row[1] and is_within(sort_key(row), within)]
        expected = sorted(listed, key=sort_key, reverse=how == 3)
    # Whether a row is locked is asked when it is reached, so such a read is not left suspended.
    return (iter(list(read)) if skip else read), expected


@pytest.mark.parametrize("kind", [RowStore, AppendingStore])
@pytest.mark.parametrize("seed", range(12))
def test_a_suspended_read_gives_what_a_copy_made_at_its_start_would(monkeypatch, kind, seed):
    if seed % 4:
        monkeypatch.setattr(rows, "_SMALL_TABLE", 0)
        monkeypatch.setattr(rows, "_SMALL_BUCKET", 0)
        monkeypatch.setattr(listings, "_GARBAGE_ALLOWED", -20)
    chance, table, reads = random.Random(seed), Table(30, kind), []
    store = table.store
    for step in range(30, 900):
        transaction, move = chance.choice([table.a, table.b, table.c]), chance.randrange(16)
        free = [row for row, _ in store.scan(transaction) if row.holder in (None, transaction)]
        if move < 3 or not free:
            store.insert(transaction, (step, chance.randrange(4)))
        elif move < 7:
            values = (step, chance.randrange(4)) if move < 5 else None
            table.write(transaction, chance.choice(free), values)
        elif move == 7:
            transaction.lock(chance.choice(free))
        elif move == 8:
            transaction.rollback_to(chance.randint(0, transaction.savepoint()))
        elif move < 11:
            chance.choice([transaction.commit, transaction.commit, transaction.rollback])()
        elif move < 13:
            reader = chance.choice([transaction, transaction, None])
            reads.append(random_read(table, reader, chance))
            assert store.count(reader) == len(store.values(reader))
        elif reads:
            read, expected = reads.pop(chance.randrange(len(reads)))
            assert [values for _, values in islice(read, 7)] == expected[:7]
            if expected:
                reads.append((read, expected[7:]))
    for read, expected in reads:
        assert [values for _, values in read] == expected


def test_a_row_that_passes_straight_to_a_waiter_is_that_waiter_s_own():
    table = Table(1)
    [(row, _)] = table.read("range", table.a)
    table.write(table.a, row, (0, 2))
    table.engine.scheduler.spawn(table.b.client, lambda: table.b.lock(row))
    table.engine.driver.settle()
    table.a.rollback_to(0)
    assert list(table.read("range", table.b, skip_locked=True)) == []
    table.a.commit()
    assert list(table.read("range", table.b, skip_locked=True)) == [(row, (0, 1))]


def deleted_and_committed(table, row):
    table.write(table.a, row, None)
    table.a.commit()


OBSTACLES = {
    "deleted and committed": deleted_and_committed,
    "deleted by the reader": lambda table, row: table.write(table.a, row, None),
    "deleted by another": lambda table, row: table.write(table.b, row, None),
    "locked by another": lambda table, row: table.b.lock(row),
    "inserted by another": lambda table, row: table.store.insert(table.b, (0, 1)),
}


@pytest.mark.parametrize("how", ["scan", "seek", "range", "backward"])
@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_the_first_row_costs_the_same_behind_many_rows_that_cannot_be_taken(how, obstacle):
    def cost(size):
        table = Table(2 * size)
        for row, _ in list(islice(table.read(how, table.a), size)):
            OBSTACLES[obstacle](table, row)
        for _ in range(10):
            next(table.read(how, table.a, skip_locked=True))
        return lines_run(lambda: next(table.read(how, table.a, skip_locked=True)))

    assert cost(3000) < 1.5 * cost(300)


def test_an_abandoned_read_costs_nothing_afterwards():
    table = Table(100)
    read = table.read("range", table.a)
    next(read)
    [order] = table.store.listing.orders.values()
    assert len(order.cursors) == 1
    del read
    assert len(order.cursors) == 0


def test_an_order_that_is_never_read_again_does_not_keep_deleted_rows():
    table = Table(5000)
    for row, _ in table.read("range", table.a):
        deleted_and_committed(table, row)
    [order] = table.store.listing.orders.values()
    assert (order.stale, order.lists_for(None, False)) == ({}, [])


def test_ordering_a_large_table_gives_way_and_survives_a_cancel():
    table, outcomes = Table(50_000), []

    def read():
        try:
            outcomes.append(next(table.read("range", table.a))[1])
        except InterruptedTask:
            outcomes.append("cancelled")

    scheduler = table.engine.scheduler
    task = scheduler.spawn(table.a.client, read)
    scheduler.run_round()
    assert outcomes == []
    scheduler.stop(task, InterruptedTask(1, "cancelled", sqlstate="57014"))
    scheduler.spawn(table.a.client, read)
    scheduler.run_round()
    for row in (next(iter(table.store.rows)), next(reversed(table.store.rows))):
        table.write(table.b, row, None)
    table.b.commit()
    table.engine.driver.settle()
    assert outcomes == ["cancelled", (3, 1)]
    assert sum(1 for _ in table.read("range", table.a)) == 49_998


def test_sort_keys_that_are_used_once_do_not_pile_up():
    table = Table(10)
    for _ in range(100):
        assert next(table.store.scan_range(None, lambda found: (-found[1][0],)))[1] == (9, 1)
    assert len(table.store.listing.orders) < 20

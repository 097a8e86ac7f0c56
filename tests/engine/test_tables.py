"""Row storage, driven from plain Python. A row here is (key, value)."""

import random
from operator import itemgetter

import pytest

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import RetiredError, SqlError
from dialogsql.engine.indexes import UNLISTED
from dialogsql.engine.instance import Config, Engine
from dialogsql.engine.rows import DuplicateKeyError, Index, RowStore


class World:
    def __init__(self):
        self.engine = Engine(Config(seed=1))
        self.index = Index(itemgetter(0), is_unique=True)
        self.store = RowStore('table "t"', [self.index])
        self.a, self.b, self.c = (self.engine.connect(name) for name in "abc")

    def start(self, transaction, work):
        """Run until it ends or blocks. The list gets "done" or the exception."""
        outcome = []

        def run():
            try:
                work()
                outcome.append("done")
            except (SqlError, DuplicateKeyError, RetiredError) as error:
                transaction.rollback()
                outcome.append(error)

        self.engine.scheduler.spawn(transaction.client, run)
        self.engine.driver.settle()
        return outcome

    def inserting(self, transaction, values):
        return self.start(transaction, lambda: self.store.insert(transaction, values))

    def change(self, transaction, key, values):
        [(row, _)] = self.index.find(transaction, key)
        transaction.lock(row)
        return self.store.write(transaction, row, values)

    def end(self, how):
        how()
        self.engine.driver.settle()


@pytest.fixture
def world():
    return World()


def test_a_reader_sees_committed_rows_and_its_own_changes(world):
    world.store.load([(1, "old")])
    world.change(world.a, 1, (2, "new"))
    assert world.store.values(world.a) == [(2, "new")]
    assert world.store.values(world.b) == [(1, "old")]
    assert [len(world.index.find(each, 2)) for each in (world.a, world.b)] == [1, 0]
    world.a.commit()
    assert world.store.values(world.b) == [(2, "new")]


def test_a_scan_does_not_see_what_commits_while_it_is_read(world):
    world.store.load([(1, "old"), (2, "old")])
    scan = world.store.scan(world.b)
    next(scan)
    world.change(world.a, 2, (2, "new"))
    world.store.insert(world.a, (3, "new"))
    world.a.commit()
    assert [values for _, values in scan] == [(2, "old")]


def test_an_insert_waits_for_a_pending_key_and_fails_if_that_commits(world):
    world.store.insert(world.a, (1, "a"))
    outcome = world.inserting(world.b, (1, "b"))
    assert outcome == []
    world.end(world.a.commit)
    assert isinstance(outcome[0], DuplicateKeyError)
    assert world.store.values(None) == [(1, "a")]


def test_waiters_for_one_key_take_turns(world):
    world.store.insert(world.a, (1, "a"))
    second, third = world.inserting(world.b, (1, "b")), world.inserting(world.c, (1, "c"))
    world.end(world.a.rollback)
    assert (second, third) == (["done"], [])
    world.end(world.b.rollback)
    assert third == ["done"]


def test_a_key_that_a_savepoint_could_bring_back_stays_reserved(world):
    world.store.insert(world.a, (1, "a"))
    savepoint = world.a.savepoint()
    world.change(world.a, 1, None)
    outcome = world.inserting(world.b, (1, "b"))
    assert outcome == []
    world.a.rollback_to(savepoint)
    world.end(world.a.commit)
    assert isinstance(outcome[0], DuplicateKeyError)


def test_a_key_is_free_once_its_delete_commits(world):
    world.store.load([(1, "old")])
    world.change(world.a, 1, None)
    outcome = world.inserting(world.b, (1, "b"))
    world.end(world.a.commit)
    assert outcome == ["done"]


def test_inserting_each_other_s_keys_is_a_deadlock(world):
    world.store.insert(world.a, (1, "a"))
    world.store.insert(world.b, (2, "b"))
    first, second = world.inserting(world.a, (2, "a")), world.inserting(world.b, (1, "b"))
    assert second[0].number == 1205
    assert first == ["done"]


def test_a_statement_may_swap_keys(world):
    world.store.load([(1, "x"), (2, "y")])
    swapped = [(2, "x"), (1, "y")]
    for (row, _), values in zip(world.store.scan(world.a), swapped, strict=True):
        world.a.lock(row)
        world.store.write(world.a, row, values)
    for values in swapped:
        world.store.check_unique(world.a, values)
    world.a.commit()
    assert world.index.find(None, 1)[0][1] == (1, "y")


def test_a_filtered_index_ignores_the_rows_it_leaves_out(world):
    store = RowStore("t", [Index(lambda row: row[0] or UNLISTED, is_unique=True)])
    for values in ((None,), (None,), (1,)):
        store.insert(world.a, values)
    with pytest.raises(DuplicateKeyError):
        store.insert(world.a, (1,))


def test_a_look_up_examines_only_the_rows_with_its_key():
    examined = []
    index = Index(lambda row: examined.append(row) or row[0], is_unique=True)
    RowStore("t", [index]).load((key,) for key in range(1000))
    examined.clear()
    assert len(index.find(None, 500)) == 1
    assert examined == [(500,)]


def test_ddl_waits_for_writers_and_later_writers_wait_for_ddl(world):
    world.store.claim(world.a)
    ddl = world.start(world.b, lambda: world.store.retire(world.b))
    late = world.start(world.c, lambda: world.store.claim(world.c))
    assert (ddl, late) == ([], [])
    world.end(world.a.commit)
    assert (ddl, late) == (["done"], [])
    world.end(world.b.commit)
    assert isinstance(late[0], RetiredError)
    assert not world.engine.locks.grants


@pytest.mark.parametrize("seed", range(20))
def test_random_work_matches_a_dict_and_leaves_nothing_behind(world, seed):
    chance, transaction = random.Random(seed), world.a
    committed, pending, savepoints = {}, {}, []
    for step in range(300):
        key, other, move = chance.randrange(6), chance.randrange(6), chance.randrange(10)
        if move < 6 and key not in pending:
            world.store.insert(transaction, (key, step))
            pending[key] = step
        elif move < 3:
            world.change(transaction, key, None)
            del pending[key]
        elif move < 6 and (other == key or other not in pending):
            world.change(transaction, key, (other, step))
            del pending[key]
            pending[other] = step
        elif move == 6:
            savepoints.append((transaction.savepoint(), dict(pending)))
        elif move == 7 and savepoints:
            position, pending = savepoints.pop()
            transaction.rollback_to(position)
        elif move >= 8:
            committed = dict(pending) if move == 8 else committed
            (transaction.commit if move == 8 else transaction.rollback)()
            pending, savepoints = dict(committed), []
            assert len(world.store.rows) == len(committed)
            assert not world.store.written
            assert world.index.entries.keys() == committed.keys()
        assert sorted(world.store.values(transaction)) == sorted(pending.items())
        assert sorted(world.store.values(world.b)) == sorted(committed.items())


def test_a_counter_only_moves_on_in_its_own_direction():
    counter = Counter(10, -2)
    counter.pass_over(50)
    assert counter.peek() == 10
    counter.pass_over(3)
    assert counter.peek() == 1

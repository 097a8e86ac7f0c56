import pytest

from dialogsql.engine.catalog import CatalogVersion, Namespace
from dialogsql.engine.clock import SECOND
from dialogsql.engine.errors import SqlError


@pytest.fixture
def names():
    return Namespace("thing", CatalogVersion())


def test_a_change_is_private_until_commit(rig, names):
    names.create(rig.main, "a", 1)
    assert (names.get(rig.main, "A"), names.get(rig.other, "a")) == (1, None)
    rig.main.commit()
    assert names.get(rig.other, "a") == 1


def test_rolling_back_to_a_savepoint_keeps_earlier_changes_and_all_locks(rig, names):
    names.put(rig.main, "a", 1)
    savepoint = rig.main.savepoint()
    names.put(rig.main, "a", 2)
    names.put(rig.main, "b", 3)
    rig.main.rollback_to(savepoint)
    assert names.all(rig.main) == [1]
    assert not rig.start(rig.other, lambda: names.lock(rig.other, "b")).task.is_done


def test_a_failed_check_before_commit_undoes_everything(rig, names):
    def refuse():
        raise SqlError(1, "no", sqlstate="00000")

    names.put(rig.main, "a", 1)
    rig.main.before_commit.append(refuse)
    with pytest.raises(SqlError):
        rig.main.commit()
    assert names.all(rig.main) == []
    assert not rig.main.locks


@pytest.mark.parametrize(("ending", "error"), [("commit", 2714), ("rollback", None)])
def test_a_second_create_waits_for_the_first(rig, names, ending, error):
    names.create(rig.main, "a", 1)
    job = rig.start(rig.other, lambda: names.create(rig.other, "a", 2))
    assert job.task.wait.holders() == [rig.main.client]
    getattr(rig.main, ending)()
    rig.engine.driver.settle()
    assert job.task.is_done
    assert (job.error and job.error.number) == error


def test_waiters_are_served_in_order(rig, names):
    served = []

    def take_turn(transaction):
        names.lock(transaction, "a")
        served.append(transaction.client.name)
        transaction.commit()

    names.lock(rig.main, "a")
    for name in "xyz":
        transaction = rig.engine.connect(name)
        rig.start(transaction, lambda transaction=transaction: take_turn(transaction))
    rig.main.commit()
    rig.start(rig.main, lambda: take_turn(rig.main))
    assert served == ["x", "y", "z", "main"]


def test_whoever_closes_a_cycle_is_the_victim(rig, names):
    third = rig.engine.connect("third")
    for transaction, name in [(rig.main, "a"), (rig.other, "b"), (third, "c")]:
        names.lock(transaction, name)
    first = rig.start(rig.main, lambda: names.lock(rig.main, "b"))
    second = rig.start(rig.other, lambda: names.lock(rig.other, "c"))
    victim = rig.start(third, lambda: names.lock(third, "a"))
    assert victim.error.number == 1205
    assert len(victim.error.detail.splitlines()) == 3
    third.rollback()
    rig.engine.driver.settle()
    assert (first.task.is_done, second.task.is_done) == (False, True)


def test_a_waiter_that_times_out_leaves_the_line(rig, names):
    names.lock(rig.main, "a")
    rig.other.client.lock_timeout = 2 * SECOND
    job = rig.start(rig.other, lambda: names.lock(rig.other, "a"))
    rig.sleep(2)
    assert job.error.number == 1222
    rig.main.commit()
    assert not rig.other.locks

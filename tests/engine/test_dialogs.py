import pytest

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.ending import Failure
from dialogsql.engine.broker.endpoints import State
from dialogsql.engine.broker.receiving import WaitFor, Where
from dialogsql.engine.errors import SqlError


def test_a_message_arrives_at_commit(rig):
    rig.send(rig.main, rig.begin(rig.main), b"a", b"b")
    assert rig.receive(rig.other, rig.seller_q) == []
    rig.main.commit()
    assert rig.receive(rig.other, rig.seller_q) == [b"a", b"b"]


def test_a_timer_then_an_error_come_before_earlier_messages(rig):
    buyer = rig.dialog(b"ask")
    rig.send(rig.main, buyer.far, b"reply")
    rig.broker.timers.begin(rig.main, rig.database, buyer.handle, 10)
    rig.end(rig.main, buyer.far, Failure(1, "no"))
    rig.main.commit()
    rig.sleep(10)
    assert rig.receive(rig.main, rig.buyer_q) == [Signal.TIMER, Signal.ERROR, b"reply"]


def test_a_rollback_puts_messages_back_among_those_that_came_meanwhile(rig):
    buyer = rig.dialog(b"1", b"2")
    assert rig.receive(rig.other, rig.seller_q) == [b"1", b"2"]
    rig.send(rig.main, buyer, b"3")
    rig.end(rig.main, buyer, Failure(1, "stop"))
    rig.main.commit()
    rig.other.rollback()
    assert rig.receive(rig.main, rig.seller_q) == [Signal.ERROR, b"1", b"2", b"3"]


def test_readers_skip_locked_groups_and_the_holder_does_not(rig):
    rig.dialog(b"a0", b"a1")
    rig.dialog(b"b0")
    assert rig.receive(rig.main, rig.seller_q, limit=1) == [b"a0"]
    assert rig.receive(rig.other, rig.seller_q) == [b"b0"]
    assert rig.receive(rig.other, rig.seller_q) == []
    assert rig.receive(rig.main, rig.seller_q) == [b"a1"]


def test_the_oldest_message_decides_between_groups(rig):
    first, second = rig.dialog(b"a0"), rig.dialog(b"b0")
    rig.send(rig.main, second, b"b1")
    rig.send(rig.main, first, b"a1")
    rig.main.commit()
    taken = [rig.receive(rig.main, rig.seller_q, limit=1)[0] for _ in range(4)]
    assert taken == [b"a0", b"b0", b"b1", b"a1"]


def test_a_waiting_reader_wakes_when_a_group_is_unlocked(rig):
    rig.dialog(b"0", b"1")
    rig.receive(rig.main, rig.seller_q, limit=1)
    job = rig.start(rig.other, lambda: rig.receive(rig.other, rig.seller_q, wait_for=WaitFor()))
    assert job.task.wait.holders() == [rig.main.client]
    rig.main.commit()
    rig.engine.driver.settle()
    assert job.result == [b"1"]


def test_a_waiting_reader_fails_when_the_queue_is_turned_off(rig):
    job = rig.start(rig.other, lambda: rig.receive(rig.other, rig.seller_q, wait_for=WaitFor()))
    rig.alter_queue(rig.seller_q, is_on=False)
    rig.engine.driver.settle()
    assert job.error.number == 9617


def test_an_empty_receive_with_where_keeps_no_lock(rig):
    buyer = rig.dialog(b"ask")
    assert rig.receive(rig.main, rig.buyer_q, where=Where(buyer.handle, is_handle=True)) == []
    assert buyer.group.holder is None


def test_a_waiting_send_checks_the_state_afresh(rig):
    buyer = rig.dialog(b"ask")
    rig.end(rig.main, buyer)
    job = rig.start(rig.other, lambda: rig.send(rig.other, buyer, b"late"))
    rig.main.commit()
    rig.engine.driver.settle()
    assert job.error.number == 8426


def test_a_move_that_is_rolled_back_keeps_what_arrived(rig):
    mover, anchor = rig.dialog(b"a"), rig.dialog(b"b")
    home = mover.group
    rig.broker.dialogs.move(rig.main, rig.database, mover.handle, anchor.group.id)
    assert mover.group_seen_by(rig.other) is home
    rig.send(rig.other, mover.far, b"reply")
    rig.other.commit()
    rig.main.rollback()
    assert rig.receive(rig.main, rig.buyer_q, where=Where(home.id, is_handle=False)) == [b"reply"]


def test_held_messages_go_in_order_once_the_service_exists(rig):
    buyer = rig.dialog(b"1", b"2", to="later")
    rig.end(rig.main, buyer)
    rig.main.commit()
    assert buyer.state is State.DISCONNECTED_OUTBOUND
    queue, _ = rig.service("later")
    assert rig.receive(rig.main, queue) == [b"1", b"2", Signal.END_DIALOG]
    assert buyer.state is State.REMOVED
    assert rig.broker.transmission.outboxes == {}


def test_a_timer_cannot_fire_before_its_commit(rig):
    buyer = rig.dialog(b"ask")
    rig.broker.timers.begin(rig.main, rig.database, buyer.handle, 5)
    rig.sleep(60)
    assert rig.buyer_q.rows(None) == []
    rig.main.commit()
    rig.engine.driver.settle()
    assert rig.receive(rig.main, rig.buyer_q) == [Signal.TIMER]


def test_nothing_is_left_once_both_sides_have_ended(rig):
    buyer = rig.dialog(b"ask", lifetime=7200)
    seller = buyer.far
    rig.broker.timers.begin(rig.main, rig.database, buyer.handle, 3600)
    rig.end(rig.main, seller)
    rig.end(rig.main, buyer)
    rig.main.commit()
    assert rig.engine.clock.alarms.next_due() is None
    rig.sleep(30 * 60)
    assert (rig.database.broker.endpoints, rig.database.broker.groups) == ({}, {})
    assert (rig.buyer_q.occupied, rig.seller_q.occupied) == ({}, {})


def test_a_transaction_counts_once_towards_poison_however_much_it_received(rig):
    rig.dialog(b"1", b"2")
    for _ in range(5):
        assert rig.receive(rig.main, rig.seller_q, limit=1) == [b"1"]
        assert rig.receive(rig.main, rig.seller_q, limit=1) == [b"2"]
        rig.main.rollback()
    with pytest.raises(SqlError, match="turned off"):
        rig.receive(rig.main, rig.seller_q)

from broker_rig import Rig

from dialogsql.engine.broker.queues import ActivationSettings, MonitorState
from dialogsql.engine.clock import SECOND
from dialogsql.engine.scheduler import Wait


def activated(procedure, readers=1):
    """A rig whose seller runs `procedure(rig, transaction)`, and the seconds at which it did."""
    starts = []

    def start_reader(queue, transaction, on_exit):
        def run():
            starts.append((rig.engine.clock.now() - origin) // SECOND)
            failed = procedure(rig, transaction) == "fail"
            rig.engine.disconnect(transaction)
            on_exit(failed)

        return rig.engine.scheduler.spawn(transaction.client, run)

    rig = Rig(start_reader)
    origin = rig.engine.clock.now()
    rig.alter_queue(rig.seller_q, activation=ActivationSettings(True, None, readers, "OWNER"))
    return rig, starts


def take_one(rig, transaction):
    rig.receive(transaction, rig.seller_q, limit=1)
    transaction.commit()


def test_a_reader_is_started_again_while_messages_remain():
    rig, starts = activated(take_one)
    rig.dialog(b"1", b"2", b"3")
    rig.sleep(60)
    assert starts == [0, 0, 0]
    assert rig.seller_q.monitor.state is MonitorState.INACTIVE


def test_slow_readers_are_joined_every_five_seconds_up_to_the_limit():
    def work_slowly(rig, transaction):
        take_one(rig, transaction)
        rig.engine.scheduler.block(Wait("work", deadline=rig.engine.clock.now() + 100 * SECOND))

    rig, starts = activated(work_slowly, readers=3)
    for _ in range(9):
        rig.dialog(b"job")
    rig.sleep(60)
    assert starts == [0, 5, 10]


def test_a_reader_that_never_receives_stalls_the_monitor_until_someone_does():
    rig, starts = activated(lambda rig, transaction: None)
    rig.dialog(b"1", b"2")
    rig.sleep(60)
    assert starts == [0]
    assert rig.seller_q.monitor.state is MonitorState.NOTIFIED
    take_one(rig, rig.main)
    rig.sleep(1)
    assert starts == [0, 60]


def test_a_reader_that_fails_is_retried_every_five_seconds():
    rig, starts = activated(lambda rig, transaction: "fail")
    rig.dialog(b"1")
    rig.sleep(12)
    assert starts == [0, 5, 10]


def test_a_reader_that_always_rolls_back_turns_the_queue_off():
    rig, starts = activated(lambda rig, transaction: rig.receive(transaction, rig.seller_q))
    rig.dialog(b"poison")
    rig.sleep(60)
    assert starts == [0] * 5
    assert not rig.seller_q.settings.committed.is_on

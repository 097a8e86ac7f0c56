import pytest
from broker_rig import Rig

from dialogsql.engine.clock import SECOND, Alarms
from dialogsql.engine.driver import MAX_FRUITLESS_JUMPS
from dialogsql.engine.scheduler import InterruptedTask, Wait


def test_alarms_ring_by_time_then_in_the_order_set():
    alarms, rung = Alarms(), []
    for due, name in [(5, "late"), (1, "first"), (1, "second"), (9, "not due")]:
        alarms.set(due, lambda name=name: rung.append(name))
    alarms.cancel(alarms.set(0, lambda: rung.append("cancelled")))
    alarms.ring_until(5)
    assert rung == ["first", "second", "late"]
    assert alarms.next_due() == 9


def test_the_clock_jumps_to_a_deadline_when_everything_waits(rig):
    engine = rig.engine
    deadline = engine.clock.now() + 3600 * SECOND
    job = rig.start(rig.main, lambda: engine.scheduler.block(Wait("an hour", deadline=deadline)))
    assert not job.task.is_done
    engine.driver.finish(job.task)
    assert job.result is False
    assert engine.clock.now() == deadline


def test_a_wait_that_nothing_can_end_fails(rig):
    job = rig.start(rig.main, lambda: rig.engine.scheduler.block(Wait("a miracle")))
    rig.engine.driver.finish(job.task)
    assert "would wait for ever for a miracle" in job.error.message


def test_an_alarm_that_rearms_itself_does_not_keep_a_wait_alive(rig):
    clock, rung = rig.engine.clock, []

    def ring():
        rung.append(clock.now())
        clock.alarms.set(clock.now() + SECOND, ring)

    clock.alarms.set(clock.now() + SECOND, ring)
    job = rig.start(rig.main, lambda: rig.engine.scheduler.block(Wait("a miracle")))
    rig.engine.driver.finish(job.task)
    assert "still waiting for a miracle" in job.error.message
    assert len(rung) == MAX_FRUITLESS_JUMPS


def test_a_polling_loop_lets_others_run_and_can_be_interrupted(rig):
    scheduler = rig.engine.scheduler

    def poll():
        while True:
            scheduler.loop_round(lambda: "nothing new")

    poller = rig.start(rig.main, poll)
    assert poller.task.is_polling
    assert rig.start(rig.other, lambda: "ran").result == "ran"
    scheduler.interrupt(poller.task, InterruptedTask(0, "stop", sqlstate="57014"))
    rig.engine.driver.settle()
    assert poller.error.message == "stop"


@pytest.mark.parametrize("step", ["loop_round", "scan_step"])
@pytest.mark.parametrize(("skips", "rounds_in_first_turn"), [(False, 3), (True, 100)])
def test_slow_work_ends_a_turn_only_in_real_time(monkeypatch, step, skips, rounds_in_first_turn):
    rig, done = Rig(skip_clock=skips), []
    scheduler = rig.engine.scheduler
    monkeypatch.setattr("dialogsql.engine.scheduler.monotonic", lambda: len(done) / 100)

    def work():
        for number in range(100):
            done.append(number)
            getattr(scheduler, step)(20 if step == "scan_step" else list)

    scheduler.spawn(rig.main.client, work)
    scheduler.run_round()
    assert len(done) == rounds_in_first_turn
    rig.engine.driver.settle()
    assert len(done) == 100

import pytest
from broker_rig import Rig

from dialogsql.engine.errors import SqlError
from dialogsql.engine.observers import Cautioned


def listen(rig, transaction, channel="c"):
    rig.engine.notifications.listen(transaction, rig.database, channel)
    transaction.commit()


def notify(rig, *payloads, channel="c"):
    for payload in payloads:
        rig.engine.notifications.notify(rig.main, rig.database, channel, payload)


def heard(rig, transaction):
    return [each.payload for each in rig.engine.notifications.take(transaction.client)]


def test_equal_notifications_merge_unless_the_first_was_rolled_back(rig):
    listen(rig, rig.other)
    notify(rig, "a")
    savepoint = rig.main.savepoint()
    notify(rig, "b", "a")
    rig.main.rollback_to(savepoint)
    notify(rig, "c", "b", "a")
    assert heard(rig, rig.other) == []
    rig.main.commit()
    assert heard(rig, rig.other) == ["a", "c", "b"]


def test_a_backlog_is_filtered_by_the_channels_held_when_it_is_read(rig):
    listen(rig, rig.other)
    notify(rig, "early", channel="later")
    rig.main.commit()
    listen(rig, rig.other, "later")
    assert heard(rig, rig.other) == ["early"]


def send_pages(rig, count):
    for _ in range(count):
        notify(rig, "x" * 7900)
        rig.main.commit()


def test_a_half_full_queue_warns_at_most_once_in_five_seconds():
    rig, warnings = Rig(notify_queue_pages=64), []
    rig.engine.events.subscribe(Cautioned, lambda event: warnings.append(event.warning))
    listen(rig, rig.other)
    send_pages(rig, 33)
    assert (rig.engine.notifications.usage(), warnings) == (0.5, [])
    send_pages(rig, 16)
    rig.sleep(5)
    send_pages(rig, 1)
    assert [each.message for each in warnings] == [
        "NOTIFY queue is 50% full",
        "NOTIFY queue is 75% full",
    ]
    assert f"PID {rig.other.client.pid} " in warnings[0].detail


def test_a_full_queue_fails_the_commit_until_the_listener_reads():
    rig = Rig(notify_queue_pages=64)
    listen(rig, rig.other)
    send_pages(rig, 64)
    endpoint = rig.begin(rig.main)
    notify(rig, "y" * 7900)
    with pytest.raises(SqlError, match="too many notifications"):
        rig.main.commit()
    assert endpoint.handle not in rig.database.broker.endpoints
    assert len(heard(rig, rig.other)) == 64
    assert rig.engine.notifications.usage() == 0
    send_pages(rig, 1)
    assert len(heard(rig, rig.other)) == 1


def test_an_idle_listener_on_another_channel_is_not_behind_and_pins_nothing(rig):
    notifications = rig.engine.notifications
    listen(rig, rig.other, "elsewhere")
    send_pages(rig, 1)
    assert heard(rig, rig.other) == []
    send_pages(rig, 3)
    assert (notifications.clients_behind(), notifications.usage()) == ([], 0)

    rig.start(rig.other, lambda: None)  # it may have begun a transaction
    send_pages(rig, 3)
    assert notifications.clients_behind() == [rig.other.client]
    assert notifications.usage() > 0


def test_a_listener_may_take_a_few_at_a_time(rig):
    notifications, client = rig.engine.notifications, rig.other.client
    listen(rig, rig.other)
    notify(rig, "a", "b", "c")
    rig.main.commit()
    assert [each.payload for each in notifications.take(client, 2)] == ["a", "b"]
    assert notifications.clients_behind() == [client]
    assert heard(rig, rig.other) == ["c"]
    assert notifications.clients_behind() == []

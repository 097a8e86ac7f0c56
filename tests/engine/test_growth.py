"""One more operation costs the same however much the engine already holds.

Each shape sets up `size` things and returns the operation, whose lines of Python are counted.
"""

import pytest
from broker_rig import Rig
from work_counter import lines_run

from dialogsql.engine.broker.objects import EventNotification, Priority, Route
from dialogsql.engine.broker.queues import ActivationSettings
from dialogsql.engine.broker.receiving import WaitFor, Where
from dialogsql.engine.events import Notified

SHAPES = []


def shape(set_up):
    SHAPES.append(set_up)
    return set_up


def one_group_with_replies(rig, size):
    for _ in range(size):
        endpoint = rig.dialog(b"ask", related_group="G")
        rig.send(rig.main, endpoint.far, b"reply")
        rig.main.commit()


def take_one(rig, queue, transaction=None, **options):
    transaction = transaction or rig.main
    [(endpoint, _)] = rig.broker.receiving.receive(transaction, queue, 1, **options)
    return endpoint


def dialogs(rig, size, **options):
    return [rig.dialog(b"work", **options) for _ in range(size)]


@shape
def receive_and_end_in_one_large_group(rig, size):
    one_group_with_replies(rig, size)

    def operation():
        rig.end(rig.main, take_one(rig, rig.buyer_q, where=Where("G", is_handle=False)))
        rig.main.commit()

    return operation


@shape
def another_reader_passes_a_large_locked_group(rig, size):
    one_group_with_replies(rig, size)

    def operation():
        take_one(rig, rig.buyer_q)
        assert rig.receive(rig.other, rig.buyer_q) == []
        rig.main.commit()

    return operation


@shape
def receive_behind_many_locked_groups(rig, size):
    dialogs(rig, size + 30)
    for endpoint in list(rig.seller.endpoints)[:size]:
        rig.other.lock(endpoint.group)
    return lambda: take_one(rig, rig.seller_q)


@shape
def look_at_a_queue_that_this_transaction_is_draining(rig, size):
    rig.dialog(*[b"work"] * (2 * size))
    rig.receive(rig.main, rig.seller_q, limit=size)

    def operation():
        before = rig.seller_q.messages.count(rig.main)
        first = next(rig.seller_q.messages.read(rig.main))
        assert first.message.sequence == 2 * size - before
        take_one(rig, rig.seller_q)

    return operation


@shape
def find_messages_and_endpoints_by_key(rig, size):
    dialogs(rig, size)
    messages, endpoints = rig.seller_q.messages, rig.database.broker.endpoint_rows

    def operation():
        target = rig.dialog(b"work").far
        assert messages.count(rig.main, handle=target.handle) == 1
        assert len(list(messages.read(rig.main, group_id=target.group.id))) == 1
        assert len(list(endpoints.read(rig.main, conversation_id=target.dialog.id))) == 2
        assert len(list(endpoints.read(rig.main, group_id=target.group.id))) == 1

    return operation


@shape
def end_the_first_endpoint(rig, size):
    dialogs(rig, size)

    def operation():
        first = next(rig.database.broker.endpoint_rows.read(rig.main))
        rig.broker.ending.clean_up(rig.main, rig.database, first.endpoint.handle)

    return operation


@shape
def find_held_messages_by_handle(rig, size):
    dialogs(rig, size, to="nobody")

    def operation():
        handle = rig.dialog(b"work", to="nobody").handle
        assert len(list(rig.broker.transmission.read(rig.main, rig.database, handle=handle))) == 1

    return operation


@shape
def create_a_service_while_messages_are_held_for_others(rig, size):
    senders = [rig.dialog(b"work", to=f"tenant{number}") for number in range(size)]

    def operation():
        queue, _ = rig.service(senders.pop().far_service)
        rig.alter_queue(queue, retains=True)
        assert queue.messages.count(None) == 1

    return operation


@shape
def drop_a_service_and_its_queue_among_many(rig, size):
    tenants = [rig.service(f"tenant{number}") for number in range(size)]
    for _, service in tenants:
        rig.dialog(b"work", to=service.name)

    def operation():
        queue, service = tenants.pop()
        rig.broker.administration.drop_service(rig.main, rig.database, service.name)
        rig.broker.administration.drop_queue(rig.main, queue)
        rig.main.commit()

    return operation


@shape
def begin_a_dialog_among_many_routes_priorities_and_event_notifications(rig, size):
    for number in range(size):
        name = f"tenant{number}"
        queue, _ = rig.service(name)
        rig.database.broker.routes.create(rig.main, name, Route(name, number, "LOCAL", name))
        rule = Priority(name, number, remote_service=name)
        rig.broker.definitions.set_priority(rig.main, rig.database, rule, is_new=True)
        events = frozenset(["QUEUE_ACTIVATION"])
        notification = EventNotification(name, number, rig.database, queue, events, "buyer", "")
        rig.broker.administration.create_event_notification(rig.main, notification)
    rig.alter_queue(rig.seller_q, activation=ActivationSettings(is_on=True))
    return lambda: rig.dialog(b"work")


@shape
def a_timer_fires_among_many(rig, size):
    for seconds, endpoint in enumerate(dialogs(rig, size), start=1):
        rig.broker.timers.begin(rig.main, rig.database, endpoint.handle, seconds)
    rig.main.commit()

    def operation():
        rig.sleep(1)
        rig.end(rig.main, take_one(rig, rig.buyer_q))
        rig.main.commit()

    return operation


@shape
def reply_to_one_of_many_sessions_that_wait_on_their_own_dialogs(rig, size):
    waiting = []
    for endpoint in dialogs(rig, size):
        session, where = rig.engine.connect("waiter"), Where(endpoint.handle, is_handle=True)

        def wait(session=session, where=where):
            return rig.receive(session, rig.buyer_q, where=where, wait_for=WaitFor())

        waiting.append((endpoint, rig.start(session, wait)))

    def operation():
        endpoint, job = waiting.pop()
        rig.send(rig.main, endpoint.far, b"reply")
        rig.main.commit()
        assert list(rig.engine.scheduler.ready) == [job.task]
        rig.engine.driver.settle()
        assert job.result == [b"reply"]

    return operation


@shape
def notify_one_of_many_listeners(rig, size):
    notifications = rig.engine.notifications
    rig.engine.events.subscribe(Notified, lambda event: None)
    for number in range(size):
        session = rig.engine.connect("listener")
        notifications.listen(session, rig.database, f"channel{number}")
        session.commit()

    def operation():
        notifications.notify(rig.main, rig.database, "channel7", "hello")
        rig.main.commit()
        heard = [
            each for client in notifications.clients_behind() for each in notifications.take(client)
        ]
        assert len(heard) == 1

    return operation


@shape
def release_one_of_many_locks(rig, size):
    class Compared(type(rig.buyer.settings)):
        __hash__ = object.__hash__

        def __eq__(self, other):  # makes a search through the locks count as lines
            return self is other

    things = [Compared("thing", None) for _ in range(size)]
    for thing in things:
        rig.main.lock(thing)
    return lambda: rig.engine.locks.release(rig.main, things.pop())


@pytest.mark.parametrize("set_up", SHAPES, ids=lambda set_up: set_up.__name__)
def test_the_cost_does_not_grow(set_up):
    def cost(size):
        operation = set_up(Rig(), size)
        operation()  # the first may build an index
        operation()
        return sum(lines_run(operation) for _ in range(10))

    assert cost(400) < 1.2 * cost(40)


def test_releasing_many_held_messages_gives_way_and_keeps_their_order(rig):
    bodies = [str(number).encode() for number in range(10_000)]
    endpoint = rig.dialog(*bodies, to="late")
    task = rig.engine.scheduler.spawn(rig.main.client, lambda: rig.service("late"))
    rig.engine.scheduler.run_round()
    assert 0 < endpoint.far.queue.messages.count(None) < len(bodies)
    rig.send(rig.other, endpoint, b"last")
    rig.other.commit()
    rig.engine.driver.settle()
    assert task.is_done
    assert rig.receive(rig.main, endpoint.far.queue) == [*bodies, b"last"]

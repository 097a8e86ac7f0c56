"""What each SQL statement does in the model, by the rules in docs/broker.md."""

from simulation.model import LOCK_TIMEOUT, RefusalError, Wait
from simulation.world import QUEUE_OF, READY, RETAINING, SECOND, Endpoint, Group, Side, World

FOR_EVER = -1


def begin_transaction(session):
    session.depth += 1


def commit(session):
    session.depth -= 1


def roll_back(session):
    session.roll_back()


def save(session, name):
    session.savepoints.append((name, len(session.changes)))


def roll_back_to(session, name):
    if name not in dict(session.savepoints):
        raise RefusalError(6401)
    while session.savepoints[-1][0] != name:
        session.savepoints.pop()
    del session.changes[session.savepoints.pop()[1] :]  # T-SQL uses the savepoint up


def set_lock_timeout(session, milliseconds):
    session.lock_timeout = None if milliseconds == FOR_EVER else milliseconds


def add_to_row(session, row, amount):
    yield from session.lock(("row", row))
    session.change(World.write, row, session.view().totals[row] + amount)


def switch_queue(session, queue, is_on):
    yield from session.lock(("queue", queue))
    session.change(World.switch, queue, is_on)


def begin_dialog(session, dialog, service, target, related, name, seconds):
    side = Side(dialog, True)
    if related is not None:
        group = (yield from _hold(session, related)).group
    else:
        group = yield from _hold_group(session, name)
    if group is None:
        group = Group(name or side, service, dialog)
        yield from session.lock(group)
    if group.service != service:
        raise RefusalError(9610)
    expires = seconds and session.model.world.now + seconds * SECOND
    session.change(World.begin, side, Endpoint(service, target, group, "SO", expires))


def send(session, sides, body):
    if len(set(sides)) < len(sides):
        raise RefusalError(8451)
    for side in sides:
        endpoint = yield from _hold(session, side, unknown=8426 if len(sides) == 1 else 8435)
        if endpoint.state not in ("SO", "CO"):
            raise RefusalError(8429)
        if endpoint.queue == RETAINING and endpoint.queue in session.view().off:
            raise RefusalError(9618)
    for side in sides:
        session.change(World.send, side, body)


def end(session, side, code):
    yield from _hold(session, side)
    session.change(World.end, side, code)


def clean_up(session, side):
    yield from _hold(session, side, hidden=())
    session.change(World.clean_up, side)


def move(session, side, name):
    yield from _hold(session, side)
    group = yield from _hold_group(session, name)
    endpoint = yield from _hold(session, side)
    if group is None or group.service != endpoint.service:
        raise RefusalError(8439)
    if endpoint.state not in ("SO", "CO"):
        raise RefusalError(8438)
    session.change(World.move, side, group)


def set_timer(session, side, seconds):
    endpoint = yield from _hold(session, side)
    if endpoint.state not in ("SO", "CO"):
        raise RefusalError(8458)
    due = session.model.world.now + seconds * SECOND
    if endpoint.expires is not None and due > endpoint.expires:
        raise RefusalError(8410)
    session.change(World.set_timer, side, due)


def get_group(session, queue, timeout):
    ready = yield from _lock_ready(session, queue, None, None, timeout)
    view = session.view()
    return [(view.endpoints[view.queued[ready[0]].side].group.name if ready else None,)]


def receive(session, queue, top, side, name, timeout):
    taken = (yield from _lock_ready(session, queue, side, name, timeout))[:top]
    view = session.view()
    if taken:
        session.change(World.receive, queue, taken)
    messages = [view.queued[arrival] for arrival in taken]
    return [(view.endpoints[each.side].group.name, each) for each in messages]


def _find(session, side, unknown=8426, hidden=("DO", "CD")):
    endpoint = session.view().endpoints.get(side)
    if endpoint is None or endpoint.state in hidden:
        raise RefusalError(unknown)
    return endpoint


def _hold(session, side, **lookup):
    """Lock the side's group, following it if it is moved during the wait."""
    while (group := session.model.group_of(side)) and not session.holds(group):
        yield from session.lock(group)
    return _find(session, side, **lookup)


def _hold_group(session, name):
    while (group := session.model.group_named(name)) and not session.holds(group):
        yield from session.lock(group)
    return group


def _lock_ready(session, queue, side, name, timeout):
    """Lock the group that is next, and list its messages. No timeout means no WAITFOR."""
    model = session.model
    deadline = None if timeout in (None, FOR_EVER) else model.world.now + timeout

    def check():
        if queue in session.view().off:
            raise RefusalError(9617)
        # Another's uncommitted dialog is waited for, like any lock.
        if side and (side in session.view().endpoints or session.may_lock(model.group_of(side))):
            _find(session, side)

    def can_go_on():
        group = choose()
        is_off = queue in session.view().off
        return is_off or (group and session.may_lock(group) and ready_in(group))

    def choose():
        if side is None and name is None:
            return _best_group(session, queue)
        group = model.group_of(side) if side else model.group_named(name)
        return group if group and QUEUE_OF[group.service] == queue else None

    def ready_in(group):
        return _in_reading_order(session.view(), group, side)

    while True:
        check()
        if group := choose():
            was_held = session.holds(group)
            try:
                yield from session.lock(group, deadline)
            except RefusalError as refusal:
                if refusal.args == (LOCK_TIMEOUT,) and model.world.now == deadline:
                    return []
                raise
            check()
            is_same = choose() == group
            if is_same and (ready := ready_in(group)):
                return ready
            if not was_held:
                session.unlock(group)
            if not is_same:
                continue
        if timeout is None or model.world.now == deadline:
            return []
        yield Wait(None, deadline, can_go_on)


def _ready(view):
    for arrival, message in view.queued.items():
        if message.status == READY:
            yield arrival, message, view.endpoints[message.side]


def _best_group(session, queue):
    candidates = [
        (-endpoint.level, arrival, endpoint.group)
        for arrival, _, endpoint in _ready(session.view())
        if endpoint.queue == queue and session.may_lock(endpoint.group)
    ]
    return min(candidates)[-1] if candidates else None


def _in_reading_order(view, group, side):
    oldest = {}
    ranks = []
    for arrival, message, endpoint in _ready(view):
        if endpoint.group == group and side in (None, message.side):
            oldest.setdefault(message.side, arrival)
            ranks.append((-endpoint.level, oldest[message.side], message.sequence, arrival))
    return [rank[-1] for rank in sorted(ranks)]

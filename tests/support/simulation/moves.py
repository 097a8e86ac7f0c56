"""The steps of a run. Hypothesis draws them, and so does a plain seeded walk.

Each move lists the choices for its arguments. A `pick` is an index into whatever exists by then.
"""

from itertools import count
from typing import NamedTuple

from simulation import statements
from simulation.lockstep import MESSAGE_COLUMNS, Lockstep
from simulation.statements import FOR_EVER
from simulation.world import CLOSED_FOR, DEAF, MISSING, QUEUES, SECOND

SESSIONS = ("ann", "bob", "cat", "dan")
CHOSEN_GROUPS = [f"00000000-0000-0000-0000-00000000000{digit}" for digit in "12"]
_PICKS = range(120)
_STALE = 15  # one pick in so many may be of something that is gone, or not committed yet
_CROWD = 8  # with more endpoints than this, sessions would seldom meet
_SERVICES = ("a", "b", "a", "b", "c", "k")
_TIMEOUTS = (None,) * 12 + (0, SECOND, 2 * SECOND, 6 * SECOND, FOR_EVER)
_OPEN = ("SO", "CO")
_ALL = 1000


class Move(NamedTuple):
    play: object
    weight: int  # in a walk
    choices: dict


MOVES = []


def move(weight, **choices):
    def register(play):
        MOVES.append(Move(play, weight, {"who": range(len(SESSIONS)), **choices}))
        return play

    return register


class Simulation:
    def __init__(self):
        self.lockstep = Lockstep()
        self._numbers = count(1)  # for dialogs and bodies
        for name in SESSIONS:
            self.lockstep.connect(name)
        for guid in CHOSEN_GROUPS:
            self.lockstep.name_group(guid, guid)

    def step(self, play, who, **arguments):
        """Play a move in a session that is not waiting. If all are, one disconnects."""
        players = [self.lockstep.players[name] for name in SESSIONS]
        free = [each for each in players if not each.real.is_waiting]
        if play is Simulation.disconnect or not free:
            self.disconnect(players[who])
        else:
            play(self, free[who % len(free)], **arguments)

    # Transactions.

    @move(8)
    def begin_transaction(self, player):
        if player.model.depth < 2:
            self.lockstep.run(player, "BEGIN TRAN;", (), statements.begin_transaction)

    @move(12)
    def commit(self, player):
        if player.model.depth:
            self.lockstep.run(player, "COMMIT TRAN;", (), statements.commit)

    @move(6)
    def roll_back(self, player):
        if player.model.depth:
            self.lockstep.run(player, "ROLLBACK TRAN;", (), statements.roll_back)

    @move(4, name="xxy")
    def save(self, player, name):
        if not player.model.depth:
            self.begin_transaction(player)
        self.lockstep.run(player, f"SAVE TRAN {name};", (), statements.save, name)

    @move(8, name="xxy")
    def roll_back_to(self, player, name):
        if player.model.savepoints:
            sql = f"ROLLBACK TRAN {name};"
            self.lockstep.run(player, sql, (), statements.roll_back_to, name)

    @move(1, timeout=(FOR_EVER, FOR_EVER, 0, 3 * SECOND))
    def set_lock_timeout(self, player, timeout):
        sql = f"SET LOCK_TIMEOUT {timeout};"
        self.lockstep.run(player, sql, (), statements.set_lock_timeout, timeout)

    @move(1)
    def disconnect(self, player):
        self.lockstep.reconnect(player)

    @move(4, row=(1, 2), amount=(1, 10, 100))
    def add_to_row(self, player, row, amount):
        sql = "UPDATE totals SET total += ? WHERE id = ?;"
        self.lockstep.run(player, sql, (amount, row), statements.add_to_row, row, amount)

    # Dialogs.

    @move(
        8,
        service=_SERVICES,
        target=(*_SERVICES, *_SERVICES, DEAF, MISSING),
        relation=(None, None, "dialog", "dialog", "group", "chosen"),
        pick=_PICKS,
        seconds=(None,) * 6 + (4, 30),
    )
    def begin_dialog(self, player, service, target, relation, pick, seconds):
        view = player.model.view()
        if sum(each.state not in ("DO", "CD") for each in view.endpoints.values()) > _CROWD:
            self.end(player, pick, None)
            return
        related = self._side(player, pick) if relation in ("dialog", "group") else None
        if related in view.endpoints and pick % 7:
            service = view.endpoints[related].service
        name = CHOSEN_GROUPS[pick % 2] if relation == "chosen" else None
        if relation == "group" and related in view.endpoints:
            name, related = view.endpoints[related].group.name, None
        options = {
            "RELATED_CONVERSATION": related and self.lockstep.handles[related],
            "RELATED_CONVERSATION_GROUP": name and self.lockstep.group_ids[name],
            "LIFETIME": seconds,
        }
        given = {option: value for option, value in options.items() if value}
        sql = (
            f"DECLARE @h uniqueidentifier; BEGIN DIALOG @h FROM SERVICE {service} "
            f"TO SERVICE '{target}' WITH {''.join(f'{each} = ?, ' for each in given)}"
            "ENCRYPTION = OFF;\n"
            "SELECT conversation_id FROM sys.conversation_endpoints WHERE conversation_handle = @h;"
        )
        arguments = (next(self._numbers), service, target, related, name, seconds)
        self.lockstep.run(player, sql, given.values(), statements.begin_dialog, *arguments)

    @move(22, pick=_PICKS, second=(None,) * 20 + (1, 2, 3))
    def send(self, player, pick, second):
        sides = [self._side(player, each, _OPEN) for each in (pick, second) if each is not None]
        if all(sides):
            body = next(self._numbers)
            handles = [self.lockstep.handles[side] for side in sides]
            sql = f"SEND ON CONVERSATION {'(?, ?)' if second else '?'} (?);"
            self.lockstep.run(player, sql, (*handles, body), statements.send, sides, body)

    @move(
        18,
        queue=QUEUES,
        top=(1, 1, 2, _ALL),
        where=(None, None, None, "handle", "group"),
        pick=_PICKS,
        timeout=_TIMEOUTS,
    )
    def receive(self, player, queue, top, where, pick, timeout):
        side = self._side(player, pick) if where else None
        endpoint = player.model.view().endpoints.get(side)
        if endpoint and pick % 7:
            queue = endpoint.queue
        sql, values, name = f"RECEIVE TOP (?) {MESSAGE_COLUMNS} FROM {queue}", [top], None
        if where == "group" and endpoint:
            side, name = None, endpoint.group.name
            sql += " WHERE conversation_group_id = @id"
            values.insert(0, self.lockstep.group_ids[name])
        elif side:
            sql += " WHERE conversation_handle = @id"
            values.insert(0, self.lockstep.handles[side])
        declare = "DECLARE @id uniqueidentifier = ?; " if side or name else ""
        sql = declare + _waiting(sql, timeout)
        self.lockstep.run(player, sql, values, statements.receive, queue, top, side, name, timeout)

    @move(3, queue=QUEUES, timeout=_TIMEOUTS)
    def get_group(self, player, queue, timeout):
        get = _waiting(f"GET CONVERSATION GROUP @g FROM {queue}", timeout)
        sql = f"DECLARE @g uniqueidentifier; {get} SELECT @g;"
        self.lockstep.run(player, sql, (), statements.get_group, queue, timeout)

    @move(5, pick=_PICKS, destination=_PICKS)
    def move_conversation(self, player, pick, destination):
        if side := self._side(player, pick, _OPEN):
            endpoints = player.model.view().endpoints
            names = list(self.lockstep.group_ids)
            if side in endpoints and destination % _STALE:
                service = endpoints[side].service
                names = [each.group.name for each in endpoints.values() if each.service == service]
            name = names[destination % len(names)]
            values = (self.lockstep.handles[side], self.lockstep.group_ids[name])
            sql = "MOVE CONVERSATION ? TO ?;"
            self.lockstep.run(player, sql, values, statements.move, side, name)

    @move(4, pick=_PICKS, code=(None, None, 42))
    def end(self, player, pick, code):
        error = f" WITH ERROR = {code} DESCRIPTION = 'no'" if code else ""
        sql = f"END CONVERSATION ?{error};"
        self._on_side(player, self._side(player, pick), sql, statements.end, code)

    @move(1, pick=_PICKS)
    def clean_up(self, player, pick):
        sql = "END CONVERSATION ? WITH CLEANUP;"
        self._on_side(player, self._side(player, pick), sql, statements.clean_up)

    @move(4, pick=_PICKS, seconds=(1, 3, 8))
    def set_timer(self, player, pick, seconds):
        sql = f"BEGIN CONVERSATION TIMER (?) TIMEOUT = {seconds};"
        self._on_side(player, self._side(player, pick, _OPEN), sql, statements.set_timer, seconds)

    @move(3, queue=QUEUES, is_on=(False, True, True, True))
    def switch_queue(self, player, queue, is_on):
        sql = f"ALTER QUEUE {queue} WITH STATUS = {'ON' if is_on else 'OFF'};"
        self.lockstep.run(player, sql, (), statements.switch_queue, queue, is_on)

    @move(1, queue=QUEUES, times=(2, 4, 5))
    def fail_to_process(self, player, queue, times):
        """A poison message, which single steps would hardly ever bring about."""
        for _ in range(times):
            self.begin_transaction(player)
            self.receive(player, queue, 1, None, 0, None)
            self.roll_back(player)

    @move(5, milliseconds=(1, 700, SECOND, 2 * SECOND, 5 * SECOND) * 4 + (CLOSED_FOR,))
    def sleep(self, player, milliseconds):
        self.lockstep.sleep(milliseconds)

    def wind_down(self):
        """Read everything and end every dialog. Nothing may be missing, and nothing left."""
        lockstep = self.lockstep
        for name in SESSIONS:
            self.disconnect(lockstep.players[name])
        player, world = lockstep.players[SESSIONS[0]], lockstep.model.world
        for queue in QUEUES:
            self.switch_queue(player, queue, is_on=True)
        for queue in QUEUES:
            self.receive(player, queue, _ALL, None, 0, None)
            while player.model.outcome.rows:
                self.receive(player, queue, _ALL, None, 0, None)
        for side, endpoint in world.endpoints.items():
            far = world.endpoints.get(side.far)
            if endpoint.state == "DI" or (far and endpoint.state == far.state == "CO"):
                lockstep.history.check_complete(side)
        for side in list(world.endpoints):
            self._on_side(player, side, "END CONVERSATION ?;", statements.end, None)
        for side, endpoint in list(world.endpoints.items()):
            if endpoint.far_service == MISSING:
                self._on_side(player, side, "END CONVERSATION ? WITH CLEANUP;", statements.clean_up)
        assert not lockstep.rig.has_alarms, "a timer has outlived its dialog"
        lockstep.sleep(CLOSED_FOR)
        # The last step has shown that the server holds just what the model does.
        assert not any([world.endpoints, world.queued, world.letters, lockstep.model.holders])

    def close(self):
        self.lockstep.rig.server.close()

    def _on_side(self, player, side, sql, statement, *arguments):
        if side:
            values = [self.lockstep.handles[side]]
            self.lockstep.run(player, sql, values, statement, side, *arguments)

    def _side(self, player, pick, states=(*_OPEN, "DI", "ER")):
        """Usually one in a state that suits the move, but now and then any recent one."""
        endpoints = player.model.view().endpoints
        sides = [side for side, endpoint in endpoints.items() if endpoint.state in states]
        if pick % _STALE == _STALE - 1:
            sides = list(self.lockstep.handles)[-_CROWD:]
        return sides[pick % len(sides)] if sides else None


def _waiting(sql, timeout):
    return f"{sql};" if timeout is None else f"WAITFOR ({sql}), TIMEOUT {timeout};"

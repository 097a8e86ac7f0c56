"""Runs each statement on the server and in the model, and fails at the first difference.

After every step it compares who waits, each result and error number, and everything that the
acting session and an onlooker can see.
"""

import re
from collections import Counter
from contextlib import contextmanager

from simulation import statements
from simulation.history import History
from simulation.model import DEADLOCK, Model, ModelSession, Outcome
from simulation.rig import Connection, Rig
from simulation.world import DATA, ERROR, QUEUES, SCHEMA, SENT, Message, Side

MESSAGE_COLUMNS = (
    "conversation_group_id, conversation_handle, message_sequence_number, message_type_name, "
    "message_body, status"
)
# A procedure is compiled once a session, and a batch every time.
_LOOK = f"""
CREATE PROCEDURE look AS
SELECT conversation_id, is_initiator, conversation_handle, conversation_group_id, state, priority
FROM sys.conversation_endpoints;
SELECT conversation_group_id FROM sys.conversation_groups;
SELECT conversation_handle, message_sequence_number FROM sys.transmission_queue;
SELECT id, total, @@TRANCOUNT FROM totals;
{" ".join(f"SELECT {MESSAGE_COLUMNS} FROM {queue};" for queue in QUEUES)}
"""


class Player:
    """One session, on the server and in the model."""

    def __init__(self, name, rig, model):
        self.name = name
        self.real = Connection(rig, name)
        self.model = ModelSession(model)
        self.call = None  # the model's statement and its arguments, until it has finished


class Lockstep:
    def __init__(self):
        self.rig = Rig()
        self.model = Model()
        self.history = History()
        self.tally = Counter()  # what the run has met
        self.onlooker = Player("main", self.rig, self.model)
        self.players = {"main": self.onlooker}
        self.handles = {}  # by side
        self.group_ids = {}  # by the model's name
        self._dialogs = {}  # the model's numbers, by conversation_id
        self._names = {}  # the sides of handles
        self._group_names = {None: None}
        for text in SCHEMA, _LOOK:
            self.onlooker.real.start(text)
            assert self.onlooker.real.take() == ([], [])

    def connect(self, name):
        self.players[name] = Player(name, self.rig, self.model)

    def name_group(self, name, guid):
        assert self._group_names.setdefault(guid, name) == name, f"two groups share {guid}"
        assert self.group_ids.setdefault(name, guid) == guid, f"{name} has two ids"

    def run(self, player, sql, values, statement, *arguments):
        with self._step():
            player.real.start(sql, *values)
            player.call = (statement, *arguments)
            player.model.start(statement, *arguments)
            self._finished.append(player)

    def sleep(self, milliseconds):
        with self._step():
            self.rig.sleep(milliseconds)

    def reconnect(self, player):
        with self._step():
            self.tally["disconnect while waiting"] += player.real.is_waiting
            self.rig.disconnect(player.real)
            player.model.disconnect()
            self.history.roll_back(player.name)
            self.connect(player.name)

    @contextmanager
    def _step(self):
        self.tally["steps"] += 1
        self._finished = []
        try:
            yield
            self._follow_wakings()
            self._compare_waits()
            self._compare_outcomes()
        except Exception as failure:
            failure.add_note("\n".join(["This script repeats the run:", *self.rig.script]))
            raise

    def _follow_wakings(self):
        world = self.model.world
        while self.rig.wakings:
            name, moment = self.rig.wakings.pop(0)
            world.pass_time(moment)
            player = self.players[name]
            player.model.resume()
            if player.model.wait is None:
                self.tally["wait for a lock or message ends"] += 1
                self._finished.append(player)
        world.pass_time(self.rig.now)

    def _compare_waits(self):
        for player in self.players.values():
            wait = player.model.wait
            assert player.real.is_waiting == (wait is not None), f"{player.name}: {wait}"
            if wait is not None:
                assert not wait.can_go_on(), f"{player.name} was not woken"
                assert wait.deadline is None or wait.deadline > self.rig.now, "no time-out came"

    def _compare_outcomes(self):
        finished = [each for each in dict.fromkeys(self._finished) if each.model.wait is None]
        replies = {player: player.real.take() for player in finished}
        for player, (_, results) in replies.items():
            if player.call[0] is statements.begin_dialog and results:
                self._note_dialog(player.call[1], results.pop())
        self._compare_view(self.onlooker)
        for player in finished:
            if player.model.depth:
                self._compare_view(player)
        for player, (errors, results) in replies.items():
            self._compare_outcome(player, errors, results[0] if results else [])
        self.history.check_order()

    def _note_dialog(self, dialog, rows):
        for (conversation_id,) in rows:
            self._dialogs[conversation_id] = dialog

    def _compare_outcome(self, player, errors, rows):
        statement, *arguments = player.call
        if statement is statements.receive:
            rows = [self._queued(row) for row in rows]
        elif statement is statements.get_group:
            rows = [] if errors else [(self._group_names[rows[0][0]],)]
        outcome = Outcome(errors[0].number if errors else None, rows)
        expected = player.model.outcome
        assert outcome == expected, f"{player.name}: {outcome} {errors}, expected {expected}"
        self.tally[outcome.error or statement.__name__] += 1
        self._record(player, statement, arguments, outcome)

    def _record(self, player, statement, arguments, outcome):
        history, name = self.history, player.name
        if outcome.error == DEADLOCK or statement is statements.roll_back:
            history.roll_back(name)
        elif outcome.error is not None:
            pass
        elif statement is statements.send:
            for side in arguments[0]:
                history.note_send(name, side, arguments[1])
        elif statement is statements.receive:
            history.note_receive(name, outcome.rows)
            self.tally.update(message.kind for _, message in outcome.rows)
        elif statement is statements.get_group and outcome.rows != [(None,)]:
            history.note_group(name, outcome.rows[0][0])
        elif statement is statements.save:
            history.save(name, *arguments)
        elif statement is statements.roll_back_to:
            history.roll_back_to(name, *arguments)
        if not player.model.depth:
            history.commit(name)

    def _compare_view(self, player):
        endpoints, groups, letters, totals, *queues = player.real.read("EXEC look;")
        view = player.model.view()

        def same(what, actual, expected):
            assert actual == expected, f"{player.name} sees {what}\n{actual}\nand not\n{expected}"

        same(
            "endpoints",
            dict(self._endpoint(view, *row) for row in endpoints),
            {side: (it.group.name, it.state, it.level) for side, it in view.endpoints.items()},
        )
        for queue, rows in zip(QUEUES, queues, strict=True):
            placed = [(view.endpoints[each.side], each) for each in view.queued.values()]
            expected = [(at.group.name, each) for at, each in placed if at.queue == queue]
            same(queue, _copies_last(map(self._queued, rows)), _copies_last(expected))
        depth = player.model.depth
        same("rows", list(map(tuple, totals)), [(*row, depth) for row in view.totals.items()])
        if player is self.onlooker:
            same(
                "groups",
                Counter(self._group_names[guid] for (guid,) in groups),
                Counter({each.group.name for each in view.endpoints.values()}),
            )
            same(
                "in transmission",
                sorted((self._names[handle], sequence) for handle, sequence in letters),
                sorted(letter[:2] for letter in view.letters),
            )

    def _endpoint(self, view, conversation_id, is_initiator, handle, group_id, state, level):
        """The server chooses the GUIDs, so the model's names are tied to them at first sight."""
        side = Side(self._dialogs[conversation_id], bool(is_initiator))
        assert self.handles.setdefault(side, handle) == handle, f"{side} has two handles"
        assert self._names.setdefault(handle, side) == side, f"two sides share {handle}"
        if group_id not in self._group_names and side in view.endpoints:
            self.name_group(view.endpoints[side].group.name, group_id)
        return side, (self._group_names.get(group_id), state, level)

    def _queued(self, row):
        group_id, handle, sequence, type_name, body, status = row
        kind = type_name.rpartition("/")[2]
        if kind == DATA:
            body = int.from_bytes(body)
        elif kind == ERROR:
            body = int(re.search("<Code>(.*)</Code>", body.decode("utf-16"))[1])
        message = Message(self._names[handle], sequence, kind, body, status)
        return self._group_names[group_id], message


def _copies_last(rows):
    """A retained copy takes its place in the queue at its SEND, and in the model at the commit."""
    return sorted(rows, key=lambda row: (1, *row[1][:2]) if row[1].status == SENT else (0,))

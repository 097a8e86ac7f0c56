"""The guarantees, checked from nothing but what was sent and what RECEIVE returned.

The model implies all of them. They are checked apart so that a mistake made in both the model and
the engine is still caught.
"""

from collections import defaultdict

from simulation.world import DATA, END_DIALOG, ERROR, TIMER

_PRECEDENCE = [TIMER, ERROR, DATA, END_DIALOG]


class History:
    def __init__(self):
        self._sent = defaultdict(list)  # committed bodies, by sender
        self._received = defaultdict(list)  # committed bodies, by receiver
        self._open = defaultdict(list)  # what each session's transaction would add to those
        self._savepoints = defaultdict(list)
        self._groups = defaultdict(set)  # that each session's transaction has been given

    def note_send(self, session, side, body):
        self._open[session].append((self._sent[side], body))

    def note_group(self, session, group):
        rivals = [other for other, held in self._groups.items() if group in held]
        assert rivals in ([], [session]), f"{rivals} and {session} both hold group {group}"
        self._groups[session].add(group)

    def note_receive(self, session, rows):
        groups = {group for group, _ in rows}
        assert len(groups) <= 1, "one RECEIVE returned two groups"
        for group in groups:
            self.note_group(session, group)
        for side in {message.side for _, message in rows}:
            ranks = [_PRECEDENCE.index(each.kind) for _, each in rows if each.side == side]
            assert ranks == sorted(ranks), f"system messages are out of place: {rows}"
        for _, message in rows:
            if message.kind == DATA:
                self._open[session].append((self._received[message.side], message.body))

    def save(self, session, name):
        self._savepoints[session].append((name, len(self._open[session])))

    def roll_back_to(self, session, name):
        savepoints = self._savepoints[session]
        while savepoints[-1][0] != name:
            savepoints.pop()
        del self._open[session][savepoints.pop()[1] :]

    def commit(self, session):
        for bodies, body in self._open[session]:
            bodies.append(body)
        self.roll_back(session)

    def roll_back(self, session):
        for record in self._open, self._savepoints, self._groups:
            record.pop(session, None)

    def check_order(self):
        """A side has received a prefix of what was sent: none twice, skipped or out of order."""
        for side, received in self._received.items():
            sent = self._sent[side.far]
            assert received == sent[: len(received)], f"{side} got {received} of {sent}"

    def check_complete(self, side):
        assert self._received[side] == self._sent[side.far], f"{side} has lost a message"

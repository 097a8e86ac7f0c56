"""The model's data: endpoints, queued messages, letters not yet delivered, and table rows.

Nothing here knows of transactions. A transaction is a list of calls on a `World`, which the model
makes on a copy until it commits. Times are in milliseconds.
"""

from copy import copy
from typing import NamedTuple

SECOND = 1000
CLOSED_FOR = 30 * 60 * SECOND

SCHEMA = """
CREATE QUEUE plain;
CREATE QUEUE shared WITH POISON_MESSAGE_HANDLING (STATUS = OFF);
CREATE QUEUE keeper WITH RETENTION = ON;
CREATE SERVICE a ON QUEUE plain ([DEFAULT]);
CREATE SERVICE b ON QUEUE shared ([DEFAULT]);
CREATE SERVICE c ON QUEUE shared ([DEFAULT]);
CREATE SERVICE k ON QUEUE keeper ([DEFAULT]);
CREATE SERVICE deaf ON QUEUE plain;
CREATE BROKER PRIORITY to_c FOR CONVERSATION SET (REMOTE_SERVICE_NAME = 'c', PRIORITY_LEVEL = 8);
CREATE BROKER PRIORITY at_c FOR CONVERSATION SET (LOCAL_SERVICE_NAME = c, PRIORITY_LEVEL = 3);
CREATE TABLE totals (id int PRIMARY KEY, total int);
INSERT totals VALUES (1, 0), (2, 0);
"""
QUEUES = ("plain", "shared", "keeper")
QUEUE_OF = {"a": "plain", "b": "shared", "c": "shared", "k": "keeper", "deaf": "plain"}
RETAINING = "keeper"
POISON_PROOF = "shared"
DEAF = "deaf"  # lists no contract
MISSING = "missing"  # is no service

DATA, END_DIALOG, ERROR, TIMER = "DEFAULT", "EndDialog", "Error", "DialogTimer"
ERROR_SEQUENCE, TIMER_SEQUENCE = -1, -2
RECEIVED, READY, SENT = 0, 1, 3


class Side(NamedTuple):
    """Stands for a conversation handle."""

    dialog: int
    is_initiator: bool

    @property
    def far(self):
        return Side(self.dialog, not self.is_initiator)


class Group(NamedTuple):
    name: Side | str  # the side that it was made for, or the GUID that a script chose
    service: str
    founder: int  # a dialog; tells apart two groups that had one name at different times


class Endpoint(NamedTuple):
    service: str
    far_service: str
    group: Group
    state: str
    expires: int | None
    sent: int = 0

    @property
    def queue(self):
        return QUEUE_OF[self.service]

    @property
    def level(self):
        return 3 if self.service == "c" else 8 if self.far_service == "c" else 5


class Message(NamedTuple):
    side: Side  # the receiver in a queue, and the sender in transmission
    sequence: int
    kind: str
    body: int | None  # an Error's is its code
    status: int = READY


class World:
    def __init__(self):
        self.now = 0
        self.is_draft = False  # a transaction's own view, in which nothing is delivered
        self.endpoints = {}
        self.queued = {}  # by the order of arrival, counted over all queues
        self.arrivals = 0
        self.letters = []  # the transmission queue
        self.reached = set()  # dialogs whose target was made
        self.alarms = {}  # when a method is to be called for a side, in the order they were set
        self.off = set()  # queues
        self.totals = {1: 0, 2: 0}

    def draft(self):
        other = World()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        other.is_draft = True
        return other

    # What statements do.

    def begin(self, side, endpoint):
        self.endpoints[side] = endpoint
        self._set_alarm(World._expire, side, endpoint.expires)

    def send(self, side, body):
        endpoint = self.endpoints[side]
        if endpoint.state == "SO":
            self._update(side, state="CO")
        if endpoint.queue == RETAINING:
            self._enqueue(Message(side, endpoint.sent, DATA, body, SENT))
        self._post(Message(side, endpoint.sent, DATA, body))

    def receive(self, queue, arrivals):
        for arrival in arrivals:
            if queue == RETAINING:
                self.queued[arrival] = self.queued[arrival]._replace(status=RECEIVED)
            else:
                del self.queued[arrival]

    def end(self, side, code):
        endpoint = self.endpoints[side]
        self._drop_queued(side)
        self._set_alarm(World._ring, side, None)
        is_unheard = code is not None and side.dialog not in self.reached and not self.is_draft
        if endpoint.state != "CO" or is_unheard:
            self._close(side)
            return
        self._update(side, state="DO")
        if code is None:
            self._post(Message(side, endpoint.sent, END_DIALOG, None))
        else:
            self._drop_letters(side)
            self._post(Message(side, ERROR_SEQUENCE, ERROR, code))

    def clean_up(self, side):
        self._drop_queued(side)
        self._drop_letters(side)
        self._drop_alarms(side)
        self.endpoints.pop(side, None)

    def move(self, side, group):
        self._update(side, group=group)

    def set_timer(self, side, due):
        self._set_alarm(World._ring, side, due)

    def switch(self, queue, is_on):
        self.off = self.off - {queue} if is_on else self.off | {queue}

    def write(self, row, total):
        self.totals[row] = total

    # What the broker does by itself.

    def retry_held(self):
        for letter in list(self.letters):
            self._carry(letter)

    def pass_time(self, moment):
        while self.alarms and min(self.alarms.values()) <= moment:
            method, side = min(self.alarms, key=self.alarms.get)
            self.now = max(self.now, self.alarms.pop((method, side)))
            method(self, side)
        self.now = moment

    def _ring(self, side):
        self._enqueue(Message(side, TIMER_SEQUENCE, TIMER, None))

    def _expire(self, side):
        self._fail(side, -8489)

    def _post(self, letter):
        self._update(letter.side, sent=self.endpoints[letter.side].sent + 1)
        if self.is_draft:
            return
        self.letters.append(letter)
        self._carry(letter, is_new=True)

    def _carry(self, letter, is_new=False):
        """Deliver the letter, if it is its side's first and nothing stands in the way."""
        side, far = letter.side, letter.side.far
        if letter != next((each for each in self.letters if each.side == side), None):
            return
        sender = self.endpoints[side]
        is_live = sender.state in ("CO", "DO")
        is_off = QUEUE_OF.get(sender.far_service) in self.off
        if not (is_live or is_new):
            return
        if side.dialog not in self.reached:
            if not is_live or sender.far_service == MISSING or is_off:
                return
            if sender.far_service == DEAF:
                self._fail(side, -8408)
                return
            self.reached.add(side.dialog)
            group = Group(far, sender.far_service, side.dialog)
            self.begin(far, Endpoint(group.service, sender.service, group, "CO", sender.expires))
        receiver = self.endpoints.get(far)
        if receiver is None and sender.state == "CO":
            self._fail(side, -8462)
        elif receiver is None or receiver.state != "CO" or not is_off:
            self.letters.remove(letter)
            if receiver is not None:
                self._arrive(letter._replace(side=far))
            if letter.kind != DATA:
                self._close(side)

    def _arrive(self, message):
        if message.kind == ERROR:
            self._fail(message.side, message.body)
        elif self.endpoints[message.side].state == "CO":
            self._enqueue(message)
            if message.kind == END_DIALOG:
                self._update(message.side, state="DI")

    def _fail(self, side, code):
        state = self.endpoints[side].state
        if state == "DO":
            self._close(side)
        elif state in ("SO", "CO"):
            self._update(side, state="ER")
            self._enqueue(Message(side, ERROR_SEQUENCE, ERROR, code))

    def _close(self, side):
        if side.is_initiator:
            self.clean_up(side)
            return
        self._drop_letters(side)
        self._drop_alarms(side)
        self._update(side, state="CD")
        self._set_alarm(World.clean_up, side, self.now + CLOSED_FOR)

    def _set_alarm(self, method, side, due):
        self.alarms.pop((method, side), None)
        if due is not None:
            self.alarms[method, side] = due

    def _enqueue(self, message):
        self.queued[self.arrivals] = message
        self.arrivals += 1

    def _drop_queued(self, side):
        self.queued = {key: each for key, each in self.queued.items() if each.side != side}

    def _drop_letters(self, side):
        self.letters = [each for each in self.letters if each.side != side]

    def _drop_alarms(self, side):
        self.alarms = {key: due for key, due in self.alarms.items() if key[1] != side}

    def _update(self, side, **changes):
        self.endpoints[side] = self.endpoints[side]._replace(**changes)

"""Turns what the engine reports during a step into that step's footprint.

Whatever is not known to touch less is taken to conflict with everything.
"""

from collections.abc import Collection, Hashable
from functools import lru_cache

from dialogsql.engine.application_locks import ApplicationLock
from dialogsql.engine.broker.endpoints import Group
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.catalog import NameCell
from dialogsql.engine.clients import Client
from dialogsql.engine.footprints import Scanned, Touched
from dialogsql.engine.isolation.locking import RangeLocks
from dialogsql.engine.isolation.serializable import SerialOrder
from dialogsql.engine.isolation.snapshots import Snapshot
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import Deadlocked
from dialogsql.engine.rows import Definition, EndOfTable, StoredRow
from dialogsql.explorer import broker_recording as broker
from dialogsql.explorer.footprint import Footprint, Reach
from dialogsql.explorer.steps import CLOCK, Step
from dialogsql.explorer.table_recording import COMMITS, TableRecording
from dialogsql.grammar import nodes
from dialogsql.interpreter.counters import Counters
from dialogsql.interpreter.server import Server

DEADLINES = "deadlines"
_HISTORY = "dialogsql.events"

# These read or change what other sessions have, and the engine does not report it.
_FAR_REACHING_FUNCTIONS = frozenset(
    {"ident_current", "@@dbts", "min_active_rowversion", "currval", "get_transmission_status"}
    | {"pg_notification_queue_usage", "pg_blocking_pids", "pg_sequence_last_value"}
    | {"pg_terminate_backend", "pg_cancel_backend"}
)
_REPORTING_PROCEDURES = ("sp_executesql", "sp_getapplock", "sp_releaseapplock")
_BROKER_VIEWS = ("sys.conversation_endpoints", "sys.conversation_groups", "sys.transmission_queue")


class Recording:
    def __init__(self, server: Server, ordered: Collection[str]) -> None:
        self._server = server
        self._engine = engine = server.engine
        # What happens between steps, as when a timer fires, has nothing running beside it.
        self._between_steps = self.step = Step(CLOCK, [], -1, -1, Footprint())
        self._tables = TableRecording(engine, lambda: self.step, ordered)
        self._broker = broker.BrokerRecording(engine, lambda: self.step, ordered)
        self._is_history_ordered = _HISTORY in ordered  # as `TableRecording` has it for tables
        self._catalog_number = -1
        self._counters = Counters(engine)
        self._polled: dict[Hashable, object] = {}
        self._clock_readings = 0
        engine.events.subscribe(Touched, self._touched)
        engine.events.subscribe(Scanned, self._scanned)
        engine.events.subscribe(Deadlocked, self._deadlocked)

    @property
    def found_ordered(self) -> set[str]:
        return self._tables.found_ordered

    @property
    def has_read_clock(self) -> bool:
        return self._engine.clock.readings != self._clock_readings

    def begin(self, step: Step) -> None:
        self.step = step
        self._clock_readings = self._engine.clock.readings
        self._catalog_number = self._engine.catalog_version.number
        self._polled = self._poll()

    def note_statement(self, node: nodes.Node) -> None:
        if _reaches_far(node):
            self.step.footprint.reach = Reach.ALL

    def end(self) -> None:
        footprint = self.step.footprint
        self.step = self._between_steps
        self.step.footprint = Footprint()
        if self._engine.catalog_version.number != self._catalog_number:
            footprint.reach = Reach.ALL
            return
        if self.has_read_clock:
            footprint.look("time")
        now = self._poll()
        if now != self._polled:
            for name in now.keys() | self._polled.keys():
                if now.get(name) != self._polled.get(name):
                    (footprint.change if name in _SWAPPABLE else footprint.replace)(name)

    def _poll(self) -> dict[Hashable, object]:
        """State that changes with no event. It is compared before and after each step."""
        engine, connections = self._engine, self._server.connections
        state = self._counters.values()
        state[DEADLINES] = engine.clock.alarms.pending
        if self._is_history_ordered and (history := self._server.state.history):
            state[_HISTORY] = history[-1].number
        if engine.notifications.listeners:
            state[broker.LISTENERS] = [
                (client.pid, connections[client.pid].autocommits)
                for client in engine.notifications.listeners
            ]
        return state

    def _touched(self, event: Touched) -> None:
        thing, looked_at, changed = event
        footprint = self.step.footprint
        name: Hashable
        match thing:
            case StoredRow(store=store) | Definition(store=store) if store.comparable is None:
                return
            case StoredRow():
                name = (thing.store.description, thing.number)
                if changed:
                    self._tables.note_lock(thing, footprint)
            case Definition():
                name = thing.store.description
            case Group():
                name = ("lock on", thing.id)
                if changed & Mode.EXCLUSIVE:
                    self._broker.note_lock(thing, footprint)
            case Client():
                name = ("client", thing.name)
            case ApplicationLock() | EndOfTable():
                name = thing.describe()
            case RangeLocks():
                name = (thing.describe(), thing.owner.client.name)
            case SerialOrder():
                name = "serial order"
            case NameCell() if thing.namespace.version is not self._engine.catalog_version:
                return  # a temporary table's
            case _:
                if changed:
                    footprint.reach = Reach.ALL
                return
        if looked_at:
            footprint.look(name, looked_at)
        if changed:
            footprint.change(name, changed)

    def _deadlocked(self, event: Deadlocked) -> None:
        self.step.closes_deadlock = True

    def _scanned(self, event: Scanned) -> None:
        thing, footprint = event.thing, self.step.footprint
        if isinstance(thing, Queue):
            self._broker.note_read(thing, broker.AVAILABLE if event.is_receive else broker.ROWS)
        elif isinstance(thing, Snapshot):
            footprint.look(COMMITS)
        elif thing in _BROKER_VIEWS:
            footprint.look(broker.ENDPOINTS)
            phases = [phase for phase, _ in self._broker.creators]
            if event.needs_order and len(set(phases)) < len(phases):
                self.found_ordered.add(broker.ENDPOINTS)
        else:
            footprint.reach = Reach.ALL
            if thing == _HISTORY and (event.needs_order or self._mentions("event_number")):
                self.found_ordered.add(_HISTORY)

    def _mentions(self, word: str) -> bool:
        statement = self.step.statement
        return statement is None or word in statement.span.source.text.lower()


_SWAPPABLE = (DEADLINES, broker.LISTENERS)


@lru_cache(maxsize=4096)
def _reaches_far(node: nodes.Node) -> bool:
    for part in nodes.walk(node):
        match part:
            case nodes.Call() if part.name.name.lower() in _FAR_REACHING_FUNCTIONS:
                return True
            case nodes.SystemVariable() if part.span.text.lower() in _FAR_REACHING_FUNCTIONS:
                return True
            case nodes.Execute(procedure=nodes.Name() as name):
                called = name.name.lower()
                if called.startswith(("sp_", "xp_")) and called not in _REPORTING_PROCEDURES:
                    return True
            case nodes.Execute(procedure=nodes.Variable()) | nodes.Kill():
                return True
    return False

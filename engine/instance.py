"""One server's worth of state: its databases, its clients, and the machinery they share."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import count, cycle
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker import broker
from dialogsql.engine.broker.built_ins import install_built_ins
from dialogsql.engine.broker.system_names import SystemNames
from dialogsql.engine.catalog import CatalogVersion, Namespace
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Clock
from dialogsql.engine.databases import SYSTEM_DATABASES, Database, DatabaseOptions, Label
from dialogsql.engine.driver import Driver
from dialogsql.engine.guids import GuidSource
from dialogsql.engine.isolation.serializable import SerialOrder
from dialogsql.engine.locks import LockManager
from dialogsql.engine.notifications import DEFAULT_QUEUE_PAGES, Notifications
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.transactions import CommitWatchers, Transaction

if TYPE_CHECKING:
    from dialogsql.engine.broker.activation import StartReader

_FIRST_USER_PID = 51
_BACKGROUND_PIDS = range(11, _FIRST_USER_PID)
# Which reader gets which number depends on the order. Numbers that stand out can be masked.
FIRST_EXPLORED_READER_PID = 31_001


class Config(NamedTuple):
    seed: int | None = None  # fixes GUIDs, and the clock too if it skips
    skip_clock: bool = True
    strict: bool = False  # hold what SQL Server would hold
    manual_names: bool = False  # spell system names as Microsoft's manual does
    notify_queue_pages: int = DEFAULT_QUEUE_PAGES
    dialect: str = "auto"  # of each new session. Only the interpreter knows what the names mean
    is_explored: bool = False  # someone else chooses what runs next, and when readers start


class Disconnected(NamedTuple):
    """Comes before the client's LISTENs end."""

    client: Client


class Engine:
    def __init__(self, config: Config, start_reader: StartReader | None = None) -> None:
        self.config = config
        self.events = Events()
        is_frozen = config.seed is not None and config.skip_clock
        self.clock = Clock(skips=config.skip_clock, frozen=is_frozen)
        self.guids = GuidSource(config.seed)
        self.scheduler = Scheduler(self.clock, self.events)
        self.driver = Driver(self.scheduler, self.clock, self.events)
        self.locks = LockManager(self.scheduler, self.clock, self.events)
        self.catalog_version = CatalogVersion()
        self.system_names = SystemNames(manual=config.manual_names)
        self.transactions: dict[int, Transaction] = {}  # one for each client, by PID
        self.commit_watchers: CommitWatchers = {}
        self.serial_order = SerialOrder()
        self._pids = count(_FIRST_USER_PID)
        self._explored_reader_pids = cycle(range(FIRST_EXPLORED_READER_PID, 2**15))
        self.labels: Namespace[Label] = Namespace("name", self.catalog_version, first_id=256)
        self.databases: Namespace[Database] = Namespace(
            "database", self.catalog_version, first_id=1
        )
        for name in SYSTEM_DATABASES:
            self.databases.add_built_in_later(name, self._database_maker(name))
        self.notifications = Notifications(
            config.notify_queue_pages, self.clock, self.events, self.scheduler
        )
        self._start_reader = start_reader
        self.is_stopped = False
        # Set while memory is short. It raises an error unless there is room to store more.
        self.check_room: Callable[[], None] | None = None

    @cached_property
    def broker(self) -> broker.Broker:
        """Made when it is first used, so a script without dialogs never loads its code."""
        config = self.config
        return broker.Broker(
            self, self._start_reader, strict=config.strict, is_explored=config.is_explored
        )

    def stop(self) -> None:
        """Activate no more readers, since the server is closing."""
        self.is_stopped = True
        if "broker" in vars(self):
            self.broker.activation.is_stopped = True

    def new_database(self, name: str) -> Database:
        """A database with its built-in objects, for the caller to add to `databases`."""
        return self._database_maker(name)()

    def _database_maker(self, name: str) -> Callable[[], Database]:
        """Its ids and its date are settled now, so it is the same whenever it is made."""
        database_id, created = next(self.databases.ids), self.clock.now()
        options = DatabaseOptions(self.guids.new(), reads_committed_snapshot=not self.config.strict)

        def make() -> Database:
            version = self.catalog_version
            database = Database(name, database_id, options, version, self.clock, created)
            install_built_ins(database, manual_names=self.config.manual_names)
            return database

        return make

    def connect(self, name: str, *, is_background: bool = False) -> Transaction:
        # Background clients take low numbers, so that users' own count up without gaps.
        low = self._explored_reader_pids if self.config.is_explored else _BACKGROUND_PIDS
        spare = (pid for pid in (low if is_background else ()) if pid not in self.transactions)
        pid = next(spare, None) or next(self._pids)
        client = Client(pid, name, is_background=is_background)
        self.transactions[pid] = Transaction(client, self.locks, self.events, self.commit_watchers)
        return self.transactions[pid]

    def disconnect(self, transaction: Transaction) -> None:
        transaction.rollback()
        if Disconnected in self.events.wanted:
            self.events.emit(Disconnected(transaction.client))
        self.notifications.forget(transaction.client)
        del self.transactions[transaction.client.pid]

"""One server's worth of state: its databases, its clients, and the machinery they share."""

from itertools import count
from typing import NamedTuple

from dialogsql.engine.broker.activation import StartReader
from dialogsql.engine.broker.broker import Broker
from dialogsql.engine.broker.built_ins import install_built_ins
from dialogsql.engine.broker.system_names import SystemNames
from dialogsql.engine.catalog import CatalogVersion, Namespace
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Clock
from dialogsql.engine.databases import SYSTEM_DATABASES, Database, Label
from dialogsql.engine.driver import Driver
from dialogsql.engine.events import Disconnected, Events
from dialogsql.engine.guids import GuidSource
from dialogsql.engine.locks import LockManager
from dialogsql.engine.notifications import DEFAULT_QUEUE_PAGES, Notifications
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.transactions import Transaction

_FIRST_USER_PID = 51
_BACKGROUND_PIDS = range(11, _FIRST_USER_PID)


class Config(NamedTuple):
    seed: int | None = None  # fixes GUIDs, and the clock too if it skips
    skip_clock: bool = True
    strict: bool = False  # hold what SQL Server would hold
    manual_names: bool = False  # spell system names as Microsoft's manual does
    notify_queue_pages: int = DEFAULT_QUEUE_PAGES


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
        self._pids = count(_FIRST_USER_PID)
        self.labels = Namespace[Label]("name", self.catalog_version, first_id=256)
        self.databases = Namespace[Database]("database", self.catalog_version, first_id=1)
        for name in SYSTEM_DATABASES:
            self.databases.add_built_in(name, self.new_database(name))
        self.notifications = Notifications(config.notify_queue_pages, self.clock, self.events)
        self.broker = Broker(self, start_reader)

    def new_database(self, name: str) -> Database:
        """A database with its built-in objects, for the caller to add to `databases`."""
        database_id = next(self.databases.ids)
        database = Database(name, database_id, self.guids.new(), self.catalog_version, self.clock)
        install_built_ins(database, self.system_names)
        return database

    def connect(self, name: str, *, is_background: bool = False) -> Transaction:
        # Background clients take low numbers, so that users' own count up without gaps.
        spare = (pid for pid in _BACKGROUND_PIDS if is_background and pid not in self.transactions)
        pid = next(spare, None) or next(self._pids)
        client = Client(pid, name, is_background=is_background)
        self.transactions[pid] = Transaction(client, self.locks, self.events)
        return self.transactions[pid]

    def disconnect(self, transaction: Transaction) -> None:
        transaction.rollback()
        if Disconnected in self.events.wanted:
            self.events.emit(Disconnected(transaction.client))
        self.notifications.forget(transaction.client)
        del self.transactions[transaction.client.pid]

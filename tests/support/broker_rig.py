"""An engine with two services, for tests that use no SQL."""

from dialogsql.engine.broker.contracts import DEFAULT
from dialogsql.engine.broker.dialogs import DialogOptions
from dialogsql.engine.broker.queues import Queue, QueueSettings
from dialogsql.engine.clock import SECOND
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Config, Engine


class Job:
    """Runs a function as a task until it ends or blocks, and keeps what came of it."""

    def __init__(self, engine, transaction, work):
        self.result = self.error = None
        self.task = engine.scheduler.spawn(transaction.client, lambda: self._run(work))
        engine.driver.settle()

    def _run(self, work):
        try:
            self.result = work()
        except SqlError as error:
            self.error = error


class Rig:
    def __init__(self, start_reader=None, **config):
        self.engine = Engine(Config(seed=1, **config), start_reader)
        self.broker = self.engine.broker
        self.database = self.engine.databases.get(None, "master")
        self.main = self.engine.connect("main")
        self.other = self.engine.connect("other")
        self.buyer_q, self.buyer = self.service("buyer")
        self.seller_q, self.seller = self.service("seller")

    def service(self, name):
        queue = Queue(self.database, "dbo", f"{name}_q", QueueSettings())
        self.broker.administration.create_queue(self.main, queue)
        service = self.broker.administration.create_service(self.main, name, queue, [DEFAULT])
        self.main.commit()
        return queue, service

    def alter_queue(self, queue, **changes):
        self.broker.administration.alter_queue(self.main, queue, lambda s: s._replace(**changes))
        self.main.commit()

    def begin(self, transaction, to="seller", **options):
        contract = self.database.broker.contracts.get(None, DEFAULT)
        options = DialogOptions(**options)
        return self.broker.dialogs.begin(transaction, self.buyer, to, contract, options)

    def send(self, transaction, endpoint, *bodies):
        default = self.database.broker.message_types.get(None, DEFAULT)
        for body in bodies:
            self.broker.dialogs.send(transaction, self.database, endpoint.handle, default, body)

    def dialog(self, *bodies, **options):
        """A committed dialog on which these have been sent. Gives the initiator."""
        endpoint = self.begin(self.main, **options)
        self.send(self.main, endpoint, *bodies)
        self.main.commit()
        return endpoint

    def receive(self, transaction, queue, **options):
        """The bodies, or for a system message its kind."""
        rows = self.broker.receiving.receive(transaction, queue, **options)
        return [message.type.signal or message.body for _, message in rows]

    def end(self, transaction, endpoint, failure=None):
        self.broker.ending.end(transaction, self.database, endpoint.handle, failure)

    def start(self, transaction, work):
        return Job(self.engine, transaction, work)

    def sleep(self, seconds):
        self.engine.driver.advance(seconds * SECOND)

"""An idle session costs the others nothing, in the server or in a script."""

import asyncio
import io

from wire_kit import FakeTransport, query, startup
from work_counter import lines_run

from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.server import Server
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.runner import Runner
from dialogsql.script.variables import Variables
from dialogsql.wire.postgres.backend import Backend
from dialogsql.wire.transport.listener import Listener


def test_the_server_does_not_poll_idle_clients():
    server = Server(Config(seed=1), lambda client, output: None)
    listener = Listener(server, "master", lambda: None, lambda news: None)

    def ask(client, request):
        client.data_received(request)
        server.engine.scheduler.run_round()
        listener.after_turn()

    def connect():
        client, transport = Backend(listener, None), FakeTransport()
        client.connection_made(transport)
        ask(client, startup(user="u") + query("LISTEN quiet"))
        assert b"LISTEN" in transport.written
        return client

    def cost(client):
        for _ in range(2):
            ask(client, query("NOTIFY other"))
        return lines_run(lambda: ask(client, query("NOTIFY other")))

    async def compare():
        client = connect()
        alone = cost(client)
        for _ in range(100):
            connect()
        assert cost(client) < alone + 20

    asyncio.run(compare())


def test_a_script_does_not_poll_idle_sessions():
    printer = Printer(Console(io.StringIO(), io.StringIO()), Variables(), PrintOptions())
    runner = Runner(Server(Config(seed=1), printer.log), printer)

    def cost():
        runner.run(Source("LISTEN news; NOTIFY news"))
        return lines_run(lambda: runner.run(Source("NOTIFY news")))

    alone = cost()
    for number in range(100):
        runner.switch(f"idle{number}")
        runner.run(Source("LISTEN quiet"))
    runner.switch("main")
    assert cost() < alone + 20

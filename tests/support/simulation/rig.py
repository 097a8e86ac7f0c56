"""The real server, driven through SQL alone. It keeps a script that repeats the run."""

import re
from functools import cache

from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.instance import Config
from dialogsql.engine.scheduler import Resumed
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.output import Failed, ResultSet
from dialogsql.interpreter.runtime.parsing import parse_text
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.values.types import GUID, INT

SEED = 1


@cache
def _parsed(text):
    return parse_text(Source(text), "qmark")


class Connection:
    def __init__(self, rig, name):
        self.name = name
        self._rig = rig
        self._outputs = []
        self.session = rig.server.connect(name, self._outputs.append)

    @property
    def is_waiting(self):
        return self.session.is_busy

    def start(self, text, *values):
        """Run until it ends or waits. Each `?` takes an integer or a GUID."""
        literals = map(repr, values)
        filled = re.sub(r"\?", lambda _: next(literals), text)
        self._rig.script += [f"\\session {self.name}", filled, "GO"]
        self._submit(text, values)

    def read(self, text):
        """The result sets of a text that changes nothing and must not wait."""
        self._submit(text, ())
        errors, results = self.take()
        assert not errors, errors
        assert not self.is_waiting, f"a plain read waits in session {self.name}"
        return results

    def take(self):
        errors = [each.error for each in self._outputs if isinstance(each, Failed)]
        results = [each.rows for each in self._outputs if isinstance(each, ResultSet)]
        self._outputs.clear()
        return errors, results

    def _submit(self, text, values):
        parameters = [(INT if isinstance(value, int) else GUID, value) for value in values]
        self.session.start(_parsed(text), parameters=parameters)
        self._rig.settle()


class Rig:
    def __init__(self):
        self.server = Server(Config(seed=SEED), log=lambda session, output: None)
        self.script = [f"-- flags: --seed {SEED}"]
        self.wakings = []  # each a session's name and the time, oldest first
        self._epoch = self.server.engine.clock.now()
        self.server.engine.events.subscribe(Resumed, self._note_waking)

    @property
    def now(self):
        return (self.server.engine.clock.now() - self._epoch) // MILLISECOND

    @property
    def has_alarms(self):
        return self.server.engine.driver.idle_seconds() is not None

    def sleep(self, milliseconds):
        self.script += ["\\session main", f"\\sleep {milliseconds}ms"]
        self.server.engine.driver.advance(milliseconds * MILLISECOND)
        self.settle()

    def disconnect(self, connection):
        self.script += ["\\session main", f"\\session close {connection.name}"]
        connection.session.close()
        self.wakings = [each for each in self.wakings if each[0] != connection.name]
        self.settle()

    def settle(self):
        """Run all that can run without the clock moving."""
        driver = self.server.engine.driver
        while driver.idle_seconds() == 0:
            driver.settle()

    def _note_waking(self, event):
        self.wakings.append((event.client.name, self.now))

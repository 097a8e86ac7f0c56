r"""What is to follow in a session, once the statement that it is in has ended.

A script normally gives a session its whole batch at once. Stepping cuts a batch into statements,
and a command such as \why cuts it in two. The later parts wait here, so that the script can move on
to another session just as it would have done.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dialogsql.interpreter.connection import Connection


class Sequel(NamedTuple):
    act: Callable[[], None]
    only_looks: bool = False


class Sequels:
    def __init__(self) -> None:
        self._waiting: dict[Connection, deque[Sequel]] = {}
        self._is_suspended = False

    def __bool__(self) -> bool:
        return bool(self._waiting) and not self._is_suspended

    def __contains__(self, session: Connection) -> bool:
        return session in self._waiting and not self._is_suspended

    def are_all_for(self, session: Connection) -> bool:
        return not self or self._waiting.keys() == {session}

    def add(self, session: Connection, sequel: Sequel) -> None:
        self._waiting.setdefault(session, deque()).append(sequel)

    def run_ready(self, first: Connection) -> None:
        """Each session goes on for as long as it can, as it would through a whole batch."""
        session = first
        while self:
            ready = [each for each in self._waiting if not each.is_busy]
            if not ready:
                return
            session = session if session in ready else ready[0]
            sequel = self._waiting[session].popleft()
            if not self._waiting[session]:
                del self._waiting[session]
            if session.is_open:
                with self.suspended():
                    sequel.act()

    def look_now(self, session: Connection) -> None:
        """The script will not wait for the session, so its looks show things as they are."""
        if session not in self:
            return
        sequels = self._waiting.pop(session)
        for each in sequels:
            if not each.only_looks:
                self.add(session, each)
        for each in sequels:
            if each.only_looks:
                with self.suspended():
                    each.act()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """What is run meanwhile neither waits for the sequels nor sets them going."""
        usual, self._is_suspended = self._is_suspended, True
        try:
            yield
        finally:
            self._is_suspended = usual

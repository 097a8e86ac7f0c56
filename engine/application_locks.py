"""Locks on names that an application makes up: sp_getapplock's, and PostgreSQL's advisory locks.

They are locks like any other, except that an owner must release one as often as it took it.
"""

from __future__ import annotations

from collections import Counter

from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import Lockable
from dialogsql.engine.transactions import Transaction

# sp_getapplock's name, or an advisory lock's one or two numbers.
Name = str | tuple[int, ...]


class ApplicationLock(Lockable):
    __slots__ = ("_home", "_requests", "name")

    outlasts_savepoints = False

    def __init__(self, name: Name, home: dict[Name, ApplicationLock]) -> None:
        self.holder = None
        self.name = name
        self._home = home
        self._requests: dict[Transaction, Counter[Mode]] = {}

    def describe(self) -> str:
        if isinstance(self.name, str):
            return f'application resource "{self.name}"'
        return f"advisory key {', '.join(map(str, self.name))}"

    def released(self) -> None:
        self._home.pop(self.name, None)

    def take(self, owner: Transaction, mode: Mode, deadline: int | None) -> bool:
        """True if the request had to wait. Raises as `LockManager.acquire` does."""
        self._home[self.name] = self
        self._requests = {each: kept for each, kept in self._requests.items() if self in each.locks}
        waited = owner.lock_manager.acquire(owner, self, deadline, mode)
        self._requests.setdefault(owner, Counter())[mode] += 1
        return waited

    def give_back(self, owner: Transaction, mode: Mode | None = None) -> bool:
        """Undo one `take`, or say that there was none.

        With no mode, every mode that was taken is kept until the last request is undone.
        """
        requests = +self._requests[owner] if self in owner.locks else Counter()
        undone = mode or next(iter(requests), None)
        if undone is None or undone not in requests:
            return False
        self._requests[owner][undone] -= 1
        if requests.total() == 1:
            owner.lock_manager.release(owner, self)
        elif mode is not None and requests[mode] == 1:
            owner.lock_manager.release(owner, self, mode)
        return True


class ApplicationLocks:
    """One database's. A name is kept only while someone holds it."""

    def __init__(self) -> None:
        self._by_name: dict[Name, ApplicationLock] = {}

    def named(self, name: Name) -> ApplicationLock:
        return self._by_name.get(name) or ApplicationLock(name, self._by_name)

"""Locks on names that an application makes up. They wait and deadlock like any other lock."""

from dialogsql.engine.locks import Lockable


class ApplicationLock(Lockable):
    __slots__ = ("_table", "name", "requests")

    def __init__(self, name: str, table: dict[str, "ApplicationLock"]) -> None:
        self.holder = None
        self.name = name
        self.requests = 0  # the holder must release it as often as it took it
        self._table = table
        table[name] = self

    def describe(self) -> str:
        return f'application resource "{self.name}"'

    def released(self) -> None:
        del self._table[self.name]

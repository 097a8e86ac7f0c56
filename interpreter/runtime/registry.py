"""A table that decorators fill, from modules that are loaded only when they are needed."""

from collections.abc import Sequence
from importlib import import_module
from typing import Generic, TypeVar

Key = TypeVar("Key")
Entry = TypeVar("Entry")


class Registry(Generic[Key, Entry]):
    """`contents.py` names the modules of every registry."""

    def __init__(self) -> None:
        self._entries: dict[Key, Entry] = {}
        self._modules: Sequence[str] = ()  # none, once all are loaded

    def fill_from(self, package: str, modules: Sequence[str]) -> None:
        named = (f"dialogsql.interpreter.{package}.{name}" for name in modules)
        self._modules = [*self._modules, *named]

    def add(self, key: Key, entry: Entry) -> None:
        assert key not in self._entries, f"{key} is defined twice"
        self._entries[key] = entry

    def setdefault(self, key: Key, entry: Entry) -> Entry:
        return self._entries.setdefault(key, entry)

    def find(self, key: Key) -> Entry | None:
        if key not in self._entries:
            self._load_until(key)
        return self._entries.get(key)

    def __getitem__(self, key: Key) -> Entry:
        entry = self._entries.get(key) or self.find(key)
        assert entry is not None, f"no module that interpreter/contents.py names defines {key}"
        return entry

    def all(self) -> dict[Key, Entry]:
        self._load_until(None)
        return self._entries

    def _load_until(self, key: Key | None) -> None:
        for module in self._modules:
            import_module(module)
            if key in self._entries:
                return
        self._modules = ()

"""Named objects. DDL is transactional because each name is a cell with a lock."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Generic, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.engine.transactions import Cell, Transaction

T = TypeVar("T")

FIRST_USER_ID = 65536


class CatalogVersion:
    """Counts changes to what names mean, so that a compiled statement knows when it is stale."""

    __slots__ = ("number",)

    def __init__(self) -> None:
        self.number = 0

    def advance(self) -> None:
        self.number += 1


class Namespace(Generic[T]):
    """The objects of one kind, by name. Where a method takes None, it reads committed state."""

    def __init__(
        self,
        kind: str,
        version: CatalogVersion,
        *,
        case_sensitive: bool = False,
        first_id: int = FIRST_USER_ID,
    ) -> None:
        self.kind = kind
        self.version = version
        self.ids = count(first_id)
        self._key: Callable[[str], str] = str if case_sensitive else str.lower
        self._cells: dict[str, _Name[T]] = {}

    def get(self, transaction: Transaction | None, name: str) -> T | None:
        cell = self._cells.get(self._key(name))
        return None if cell is None else cell.read(transaction)

    def pending(self, name: str) -> T | None:
        """The object as whoever is changing it sees it."""
        cell = self._cells.get(self._key(name))
        return None if cell is None else cell.pending

    def all(self, transaction: Transaction | None) -> list[T]:
        cells = self._cells.values()
        return [value for cell in cells if (value := cell.read(transaction)) is not None]

    def lock(self, transaction: Transaction, name: str) -> T | None:
        """Keep others from creating, altering or dropping this name, and say what it means now."""
        return self._locked_cell(transaction, name).pending

    def outwait_ddl(self, transaction: Transaction, name: str) -> bool:
        """Wait while another transaction is changing this name. True means that others ran."""
        cell = self._cells.get(self._key(name))
        return cell is not None and transaction.lock_manager.wait_until_free(transaction, cell)

    def create(self, transaction: Transaction, name: str, value: T) -> None:
        if self.lock(transaction, name) is not None:
            raise SqlError(2714, f'{self.kind} "{name}" already exists', sqlstate="42710")
        self.put(transaction, name, value)

    def put(self, transaction: Transaction, name: str, value: T | None) -> None:
        """Create or replace the object, or drop it with None."""
        self._locked_cell(transaction, name).write(transaction, value)

    def add_built_in(self, name: str, value: T) -> None:
        self._cells[self._key(name)] = _Name(self, name, value)

    def forget(self, name: str) -> None:
        del self._cells[self._key(name)]

    def _locked_cell(self, transaction: Transaction, name: str) -> _Name[T]:
        key = self._key(name)
        if key not in self._cells:
            self._cells[key] = _Name(self, name, None)
        cell = self._cells[key]
        transaction.lock(cell)
        return cell


class _Name(Cell[T]):
    __slots__ = ("name", "namespace")

    def __init__(self, namespace: Namespace[T], name: str, value: T | None) -> None:
        super().__init__(value)
        self.namespace = namespace
        self.name = name

    def describe(self) -> str:
        return f'{self.namespace.kind} "{self.name}"'

    def changed(self) -> None:
        self.namespace.version.advance()

    def released(self) -> None:
        if self.committed is None:
            self.namespace.forget(self.name)


class Settings(Cell[T]):
    """The part of an object that ALTER changes, while the object itself stays the same one."""

    __slots__ = ("_description",)

    committed: T  # never absent
    pending: T

    def __init__(self, description: str, value: T) -> None:
        super().__init__(value)
        self._description = description

    def describe(self) -> str:
        return self._description

    def get(self, transaction: Transaction | None = None) -> T:
        return self.pending if self.holder is transaction else self.committed

    def alter(self, transaction: Transaction, change: Callable[[T], T]) -> None:
        transaction.lock(self)
        self.write(transaction, change(self.get(transaction)))

"""Named objects. DDL is transactional because each name is a cell with a lock."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import count
from operator import methodcaller
from typing import Generic, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.engine.transactions import Cell, Transaction

T = TypeVar("T")

KeysOf = Callable[[T], Iterable[Hashable]]

FIRST_USER_ID = 65536

_lower = methodcaller("lower")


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
        self._key: Callable[[str], str] = str if case_sensitive else _lower
        self._cells: dict[str, NameCell[T]] = {}
        self._places = count()
        # For each key, the names whose objects have it, or have had it.
        self._indexes: dict[KeysOf[T], dict[Hashable, dict[NameCell[T], None]]] = {}

    def size(self) -> int:
        """How many names there are, counting those that are being created or dropped."""
        return len(self._cells)

    def get(self, transaction: Transaction | None, name: str) -> T | None:
        cell = self._cells.get(self._key(name))
        return None if cell is None else cell.read(transaction)

    def pending(self, name: str) -> T | None:
        """The object with any uncommitted change to it, whoever made that."""
        cell = self._cells.get(self._key(name))
        return None if cell is None else cell.pending

    def all(self, transaction: Transaction | None) -> list[T]:
        cells = self._cells.values()
        return [value for cell in cells if (value := cell.read(transaction)) is not None]

    def all_in_use(self) -> list[T]:
        """The committed objects, less the built-in ones that nobody has read yet."""
        cells = (each for each in self._cells.values() if each.is_made)
        return [each.committed for each in cells if each.committed is not None]

    def having(self, transaction: Transaction | None, keys_of: KeysOf[T], key: Hashable) -> list[T]:
        """The objects that have this among their keys, in the order of `all`, without a scan.

        The first call builds an index for `keys_of`, so pass the same function each time.
        If an object's keys change without a `put`, call `reindex`.
        """
        if keys_of not in self._indexes:
            self._indexes[keys_of] = {}
            for cell in self._cells.values():
                self._add_to_index(keys_of, cell)
        if not (cells := self._indexes[keys_of].get(key)):
            return []
        values = (cell.read(transaction) for cell in sorted(cells, key=lambda cell: cell.place))
        return [value for value in values if value is not None and key in keys_of(value)]

    def lock(self, transaction: Transaction, name: str) -> T | None:
        """Keep others from creating, altering or dropping this name, and say what it means now."""
        return self._locked_cell(transaction, name).pending

    def wait_for_ddl(self, transaction: Transaction, name: str) -> bool:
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
        self._cells[self._key(name)] = NameCell(self, name, next(self._places), value)
        if self._indexes:
            self.reindex(name)

    def add_built_in_later(self, name: str, make: Callable[[], T]) -> None:
        """For a large object that most scripts never use. It is made when it is first read."""
        self._cells[self._key(name)] = _LateCell(self, name, next(self._places), make)

    def forget(self, name: str) -> None:
        cell = self._cells.pop(self._key(name))
        for keys_of, key in cell.listed_under:
            index = self._indexes[keys_of]
            del index[key][cell]
            if not index[key]:
                del index[key]

    def reindex(self, name: str) -> None:
        for keys_of in self._indexes:
            self._add_to_index(keys_of, self._cells[self._key(name)])

    def _add_to_index(self, keys_of: KeysOf[T], cell: NameCell[T]) -> None:
        for value in (cell.committed, cell.pending):
            for key in () if value is None else keys_of(value):
                cells = self._indexes[keys_of].setdefault(key, {})
                if cell not in cells:
                    cells[cell] = None
                    cell.listed_under += ((keys_of, key),)

    def _locked_cell(self, transaction: Transaction, name: str) -> NameCell[T]:
        key = self._key(name)
        if key not in self._cells:
            self._cells[key] = NameCell(self, name, next(self._places), None)
        cell = self._cells[key]
        transaction.lock(cell)
        return cell


class NameCell(Cell[T]):
    __slots__ = ("listed_under", "name", "namespace", "place")

    is_made = True

    def __init__(self, namespace: Namespace[T], name: str, place: int, value: T | None) -> None:
        super().__init__(value)
        self.namespace = namespace
        self.name = name
        self.place = place
        self.listed_under: tuple[tuple[KeysOf[T], Hashable], ...] = ()

    def describe(self) -> str:
        return f'{self.namespace.kind} "{self.name}"'

    def changed(self) -> None:
        self.namespace.version.advance()
        self.namespace.reindex(self.name)

    def released(self) -> None:
        if self.committed is None:
            self.namespace.forget(self.name)


class _LateCell(NameCell[T]):
    __slots__ = ("_make", "is_made")

    def __init__(self, names: Namespace[T], name: str, place: int, make: Callable[[], T]) -> None:
        super().__init__(names, name, place, None)
        self._make = make
        self.is_made = False
        del self.committed, self.pending

    def __getattr__(self, name: str) -> T:
        if name not in Cell.__slots__:
            raise AttributeError(name)
        self.committed = self.pending = value = self._make()
        self.is_made = True
        return value


class Settings(Cell[T]):
    """The part of an object that ALTER changes, while the object itself stays the same one."""

    __slots__ = ("_description", "_on_change")

    committed: T  # never absent
    pending: T

    def __init__(
        self, description: str, value: T, on_change: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(value)
        self._description = description
        self._on_change = on_change

    def describe(self) -> str:
        return self._description

    def changed(self) -> None:
        self._on_change()

    def get(self, transaction: Transaction | None = None) -> T:
        return self.pending if self.holder is transaction else self.committed

    def alter(self, transaction: Transaction, change: Callable[[T], T]) -> None:
        transaction.lock(self)
        self.write(transaction, change(self.get(transaction)))

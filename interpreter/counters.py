"""The numbers that sessions share outside any transaction: identities, sequences, row versions."""

from collections.abc import Hashable

from dialogsql.engine.counters import Counter
from dialogsql.engine.databases import Database
from dialogsql.engine.instance import Engine
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import Table


class Counters:
    """For whoever must know which of them a statement used."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._catalog_number = -1
        self._counters: dict[Hashable, Counter] = {}
        self._databases: list[Database] = []

    def values(self) -> dict[Hashable, object]:
        if self._catalog_number != self._engine.catalog_version.number:
            self._find_all()
        values: dict[Hashable, object] = {name: each.last for name, each in self._counters.items()}
        values["row versions"] = [each.last_row_version for each in self._databases]
        return values

    def _find_all(self) -> None:
        self._catalog_number = self._engine.catalog_version.number
        self._databases = self._engine.databases.all_in_use()  # a new table changes the catalog
        self._counters = {}
        for database in self._databases:
            for each in database.objects.all(None):
                name = ("counter of", database.database_id, each.key)
                if isinstance(each, SequenceObject):
                    self._counters[name] = each.counter
                elif isinstance(each, Table) and each.shape.identity_position is not None:
                    self._counters[name] = each.storage.identity

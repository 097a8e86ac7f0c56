"""Short names for dialogs (d1, d2...) and conversation groups (g1, g2...), in place of GUIDs.

Invariant: a name means one thing for as long as the instance lasts. It is given when the thing is
first mentioned, so a run that mentions nothing pays nothing. A dialog's two sides share its name.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogsql.engine.broker.directory import Directory
    from dialogsql.engine.broker.endpoints import Endpoint, Group
    from dialogsql.engine.guids import Guid
    from dialogsql.engine.instance import Engine

_RECENT = 1_000  # names that are kept even though their things are gone


class _Series:
    def __init__(self, letter: str, living: Callable[[], set[Guid]]) -> None:
        self._letter = letter
        self._living = living
        self._names: dict[Guid, str] = {}  # oldest first
        self._given = 0
        self._sweep_at = 2 * _RECENT

    def name_of(self, guid: Guid) -> str:
        name = self._names.get(guid)
        if name is None:
            if len(self._names) >= self._sweep_at:
                self._forget_the_dead()
            self._given += 1
            name = self._names[guid] = f"{self._letter}{self._given}"
        return name

    def guid_of(self, name: str) -> Guid | None:
        wanted = name.lower()
        return next((guid for guid, given in self._names.items() if given == wanted), None)

    def _forget_the_dead(self) -> None:
        kept = self._living().union(list(self._names)[-_RECENT:])
        self._names = {guid: name for guid, name in self._names.items() if guid in kept}
        self._sweep_at = 2 * len(self._names)


class Names:
    """Get an instance's own with `names_of`."""

    def __init__(self, engine: Engine) -> None:
        self._engine: Engine = weakref.proxy(engine)
        self._dialogs = _Series("d", lambda: {each.dialog.id for each in self._endpoints()})
        self._groups = _Series("g", lambda: {each.group.id for each in self._endpoints()})

    def dialog(self, endpoint: Endpoint) -> str:
        return self._dialogs.name_of(endpoint.dialog.id)

    def group(self, group: Group) -> str:
        return self._groups.name_of(group.id)

    def is_given(self, name: str) -> bool:
        """Whether this names a dialog or a group, even one that has lately gone."""
        return (self._dialogs.guid_of(name) or self._groups.guid_of(name)) is not None

    def find_dialog(self, name: str) -> list[Endpoint]:
        """The endpoints that the dialog still has, the initiator first."""
        guid = self._dialogs.guid_of(name)
        found = [each for each in self._endpoints() if each.dialog.id == guid]
        return sorted(found, key=lambda endpoint: not endpoint.is_initiator)

    def find_group(self, name: str) -> Group | None:
        guid = self._groups.guid_of(name)
        groups = (each.groups[guid] for each in self._directories() if guid in each.groups)
        return next(groups, None)

    def _directories(self) -> list[Directory]:
        return [database.broker for database in self._engine.databases.all(None)]

    def _endpoints(self) -> Iterator[Endpoint]:
        for directory in self._directories():
            yield from directory.endpoints.values()


_BY_ENGINE: weakref.WeakKeyDictionary[Engine, Names] = weakref.WeakKeyDictionary()


def names_of(engine: Engine) -> Names:
    """The one set of names that the trace, diagrams and hints share."""
    if engine not in _BY_ENGINE:
        _BY_ENGINE[engine] = Names(engine)
    return _BY_ENGINE[engine]

"""Locks on names that an application makes up.

They have modes, and the lock manager knows only exclusive locks. So each grant is a lock of its
own, and a request outwaits every grant that it conflicts with. Deadlocks are then found as usual.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.engine.locks import Lockable

if TYPE_CHECKING:
    from dialogsql.engine.transactions import Transaction

# For each mode, those in which other sessions may hold the lock meanwhile.
COMPATIBLE_MODES = {
    "IntentShared": {"IntentShared", "Shared", "Update", "IntentExclusive"},
    "Shared": {"IntentShared", "Shared", "Update"},
    "Update": {"IntentShared", "Shared"},
    "IntentExclusive": {"IntentShared", "IntentExclusive"},
    "Exclusive": set(),
}


class Grant(Lockable):
    __slots__ = ("lock", "modes", "requests")

    def __init__(self, lock: ApplicationLock) -> None:
        self.holder = None
        self.lock = lock
        self.modes: set[str] = set()  # all are kept until the last release
        self.requests = 0  # the holder must release it as often as it took it

    def describe(self) -> str:
        return f'application resource "{self.lock.name}"'

    def released(self) -> None:
        self.lock.grants.remove(self)
        if not self.lock.grants:
            del self.lock.table[self.lock.name]


class ApplicationLock:
    """It is in the table for as long as it has a grant."""

    def __init__(self, name: str, table: dict[str, ApplicationLock]) -> None:
        self.name = name
        self.table = table
        self.grants: list[Grant] = []

    def grant_to(self, owner: Transaction) -> Grant | None:
        return next((each for each in self.grants if each.holder is owner), None)

    def conflicts(self, owner: Transaction, mode: str) -> list[Grant]:
        return [
            each
            for each in self.grants
            if each.holder is not None
            and each.holder.client is not owner.client
            and not each.modes <= COMPATIBLE_MODES[mode]
        ]


def lock_named(table: dict[str, ApplicationLock], name: str) -> ApplicationLock:
    return table.get(name) or ApplicationLock(name, table)


def acquire(
    table: dict[str, ApplicationLock], name: str, owner: Transaction, mode: str, until: int | None
) -> bool:
    """True if that took a wait. Raises as `LockManager.acquire` does."""
    manager = owner.lock_manager
    lock = lock_named(table, name)
    grant = lock.grant_to(owner)
    waited = False
    while conflicts := lock.conflicts(owner, mode):
        theirs = conflicts[0]
        manager.acquire(owner, theirs, until)
        waited = True
        theirs.modes, theirs.requests = set(), 0  # its holder is done with it
        if mode == "Exclusive" and lock.grants == [theirs]:
            grant = theirs  # so those in line behind us keep their places
        else:
            manager.release(owner, theirs)
            lock = lock_named(table, name)
    if grant is None:
        grant = Grant(lock)
        lock.grants.append(grant)
        table[name] = lock
        manager.acquire(owner, grant)
    grant.modes.add(mode)
    grant.requests += 1
    return waited

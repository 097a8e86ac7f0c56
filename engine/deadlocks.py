"""A deadlock is a cycle of clients, each of which waits for the next."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import Aborts, SqlError

DEADLOCK = 1205


def find_cycle(start: Client, awaited_by: Callable[[Client], Iterable[Client]]) -> list[Client]:
    """The shortest cycle that begins at `start`, or an empty list."""
    reached_from: dict[Client, Client] = {}
    frontier = deque([start])
    while frontier and start not in reached_from:
        waiter = frontier.popleft()
        for blocker in awaited_by(waiter):
            if blocker not in reached_from:
                reached_from[blocker] = waiter
                frontier.append(blocker)
    if start not in reached_from:
        return []
    cycle = [reached_from[start]]
    while cycle[-1] is not start:
        cycle.append(reached_from[cycle[-1]])
    return cycle[::-1]


def deadlock_error(cycle: Sequence[tuple[Client, str]]) -> SqlError:
    """Each client comes with the thing that it waits for."""
    steps = [
        f"The {waiter} waits for {thing}, held by {holder}."
        for (waiter, thing), (holder, _) in zip(cycle, [*cycle[1:], cycle[0]], strict=True)
    ]
    return SqlError(
        DEADLOCK,
        "deadlock detected: this transaction is the victim and is rolled back",
        sqlstate="40P01",
        detail="\n".join(steps),
        hint="Run the transaction again. Taking locks in the same order everywhere avoids this.",
        severity=13,
        aborts=Aborts.TRANSACTION,
    )

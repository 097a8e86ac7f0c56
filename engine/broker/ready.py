"""Which endpoint RECEIVE serves next: the highest priority, then the oldest message.

Every endpoint with a ready message has one valid ticket in a heap. Tickets are corrected only when
they reach the top. One whose group is locked by another transaction is set aside for that holder,
who alone may still use it, until the transaction ends. So no reader passes a locked group twice.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from heapq import heapify, heappop, heappush, heapreplace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogsql.engine.broker.endpoints import Endpoint
    from dialogsql.engine.transactions import Transaction

# The negated priority, and a queuing order that is no later than the endpoint's oldest.
Ticket = tuple[int, int, "Endpoint"]


class ReadyIndex:
    def __init__(self, on_reopened: Callable[[], None]) -> None:
        self._open: list[Ticket] = []
        self._set_aside: dict[Transaction, list[Ticket]] = {}
        self._on_reopened = on_reopened

    def offer(self, endpoint: Endpoint) -> None:
        """Issue a ticket, which voids the endpoint's previous one."""
        heappush(self._open, _new_ticket(endpoint))

    def best(self, reader: Transaction | None) -> Endpoint | None:
        """The next endpoint among groups that are free or that the reader holds."""
        ticket = self._top(self._open, reader)
        if reader in self._set_aside:
            own = self._top(self._set_aside[reader], reader)
            if ticket is None or (own is not None and own < ticket):
                ticket = own
        return None if ticket is None else ticket[2]

    def reopen(self, holder: Transaction) -> None:
        """The holder has let go of some groups."""
        if tickets := self._set_aside.pop(holder, None):
            for ticket in tickets:
                heappush(self._open, ticket)
            self._on_reopened()

    def sweep(self, occupied_inboxes: int) -> None:
        """Drop void tickets, which never reach the top in a queue that is only read with WHERE."""
        if len(self._open) > 2 * occupied_inboxes + 100:
            self._open = [ticket for ticket in self._open if ticket[2].inbox.ticket is ticket]
            heapify(self._open)

    def _top(self, heap: list[Ticket], reader: Transaction | None) -> Ticket | None:
        while heap:
            ticket = heap[0]
            endpoint = ticket[2]
            inbox = endpoint.inbox
            holder = endpoint.group.holder
            if inbox.ticket is not ticket:
                heappop(heap)
            elif inbox.first is None or endpoint.is_ending:
                inbox.ticket = None
                heappop(heap)
            elif holder is not None and holder is not reader:
                self._put_aside(heappop(heap), holder)
            elif len(heap) > 1 or self._set_aside:
                if ticket[1] == inbox.oldest_order():
                    return ticket
                heapreplace(heap, _new_ticket(endpoint))
            else:
                return ticket  # it has no rival, so its age does not matter
        return None

    def _put_aside(self, ticket: Ticket, holder: Transaction) -> None:
        if holder not in self._set_aside:
            self._set_aside[holder] = []
            holder.after_end.append(partial(self.reopen, holder))
        heappush(self._set_aside[holder], ticket)


def _new_ticket(endpoint: Endpoint) -> Ticket:
    endpoint.inbox.ticket = (-endpoint.priority, endpoint.inbox.oldest_order(), endpoint)
    return endpoint.inbox.ticket

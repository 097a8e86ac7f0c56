"""The latest marks, and the bars that are open: transactions, locked groups and waits.

Invariant: a mark never changes once it is made, so any start of the timeline is a true picture of
that moment. Memory is bounded, however long the instance lasts.
"""

from collections import deque
from collections.abc import Iterable
from itertools import count, islice

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Clock
from dialogsql.insight.diagrams.diagram import Bar, Diagram, Kind, Lane, Mark, Span
from dialogsql.insight.text import printable

MAX_MARKS = 1_000
_MOST_BARS = 12  # a loop may lock thousands of groups, and thousands of sessions may wait


class Timeline:
    def __init__(self, clock: Clock, most_marks: int, keeps_earliest: bool) -> None:
        self.keeps_earliest = keeps_earliest  # as a replay needs, or else it keeps the latest
        self._clock = clock
        self.marks: deque[Mark] = deque(maxlen=most_marks)
        self.count = 0  # of all the marks that there have been
        self._bars: dict[Bar, None] = {}
        self._by_session: dict[Lane, dict[Bar, None]] = {}
        self._lanes: dict[Client, Lane] = {}
        self._taken: set[Lane] = set()

    def lane_of(self, client: Client) -> Lane:
        """Sessions of one name, such as a queue's readers, share a lane unless they overlap."""
        if client not in self._lanes:
            names = (f"{client.name} {n}" if n > 1 else client.name for n in count(1))
            self._lanes[client] = next(
                Lane(each) for each in names if Lane(each) not in self._taken
            )
            self._taken.add(self._lanes[client])
        return self._lanes[client]

    def forget(self, client: Client) -> None:
        if client in self._lanes:
            self.close(client, *Span)
            self._taken.remove(self._lanes.pop(client))

    def open(self, client: Client, span: Span, lane: Lane | None = None, subject: str = "") -> None:
        """The bar starts at the next mark."""
        session = self.lane_of(client)
        bar = Bar(span, lane or session, session, subject)
        self._bars[bar] = self._by_session.setdefault(session, {})[bar] = None

    def close(self, client: Client, *spans: Span) -> list[Bar]:
        """The client's bars of these kinds end at the next mark."""
        own = self._by_session.get(self.lane_of(client), {})
        closed = [bar for bar in own if bar.span in spans]
        for bar in closed:
            del own[bar], self._bars[bar]
        return closed

    def is_in_transaction(self, client: Client) -> bool:
        lane = self._lanes.get(client)
        return lane is not None and Bar(Span.TRANSACTION, lane, lane) in self._bars

    def add(
        self, kind: Kind, lines: Iterable[str], lane: Lane | None, target: Lane | None = None
    ) -> None:
        if self.keeps_earliest and len(self.marks) == self.marks.maxlen:
            return
        text, bars = tuple(map(printable, lines)), tuple(islice(self._bars, _MOST_BARS))
        self.marks.append(Mark(kind, text, lane, target, self._clock.now(), bars))
        self.count += 1

    def note(self, client: Client, kind: Kind, *lines: str) -> None:
        self.add(kind, lines, self.lane_of(client))

    def is_repeat(self, client: Client, *lines: str) -> bool:
        """Whether the latest mark is this very note, as it is for a loop that polls."""
        latest = self.marks[-1] if self.marks else None
        return latest is not None and (latest.lane, latest.lines) == (self.lane_of(client), lines)

    def clear(self) -> None:
        self.marks.clear()
        self.count = 0

    def diagram(self) -> Diagram:
        marks, bars = list(self.marks), tuple(islice(self._bars, _MOST_BARS))
        for bar in bars:
            if bar.span is Span.TRANSACTION:
                note = ("(not committed)",)
                marks.append(Mark(Kind.TROUBLE, note, bar.lane, None, self._clock.now(), bars))
        return Diagram(marks, self.count - len(self.marks))

"""What is stuck right now, read from the engine's state. Things stuck alike make one finding."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.routing import Obstacle, broker_disabled
from dialogsql.engine.transactions import Transaction
from dialogsql.insight.hints.delivery import way_to_free
from dialogsql.insight.hints.phrases import (
    capitalized,
    dialog_words,
    error_words,
    session_words,
    statement_words,
)
from dialogsql.insight.hints.readers import ANSWER_POISON, is_stalled, reader_words
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.insight.short_names import dialog_name, group_name
from dialogsql.insight.text import counted
from dialogsql.interpreter.runtime.events import send_span

_NAMES_LISTED = 3
_STILL_SENDING = (State.CONVERSING, State.DISCONNECTED_OUTBOUND)


class Finding(NamedTuple):
    cause: str
    fix: str = ""


class BrokerFindings:
    """About these queues and endpoints only."""

    def __init__(
        self, watcher: Watcher, queues: Collection[Queue], endpoints: Collection[Endpoint]
    ) -> None:
        self._watcher = watcher
        self._engine = watcher.server.engine
        self._queues = queues
        self._endpoints = endpoints

    def __iter__(self) -> Iterator[Finding]:
        yield from self._held()
        yield from self._uncommitted()
        yield from map(
            _turned_off, (each for each in self._queues if not each.settings.committed.is_on)
        )
        yield from self._unread()
        yield from self._locked()
        yield from self._half_ended()

    def _held(self) -> Iterator[Finding]:
        outboxes = self._engine.broker.transmission.outboxes
        senders: dict[Obstacle, list[Endpoint]] = defaultdict(list)
        for each in self._endpoints:
            if each in outboxes and each.state in _STILL_SENDING:
                senders[outboxes[each].obstacle].append(each)
        for obstacle, alike in senders.items():
            first = alike[0]
            count = sum(len(outboxes[each].messages) for each in alike)
            cause = f"{counted(count, 'message')} held on {self._dialogs(alike)}"
            if span := send_span(outboxes[first].messages[0][1]):
                cause += f", since {statement_words('SEND', span)}"
            begin = statement_words("BEGIN DIALOG", self._watcher.dialogs.begin_of(first.handle)[1])
            fix = way_to_free(first, obstacle, begin, self._engine)
            yield Finding(f"{cause}. {obstacle.reason}", fix)

    def _uncommitted(self) -> Iterator[Finding]:
        for holder, alike in _by_holder(each for each in self._endpoints if each.unsent).items():
            count = counted(sum(each.unsent for each in alike), "message")
            session = session_words([holder.client.name])
            cause = f"{count} sent on {self._dialogs(alike)}, and not yet committed."
            yield Finding(cause, f"COMMIT in {session}: messages are delivered at commit.")

    def _unread(self) -> Iterator[Finding]:
        waiting: dict[Queue, list[Endpoint]] = defaultdict(list)
        for each in self._endpoints:
            if each.inbox.first is not None and each.group.holder is None:
                waiting[each.queue].append(each)
        for queue, alike in waiting.items():
            if queue not in self._queues:
                continue
            messages = [message for each in alike for message in each.inbox]
            cause = f'{counted(len(messages), "message")} unread in queue "{queue.name}"'
            cause += f", on {self._dialogs(alike)}."
            if error := next((each for each in messages if each.type.signal is Signal.ERROR), None):
                cause += f" There is an {error_words(error)}."
            if ended := sum(each.state is State.DISCONNECTED_INBOUND for each in alike):
                cause += (
                    f" The far side has ended {counted(ended, 'dialog')}, and this side stays in "
                    "state DISCONNECTED_INBOUND until it reads the EndDialog and runs "
                    "END CONVERSATION too."
                )
            reason = self._why_unread(queue)
            yield Finding(f"{cause} {reason.cause}".rstrip(), reason.fix)

    def _why_unread(self, queue: Queue) -> Finding:
        settings, monitor = queue.settings.committed, queue.monitor
        activation, reader = settings.activation, reader_words(queue)
        alter = f"ALTER QUEUE {queue.quoted} WITH ACTIVATION"
        if not settings.is_on:
            return Finding("")  # another finding says so
        if activation.procedure is None:
            return Finding("", f"RECEIVE * FROM {queue.quoted}.")
        if not activation.is_on or monitor is None:
            return Finding("Its activation is off.", f"{alter} (STATUS = ON).")
        if not activation.max_readers:
            return Finding("Its activation allows no readers.", f"{alter} (MAX_QUEUE_READERS = 1).")
        if not queue.database.options.committed.is_broker_enabled:
            obstacle = broker_disabled(queue.database)
            return Finding(obstacle.reason, f"{obstacle.remedy}.")
        if monitor.readers:
            return Finding(f"Activation has {counted(len(monitor.readers), 'reader')} running.")
        if is_stalled(queue):
            cause = f"{reader} ended without a RECEIVE from it, so activation has stalled."
            return Finding(cause, f"Have it RECEIVE on every path, then {alter} (STATUS = ON).")
        if error := self._watcher.readers.failures.get(queue):
            cause = f"{reader} failed with error {error.number}: {error.message}."
            return Finding(cause, "Correct it. It is tried again every five seconds.")
        cause = f"{reader} ended without committing a RECEIVE of a message."
        return Finding(
            cause, "Check its WHERE and its COMMIT. It is tried again every five seconds."
        )

    def _locked(self) -> Iterator[Finding]:
        told: set[Queue] = set()
        for holder, alike in _by_holder(self._endpoints).items():
            groups = list(dict.fromkeys(each.group for each in alike))
            behind = [each for each in alike if each.inbox.first is not None]
            waiters = self._waiting_for(groups, {each.queue for each in behind}, holder)
            if not behind and not waiters and all(each.unsent for each in alike):
                continue  # told as uncommitted
            session = session_words([holder.client.name])
            names = _some([group_name(each) for each in groups[:_NAMES_LISTED]], len(groups))
            cause = f"{capitalized(session)} holds the lock on {names}, of {self._dialogs(alike)}."
            if behind:
                count = counted(sum(1 for each in behind for _ in each.inbox), "message")
                queues = " and ".join(dict.fromkeys(f'"{each.queue.name}"' for each in behind))
                cause += f" Other readers skip {count} in queue {queues}."
                told.update(each.queue for each in behind)
            if waiters:
                cause += f" That keeps {session_words(waiters)} waiting."
            yield Finding(cause, f"COMMIT or ROLLBACK in {session}.")
        yield from self._locked_out_earlier(told)

    def _locked_out_earlier(self, still_locked: set[Queue]) -> Iterator[Finding]:
        for queue, (span, reader, holder) in self._watcher.locked_out.items():
            if queue in self._queues and queue not in still_locked:
                cause = (
                    f"Earlier, {statement_words('RECEIVE', span)} found nothing for session "
                    f'"{reader}" while queue "{queue.name}" had messages: '
                    f'session "{holder}" held their conversation group.'
                )
                yield Finding(cause, "Commit sooner, or spread the work over more dialogs.")

    def _waiting_for(
        self, groups: Collection[Group], queues: set[Queue], holder: Transaction
    ) -> list[str]:
        subjects: set[object] = {*groups, *queues}
        return [
            session.name
            for session in self._watcher.server.connections.values()
            if session.transaction is not holder and session.wait
            if session.wait.subject in subjects
        ]

    def _half_ended(self) -> Iterator[Finding]:
        left_open: dict[tuple[Service, State], list[Endpoint]] = defaultdict(list)
        for each in self._endpoints:
            is_over = each.state in (State.DISCONNECTED_INBOUND, State.ERROR)
            if is_over and each.inbox.first is None and each.group.holder is None:
                left_open[each.service, each.state].append(each)
        for (service, state), alike in left_open.items():
            last_word = "Error" if state is State.ERROR else "EndDialog"
            cause = (
                f'"{service.name}" has received the {last_word} of {self._dialogs(alike)}, '
                f"and has not ended its own side, which stays in state {state.name}."
            )
            fix = (
                "END CONVERSATION on every EndDialog and Error, "
                f"as in END CONVERSATION '{alike[0].handle}'."
            )
            yield Finding(cause, fix)

    def _dialogs(self, endpoints: Sequence[Endpoint]) -> str:
        dialogs = list({each.dialog: each for each in endpoints}.values())
        if len(dialogs) == 1:
            return dialog_words(dialogs[0])
        names = [dialog_name(each) for each in dialogs[:_NAMES_LISTED]]
        return f"dialogs {_some(names, len(dialogs))}"


def _turned_off(queue: Queue) -> Finding:
    turn_on = f"ALTER QUEUE {queue.quoted} WITH STATUS = ON."
    if queue.settings.committed.was_poisoned:
        cause = f'Queue "{queue.name}" is off: five transactions in a row received and rolled back.'
        return Finding(cause, f"{ANSWER_POISON} Then {turn_on}")
    return Finding(f'Queue "{queue.name}" is off, by its STATUS option.', turn_on)


def _by_holder(endpoints: Iterable[Endpoint]) -> dict[Transaction, list[Endpoint]]:
    held: dict[Transaction, list[Endpoint]] = defaultdict(list)
    for each in endpoints:
        if each.group.holder is not None:
            held[each.group.holder].append(each)
    return held


def _some(names: list[str], total: int) -> str:
    more = f" and {total - len(names):,} more" if total > len(names) else ""
    return ", ".join(names) + more

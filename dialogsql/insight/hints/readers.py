"""Readers that get nowhere: poison messages, activated procedures, and waiting for oneself."""

from itertools import islice

from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.events import NothingReceived, QueuePoisoned, ReaderExited
from dialogsql.engine.broker.queues import MonitorState, Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.scheduler import InterruptedTask, Waiting
from dialogsql.grammar.source import Span
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.insight.hints.phrases import dialog_words
from dialogsql.interpreter.batches import routine_source
from dialogsql.interpreter.runtime.events import Reported

ANSWER_POISON = "Answer a message that can never work with END CONVERSATION WITH ERROR, and COMMIT."
_QUEUE_IS_OFF = 9617
_LOCKS_EXAMINED = 20  # a loop may poll while it holds thousands


class ReaderHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._engine = adviser.engine
        self._errors: dict[Client, SqlError] = {}  # of running readers
        self.failures: dict[Queue, SqlError] = {}  # where the latest reader failed
        subscribe = adviser.engine.events.subscribe
        subscribe(QueuePoisoned, self._poisoned)
        subscribe(Reported, self._reported)
        subscribe(ReaderExited, self._exited)
        subscribe(NothingReceived, lambda event: self._found_nothing(*event, waits=False))
        subscribe(Waiting, self._waiting)

    def _poisoned(self, event: QueuePoisoned) -> None:
        queue = event.queue
        span = self._adviser.running_span() or _definition_span(queue)
        if self._adviser.is_new("poison", queue, span):
            cause = (
                f'Five rollbacks in a row have turned queue "{queue.name}" off. '
                "Each one put back the message that it had received."
            )
            fix = f"{ANSWER_POISON} Then ALTER QUEUE {queue.quoted} WITH STATUS = ON."
            self._adviser.say(cause, fix, span)

    def _reported(self, event: Reported) -> None:
        client, error = event
        if client.is_background and not isinstance(error, InterruptedTask):
            self._errors[client] = error

    def _exited(self, event: ReaderExited) -> None:
        queue = event.queue
        self.failures.pop(queue, None)
        error = self._errors.pop(event.reader, None)
        if error is not None and error.number != _QUEUE_IS_OFF:
            remember(self.failures, queue, error)
            self._failed(queue, error)
        elif not event.ran_receive and not event.failed and is_stalled(queue):
            self._never_read(queue)

    def _failed(self, queue: Queue, error: SqlError) -> None:
        if not self._adviser.is_new("reader failed", (queue, error.number), None):
            return
        cause = (
            f"{reader_words(queue)} failed with error {error.number}. "
            "SQL Server would show that only in its error log."
        )
        fix = "Handle the error in TRY ... CATCH, where it can be recorded or sent back."
        if not error.procedure:  # no statement failed, so there is nothing to catch
            fix = "Correct the procedure, or the queue's ACTIVATION."
        self._adviser.say(cause, fix, error.place)

    def _never_read(self, queue: Queue) -> None:
        span = _definition_span(queue)
        if self._adviser.is_new("reader never read", (queue, span), span):
            cause = (
                f"{reader_words(queue)} ended without a RECEIVE from that queue, "
                "so activation stalls: it is not started again until something reads the queue."
            )
            self._adviser.say(cause, f"Have it RECEIVE from {queue.quoted} on every path.", span)

    def _waiting(self, event: Waiting) -> None:
        if isinstance(event.wait.subject, Queue):
            self._found_nothing(event.client, event.wait.subject, waits=True)

    def _found_nothing(self, client: Client, queue: Queue, *, waits: bool) -> None:
        locks = self._engine.transactions[client.pid].locks
        if not locks:
            return
        latest = islice(reversed(locks), _LOCKS_EXAMINED)
        groups = (each for each in latest if isinstance(each, Group))
        endpoints = [each for group in groups for each in group.endpoints[-_LOCKS_EXAMINED:]]
        if any(each.queue is queue and each.inbox.taken for each in endpoints):
            return  # a reader that has drained the queue, and whose replies happen to go there
        for sender in (each for each in endpoints if each.unsent):
            if self._destination(sender) is queue:
                self._uncommitted(sender, queue, "the message")
                return
            if waits and sender.queue is queue and sender.state is State.STARTED_OUTBOUND:
                self._uncommitted(sender, queue, "a reply to the message")
                return

    def _uncommitted(self, sender: Endpoint, queue: Queue, awaited: str) -> None:
        span = self._adviser.running_span()
        if self._adviser.is_new("uncommitted", (queue, span), span):
            cause = (
                f'Queue "{queue.name}" cannot have {awaited} that this transaction sent on '
                f"{dialog_words(sender)}: messages are delivered at commit."
            )
            self._adviser.say(cause, "COMMIT first, and then RECEIVE.", span)

    def _destination(self, sender: Endpoint) -> Queue | None:
        if sender.far is not None:
            return sender.far.queue
        transaction = sender.group.holder
        for database in (sender.service.database, *self._engine.databases.all(transaction)):
            if service := database.broker.services.get(transaction, sender.far_service):
                return service.settings.get(transaction).queue
        return None


def is_stalled(queue: Queue) -> bool:
    monitor = queue.monitor
    return monitor is not None and monitor.state is MonitorState.NOTIFIED


def reader_words(queue: Queue) -> str:
    procedure = queue.settings.committed.activation.procedure
    name = "The procedure" if procedure is None else f'Procedure "{procedure.name}"'
    return f'{name}, activated by queue "{queue.name}",'


def _definition_span(queue: Queue) -> Span | None:
    named = queue.settings.committed.activation.procedure
    procedure = None if named is None else named.database.objects.get(None, named.key)
    source = routine_source(procedure)
    return None if source is None else source[0]

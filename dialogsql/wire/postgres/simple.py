"""The simple protocol: one Query holds any number of statements and batches, and gets text back."""

from collections.abc import Sequence

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.connection import ImplicitTransactions
from dialogsql.interpreter.runtime.output import Done, ResultSet
from dialogsql.wire.postgres import replies
from dialogsql.wire.postgres.executor import Executor
from dialogsql.wire.postgres.rows import tag_after_rows, tag_for
from dialogsql.wire.postgres.texts import (
    add_catalog_hint,
    awaits_data,
    batches_of,
    first_word,
    is_postgres,
)


def run_query(text: str, executor: Executor) -> None:
    executor.query = text
    executor.session.sync()
    executor.session.implicit_transactions = ImplicitTransactions.OFF
    answer = _Answer(executor)
    last = None
    try:
        for source, times in batches_of(text):
            statements = executor.session.prepare(source).statements
            for _ in range((1 if times is None else times) if statements else 0):
                if executor.session.dialect == "postgres" and all(map(is_postgres, statements)):
                    _run_as_one_transaction(statements, executor, answer)
                else:
                    executor.run(statements, answer.take)
                last = statements[-1]
            if times is not None:
                executor.session.end_batch()
    except SqlError as error:
        add_catalog_hint(error, text)
        raise
    if last is None:
        executor.outbox.send(replies.EMPTY_QUERY)
    elif not answer.has_tag and executor.copy_in is None:
        executor.outbox.send(replies.command_complete(first_word(last)))


def _run_as_one_transaction(
    statements: Sequence[nodes.Statement], executor: Executor, answer: "_Answer"
) -> None:
    """In PostgreSQL the statements of one message stand or fall together."""
    session = executor.session
    *first, last = statements
    if any(awaits_data([each]) for each in first):
        raise unsupported("COPY FROM STDIN before the end of a message", "Send it alone.")
    if first:
        session.implicit_transactions = ImplicitTransactions.MESSAGE
    for statement in first:
        executor.run([statement], answer.take)
    if awaits_data([last]):
        executor.start_copy(last, ends_query=True)
        return
    outputs: list[ResultSet | Done] = []
    executor.run([last], outputs.append)
    session.sync()  # before the last tag, since the commit may fail
    for output in outputs:
        answer.take(output)


class _Answer:
    """A statement with no tag, such as DECLARE, says nothing, so the first result is a real one."""

    def __init__(self, executor: Executor) -> None:
        self._outbox = executor.outbox
        self._session = executor.session
        self._layouts = executor.layouts
        self._scheduler = executor.session.engine.scheduler
        self._untagged_rows: int | None = None  # of the last result, until its statement ends
        self.has_tag = False

    def take(self, output: ResultSet | Done) -> None:
        if isinstance(output, Done):
            self._complete(tag_for(output, self._session))
            return
        self._complete(None)
        layout = self._layouts.of(output.columns, [])
        self._outbox.wait_for_room(self._scheduler)
        self._outbox.send(layout.description)
        layout.send(output.rows, self._outbox, self._scheduler)
        self._untagged_rows = len(output.rows)

    def _complete(self, tag: str | None) -> None:
        if self._untagged_rows is not None:
            tag = tag_after_rows(tag, self._untagged_rows)
            self._untagged_rows = None
        if tag is not None:
            self._outbox.send(replies.command_complete(tag))
            self.has_tag = True

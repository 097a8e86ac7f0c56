"""The simple protocol: one Query holds any number of statements and batches, and gets text back."""

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.output import Finished, ResultSet
from dialogsql.wire import replies
from dialogsql.wire.rows import Layout, tag_after_rows
from dialogsql.wire.running import Runner
from dialogsql.wire.texts import add_catalog_hint, batches_of, first_word, statements_of


def run_query(text: str, runner: Runner) -> None:
    runner.query = text
    runner.end_pipeline()
    answer = _Answer(runner)
    last = None
    try:
        for batch in batches_of(text):
            statements = statements_of(batch, None)
            for _ in range((1 if batch.times is None else batch.times) if statements else 0):
                runner.run(statements, answer.take)
                last = statements[-1]
            if batch.times is not None:
                runner.session.end_batch()
    except SqlError as error:
        add_catalog_hint(error, text)
        raise
    if last is None:
        runner.outbox.send(replies.EMPTY_QUERY)
    elif not answer.has_tag:
        runner.outbox.send(replies.command_complete(first_word(last)))


class _Answer:
    """A statement with no tag, such as DECLARE, says nothing, so the first result is a real one."""

    def __init__(self, runner: Runner) -> None:
        self._outbox = runner.outbox
        self._scheduler = runner.session.engine.scheduler
        self._untagged_rows: int | None = None  # of the last result, until its statement ends
        self.has_tag = False

    def take(self, output: ResultSet | Finished) -> None:
        if isinstance(output, Finished):
            self._complete(output.tag)
            return
        self._complete(None)
        layout = Layout(output.columns, [])
        self._outbox.wait_for_room(self._scheduler)
        self._outbox.send(layout.description())
        layout.send(output.rows, self._outbox, self._scheduler)
        self._untagged_rows = len(output.rows)

    def _complete(self, tag: str | None) -> None:
        if self._untagged_rows is not None:
            tag = tag_after_rows(tag, self._untagged_rows)
            self._untagged_rows = None
        if tag is not None:
            self._outbox.send(replies.command_complete(tag))
            self.has_tag = True

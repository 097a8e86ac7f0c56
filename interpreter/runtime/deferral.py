"""Checks and triggers that wait for the commit: PostgreSQL's deferred constraints."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.engine.transactions import OnCommit, Transaction
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.runtime.transaction_control import TransactionControl


class Deferrable(NamedTuple):
    """A foreign key or a constraint trigger."""

    name: str
    table_id: int
    is_initially_deferred: bool


class Deferred:
    def __init__(self, transaction: Transaction, control: TransactionControl) -> None:
        self._transaction = transaction
        self._control = control
        self._waiting: dict[Callable[[], None], Deferrable] = {}  # oldest first
        self._now = control.now  # the transaction's now(), which COMMIT has forgotten by then
        self._modes: dict[str | None, bool] = {}  # from SET CONSTRAINTS; None is ALL

    def run_or_defer(self, constraint: Deferrable, work: Callable[[], None]) -> None:
        if not self._is_deferred(constraint):
            work()
            return
        transaction = self._transaction
        if self._run_at_commit not in transaction.before_commit:
            # First, since what it does must pass the other checks too.
            transaction.before_commit.insert(0, self._run_at_commit)
        self._waiting[work] = constraint
        self._now = self._control.now
        transaction.changes.append(OnCommit(lambda: None, lambda: self._forget(work)))

    def set_mode(self, names: Sequence[str], *, is_deferred: bool) -> None:
        """No names means all. What is no longer deferred runs now."""
        if not names:
            self._modes.clear()
        keys: Sequence[str | None] = names or (None,)
        self._modes.update(dict.fromkeys(keys, is_deferred))
        self._transaction.after_end.append(self._modes.clear)
        self._run(lambda constraint: not self._is_deferred(constraint))

    def has_work_on(self, table_id: int) -> bool:
        return any(each.table_id == table_id for each in self._waiting.values())

    def _is_deferred(self, constraint: Deferrable) -> bool:
        return self._modes.get(
            constraint.name, self._modes.get(None, constraint.is_initially_deferred)
        )

    def _forget(self, work: Callable[[], None]) -> None:
        self._waiting.pop(work, None)

    def _run_at_commit(self) -> None:
        self._control.now = self._now
        try:
            with self._control.enclosed():
                self._run(lambda constraint: True)
        finally:
            self._control.now = None

    def _run(self, is_due: Callable[[Deferrable], bool]) -> None:
        while due := [work for work, constraint in self._waiting.items() if is_due(constraint)]:
            for work in due:
                self._forget(work)
                work()


def deferred_of(session: Session) -> Deferred:
    if session.owned.deferred is None:
        session.owned.deferred = Deferred(session.transaction, session.control)
    deferred: Deferred = session.owned.deferred
    return deferred

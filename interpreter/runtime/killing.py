"""Stopping a session from outside: by another session, or by its statement_timeout."""

from collections.abc import Callable
from typing import Any

from dialogsql.engine.errors import UNNUMBERED, Aborts
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

_Action = Callable[[Frame], Any]


def kill(victim: Session, killer: Session) -> None:
    """By the time that this returns, the victim has rolled back and its locks are free."""
    victim.running.killed_by = killer.client
    error = InterruptedTask(
        596,
        "terminating connection due to administrator command",
        sqlstate="57P01",
        detail=f"It was killed by {killer.client}.",
        severity=21,
        aborts=Aborts.CONNECTION,
    )
    if victim is killer:
        raise error
    if victim.running.task is not None:
        victim.engine.scheduler.stop(victim.running.task, error)
    victim.server.disconnect(victim)


def with_statement_timeout(node: nodes.Node, scope: Scope, action: _Action) -> _Action:
    """A wrapper for `Session.wrap_statements`. A routine's statements count toward its caller."""
    session, clock = scope.session, scope.session.engine.clock

    def run(frame: Frame) -> Any:
        timeout = session.settings.statement_timeout
        if timeout is None or session.calls:
            return action(frame)
        scheduler = session.engine.scheduler
        task = scheduler.running_task()
        error = InterruptedTask(
            UNNUMBERED, "canceling statement due to statement timeout", sqlstate="57014"
        )
        alarm = clock.alarms.set(clock.now() + timeout, lambda: scheduler.interrupt(task, error))
        try:
            return action(frame)
        finally:
            clock.alarms.cancel(alarm)

    return run

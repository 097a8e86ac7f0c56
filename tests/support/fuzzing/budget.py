"""A random script may well loop for ever. This presses Ctrl-C, by counting work and not time."""

import signal
from contextlib import contextmanager
from unittest.mock import patch

from dialogsql.engine.scheduler import Scheduler

_BUDGET = 3000
_FULL_TURN = 150  # the cost of a round that leaves a task running; any other costs 1


@contextmanager
def bounded_work():
    run_round = Scheduler.run_round
    spent = 0

    def counted_round(scheduler):
        nonlocal spent
        before = set(scheduler.ready)
        run_round(scheduler)
        spent += _FULL_TURN if before.intersection(scheduler.ready) else 1
        if spent > _BUDGET:
            spent = 0
            signal.raise_signal(signal.SIGINT)

    with patch.object(Scheduler, "run_round", counted_round):
        yield

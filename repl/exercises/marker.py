"""Marks answers in another process, which can be stopped whatever an answer makes it do."""

import multiprocessing
import signal
from collections.abc import Sequence
from multiprocessing.pool import Pool

from dialogsql.engine.instance import Config
from dialogsql.repl.exercises.format import Exercise, Part
from dialogsql.repl.exercises.marking import Mark, mark

MAX_SECONDS = 60  # most endless answers are stopped far sooner, by a count of their statements


class Marker:
    def __init__(self, exercise: Exercise, config: Config) -> None:
        self._exercise = exercise
        self._config = config
        self._pool: Pool | None = None

    def mark(self, answers: Sequence[Part]) -> Mark:
        if self._pool is None:
            ignoring_ctrl_c = (signal.SIGINT, signal.SIG_IGN)  # this process hears it
            self._pool = multiprocessing.get_context("spawn").Pool(
                1, signal.signal, ignoring_ctrl_c
            )
        marking = self._pool.apply_async(mark, (self._exercise, answers, self._config))
        try:
            return marking.get(MAX_SECONDS)
        except multiprocessing.TimeoutError:
            self.close()
            return Mark([f"It was still running after {MAX_SECONDS} seconds."])

    def close(self) -> None:
        if self._pool is not None:
            self._pool.terminate()
            self._pool = None

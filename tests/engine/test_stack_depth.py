"""Instances on several threads share Python's recursion limit with each other and their host."""

import sys
import threading

import pytest

from dialogsql.engine.instance import Config, Engine
from dialogsql.engine.stack_depth import DEPTH


@pytest.fixture(autouse=True)
def usual_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    sys.setrecursionlimit(before)


def run_task(work):
    engine = Engine(Config(), None)
    client = engine.connect("main").client
    engine.driver.finish(engine.scheduler.spawn(client, work))


def descend(levels):
    return levels and 1 + descend(levels - 1)


def test_a_task_keeps_its_depth_when_one_that_started_earlier_ends():
    second_runs, first_ended, depths = threading.Event(), threading.Event(), []

    def second_task():
        second_runs.set()
        first_ended.wait(10)
        depths.append(descend(2000))

    second = threading.Thread(target=run_task, args=[second_task])
    run_task(lambda: (second.start(), second_runs.wait(10)))
    first_ended.set()
    second.join()
    assert depths == [2000]
    assert sys.getrecursionlimit() == 1000


@pytest.mark.parametrize("limit", [1500, 2 * DEPTH])
def test_a_limit_that_the_host_sets_meanwhile_stands(limit):
    run_task(lambda: sys.setrecursionlimit(limit))
    assert sys.getrecursionlimit() == limit


def test_a_limit_that_is_high_enough_is_left_alone():
    sys.setrecursionlimit(DEPTH + 1)
    seen = []
    run_task(lambda: seen.append(sys.getrecursionlimit()))
    assert seen == [sys.getrecursionlimit()] == [DEPTH + 1]

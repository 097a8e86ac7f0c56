"""The search skips orders that cannot differ. It must still find what trying every one finds."""

import pytest
from race_programs import (
    all_outcomes,
    foreign_key_program,
    random_program,
    reduced_outcomes,
    table_lock_program,
)
from run_length import examples

from dialogsql.explorer.broker_recording import BrokerRecording
from dialogsql.explorer.table_recording import TableRecording

PROGRAMS = examples(12)
MOST_ORDERS = 40 if PROGRAMS < 100 else 150  # a program with more is passed over


def comparisons():
    seed = 0
    while True:
        text, faults = random_program(seed)
        if (every := all_outcomes(text, faults, MOST_ORDERS)) is not None:
            yield f"seed {seed}, faults {faults}:{text}", every, reduced_outcomes(text, faults)
        seed += 1


def test_the_reduced_search_finds_exactly_what_every_order_gives():
    orders = runs = racy = 0
    for _, (program, every, reduced) in zip(range(PROGRAMS), comparisons(), strict=False):
        assert reduced[0] == every[0], program
        orders, runs, racy = orders + every[1], runs + reduced[1], racy + (len(every[0]) > 1)
    print(f"{PROGRAMS} programs, {racy} with a race: {runs} runs stood for {orders} orders")
    assert racy > PROGRAMS / 10
    assert runs < orders / 2


@pytest.mark.parametrize("program", [table_lock_program, foreign_key_program])
def test_so_it_does_with_table_locks_and_foreign_keys(program):
    racy = 0
    for seed in range(examples(6)):
        text, faults = program(seed)
        every, _ = all_outcomes(text, faults, 1_000)
        assert reduced_outcomes(text, faults)[0] == every, f"seed {seed}:\n{text}"
        racy += len(every) > 1
    assert racy


@pytest.mark.parametrize(
    ("recording", "conflict", "family"),
    [
        (TableRecording, "_read", 0),
        (BrokerRecording, "note_read", 1),
        (BrokerRecording, "_notified", 3),
    ],
)
def test_that_comparison_fails_without_one_kind_of_conflict(
    recording, conflict, family, monkeypatch
):
    monkeypatch.setattr(recording, conflict, lambda *_: None)
    for seed in range(family, 400, 4):
        text, faults = random_program(seed)
        every = all_outcomes(text, faults, 20)
        if every is not None and reduced_outcomes(text, faults)[0] < every[0]:
            return
    pytest.fail("no outcome was missed")

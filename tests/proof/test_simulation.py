"""Random Service Broker sessions must do what an independent model says, at every step.

Hypothesis shrinks a failure to a few steps. The seeded walks are longer and weighted, so they reach
states that it seldom does. Both end a failure with a script that repeats it.
"""

import random
from collections import Counter
from contextlib import closing

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from run_length import examples
from simulation.model import DEADLOCK, LOCK_TIMEOUT
from simulation.moves import MOVES, Simulation
from simulation.world import DATA, END_DIALOG, ERROR, TIMER

WALK_STEPS = 250
QUEUE_IS_OFF = 9617
MUST_MEET = [DATA, END_DIALOG, ERROR, TIMER, DEADLOCK, LOCK_TIMEOUT, QUEUE_IS_OFF]
MUST_MEET += ["move", "roll_back_to", "disconnect while waiting", "wait for a lock or message ends"]

# A move appears once for each unit of its weight, since Hypothesis draws evenly.
WEIGHTED_MOVES = [move for move in MOVES for _ in range(move.weight)]


@st.composite
def steps(draw):
    move = draw(st.sampled_from(WEIGHTED_MOVES))
    return move.play, {name: draw(st.sampled_from(each)) for name, each in move.choices.items()}


class Sessions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.simulation = Simulation()
        self.has_failed = False

    @rule(step=steps())
    def play(self, step):
        play, arguments = step
        self.has_failed = True
        self.simulation.step(play, **arguments)
        self.has_failed = False

    def teardown(self):
        with closing(self.simulation):
            if not self.has_failed:
                self.simulation.wind_down()


def test_state_machine():
    run_state_machine_as_test(
        Sessions,
        settings=settings(
            max_examples=examples(20),
            stateful_step_count=80,
            derandomize=True,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        ),
    )


def walk(seed):
    chance = random.Random(seed)
    with closing(Simulation()) as simulation:
        while simulation.lockstep.tally["steps"] < WALK_STEPS:
            move = chance.choice(WEIGHTED_MOVES)
            arguments = {name: chance.choice(each) for name, each in move.choices.items()}
            simulation.step(move.play, **arguments)
        simulation.wind_down()
        return simulation.lockstep.tally


def test_seeded_walks():
    tally = Counter()
    for seed in range(max(examples(0), 20)):
        try:
            tally += walk(seed)
        except Exception as failure:
            failure.add_note(f"This was walk {seed}.")
            raise
    print(dict(tally.most_common()))
    assert [each for each in MUST_MEET if not tally[each]] == [], "the walks have become too tame"

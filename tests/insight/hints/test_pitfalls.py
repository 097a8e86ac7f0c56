"""Each pitfalls/NAME.sql holds a mistake and its cure, written {{mistake=>cure}}.

With the mistake it must print NAME.err on standard error. With the cure it must print nothing.
"""

import re
from pathlib import Path

import pytest
from command_line import run_cli

SCRIPTS = sorted((Path(__file__).parent / "pitfalls").glob("*.sql"))
CHOICE = re.compile(r"\{\{(.*?)=>(.*?)\}\}")
MISTAKE, CURE = r"\1", r"\2"

pytestmark = pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)


def run(script, choice, *flags):
    text = script.read_text("utf-8")
    header = re.match(r"-- flags:(.*)", text)
    own_flags = header[1].split() if header else []
    return run_cli("-qAt", "--seed", "1", *own_flags, *flags, stdin=CHOICE.sub(choice, text))


def test_the_mistake_is_explained(script):
    explanation = run(script, MISTAKE).stderr
    assert explanation == script.with_suffix(".err").read_text("utf-8")
    assert re.search("HINT:|Fix:|Note:", explanation)


def test_its_twin_draws_nothing(script):
    outcome = run(script, CURE)
    said = outcome.stderr
    if script.stem != "closed-lingers":  # every dialog that ends well leaves one
        said = re.sub(r"Note: .* in state CLOSED.*\n", "", said)
    assert said in ("", "Summary:\nNothing is stuck.\n")
    assert outcome.status == 0


def test_no_hints_silences_it_and_changes_nothing_else(script):
    usual, silenced = run(script, MISTAKE), run(script, MISTAKE, "--no-hints")
    assert not re.search("HINT:|FIX:|WARNING:", silenced.stderr)
    assert (silenced.status, silenced.stdout) == (usual.status, usual.stdout)
    assert silenced.stderr.count("ERROR:") == usual.stderr.count("ERROR:")
    assert silenced.stderr.partition("Summary:")[2] == usual.stderr.partition("Summary:")[2]

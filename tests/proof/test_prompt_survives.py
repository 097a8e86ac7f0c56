"""A bug of ours, wherever it strikes, costs the user neither the prompt nor the instance."""

import os
import time
from contextlib import closing
from pathlib import Path

import faults
from run_length import examples
from terminal import CTRL_C, Terminal

# Python runs this at start-up. An entry that ends in `-- trip N` then fails at its Nth call.
SITE_CUSTOMIZE = """
import sys
from faults import Tripwire
from dialogsql.script.shell import Shell

def feed(shell, text, usual=Shell.feed):
    sys.setprofile(None)
    if "-- trip" in text:
        Tripwire(int(text.split()[-1])).arm()
    usual(shell, text)

Shell.feed = feed
"""
ENTRY = "NOTIFY news; SELECT n FROM kept;"
CALLS_IN_ENTRY = 900


def prompt_with_tripwires(home):
    (home / "sitecustomize.py").write_text(SITE_CUSTOMIZE, "utf-8")
    paths = [home, Path(faults.__file__).parent, os.environ.get("PYTHONPATH", "")]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    terminal = Terminal(home, "-q", "--trace", environment=environment)
    terminal.enter("CREATE TABLE kept (n int); INSERT kept VALUES (7); LISTEN news;", ENTRY)
    terminal.expect("Asynchronous")
    return terminal


def trip(terminal, point):
    """The bug may strike while keys are read, and take them with it. Then a user types again."""
    answer = f"CONCAT('alive ', {point}, ' ', (SELECT n FROM kept))"
    question = f"SELECT pg_notify('news', {answer});"
    terminal.enter(f"{ENTRY} -- trip {point}", question)
    last_asked = time.monotonic()

    def has_answered():
        nonlocal last_asked
        if f'payload "alive {point} 7"' in terminal.text:
            return True
        if time.monotonic() > last_asked + 2:
            terminal.enter(CTRL_C + question)
            last_asked = time.monotonic()
        return False

    terminal.wait_until(has_answered, f"an answer after call {point}")


def test_the_prompt_outlives_a_bug_at_any_point(tmp_path):
    points = range(1, CALLS_IN_ENTRY, max(1, CALLS_IN_ENTRY // examples(20)))
    with closing(prompt_with_tripwires(tmp_path)) as terminal:
        for point in points:
            trip(terminal, point)
    assert "Traceback" not in terminal.raw
    # Some go unreported: text that failed to parse is parsed again, and then runs.
    reports = terminal.raw.count("This is a bug in dialogsql. Set DIALOGSQL_TRACEBACK=1")
    assert reports > len(points) / 2

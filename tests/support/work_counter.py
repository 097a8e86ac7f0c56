"""Measures work without a clock, so that a test of growth does not depend on the machine."""

import sys


def lines_run(work):
    """How many lines of Python calling `work` runs."""
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        lines += event == "line"
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return lines

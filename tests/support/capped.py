"""Runs scripts in a real process, which on Linux may have no more than 2 GB of address space."""

import os
import re
import subprocess
import sys

_PATIENCE = 300  # seconds; reached only when a test fails
_PROGRAM = """
import sys
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, ({cap}, {cap}))
from dialogsql.repl.launch import launch
status = launch()
if {tells_peak}:
    print(open("/proc/self/status").read())
sys.exit(status)
"""


def run_capped(
    *arguments, stdin=b"", folder=None, environment=None, cap=2 * 2**30, tells_peak=False
):
    """All that it printed, on either stream."""
    program = _PROGRAM.format(cap=cap, tells_peak=tells_peak)
    run = subprocess.run(
        [sys.executable, "-c", program, "-XqAt", "--seed", "1", *arguments],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env={**os.environ, **(environment or {})},
        timeout=_PATIENCE,
    )
    output = run.stdout.decode().replace("\r\n", "\n")
    assert run.returncode in (0, 1, 3), f"it died with {run.returncode}: {output[-2000:]}"
    assert not re.search("Traceback|internal error", output), output[-2000:]
    return output


def outputs_of(scripts):
    """What each named script prints. They share a process, since starting one is slow."""
    text = "".join(f"\\reset\n\\echo <next>\n{script}\nGO\n" for script in scripts.values())
    outputs = run_capped(stdin=text.encode()).split("<next>\n")[1:]
    return dict(zip(scripts, map(str.strip, outputs), strict=True))

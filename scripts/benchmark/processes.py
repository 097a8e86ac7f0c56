"""Runs one program and says what it cost. A run with the wrong output gives no figure."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "scripts" / "workloads"
THIS_CHECKOUT = [sys.executable, "-m", "dialogsql", "-X"]  # when it is run in ROOT
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


class TooSlowError(Exception):
    """The program used up the CPU time that it was given."""


def run(
    command: Sequence[str | Path],
    ending: str,
    home: Path,
    cpu_limit: int = 3600,
    *,
    status: int = 0,
) -> Run:
    """Run a program in `home`. Its last line of output must have `ending` in it."""

    def limit_cpu() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_limit, cpu_limit + 1))

    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=errors, env=environment, cwd=home, preexec_fn=limit_cpu
        )
        _, waited, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended = os.waitstatus_to_exitcode(waited)
        if ended == -signal.SIGXCPU:
            raise TooSlowError
        output.seek(0)
        errors.seek(0)
        last_line = output.read().rstrip().rpartition("\n")[2]
        if ended != status or ending not in last_line:
            complaint = f"{command} ended with status {ended} and the line {last_line!r}"
            raise SystemExit(f"{complaint}\n{errors.read(2000)}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_UNIT)

"""What Ctrl-C does to a script."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dialogsql.script.shell import Shell


@contextmanager
def canceling_on_interrupt(shell: Shell) -> Iterator[None]:
    """The first Ctrl-C cancels the statement and says where it was. A second does not wait."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        if shell.runner.must_stop or not (shell.inputs or shell.runner.is_busy):
            raise KeyboardInterrupt
        shell.runner.note_error()
        shell.runner.interrupt()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)

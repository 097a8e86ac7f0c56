"""The real program in a pseudo-terminal, with an emulator to say what is on the screen."""

import os
import re
import sys
import time

import pytest

pexpect = pytest.importorskip("pexpect", reason="needs a pseudo-terminal")
pyte = pytest.importorskip("pyte")

CTRL_C, CTRL_D, CTRL_R, CTRL_Z = "\x03", "\x04", "\x12", "\x1a"
UP, RIGHT, ESCAPE = "\x1b[A", "\x1b[C", "\x1b"
_PATIENCE = 30  # seconds; reached only when a test fails


class Terminal:
    """`home` stands in for the user's, so that no real history or rc file is touched."""

    def __init__(self, home, *arguments, columns=100, lines=60, environment=None):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not re.match("DIALOGSQL(RC|_HISTORY)|NO_COLOR|COLUMNS|LINES|PSQL_|PAGER", name)
        }
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "dialogsql", *map(str, arguments)],
            cwd=str(home),
            env={**inherited, "HOME": str(home), "TERM": "xterm", **(environment or {})},
            dimensions=(lines, columns),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None
        self.raw = ""
        self.screen = pyte.Screen(columns, lines)
        self.screen.write_process_input = self.child.send  # answers "where is the cursor?"
        self._stream = pyte.Stream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def current_line(self):
        return self.screen.display[self.screen.cursor.y][: self.screen.cursor.x]

    def type(self, keys):
        self.child.send(keys)

    def enter(self, *lines):
        self.type("".join(line + "\r" for line in lines))

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def expect(self, pattern):
        """Wait until the screen shows this regular expression."""
        self.wait_until(lambda: re.search(pattern, self.text, re.MULTILINE), pattern)

    def expect_line(self, text):
        """Wait until this is all that stands before the cursor."""
        self.wait_until(lambda: self.current_line == text, text)

    def wait_until(self, condition, description):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            is_alive = self._read()
            if not condition() and (not is_alive or time.monotonic() > deadline):
                pytest.fail(f"never saw {description!r}; the screen is:\n{self.text}")

    def exit_status(self):
        self.wait_until(lambda: not self._read(), "the program's end")
        self.child.close()
        return self.child.exitstatus

    def close(self):
        self.child.close(force=True)

    def _read(self):
        try:
            output = self.child.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += output
        self._stream.feed(output)
        return True

"""Standard output and standard error.

Writes keep their order when both go to one pipe. No control character in the text reaches a
terminal. Writing never raises, since it happens inside running statements.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from dialogsql.repl.display.text import defused


class Channel:
    """One place to write to."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.has_colour = self.is_terminal and not is_plain


class Console:
    def __init__(self, out: TextIO, err: TextIO) -> None:
        self.out = Channel(out)
        self.err = Channel(err)
        self.results = self.out  # what \o redirects
        self.is_buffered = True  # not when time is real, and someone may be watching a pipe
        self.failure: OSError | None = None  # why nothing more can be written
        self.on_failure: Callable[[], None] = lambda: None
        # A prompt or a progress line replaces this, to keep output clear of what it has drawn.
        self.to_terminal: Callable[[Channel, str, bool], None] = self.write_now
        self._unflushed: Channel | None = None

    def write(self, channel: Channel, text: str) -> None:
        self.write_styled(channel, defused(text) if channel.is_terminal else text)

    def write_styled(self, channel: Channel, text: str, *, may_page: bool = False) -> None:
        """For text whose only control characters are our own colours."""
        if channel.is_terminal:
            self.to_terminal(channel, text, may_page)
        else:
            self.write_now(channel, text)

    def write_now(self, channel: Channel, text: str, may_page: bool = False) -> None:
        if channel is not self._unflushed:
            self.flush()
        if self.failure is not None:
            return
        try:
            channel.stream.write(text)
        except OSError as cause:
            self._fail(channel, cause)
        self._unflushed = channel
        if channel.is_terminal or not self.is_buffered:
            self.flush()

    def flush(self) -> None:
        channel, self._unflushed = self._unflushed, None
        if channel is None:
            return
        try:
            channel.stream.flush()
        except OSError as cause:
            self._fail(channel, cause)

    def redirect(self, channel: Channel | None) -> None:
        """Send results to a file, which is closed at the next call, or back to standard output."""
        self.flush()
        if self.results is not self.out:
            self.results.stream.close()
        self.results = channel or self.out

    def _fail(self, channel: Channel, cause: OSError) -> None:
        self.failure = self.failure or cause
        # What is still buffered would fail again when Python exits, and loudly.
        with suppress(OSError), open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), channel.stream.fileno())
        self.on_failure()

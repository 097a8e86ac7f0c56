"""Standard output and standard error.

Writes keep their order when both go to one pipe. No control character in the text reaches a
terminal. Writing never raises, since it happens inside running statements.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from dialogsql.insight.text import defused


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
        self.also_write: Callable[[str, bool], None] | None = None  # True for standard error
        self.is_muted = False
        self._unflushed: Channel | None = None

    def write(self, channel: Channel, text: str) -> None:
        self.write_styled(channel, defused(text) if channel.is_terminal else text)

    def write_styled(self, channel: Channel, text: str, *, may_page: bool = False) -> None:
        """For text whose only control characters are our own colours."""
        if self.also_write is not None:
            self.also_write(text, channel is self.err)
        self.show(channel, text, may_page=may_page)

    def show(self, channel: Channel, text: str, *, may_page: bool = False) -> None:
        """For what is no part of a run's output, such as the text of the next step."""
        if self.is_muted:
            return
        if channel.is_terminal:
            self.to_terminal(channel, text, may_page)
        else:
            self.write_now(channel, text)

    @contextmanager
    def as_one_page(self) -> Iterator[None]:
        """What is written to a terminal meanwhile goes to the pager together, if it is tall."""
        parts: list[str] = []
        to_terminal, self.to_terminal = self.to_terminal, lambda _, text, __: parts.append(text)
        try:
            yield
        finally:
            self.to_terminal = to_terminal
            if parts:
                to_terminal(self.out if self.out.is_terminal else self.err, "".join(parts), True)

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

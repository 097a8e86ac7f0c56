"""Shows a file's lines a few at a time, numbered and highlighted, each line once."""

import re
import shutil
from functools import cached_property

from dialogsql.repl.display.console import Console
from dialogsql.repl.display.text import defused
from dialogsql.repl.script.splitter import lines_of

_NARROWEST = 20  # columns


class Listing:
    def __init__(self, text: str, console: Console) -> None:
        self._lines = [defused(line) for line in lines_of(text)]
        self._console = console
        self._shown = 0

    def has_shown(self, line: int) -> bool:
        return min(line, len(self._lines)) <= self._shown

    def matches_from(self, line: int, pattern: re.Pattern[str]) -> bool:
        return pattern.match("\n".join(self._lines[line - 1 :])) is not None

    def skip_through(self, line: int) -> None:
        self._shown = max(self._shown, line)

    def show_rest(self) -> None:
        self.show_through(len(self._lines))

    def show_through(self, line: int) -> None:
        # A GO belongs with the statement that it ends, and not with the next one's comment.
        if line < len(self._lines) and self._lines[line].strip().upper() == "GO":
            line += 1
        numbers = range(self._shown + 1, min(line, len(self._lines)) + 1)
        written = [number for number in numbers if self._lines[number - 1].strip()]
        if written:
            lines = self._coloured if self._console.out.has_colour else self._lines
            digits = len(str(len(self._lines)))
            rows = [
                f"{number if index == 0 else '':>{digits}} │ {part}".rstrip() + "\n"
                for number in range(written[0], written[-1] + 1)
                for index, part in enumerate(self._folded(lines[number - 1], digits + len(" │ ")))
            ]
            self._console.write_styled(self._console.out, "\n" + "".join(rows))
        self.skip_through(line)

    def _folded(self, line: str, margin: int) -> list[str]:
        """A terminal would break a long line in mid-word, and run it into the margin."""
        channel = self._console.out
        if not channel.is_terminal:
            return [line]
        import rich.console
        import rich.text

        folder = rich.console.Console(
            width=max(shutil.get_terminal_size().columns - margin, _NARROWEST),
            height=25,
            force_terminal=channel.has_colour,
            color_system="standard" if channel.has_colour else None,
        )
        with folder.capture() as folded:
            folder.print(rich.text.Text.from_ansi(line))
        return folded.get().removesuffix("\n").split("\n")

    @cached_property
    def _coloured(self) -> list[str]:
        from prompt_toolkit.formatted_text.utils import split_lines

        from dialogsql.repl.prompt.highlighting import fragments

        lines = split_lines(fragments("\n".join(self._lines)))
        return ["".join(_painted(style, text) for style, text, *_ in line) for line in lines]


# As at the prompt, but for comments: here they are what the audience reads.
_COLOURS = {
    "class:sql.keyword": "1;34",
    "class:sql.string": "32",
    "class:sql.number": "35",
    "class:sql.variable": "36",
    "class:sql.comment": "3",
    "class:sql.command": "1;35",
}


def _painted(style: str, text: str) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if style in _COLOURS and text else text

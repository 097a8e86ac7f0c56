"""Shows a file's lines a few at a time, numbered and highlighted, each line once."""

import re
from functools import cached_property

from dialogsql.repl.display.console import Console
from dialogsql.repl.display.text import defused
from dialogsql.repl.script.splitter import lines_of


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
                f"{number:>{digits}} │ {lines[number - 1]}".rstrip() + "\n"
                for number in range(written[0], written[-1] + 1)
            ]
            self._console.write_styled(self._console.out, "\n" + "".join(rows))
        self.skip_through(line)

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

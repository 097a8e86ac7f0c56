"""Shows a file's lines a few at a time, numbered and highlighted."""

import shutil
from functools import cached_property

from dialogsql.insight.highlighting import pieces
from dialogsql.insight.text import defused, printable
from dialogsql.script.display.console import Console
from dialogsql.script.splitter import lines_of

_NARROWEST = 20  # columns


class Listing:
    def __init__(self, text: str, console: Console) -> None:
        self._lines = [defused(line) for line in lines_of(text)]
        self._console = console
        self.claimed = 0  # the lines up to this one belong to some step

    def is_claimed(self, line: int) -> bool:
        return min(line, len(self._lines)) <= self.claimed

    def claim_through(self, line: int) -> range:
        """The lines of the next step, which may be shown after those of later ones."""
        # A GO belongs with the statement that it ends, and not with the next one's comment.
        if line < len(self._lines) and self._lines[line].strip().upper() == "GO":
            line += 1
        numbers = range(self.claimed + 1, min(line, len(self._lines)) + 1)
        self.claimed = max(self.claimed, line)
        return numbers

    def show_rest(self) -> None:
        self.show(self.claim_through(len(self._lines)))

    def show(self, numbers: range, heading: str | None = None) -> None:
        written = [
            number for number in numbers if "".join(self._lines[number - 1 : number]).strip()
        ]
        if written:
            lines = self._coloured if self._console.out.has_colour else self._lines
            digits = len(str(len(self._lines)))
            rows = [
                f"{number if index == 0 else '':>{digits}} │ {part}".rstrip() + "\n"
                for number in range(written[0], written[-1] + 1)
                for index, part in enumerate(self._folded(lines[number - 1], digits + len(" │ ")))
            ]
        else:
            rows = []
        if heading is not None:
            heading = printable(heading)
            rows.insert(
                0, f"\x1b[2m{heading}\x1b[0m\n" if self._console.out.has_colour else f"{heading}\n"
            )
        if rows:
            self._console.show(self._console.out, "\n" + "".join(rows))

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
        found = pieces("\n".join(self._lines))
        painted = (
            "\n".join(_painted(kind, part) for part in text.split("\n")) for kind, text in found
        )
        return "".join(painted).split("\n")


# As at the prompt, but for comments: here they are what the audience reads.
_COLOURS = {
    "keyword": "1;34",
    "string": "32",
    "number": "35",
    "variable": "36",
    "comment": "3",
    "command": "1;35",
}


def _painted(style: str, text: str) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if style in _COLOURS and text else text

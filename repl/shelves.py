"""A folder of NUMBER-NAME.sql files, such as the lessons. Each one's first line is its title."""

import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from dialogsql.engine.suggestions import nearest
from dialogsql.insight.text import wrapped
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import ShellError


class Item(NamedTuple):
    number: int
    name: str
    path: Path

    @property
    def title(self) -> str:
        return self.path.read_text("utf-8").partition("\n")[0].removeprefix("--").strip()


class Shelf(NamedTuple):
    noun: str  # also the name of the flag that lists them
    folder: Path

    def items(self) -> list[Item]:
        parts = ((path.stem.partition("-"), path) for path in self.folder.glob("[0-9]*-*.sql"))
        return sorted(Item(int(number), name, path) for (number, _, name), path in parts)

    def find(self, wanted: str) -> Item:
        """By its number, its name, its file's name, or a part of its name that no other has."""
        items = self.items()
        key = wanted.lower().removesuffix(".sql").replace("_", "-").replace(" ", "-")
        for item in items:
            if key.lstrip("0") == str(item.number) or key in (item.name, item.path.stem):
                return item
        partial = [item for item in items if key in item.name]
        if len(partial) == 1:
            return partial[0]
        if partial:
            choices = " or ".join(each.name for each in partial)
            raise ShellError(f'several {self.noun}s match "{wanted}"', f"Did you mean {choices}?")
        match = nearest(key, [each.name for each in items])
        guess = f"Did you mean {match}? " if match else ""
        hint = f"{guess}dialogsql --{self.noun} lists them."
        raise ShellError(f'there is no {self.noun} "{wanted}"', hint)

    def show(self, printer: Printer) -> None:
        items = self.items()
        longest = max(len(item.name) for item in items)
        is_terminal = printer.console.out.is_terminal
        columns = shutil.get_terminal_size().columns if is_terminal else sys.maxsize
        for item in items:
            label = f"{item.number:>2}  {item.name:<{longest}}  "
            title = wrapped([item.title], max(columns - len(label), len(label)))
            printer.say(label + f"\n{' ' * len(label)}".join(title))
        printer.say(f"\nTake one with: dialogsql --{self.noun} NAME (or its number)")

"""The lessons: commented scripts that --lesson steps through."""

from pathlib import Path

from dialogsql.repl.shelves import Shelf

LESSONS = Shelf("lesson", Path(__file__).parent)

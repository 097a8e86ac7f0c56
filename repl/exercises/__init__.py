"""Exercises: commented scripts with a task, a place for the answer, and checks.

`format` reads one, `marking` runs an answer inside it, `marker` keeps that in a process of its own,
`reports` writes the marks out, and `command` is --exercise.
"""

from pathlib import Path

from dialogsql.repl.shelves import Shelf

EXERCISES = Shelf("exercise", Path(__file__).parent)

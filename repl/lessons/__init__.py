"""The lessons: every NUMBER-NAME.sql in this folder. Its first line is a comment, the title."""

from pathlib import Path
from typing import NamedTuple

from dialogsql.engine.suggestions import nearest
from dialogsql.repl.signals import ShellError


class Lesson(NamedTuple):
    number: int
    name: str
    path: Path

    @property
    def title(self) -> str:
        return self.path.read_text("utf-8").partition("\n")[0].removeprefix("--").strip()


def all_lessons() -> list[Lesson]:
    lessons = []
    for path in Path(__file__).parent.glob("[0-9]*-*.sql"):
        number, _, name = path.stem.partition("-")
        lessons.append(Lesson(int(number), name, path))
    return sorted(lessons)


def find_lesson(wanted: str) -> Lesson:
    """By its number, its name, its file's name, or a part of its name that no other has."""
    lessons = all_lessons()
    key = wanted.lower().removesuffix(".sql").replace("_", "-").replace(" ", "-")
    for lesson in lessons:
        if key.lstrip("0") == str(lesson.number) or key in (lesson.name, lesson.path.stem):
            return lesson
    partial = [lesson for lesson in lessons if key in lesson.name]
    if len(partial) == 1:
        return partial[0]
    match = " or ".join(each.name for each in partial) or nearest(
        key, [each.name for each in lessons]
    )
    guess = f"Did you mean {match}? " if match else ""
    raise ShellError(f'there is no lesson "{wanted}"', f"{guess}dialogsql --lesson lists them.")

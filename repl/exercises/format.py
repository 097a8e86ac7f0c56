"""The format of an exercise, version 1. It is a script that runs as it stands.

    --> exercise: reply         its name; `exercise 1: reply` also gives the format's version
    --> explore: crash, slow    optional: try every order, with these faults or with none
    --> answer                  the lines from here...
    --> end of answer           ...to here are the student's

Only the answers are taken from a student's file, so a change to anything else there has no effect.
"""

import re
from typing import NamedTuple

from dialogsql.explorer.search import FAULTS
from dialogsql.script.errors import ShellError
from dialogsql.script.splitter import lines_of

VERSION = 1
_MARKER = re.compile(
    r"\s*-->\s*(?P<word>exercise|explore|answer|end of answer)(?:\s+(?P<version>\d+))?"
    r"\s*(?::(?P<value>.*))?",
    re.IGNORECASE,
)


class Part(NamedTuple):
    text: str
    first_line: int

    @property
    def in_place(self) -> str:
        """With the lines before it blank, so that errors name its lines as the file has them."""
        return "\n" * (self.first_line - 1) + self.text


class Exercise(NamedTuple):
    name: str | None
    file: str
    faults: tuple[str, ...] | None  # None unless every order must pass
    given: list[Part]  # before each answer, and after the last
    answers: list[Part]


def read_exercise(text: str, file: str) -> Exercise:
    name = faults = None
    parts: list[Part] = []
    lines: list[str] = []
    first_line = 1
    for number, line in enumerate(lines_of(text), 1):
        marker = _MARKER.fullmatch(line)
        word = marker["word"].lower() if marker else None
        is_in_answer = len(parts) % 2 == 1
        if word in ("answer", "end of answer"):
            if is_in_answer == (word == "answer"):
                missing = "end of answer" if is_in_answer else "answer"
                raise ShellError(f'{file}:{number}: the line "--> {missing}" is missing above here')
            parts.append(Part("\n".join(lines), first_line))
            lines, first_line = [], number + 1
            continue
        lines.append(line)
        if marker is None or is_in_answer:
            if not is_in_answer and line.lstrip().startswith("-->"):
                hint = "The markers are exercise, explore, answer and end of answer."
                raise ShellError(f"{file}:{number}: this is no marker of an exercise", hint)
        elif word == "explore":
            faults = _faults_in(marker["value"] or "", f"{file}:{number}")
        elif int(marker["version"] or VERSION) > VERSION:
            raise ShellError(f"{file}:{number}: this exercise needs a newer dialogsql")
        else:
            name = (marker["value"] or "").strip()
    if len(parts) % 2:
        raise ShellError(f'{file}:{first_line - 1}: this answer has no line "--> end of answer"')
    parts.append(Part("\n".join(lines), first_line))
    return Exercise(name, file, faults, parts[::2], parts[1::2])


def answers_in(text: str, file: str, exercise: Exercise) -> list[Part]:
    """A file with no markers is all answer."""
    if not any(map(_MARKER.fullmatch, lines_of(text))):
        answers = [Part(text, 1)]
    else:
        handed_in = read_exercise(text, file)
        answers = handed_in.answers
        if handed_in.name and exercise.name and handed_in.name != exercise.name:
            raise ShellError(f'this is the exercise "{handed_in.name}", not "{exercise.name}"')
    if len(answers) != len(exercise.answers):
        wanted = len(exercise.answers)
        message = (
            f'this has {len(answers)} places marked "--> answer", and the exercise has {wanted}'
        )
        raise ShellError(message)
    return answers


def _faults_in(text: str, place: str) -> tuple[str, ...]:
    faults = tuple(text.lower().replace(",", " ").split())
    for fault in set(faults).difference(FAULTS):
        raise ShellError(f'{place}: there is no fault "{fault}": write crash, slow or both')
    return faults

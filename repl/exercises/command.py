"""--exercise: lists ours, copies one out, or marks answers."""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

from dialogsql.insight.text import printable
from dialogsql.repl.arguments import config_of
from dialogsql.repl.exercises import EXERCISES, reports
from dialogsql.repl.exercises.format import Exercise, answers_in, read_exercise
from dialogsql.repl.exercises.marker import Marker
from dialogsql.repl.exercises.marking import Mark
from dialogsql.repl.shelves import Item
from dialogsql.script.diagram_files import write_file
from dialogsql.script.display.listing import show_listing
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import ShellError
from dialogsql.script.files import file_error, read_script

_NOT_ALL_PASS = 3


def run(arguments: argparse.Namespace, printer: Printer) -> int:
    wanted, places = arguments.exercise, [each.text for each in arguments.scripts]
    if not wanted:
        EXERCISES.show(printer)
        return 0
    if os.path.isdir(wanted) and all(each.name != wanted for each in EXERCISES.items()):
        hint = f"Name the exercise first: dialogsql --exercise NAME {wanted}"
        raise ShellError(f"{wanted} is a folder, and not an exercise", hint)
    if os.path.isfile(wanted) or os.path.dirname(wanted):
        exercise = read_exercise(read_script(wanted, arguments.encoding), wanted)
        ours = [each for each in EXERCISES.items() if each.name == exercise.name]
        if ours and not places:  # a student's copy is marked against the original
            exercise = _our_exercise(ours[0])
        elif places:
            _check_it_is_no_answer(exercise, places, is_ours=bool(ours))
            printer.remark(f"NOTICE:  marking with the checks in {printable(wanted)}\n")
        _check_exercise(exercise)
        places = places or [wanted]
    else:
        item = EXERCISES.find(wanted)
        exercise = _our_exercise(item)
        if not places and not arguments.solution:
            _copy_out(item.path, f"{item.name}.sql", printer)
            return 0
    if arguments.solution:
        printer.say(_solution_of(exercise))
        return 0
    _check_report(arguments.report)
    marks = _mark_all(exercise, places, arguments, printer)
    _show(marks, exercise, len(places) == 1 and not os.path.isdir(places[0]), printer)
    if arguments.report is not None:
        _write_report(marks, exercise, arguments.report)
    return _NOT_ALL_PASS if any(each.problems for each in marks.values()) else 0


def _our_exercise(item: Item) -> Exercise:
    return read_exercise(item.path.read_text("utf-8"), str(item.path))


def _check_exercise(exercise: Exercise) -> None:
    file = exercise.file
    if not exercise.answers:
        hint = 'An exercise has the lines "--> answer" and "--> end of answer".'
        raise ShellError(f"{file} is no exercise: it has no place for an answer", hint)
    if not exercise.given[-1].text.strip():
        raise ShellError(f"{file} has no checks after its answer, so any answer would pass")


def _check_it_is_no_answer(exercise: Exercise, places: list[str], *, is_ours: bool) -> None:
    """`--exercise answers/*.sql` would mark a class with the checks of its first student."""
    folder = Path(exercise.file).resolve().parent
    neighbours = [each for each in map(Path, places) if each.resolve().parent == folder]
    neighbours = [each for each in neighbours if each.is_file()]
    if len(neighbours) > (0 if is_ours else 1):
        named = exercise.name if is_ours else "EXERCISE.sql"
        raise ShellError(
            f"{exercise.file} is among the answers, so its checks may have been changed",
            f"Name the exercise and then the answers' folder: dialogsql --exercise {named} FOLDER",
        )


def _copy_out(original: Path, name: str, printer: Printer) -> None:
    marking = f"dialogsql --exercise {name}"
    try:
        with open(name, "x", encoding="utf-8") as copy:
            copy.write(original.read_text("utf-8"))
    except FileExistsError:
        hint = f"To mark it: {marking}. For a fresh copy, rename it first."
        raise ShellError(f"{name} is there already, and was left as it is", hint) from None
    except OSError as cause:
        raise file_error(name, cause) from None
    printer.say(f"Wrote {name}. Open it, read the task, and write your answer in its place.")
    printer.say(f"  To try it:   dialogsql {name}   (add --trace to see every event)")
    printer.say(f"  To mark it:  {marking}")


def _solution_of(exercise: Exercise) -> str:
    original = Path(exercise.file)
    if original.parent != EXERCISES.folder:
        raise ShellError("only our own exercises come with a solution")
    return (original.parent / "solutions" / original.name).read_text("utf-8").rstrip()


def _mark_all(
    exercise: Exercise, places: list[str], arguments: argparse.Namespace, printer: Printer
) -> dict[str, Mark]:
    marks = {}
    with closing(Marker(exercise, config_of(arguments))) as marker:
        for file in [each for place in places for each in _files_in(place, exercise, printer)]:
            name = os.path.relpath(file, places[0]) if places != [file] else file
            try:
                answers = answers_in(read_script(file, arguments.encoding), file, exercise)
            except ShellError as error:
                found = Mark([f"{error.message}."], [error.hint] if error.hint else [])
            else:
                found = marker.mark(answers)
            marks[name if len(places) == 1 else file] = found
    return marks


def _files_in(place: str, exercise: Exercise, printer: Printer) -> Iterator[str]:
    if not os.path.exists(place):
        raise ShellError(f"{place}: there is no such file or folder")
    if not os.path.isdir(place):
        yield place
        return
    found = sorted(each for each in Path(place).rglob("*") if each.is_file())
    scripts = [each for each in found if each.suffix.lower() == ".sql"]
    if not scripts:
        raise ShellError(f"{place}: there is no .sql file in this folder")
    for other in sorted(set(found).difference(scripts)):
        if not any(part.startswith(".") for part in other.relative_to(place).parts):
            printer.remark(f"NOTICE:  {printable(str(other))} is not marked: it is no .sql file\n")
    yield from (str(each) for each in scripts if not each.samefile(exercise.file))


def _show(marks: Mapping[str, Mark], exercise: Exercise, is_one: bool, printer: Printer) -> None:
    if printer.options.format == "csv":
        printer.console.write(printer.console.results, reports.as_csv(marks))
    elif is_one and printer.options.format != "json":
        ((name, found),) = marks.items()
        printer.say("\n".join(map(printable, _verdict(name, found, exercise))))
    else:
        passed = sum(not each.problems for each in marks.values())
        title, notes = f"Marks for {_name_of(exercise)}", [f"({passed} of {len(marks)} pass)"]
        show_listing(printer, title, ", ".join(reports.HEADINGS), reports.rows_of(marks), notes)


def _verdict(name: str, found: Mark, exercise: Exercise) -> list[str]:
    if not found.problems:
        scope = "" if exercise.faults is None else ", in every order"
        crashes = " and with every crash" if "crash" in (exercise.faults or ()) else ""
        return [f"{name} passes every check{scope}{crashes}."]
    lines = [f"{name} does not pass yet.", *(f"- {each}" for each in found.problems)]
    if found.order:
        lines += ["", "This order goes wrong:", "", *found.order, ""]
    return lines + [f"Hint: {each}" for each in found.advice]


def _name_of(exercise: Exercise) -> str:
    return exercise.name or Path(exercise.file).stem


def _check_report(file: str | None) -> None:
    if file is None:
        return
    if not file.lower().endswith((".csv", ".xml")):
        hint = "End the name with .csv, or with .xml for JUnit."
        raise ShellError(f'"{file}" does not say which format the marks should have', hint)
    if not os.path.isdir(folder := Path(file).parent):
        raise ShellError(f'{file}: there is no folder "{folder}"')


def _write_report(marks: Mapping[str, Mark], exercise: Exercise, file: str) -> None:
    if file.lower().endswith(".csv"):
        write_file(file, "\ufeff" + reports.as_csv(marks))  # by which Excel knows it for UTF-8
    else:
        write_file(file, reports.as_junit(marks, _name_of(exercise)))

"""Marks as a spreadsheet, and as JUnit XML. A student's text stays text in both."""

import csv
import io
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dialogsql.insight.text import printable
from dialogsql.repl.exercises.marking import Mark

HEADINGS = ("Answer", "Result", "What is wrong")
_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # also in their wide forms


def rows_of(marks: Mapping[str, Mark]) -> list[tuple[str, str, str]]:
    return [
        (printable(name), "fail" if each.problems else "pass", printable(" ".join(each.problems)))
        for name, each in marks.items()
    ]


def as_csv(marks: Mapping[str, Mark]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows([HEADINGS, *(map(_inert, row) for row in rows_of(marks))])
    return text.getvalue()


def _inert(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_STARTS_A_FORMULA) else cell


def as_junit(marks: Mapping[str, Mark], exercise: str) -> str:
    failures = sum(bool(each.problems) for each in marks.values())
    counts = {"tests": str(len(marks)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", counts, name=printable(exercise))
    for name, each in marks.items():
        case = SubElement(suite, "testcase", classname=printable(exercise), name=printable(name))
        if each.problems:
            failure = SubElement(case, "failure", message=printable(" ".join(each.problems)))
            failure.text = "\n".join(map(printable, [*each.problems, *each.order, *each.advice]))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'

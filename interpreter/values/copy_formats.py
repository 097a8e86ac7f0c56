"""Rows as CSV and as PostgreSQL's text format.

Python's csv module cannot tell "" from an empty field, and here one is a string and the other NULL.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

Field = str | None

_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_WRITTEN = {control: f"\\{letter}" for letter, control in _CONTROLS.items()} | {"\\": "\\\\"}
_TEXT_ESCAPE = re.compile(r"(?s)((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")


class Format(NamedTuple):
    is_csv: bool
    has_header: bool
    delimiter: str
    null: str
    quote: str
    escape: str
    encoding: str | None


def format_of(given: Mapping[str, str], *, has_header: bool, encoding: str | None = None) -> Format:
    """From options by their upper-case names. A bad one is a ValueError."""
    is_csv = given.get("FORMAT", "text").lower() == "csv"
    if not is_csv and ("QUOTE" in given or "ESCAPE" in given):
        raise ValueError("QUOTE and ESCAPE need CSV")
    quote = given.get("QUOTE", '"')
    chosen = Format(
        is_csv,
        has_header,
        delimiter=given.get("DELIMITER", "," if is_csv else "\t"),
        null=given.get("NULL", "" if is_csv else "\\N"),
        quote=quote,
        escape=given.get("ESCAPE", quote),
        encoding=encoding,
    )
    if any(len(each) != 1 for each in (chosen.delimiter, quote, chosen.escape)):
        raise ValueError("DELIMITER, QUOTE and ESCAPE must each be one character")
    is_taken = chosen.delimiter == quote if is_csv else re.match(r"[\\.a-z0-9]", chosen.delimiter)
    if is_taken or chosen.delimiter in chosen.null:
        raise ValueError(f'the delimiter cannot be "{chosen.delimiter}" here')
    return chosen


class Record(NamedTuple):
    offset: int  # of its start in the text
    fields: list[Field]


class UnreadableError(Exception):
    def __init__(self, offset: int, problem: str) -> None:
        self.offset = offset
        self.problem = problem


def read_records(text: str, form: Format) -> Iterator[Record]:
    delimiter, quote, escape = map(re.escape, (form.delimiter, form.quote, form.escape))
    escaped = f"{escape}([{quote}{escape}])"
    quoted = re.compile(f"{quote}((?:{escaped}|[^{quote}])*+){quote}")
    special, part = (quote, quoted.pattern) if form.is_csv else (r"\\", r"\\.")
    field = re.compile(
        rf"(?s)(?P<raw>(?:[^{delimiter}{special}\r\n]++|{part})*+)"
        rf"(?:(?P<more>{delimiter})|\r\n?|\n|\Z)"
    )

    def value_of(raw: str) -> Field:
        if raw == form.null:
            return None
        if form.is_csv:
            return quoted.sub(lambda found: re.sub(escaped, r"\1", found[1]), raw)
        return _TEXT_ESCAPE.sub(_unescape, raw)

    position = 0
    while position < len(text):
        record, goes_on = Record(position, []), True
        while goes_on:
            found = field.match(text, position)
            if found is None:
                problem = (
                    "a quoted field is not closed" if form.is_csv else "it ends in a backslash"
                )
                raise UnreadableError(position, problem)
            try:
                record.fields.append(value_of(found["raw"]))
            except ValueError:
                raise UnreadableError(position, "its escaped bytes are not UTF-8") from None
            position, goes_on = found.end(), found["more"] is not None
        yield record


def _unescape(found: re.Match[str]) -> str:
    if found[1] is None:
        return _CONTROLS.get(found[2], found[2])
    codes = found[1].split("\\")[1:]
    return bytes(int(each[1:], 16) if each[0] == "x" else int(each, 8) for each in codes).decode()


def write_record(fields: Sequence[Field], form: Format) -> str:
    write = _csv_field if form.is_csv else _text_field
    written = (form.null if each is None else write(each, form) for each in fields)
    return form.delimiter.join(written) + "\n"


def _csv_field(text: str, form: Format) -> str:
    specials = (form.delimiter, form.quote, "\n", "\r")
    if text not in (form.null, "\\.") and not any(each in text for each in specials):
        return text
    escaped = (form.escape * (each in (form.quote, form.escape)) + each for each in text)
    return form.quote + "".join(escaped) + form.quote


def _text_field(text: str, form: Format) -> str:
    return text.translate(str.maketrans({form.delimiter: "\\" + form.delimiter} | _WRITTEN))

"""Functions that fill in a template: FORMATMESSAGE, and both servers' FORMAT.

The first argument tells the two apart: PostgreSQL's is the template, a string, and SQL Server's
FORMAT refuses strings.
"""

import re
from decimal import Decimal

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.interpreter.catalog.postgres_names import quote_ident
from dialogsql.interpreter.compiler.functions import ANY, SCALARS, call_with_nulls, scalar
from dialogsql.interpreter.values import dotnet_formats
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import as_string, as_text
from dialogsql.interpreter.values.datetimes import as_datetime
from dialogsql.interpreter.values.display import postgres_displayer
from dialogsql.interpreter.values.failures import (
    bounded,
    check_length,
    excerpt,
    invalid_argument,
    type_error,
    wrong_argument_type,
)
from dialogsql.interpreter.values.printf import LONGEST_MESSAGE, format_message
from dialogsql.interpreter.values.types import TEXT, Family, Value, nvarchar

# to_char's fields as .NET's. Numbers may run together, so the longer come first.
_TO_CHAR_NUMBERS = {
    "YYYY": "yyyy",
    "YY": "yy",
    "MM": "MM",
    "DD": "dd",
    "HH24": "HH",
    "HH12": "hh",
    "HH": "hh",
    "MI": "mm",
    "SS": "ss",
    "MS": "fff",
    "US": "ffffff",
}
_TO_CHAR_FIELDS = {"Mon": "MMM", "Dy": "ddd", "AM": "tt", "PM": "tt"}


@scalar(
    "FORMATMESSAGE",
    ANY,
    returns=nvarchar(LONGEST_MESSAGE),
    help="A message with its %s and %d filled in, as RAISERROR does it.",
    takes_nulls=True,
)
def formatmessage(template: Value, *arguments: Value) -> str | None:
    if template is not None and not isinstance(template, str):
        raise unsupported("FORMATMESSAGE with a message number", "Pass the message's text.")
    return None if template is None else format_message(template, arguments)


@SCALARS.define(
    "FORMAT",
    help="A number or date in a .NET format; or, after a template, values for its %s, %I and %L.",
)
def format_(rules: Rules, value: Compiled, *arguments: Compiled) -> Compiled:
    if value.type.family in (Family.STRING, Family.NULL):
        shown = [apply(postgres_displayer(each.type), TEXT, each) for each in arguments]
        return call_with_nulls(_fill_template, TEXT, value, *shown)
    if not (value.type.is_number or value.type.is_temporal):
        raise wrong_argument_type("FORMAT", value.type)
    if not 1 <= len(arguments) <= 2:
        raise type_error(174, "FORMAT takes a value, a format and perhaps a culture")
    pattern, culture, *_ = (as_string(each, rules) for each in (*arguments, literal("en-US")))
    return apply(_dotnet_format, nvarchar(4000), value, pattern, culture)


def _dotnet_format(value: Value, pattern: str, culture: str) -> str | None:
    if culture.lower() not in ("en-us", "en", "iv"):
        raise unsupported(f"FORMAT in the culture {excerpt(culture)}", "Spell out the format.")
    if isinstance(value, int | float | Decimal):
        return dotnet_formats.format_number(value, pattern[:4000])
    return dotnet_formats.format_moment(value, pattern[:4000])


@SCALARS.define("to_char", help="A date or time in a pattern such as 'YYYY-MM-DD HH24:MI:SS'.")
def to_char(rules: Rules, moment: Compiled, pattern: Compiled) -> Compiled:
    if not moment.type.is_temporal:
        raise unsupported(f"to_char of a value of type {moment.type.name}", "Use FORMAT.")

    def written(value: Value, template: str) -> str:
        def field(match: re.Match[str]) -> str:
            if match[1] is not None:
                return match[1]
            if match[0] not in _TO_CHAR_FIELDS and match[0].upper() not in _TO_CHAR_NUMBERS:
                raise unsupported(f"the to_char pattern {excerpt(match[0])}")
            dotnet = _TO_CHAR_FIELDS.get(match[0]) or _TO_CHAR_NUMBERS[match[0].upper()]
            return dotnet_formats.format_moment(as_datetime(value), dotnet) or ""

        known = "|".join(_TO_CHAR_NUMBERS)
        return bounded(re.sub(rf'"([^"]*)"|(?i:{known})|[A-Za-z]+', field, template))

    return apply(written, TEXT, moment, as_text(pattern, rules))


def _fill_template(template: str | None, *arguments: str | None) -> str | None:
    position = length = 0

    def substitute(match: re.Match[str]) -> str:
        nonlocal position, length
        if match[0] == "%%":
            return "%"
        chosen, to_left, width, kind = match.groups()
        if kind not in ("s", "I", "L"):
            message = f'unrecognized format() type specifier "{kind}"'
            raise invalid_argument(UNNUMBERED, message, 'For a single "%" use "%%".')
        position = int(chosen) if chosen else position + 1
        if not 1 <= position <= len(arguments):
            raise invalid_argument(UNNUMBERED, "too few arguments for format()")
        text = _spelled(kind, arguments[position - 1])
        length += max(len(text), int(width or 0))
        check_length(length)
        return text.ljust(int(width or 0)) if to_left else text.rjust(int(width or 0))

    if template is None:
        return None
    return re.sub(r"(?s)%%|%(?:([0-9]{1,9})\$)?(-?)([0-9]{0,9})(.?)", substitute, template)


def _spelled(kind: str, text: str | None) -> str:
    if kind == "s":
        return text or ""
    if kind == "L":
        return "NULL" if text is None else _literal(text)
    if text is None:
        raise invalid_argument(UNNUMBERED, "null values cannot be formatted as an SQL identifier")
    return quote_ident(text)


def _literal(text: str) -> str:
    quoted = bounded("'" + text.replace("'", "''").replace("\\", "\\\\") + "'")
    return "E" + quoted if "\\" in text else quoted


@SCALARS.define("quote_literal", help="A value as a string literal.")
def quote_literal(rules: Rules, value: Compiled) -> Compiled:
    return apply(_literal, TEXT, as_text(value, rules))


scalar("quote_ident", TEXT, returns=TEXT, help="A name, in double quotes if it needs them.")(
    quote_ident
)

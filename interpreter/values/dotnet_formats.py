"""The .NET format strings that FORMAT takes, in the en-US culture.

A format that .NET would refuse gives None, which FORMAT returns as NULL.
"""

import re
from datetime import date, datetime, time
from decimal import Decimal

from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.date_reading import MONTHS, WEEKDAYS
from dialogsql.interpreter.values.date_writing import offset_text
from dialogsql.interpreter.values.datetimes import as_datetime, ten_millionths
from dialogsql.interpreter.values.numbers import EXACT

_QUOTED = r"""\\.|'[^']*'|"[^"]*\""""
_STANDARD_DATES = {
    "d": "M/d/yyyy",
    "D": "dddd, MMMM d, yyyy",
    "f": "dddd, MMMM d, yyyy h:mm tt",
    "F": "dddd, MMMM d, yyyy h:mm:ss tt",
    "g": "M/d/yyyy h:mm tt",
    "G": "M/d/yyyy h:mm:ss tt",
    "s": "yyyy-MM-ddTHH:mm:ss",
    "t": "h:mm tt",
    "T": "h:mm:ss tt",
    "u": "yyyy-MM-dd HH:mm:ssZ",
    **dict.fromkeys("mM", "MMMM d"),
    **dict.fromkeys("oO", "yyyy-MM-ddTHH:mm:ss.fffffffK"),
    **dict.fromkeys("rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
    **dict.fromkeys("yY", "MMMM yyyy"),
}


def _unquoted(token: str) -> str:
    if len(token) == 1:
        return token
    return token[1] if token[0] == "\\" else token[1:-1]


def format_moment(value: date | time, pattern: str) -> str | None:
    if isinstance(value, time) and re.search("[:. ]", re.sub(_QUOTED, "", pattern)):
        return None  # a time is a TimeSpan, whose separators must be escaped
    if len(pattern) <= 1:
        if (pattern or "G") not in _STANDARD_DATES:
            return None
        pattern = _STANDARD_DATES[pattern or "G"]
    moment = as_datetime(value)

    def substitute(match: re.Match[str]) -> str:
        if not match[1]:
            return "" if match[0] == "%" else _unquoted(match[0])
        letter = "H" if isinstance(value, time) and match[1] == "h" else match[1]
        return _date_field(moment, letter, len(match[0]))

    return re.sub(rf"{_QUOTED}|%|([yMdHhmsfFtzK])\1*", substitute, pattern)


def _date_field(moment: datetime, letter: str, width: int) -> str:
    if letter in "Md" and width > 2:
        name = MONTHS[moment.month - 1] if letter == "M" else WEEKDAYS[moment.weekday()]
        return name[:3] if width == 3 else name
    match letter:
        case "y":
            return str(moment.year % 100 if width <= 2 else moment.year).zfill(width)
        case "f" | "F":
            digits = f"{ten_millionths(moment):07}"[:width]
            return digits if letter == "f" else digits.rstrip("0")
        case "t":
            return ("AM" if moment.hour < 12 else "PM")[:width]
        case "z":
            return offset_text(moment)[: 6 if width > 2 else 3]
        case "K":
            return offset_text(moment) if moment.tzinfo else ""
    fields = {
        "M": moment.month,
        "d": moment.day,
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
    }
    return str(fields[letter]).zfill(min(width, 2))


def format_number(value: int | float | Decimal, pattern: str) -> str | None:
    number = Decimal(repr(value) if isinstance(value, float) else value)
    standard = re.fullmatch(r"([A-Za-z])([0-9]{0,2})", pattern or "G")
    if standard is None:
        return _custom(number, pattern)
    letter, digits = standard[1], int(standard[2]) if standard[2] else None
    places = 2 if digits is None else digits
    match letter.upper():
        case "N":
            return format(_rounded(number, places), ",f")
        case "F":
            return format(_rounded(number, places), "f")
        case "P":
            return format(_rounded(EXACT.scaleb(number, 2), places), ",f") + "%"
        case "C":
            amount = f"${_rounded(number, places).copy_abs():,f}"
            return f"({amount})" if number < 0 else amount
        case "E":
            mantissa, _, power = f"{float(value):.{6 if digits is None else digits}e}".partition(
                "e"
            )
            return f"{mantissa}{letter}{int(power):+04}"
        case "G":
            return f"{float(value):.{digits}G}" if digits else format(number, "f")
        case "D" if isinstance(value, int):
            return "-" * (value < 0) + str(abs(value)).zfill(digits or 0)
        case "X" if isinstance(value, int):
            unsigned = value % 2 ** (32 if abs(value) <= 2**31 else 64)
            return format(unsigned, letter).zfill(digits or 0)
    return None


def _rounded(number: Decimal, places: int) -> Decimal:
    result = EXACT.quantize(number, numbers.unit(min(places, 60)))
    return result if result else result.copy_abs()


def _custom(number: Decimal, pattern: str) -> str:
    """A picture such as #,##0.00, perhaps with others for negative numbers and for zero."""
    sections: list[list[str]] = [[]]
    for token in re.findall(rf"(?s){_QUOTED}|.", pattern):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    chosen = 1 if number < 0 else 2 if number == 0 else 0
    has_own = 0 < chosen < len(sections) and bool(sections[chosen])
    tokens = sections[chosen if has_own else 0]
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = tokens[:point], tokens[point + 1 :]
    places = [token for token in after if token in ("0", "#")]
    rounded = _rounded(EXACT.scaleb(number, 2 * ("%" in tokens)), len(places))
    whole, _, fraction = format(rounded.copy_abs(), "f").partition(".")
    fraction = fraction.rstrip("0").ljust(len("".join(places).rstrip("#")), "0")
    digits = iter(fraction)
    tail = "".join(next(digits, "") if each in ("0", "#") else _unquoted(each) for each in after)
    sign = "-" if rounded < 0 and not has_own else ""
    return sign + _whole_part(whole, before) + "." * bool(fraction) + tail


def _whole_part(whole: str, tokens: list[str]) -> str:
    """Digits fill the places from the right, and the first place takes all that are left."""
    places = [index for index, token in enumerate(tokens) if token in ("0", "#")]
    required = len("".join(tokens[index] for index in places).lstrip("#"))
    digits = list(whole.lstrip("0").zfill(required))
    if "," in tokens:
        for index in range(len(digits) - 4, -1, -3):
            digits[index] += ","
    written = ["" if token == "," else _unquoted(token) for token in tokens]
    for index in reversed(places):
        written[index] = digits.pop() if digits else ""
    if places:
        written[places[0]] = "".join(digits) + written[places[0]]
    return "".join(written)

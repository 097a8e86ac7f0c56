"""A result set as plain text, in each format that a pipeline may rely on."""

from collections.abc import Callable, Sequence

from dialogsql.insight.text import counted, width
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import Column, Family, Value
from dialogsql.script.display import aligned
from dialogsql.script.display.options import PrintOptions

Rows = Sequence[Sequence[str]]


def lay_out(result: ResultSet, options: PrintOptions, screen_width: int | None = None) -> str:
    if options.format == "json":
        return _json_lines(result)
    names = [heading(column) for column in result.columns]
    displayers = [displayer(column.type) for column in result.columns]
    rows = [
        [
            options.null if value is None else display(value)
            for display, value in zip(displayers, row, strict=True)
        ]
        for row in result.rows
    ]
    if options.format == "csv":
        return _csv(names, rows, options)
    if options.format == "unaligned":
        return _unaligned(names, rows, options)
    goes_right = [column.type.is_number for column in result.columns]
    return aligned_text(names, rows, goes_right, options, screen_width)


def heading(column: Column) -> str:
    return column.name or "?column?"


def footer(row_count: int, options: PrintOptions) -> list[str]:
    if options.tuples_only:
        return []
    if options.notes is not None:
        return list(options.notes)
    return [f"({counted(row_count, 'row')})"] if options.footer else []


def aligned_text(
    names: list[str],
    rows: Rows,
    goes_right: list[bool],
    options: PrintOptions,
    screen_width: int | None,
) -> str:
    if options.expanded != "on":
        lines = aligned.table_lines(names, rows, goes_right, options)
        may_turn = options.expanded == "auto" and rows and len(names) > 1
        if not (may_turn and screen_width and max(map(width, lines)) > screen_width):
            return "\n".join([*lines, *footer(len(rows), options), ""]) + "\n"
    lines = aligned.record_lines(names, rows, options) if rows else footer(0, options)
    return "".join(line + "\n" for line in lines) + "\n"


def _unaligned(names: list[str], rows: Rows, options: PrintOptions) -> str:
    join = options.fieldsep.join
    lines = [options.title] if options.title and not options.tuples_only else []
    if options.expanded == "on":
        for row in rows:
            lines += [""] if lines else []
            lines += map(join, zip(names, row, strict=True))
    else:
        lines += [] if options.tuples_only else [join(names)]
        lines += [*map(join, rows), *footer(len(rows), options)]
    return options.recordsep.join(lines) + "\n" if lines else ""


def _csv(names: list[str], rows: Rows, options: PrintOptions) -> str:
    """Python's csv module quotes a lone empty field, and psql does not."""
    specials = (options.csv_fieldsep, '"', "\n", "\r")

    def field(text: str) -> str:
        needs_quotes = text == "\\." or any(special in text for special in specials)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    if options.expanded == "on":
        rows = [pair for row in rows for pair in zip(names, row, strict=True)]
    elif not options.tuples_only:
        rows = [names, *rows]
    return "".join(options.csv_fieldsep.join(map(field, row)) + "\n" for row in rows)


def _json_lines(result: ResultSet) -> str:
    from json import JSONEncoder

    quote = JSONEncoder(ensure_ascii=False).encode
    keys = [quote(name) for name in _distinct([heading(each) for each in result.columns])]
    encoders = [_json_encoder(column, quote) for column in result.columns]
    lines = []
    for row in result.rows:
        members = (
            f"{key}: {'null' if value is None else encode(value)}"
            for key, encode, value in zip(keys, encoders, row, strict=True)
        )
        lines.append("{" + ", ".join(members) + "}\n")
    return "".join(lines)


def _json_encoder(column: Column, quote: Callable[[object], str]) -> Callable[[Value], str]:
    display = displayer(column.type)
    match column.type.family:
        case Family.BIT | Family.BOOLEAN:
            return lambda value: quote(bool(value))
        case Family.INTEGER | Family.FLOAT:
            return quote
        case Family.DECIMAL | Family.MONEY:
            return lambda value: format(value, "f")  # every digit, which a float would not keep
        case Family.JSON:
            return lambda value: " ".join(value.replace("\r", "\n").split("\n"))
    return lambda value: quote(display(value))


def _distinct(names: list[str]) -> list[str]:
    """Number the repeats of a name, since a reader of JSON would keep only the last."""
    keys: list[str] = []
    for name in names:
        key, number = name, 1
        while key in keys or (number > 1 and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys

"""psql's aligned layouts, byte for byte: a table, and one record after another."""

from collections.abc import Sequence
from itertools import zip_longest

from dialogsql.insight.text import visible_lines, width
from dialogsql.script.display.options import PrintOptions

Cell = list[str]  # its lines


def table_lines(
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    goes_right: Sequence[bool],
    options: PrintOptions,
) -> list[str]:
    header = [visible_lines(name) for name in names]
    body = [[visible_lines(text) for text in row] for row in rows]
    widths = [_widest(column) for column in zip(header, *body, strict=True)]
    border = options.border
    rule = _rule(widths, border)
    lines = []
    if not options.tuples_only:
        if options.title:
            lines.append(" " * ((len(rule) + (border == 0) - width(options.title)) // 2))
            lines[0] += options.title
        if border == 2:
            lines.append(rule)
        lines += [*_row_lines(header, widths, "^" * len(widths), border), rule]
    alignments = "".join(">" if right else "<" for right in goes_right)
    for row in body:
        lines += _row_lines(row, widths, alignments, border)
    return [*lines, rule] if border == 2 else lines


def record_lines(
    names: Sequence[str], rows: Sequence[Sequence[str]], options: PrintOptions
) -> list[str]:
    header = [visible_lines(name) for name in names]
    body = [[visible_lines(text) for text in row] for row in rows]
    widths = [_widest(header), _widest([cell for row in body for cell in row])]
    border = options.border
    lines = [options.title] if options.title and not options.tuples_only else []
    for number, row in enumerate(body, 1):
        if not options.tuples_only:
            lines.append(_record_rule(widths, border, number))
        elif number > 1 or border == 2:
            lines.append(_record_rule(widths, border, None))
        for field in zip(header, row, strict=True):
            # At border 1, records lack the margin that tables have.
            lines += [line[border == 1 :] for line in _row_lines(field, widths, "<<", border)]
    return [*lines, _rule(widths, border)] if border == 2 else lines


def _widest(cells: Sequence[Cell]) -> int:
    return max((width(line) for cell in cells for line in cell), default=0)


def _rule(widths: Sequence[int], border: int) -> str:
    if border == 0:
        return " ".join("-" * each for each in widths)
    rule = "+".join("-" * (each + 2) for each in widths)
    return f"+{rule}+" if border == 2 else rule


def _record_rule(widths: Sequence[int], border: int, number: int | None) -> str:
    """A rule with the record's number written over its start."""
    if border == 0:
        return ("" if number is None else f"* Record {number}").ljust(sum(widths))
    label = "" if number is None else f"[ RECORD {number} ]"
    rule = "-" * widths[0] + "-+-" + "-" * widths[1]
    if border == 1:
        return f"-{label}{rule[len(label) + 1 :]}"
    return f"+-{label}{rule[len(label) :]}-+"


def _row_lines(
    cells: Sequence[Cell], widths: Sequence[int], alignments: str, border: int
) -> list[str]:
    lines = []
    margin, bar = (" ", "|") if border else ("", "")
    for index, texts in enumerate(zip_longest(*cells), 1):
        parts: list[str] = []
        for text, cell, room, alignment in zip(texts, cells, widths, alignments, strict=True):
            continues = index < len(cell)
            is_open_ended = len(parts) == len(cells) - 1 and border != 2 and alignment != "^"
            if is_open_ended and not continues and (text is None or alignment == "<"):
                parts.append(margin + (text or ""))
                continue
            mark = "+" if continues else "" if is_open_ended else " "
            parts.append(margin + _padded(text or "", room, alignment) + mark)
        lines.append(f"|{bar.join(parts)}|" if border == 2 else bar.join(parts))
    return lines


def _padded(text: str, room: int, alignment: str) -> str:
    spare = room - width(text)
    before = {"<": 0, "^": spare // 2, ">": spare}[alignment]
    return " " * before + text + " " * (spare - before)

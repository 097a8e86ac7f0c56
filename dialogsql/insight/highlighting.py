"""Cuts a script into pieces to colour, for a terminal or a page."""

import re

from dialogsql.grammar import editing

_COMMAND_LINE = re.compile(r"^[ \t]*(\\[^\s\\]*|go\b(?=[\d \t]*$)|:setvar\b|:r\b).*", re.I | re.M)


def pieces(text: str) -> list[tuple[str, str]]:
    """Each with its kind, such as keyword or comment, or with none. Together they are the text."""
    commands = [(*found.span(1), "command") for found in _COMMAND_LINE.finditer(text)]
    # A command's arguments are not SQL: an apostrophe in them must not open a string.
    sql = _COMMAND_LINE.sub(lambda found: " " * len(found[0]), text)
    tokens = [(piece.start, piece.end, str(piece.kind)) for piece in editing.tokens(sql)]
    found: list[tuple[str, str]] = []
    position = 0
    for start, end, kind in sorted(commands + tokens):
        if start >= position:
            found += [("", text[position:start]), (kind, text[start:end])]
            position = end
    return [*found, ("", text[position:])]

"""Colours the text being typed, with the tokens that the parser itself will see."""

import re
from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from dialogsql.grammar import editing

# The terminal's own colours, which its owner has chosen to suit a light or a dark background.
STYLE = Style.from_dict(
    {
        "sql.keyword": "bold ansiblue",
        "sql.string": "ansigreen",
        "sql.number": "ansimagenta",
        "sql.variable": "ansicyan",
        "sql.comment": "italic ansibrightblack",
        "sql.command": "bold ansimagenta",
        "prompt": "bold",
    }
)
_COMMAND_LINE = re.compile(r"^[ \t]*(\\[^\s\\]*|go\b(?=[\d \t]*$)|:setvar\b|:r\b).*", re.I | re.M)


def fragments(text: str) -> StyleAndTextTuples:
    commands = [(*found.span(1), "command") for found in _COMMAND_LINE.finditer(text)]
    # A command's arguments are not SQL: an apostrophe in them must not open a string.
    sql = _COMMAND_LINE.sub(lambda found: " " * len(found[0]), text)
    pieces = [(piece.start, piece.end, str(piece.kind)) for piece in editing.tokens(sql)]
    styled: StyleAndTextTuples = []
    position = 0
    for start, end, kind in sorted(commands + pieces):
        if start >= position:
            styled += [("", text[position:start]), (f"class:sql.{kind}", text[start:end])]
            position = end
    return [*styled, ("", text[position:])]


class SqlLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = list(split_lines(fragments(document.text)))
        return lambda number: lines[number] if number < len(lines) else []

"""Colours the text being typed, with the tokens that the parser itself will see."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from dialogsql.insight.highlighting import pieces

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


def fragments(text: str) -> StyleAndTextTuples:
    return [(kind and f"class:sql.{kind}", piece) for kind, piece in pieces(text)]


class SqlLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = list(split_lines(fragments(document.text)))
        return lambda number: lines[number] if number < len(lines) else []

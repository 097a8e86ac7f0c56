"""Cuts PostgreSQL's text into tokens. Like the main scanner, it never fails."""

import re
from collections.abc import Iterator

from dialogsql.grammar.scanner import UNCLOSED, WORD, Token, block_comment_end

OTHER_SYMBOL = "<other_symbol>"
COPY_DATA = "<copy_data>"

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TAG = rf"\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$"
_DIGITS = "[0-9](?:_?[0-9])*+"
# Two quoted strings with a line break between them are one.
JOINT = r"'[ \t]*(?:--[^\r\n]*+)?[\r\n](?:\s|--[^\r\n]*+)*+'"

_TOKEN = re.compile(
    rf"""[\s\ufeff]*+(?:
      (?P<word>     (?![NnEeBbXx]'|[Uu]&')[{_LETTER}][{_LETTER}0-9$]*+)
    | (?P<comment>  --[^\r\n]*|/\*)
    | (?P<number>   0[xXoObB](?:_?[0-9a-fA-F])++
                    |(?:{_DIGITS}(?:\.(?!\.)(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][+-]?[0-9]+)?)
    | (?P<symbol>   ::|:=|\.\.|[,;()\[\].:])
    | (?P<string>   (?:[Uu]&|[Nn])?'(?:[^']++|''|{JOINT})*+'|[Ee]'(?:[^'\\]++|''|\\.|{JOINT})*+'
                    |(?P<tag>{_TAG}).*?(?P=tag))
    | (?P<bit_string> [BbXx]'[^']*+')
    | (?P<parameter> \$[0-9]+)
    | (?P<variable> @@?[{_LETTER}][{_LETTER}0-9]*)
    | (?P<operator> (?:<@|(?!--|/\*|@@?[{_LETTER}])[-+*/<>=~!@\#%^&|`?])+)
    | (?P<quoted_name> "(?:[^"]++|"")*+")
    | (?P<unclosed> (?:(?:[NnEeBbXx]|[Uu]&)?'|"|{_TAG}).*)
    | (?P<stray>    .)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_END_OF_COPY_DATA = re.compile(r"^\\\.[ \t]*\r?$", re.MULTILINE)
_IN_THE_GRAMMAR = frozenset({"+", "-", "*", "/", "%", "^", "=", "<>", "<", ">", "<=", ">=", "=>"})


def scan(text: str) -> Iterator[Token]:
    end = 0
    opening, reads_data = "", False  # of the statement so far
    while (found := _TOKEN.match(text, end)) and (group := found.lastgroup):
        start, end = found.span(group)
        written = found[group]
        if group == "word":
            key = written.upper() if written.isascii() else WORD
            opening = opening or key
            reads_data |= key == "STDIN" and opening == "COPY"
            yield Token(WORD, key, written, start, end)
        elif group == "operator":
            symbol = _operator(written)
            end = start + len(symbol)
            key = "<>" if symbol == "!=" else symbol
            key = key if key in _IN_THE_GRAMMAR else OTHER_SYMBOL
            yield Token(key, key, symbol, start, end)
        elif written == ";":
            if reads_data and (data := _copy_data(text, end)):
                end = data.end
                yield data
            opening, reads_data = "", False
            yield Token(";", ";", ";", start, start + 1)
        elif group != "comment":
            kind = written if group == "symbol" else f"<{group}>"
            yield Token(kind, kind, written, start, end)
        elif written == "/*":
            if (comment_end := block_comment_end(text, end)) is None:
                yield Token(UNCLOSED, UNCLOSED, text[start:], start, len(text))
                return
            end = comment_end


def _operator(written: str) -> str:
    """`a<-1` compares: only an operator with an unusual character may end in a sign."""
    if any(mark in written for mark in "~!@#%^&|`?"):
        return written
    return written.rstrip("+-") or written[0]


def _copy_data(text: str, after: int) -> Token | None:
    r"""In a script, the rows of COPY FROM STDIN are the lines that follow it, up to `\.`."""
    start = text.find("\n", after) + 1
    closing = _END_OF_COPY_DATA.search(text, start) if start else None
    if closing is None:
        return None
    return Token(COPY_DATA, COPY_DATA, text[start : closing.start()], start, closing.end())

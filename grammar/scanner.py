"""Cuts text into tokens, with one regular expression and no knowledge of the grammar.

It never fails: what it cannot read becomes a token that no rule accepts, so that errors are
reported in order and an editor can colour half-typed text.
"""

import re
from collections.abc import Iterator

WORD = "<word>"
QUOTED_NAME = "<quoted_name>"
STRING = "<string>"
NSTRING = "<nstring>"
NUMBER = "<number>"
VARIABLE = "<variable>"
SYSTEM_VARIABLE = "<system_variable>"
PARAMETER = "<parameter>"
LABEL = "<label>"
COMMENT = "<comment>"
UNCLOSED = "<unclosed>"
STRAY = "<stray>"

# Besides Unicode's spaces: a byte order mark, zero-width marks, and DOS's end of file.
_SPACE = r"[\s\ufeff\u200b-\u200f\u2060\x1a]*+"
_NAME_REST = r"[\w@#$\u0300-\u036f\u0900-\u0eff]*+"  # the ranges hold combining marks
_TAG = r"\$(?:[^\W\d]\w*)?\$"
_TOKEN = re.compile(
    rf"""{_SPACE}(?:
      (?P<word>     (?![NnEe]'|[Uu]&')(?:[^\W\d]|\#(?!>)){_NAME_REST}
                    |(?i:\$action)\b(?!\$))(?P<label>:(?![:=]))?
    | (?P<comment>  --[^\r\n]*|/\*)
    | (?P<number>   0[xX][0-9a-fA-F]*|[$£€¥]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<symbol>   [,;()]|:[:=]?|<[>=<]|>[=>]|![=<>]|\|\|=?|->>?|[-+*/%&|^]=?|=>
                    |\#>>?|@>(?!\s*[=\d@])|<@(?=')|(?<=\s)<@(?=\s)|[=<>.~!?{{}}])
    | (?P<string>   (?:[Uu]&)?'(?:[^']++|'')*+'|[Ee]'(?:[^'\\]++|''|\\.)*+'
                    |(?P<tag>{_TAG}).*?(?P=tag))
    | (?P<nstring>  [Nn]'(?:[^']++|'')*+')
    | (?P<system_variable> @@{_NAME_REST})
    | (?P<variable> @{_NAME_REST})
    | (?P<quoted_name> \[(?:[^\]]++|\]\])*+\]|"(?:[^"]++|"")*+")
    | (?P<unclosed> (?:(?:[NnEe]|[Uu]&)?'|["\[]|{_TAG}).*)
    | (?P<stray>    .)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_KINDS = {group: f"<{group}>" for group in _TOKEN.groupindex}


class Token:
    """`kind` is one of the constants above, or a symbol's own text.

    `key` is what the parse tables know it by: a word in upper case, else the kind.
    """

    __slots__ = ("end", "key", "kind", "start", "text")

    def __init__(self, kind: str, key: str, text: str, start: int, end: int) -> None:
        self.kind = kind
        self.key = key
        self.text = text
        self.start = start
        self.end = end


def scan(text: str, *, comments: bool = False, start: int = 0) -> Iterator[Token]:
    match = _TOKEN.match
    end = start
    while (found := match(text, end)) and (group := found.lastgroup):
        start, end = found.span(group)
        if group == "word":
            word = found[group]
            yield Token(WORD, word.upper(), word, start, end)
        elif group == "symbol":
            symbol = found[group]
            yield Token(symbol, symbol, symbol, start, end)
        elif group == "label":
            yield Token(LABEL, LABEL, found["word"], found.start("word"), end)
        elif group != "comment":
            kind = _KINDS[group]
            yield Token(kind, kind, found[group], start, end)
        elif (comment_end := end if text[start] == "-" else block_comment_end(text, end)) is None:
            yield Token(UNCLOSED, UNCLOSED, text[start:], start, len(text))
            return
        else:
            end = comment_end
            if comments:
                yield Token(COMMENT, COMMENT, text[start:end], start, end)


def block_comment_end(text: str, inside: int) -> int | None:
    """Block comments nest, in both dialects."""
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, inside):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None

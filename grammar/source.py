"""Source text, and places in it.

A span is only two offsets. Lines and columns are worked out when someone asks,
since almost no span is ever shown.
"""

import re
from bisect import bisect_right
from functools import cached_property

LINE_BREAK = re.compile(r"\r\n|\r|\n")

_POSTGRES_WORDS = (
    *("$$", "::", "pg_", "now()", "array[", "returning", "limit", "ilike", "listen", "notify"),
    *("on conflict", "distinct on", "lateral", "as enum", "filter (", "set local", "search_path"),
    *("serial", "json", "timestamptz", "boolean", "interval", "uuid", "plpgsql", "begin;"),
)
_POSTGRES_OR_SKIPPED = r"""(?xs) '[^']*+' | --[^\n]*+ | /\*.*?\*/ | \[[^\]]*+\] | [@#]\w*+
    | ( \$\$ | ::\s*(?:int|bigint|text|json|numeric|float|bool|date|time|varchar|uuid|reg)
      | \b(?: pg_\w | now\(\) | array\[ | limit\s+[\d$] | interval\s+' | filter\ \( | begin;
            | (?:listen|notify)\s+(?:\w+|"[^"]*")\s*(?:[,;]|$) )
      | \b(?: returning | ilike | on\ conflict | distinct\ on | lateral | as\ enum | set\ local
            | search_path | jsonb | timestamptz | plpgsql )\b
      | \w"?\s+(?:(?:big)?serial|boolean|uuid|json)(?:\s*[,)]|\s+(?:not|primary|default)\b) )"""


class Source:
    """A piece of SQL text, which starts on line `first_line` of `file`."""

    # If the text is a quoted body: what stands before it on its first line, and after on its last.
    before = after = ""

    def __init__(self, text: str, file: str | None = None, first_line: int = 1) -> None:
        self.text = text
        self.file = file
        self.first_line = first_line

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    @cached_property
    def looks_like_postgres(self) -> bool:
        """Whether it has, outside strings and comments, a word that T-SQL has not."""
        lower = self.text.lower()
        if not any(each in lower for each in _POSTGRES_WORDS):
            return False
        return any(found[1] for found in re.finditer(_POSTGRES_OR_SKIPPED, lower))

    def line_at(self, offset: int) -> int:
        """The line of the file on which this offset lies."""
        return self.first_line + bisect_right(self._line_starts, offset) - 1

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_at(offset) - self.first_line]


class PostgresSource(Source):
    """The body of a PL/pgSQL function. Where the dialects disagree, it means PostgreSQL's."""


class TsqlSource(Source):
    """A statement of T-SQL, such as SEND, in a text of the `postgres` dialect."""


class Span:
    """The characters `start:end` of a source."""

    __slots__ = ("end", "source", "start")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The line of the file on which the span starts."""
        return self.source.line_at(self.start)

    @property
    def last_line(self) -> int:
        return self.source.line_at(max(self.start, self.end - 1))

    @property
    def column(self) -> int:
        """Where in its line the span starts, counted in characters from 1."""
        start = self.source.line_start(self.start)
        return self.start - start + 1 + (0 if start else len(self.source.before))

    @property
    def line_text(self) -> str:
        """The whole line on which the span starts, without its line break."""
        text = self.source.text
        start = self.source.line_start(self.start)
        line_break = LINE_BREAK.search(text, start)
        line = text[start : line_break.start()] if line_break else text[start:] + self.source.after
        return line if start else self.source.before + line

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.end})"

"""Finds GO lines and commands in a script, and gathers the SQL between them.

Nothing inside a string, a quoted name or a comment is special. The gathered text keeps the line
breaks of its file, so that an error can name its line. Items come one at a time, because a command
may set a variable that the rest of its line pastes.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.grammar.source import LINE_BREAK, Source
from dialogsql.script.variables import REFERENCE, Variables

_GO = re.compile(r"\s*(?:/\*[^*]*\*/\s*)?go(?:\s+(\d{1,18}))?\s*;?\s*(?:--.*|(/\*.*))?", re.I)
_SQLCMD = re.compile(
    r"\s*(?::(setvar|r|on\s+error|connect|out|error|exit|quit|reset|list|listvar|xml|perftrace)"
    r"(?![\w:])|:?(!!))(.*)",
    re.I,
)
_MARK = re.compile(
    rf"""
      (?P<plain>  --.* | :: )
    | (?P<opener> (?<![\w@\#$])(?: [eE]' | \$(?:[^\W\d]\w*)?\$ ) | /\* | ['"\[] )
    | (?P<reference> (?<![\w@\#$]){REFERENCE} )
    | \\(?P<command> [^\s\\]* )
      (?P<arguments> (?: '(?:[^'\\]|\\.)*+'? | "[^"]*+"? | [^\\'"]++ )*+ ) (?:\\\\)?
    """,
    re.VERBOSE,
)
# Most lines have nothing but code and whole plain strings, and one match can tell.
_ORDINARY = re.compile(r"""(?: [^'"\[\\:$/-]++ | (?<![eE])'[^']*+' )*+""", re.VERBOSE)
_FROM_STDIN = re.compile(r"""\s*(?:[^'"]|"[^"]*+")*?[\s)"\]]from\s+stdin(?![^\s;(])""", re.I)
_COPY_FROM_SCRIPT = re.compile(
    r"\bCOPY\s[^;]*\bFROM\s+STDIN\b(?:[^;']|'[^']*')*;\s*(?:--.*)?$", re.I
)
_END_OF_COPY = "\\."
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ESCAPE_STRING_END = re.compile(r"(?:[^'\\]++|\\.|'')*+'")
_QUOTED_ENDS = {
    "'": re.compile(r"[^']*+'"),
    '"': re.compile(r'[^"]*+"'),
    "[": re.compile(r"(?:[^\]]++|\]\])*+\]"),
    "e'": _ESCAPE_STRING_END,
    "E'": _ESCAPE_STRING_END,
}


class Go(NamedTuple):
    times: int


class Command(NamedTuple):
    name: str  # with its backslash, or with its colon if it is one of sqlcmd's
    arguments: str  # as written
    data: Source | None = None  # the lines that follow \copy ... FROM stdin


def lines_of(text: str) -> list[str]:
    lines = LINE_BREAK.split(text)
    return lines if lines[-1] else lines[:-1]


class _PastedSource(Source):
    """Has line breaks that its file has not. Pasted lines count as the line that pasted them."""

    def __init__(self, text: str, file: str | None, first_line: int, breaks: list[int]) -> None:
        super().__init__(text, file, first_line)
        self._pasted_breaks = breaks

    def line_at(self, offset: int) -> int:
        return super().line_at(offset) - bisect_left(self._pasted_breaks, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[super().line_at(offset) - self.first_line]


class Splitter:
    """With no `variables`, nothing is pasted."""

    def __init__(self, file: str | None = None, variables: Variables | None = None) -> None:
        self.file = file
        self.line_number = 0
        self.is_skipping = False  # in a branch not taken, whose SQL is dropped
        self.is_pasting = False  # a file, all of whose lines count as the one that named it
        self.opener: str | None = None  # of the string, name or comment that is still open
        self.variables = variables
        self.is_postgres = False  # so brackets do not quote, and rows may follow a COPY
        self.pastes = True  # not while the text is only being set aside
        self._comment_depth = 0
        self._pieces: list[str] = []
        self._length = 0
        self._pasted_breaks: list[int] = []  # where each one's last character is in the text
        self._first_line = 1
        self._copying: tuple[Command, int, list[str]] | None = None  # with its line and its data

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def peek(self) -> Source:
        return self._source_of(self.text)

    def take(self, length: int | None = None) -> Source:
        """Remove and return the gathered text, or its first `length` characters."""
        text = self.text
        taken = self._source_of(text[:length])
        cut = len(taken.text)
        self._pieces = [text[cut:]] if text[cut:].strip() else []
        if self._pieces:
            self._first_line = taken.line_at(cut)
            self._length -= cut
            self._pasted_breaks = [each - cut for each in self._pasted_breaks if each >= cut]
        return taken

    def clear(self) -> None:
        self._pieces = []
        self.opener = None

    def feed(self, line: str) -> Iterator[Go | Command]:
        """Read the next line, which has no line break."""
        if not self.is_pasting:
            self.line_number += 1
        if self._copying is not None:
            if line == "\\.":
                yield from self.finish()
            else:
                self._copying[2].append(line + "\n")
            return
        is_data = self.opener == _END_OF_COPY
        if self.pastes and self.variables is not None and "$(" in line and not is_data:
            line = self.variables.paste_sqlcmd(line)
        if is_data:
            self._gather(line)
            self.opener = None if line.rstrip() == _END_OF_COPY else self.opener
        elif self.opener is not None:
            yield from self._scan(line)
        else:
            # Joining files leaves each one's byte order mark at the start of a line.
            yield from self._read_fresh_line(line.removeprefix("\ufeff"))
        if self.is_postgres and not (is_data or self.opener) and self._ends_with_copy():
            self.opener = _END_OF_COPY
        if self._pieces and self.is_pasting:
            self._append("\n")
        elif self._pieces:
            self._pieces.append("\n")
            self._length += 1

    def finish(self) -> Iterator[Command]:
        """At the end of the input, a command that is still reading its data has all of it."""
        if self._copying is not None:
            (command, line, data), self._copying = self._copying, None
            yield command._replace(data=Source("".join(data), self.file, line + 1))

    def _ends_with_copy(self) -> bool:
        last = self._pieces[-1:]
        return ";" in "".join(last) and bool(_COPY_FROM_SCRIPT.search("".join(self._pieces[-16:])))

    def _source_of(self, text: str) -> Source:
        if self._pasted_breaks:
            return _PastedSource(text, self.file, self._first_line, [*self._pasted_breaks])
        return Source(text, self.file, self._first_line)

    def _read_fresh_line(self, line: str) -> Iterator[Go | Command]:
        if go := _GO.fullmatch(line):
            yield Go(int(go[1] or 1))
            yield from self._scan(go[2] or "")
        elif _ORDINARY.fullmatch(line) and "!!" not in line:
            self._gather(line)
        elif command := self._sqlcmd_command(line):
            yield command
        else:
            yield from self._scan(line)

    def _sqlcmd_command(self, line: str) -> Command | None:
        found = _SQLCMD.match(line)
        if found is None:
            return None
        name = found[1] or found[2]
        if self.variables is not None and self.variables.get(name) is not None:
            return None  # a variable that happens to have the name of a command
        return Command(":" + " ".join(name.lower().split()), found[3])

    def _scan(self, line: str) -> Iterator[Command]:
        gathered = position = 0
        while True:
            if self.opener is not None:
                position = self._skip_quoted(self.opener, line, position)
            mark = _MARK.search(line, position)
            if mark is None:
                break
            position = mark.end()
            if mark[0] == "[" and self.is_postgres:
                continue
            if mark["opener"]:
                self.opener = mark[0]
                self._comment_depth = 1
            elif mark["reference"] and self.pastes and self.variables is not None:
                self._gather(line[gathered : mark.start()] + self.variables.paste(mark[0]))
                gathered = position
            elif mark["command"] is not None:
                self._gather(line[gathered : mark.start()])
                gathered = position
                command = Command("\\" + mark["command"], mark["arguments"])
                if command.name == "\\copy" and _FROM_STDIN.match(command.arguments):
                    self._copying = command, self.line_number, []
                else:
                    yield command
        self._gather(line[gathered:])

    def _skip_quoted(self, opener: str, line: str, position: int) -> int:
        """Where the open thing ends, or the end of the line if it stays open."""
        end = None
        if opener == "/*":
            end = self._comment_end(line, position)
        elif opener in _QUOTED_ENDS:
            found = _QUOTED_ENDS[opener].match(line, position)
            end = found.end() if found else None
        elif (start := line.find(opener, position)) >= 0:
            end = start + len(opener)
        if end is None:
            return len(line)
        self.opener = None
        return end

    def _comment_end(self, line: str, position: int) -> int | None:
        for mark in _COMMENT_MARK.finditer(line, position):
            self._comment_depth += 1 if mark[0] == "/*" else -1
            if self._comment_depth == 0:
                return mark.end()
        return None

    def _gather(self, text: str) -> None:
        if self.is_skipping or not (self._pieces or text.strip()):
            return
        if not self._pieces:
            self._first_line, self._length, self._pasted_breaks = self.line_number, 0, []
        self._append(text)

    def _append(self, text: str) -> None:
        """Lines come without their breaks, so any break in the text was pasted."""
        if not text.isprintable():
            breaks = LINE_BREAK.finditer(text)
            self._pasted_breaks += [self._length + each.end() - 1 for each in breaks]
        self._pieces.append(text)
        self._length += len(text)

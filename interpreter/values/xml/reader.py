"""The text of an XQuery, read a token at a time.

It is not split beforehand, because inside an element constructor the text is XML and not tokens.
"""

import html
import re

from dialogsql.engine.errors import Aborts, SqlError, limit_exceeded, unsupported
from dialogsql.interpreter.values.failures import excerpt

MAX_LENGTH = 8000
NAME = r"[^\W\d][\w.\-]*"
STRING = r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'"""
_TOKEN = re.compile(
    rf"""(?sx) (?: \s | \(:.*?(?::\)|$) )*+
    ( {STRING} | \d+(?:\.\d*)?(?:[eE][+-]?\d+)? | \.\d+ | \${NAME}
    | (?:{NAME}|\*) : (?:{NAME}|\*) | {NAME} | // | :: | := | \.\. | [!<>]= | \S | )"""
)


def refusal(what: str) -> SqlError:
    return unsupported(f"{what} in XQuery")


class Reader:
    def __init__(self, query: str) -> None:
        if len(query) > MAX_LENGTH:
            raise limit_exceeded("the length of an XQuery", f"{MAX_LENGTH:,}")
        self.query = query
        self.position = 0

    def error(self, detail: str, number: int = 2209) -> SqlError:
        message = f"cannot read the XQuery {excerpt(self.query)}"
        return SqlError(number, message, sqlstate="42601", detail=detail, aborts=Aborts.SCOPE)

    def next(self) -> str:
        """The next token, or an empty one at the end."""
        found = self.match(_TOKEN)
        assert found is not None
        return found[1]

    def peek(self, ahead: int = 0) -> str:
        start = self.position
        tokens = [self.next() for _ in range(ahead + 1)]
        self.position = start
        return tokens[-1]

    def accept(self, *words: str) -> bool:
        """Move past these words if they all come next."""
        start = self.position
        if all(self.next() == word for word in words):
            return True
        self.position = start
        return False

    def expect(self, *words: str) -> None:
        if not self.accept(*words):
            wanted = " ".join(words)
            raise self.error(f'Expected "{wanted}".' if wanted else f'Unexpected "{self.peek()}".')

    def match(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Move past raw text."""
        if found := re.compile(pattern).match(self.query, self.position):
            self.position = found.end()
        return found

    def string(self) -> str:
        if not re.fullmatch(STRING, token := self.next()):
            raise self.error("Expected a string in quotes.")
        text = token[1:-1].replace(token[0] * 2, token[0])
        return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)

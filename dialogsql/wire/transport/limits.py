"""How much one message of any protocol may hold."""

from itertools import islice

from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import scanner

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_TOKENS = 300_000  # parsing does not give way, so every other session waits for it


def check_size(text: str) -> None:
    if len(text) > MAX_TOKENS and any(islice(scanner.scan(text), MAX_TOKENS, None)):
        error = limit_exceeded("the number of tokens in one message", f"{MAX_TOKENS:,}")
        error.hint = "Send the statements in several messages."
        raise error

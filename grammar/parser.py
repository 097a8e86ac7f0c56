"""Text to statements. The text is one batch: it has no GO lines and no backslash commands."""

import gc
from typing import Literal

from dialogsql.grammar import diagnosis, driver
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.nodes import Statement
from dialogsql.grammar.source import Source


def parse(
    source: Source, *, parameters: Literal["qmark", "dollar"] | None = None
) -> tuple[Statement, ...]:
    """The top-level statements of a batch. Raises ParseError for the first fault in it.

    `parameters` says whether `?` or `$1` stands for a value that is sent apart from the text.
    """
    was_collecting = gc.isenabled()
    gc.disable()  # parsing makes many objects and no garbage, so collecting only costs time
    try:
        return driver.run(source, Lexer(source.text, parameters))
    except driver.StuckError as stuck:
        raise diagnosis.explain(source, stuck) from None
    finally:
        if was_collecting:
            gc.enable()

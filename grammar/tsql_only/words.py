"""PostgreSQL's keywords. To SQL Server each is an ordinary name."""

from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.scanner import WORD, Token

_BEGIN = "Write BEGIN TRANSACTION."
_UPSERT = "Use MERGE, or UPDATE and then INSERT."
_BITS = "Use a bit: 1 or 0."

# Each with what T-SQL has instead.
POSTGRES_WORDS: dict[str, str | None] = {
    "ABORT": "Write ROLLBACK.",
    "CONFLICT": _UPSERT,
    "CURRENT_DATE": "Write CAST(GETDATE() AS date).",
    "EXTRACT": "Use DATEPART.",
    "FALSE": _BITS,
    "GENERATED": "Write IDENTITY, or name AS expression.",
    "ILIKE": "LIKE already ignores case.",
    "INTERVAL": "Use DATEADD.",
    "LIMIT": "Write SELECT TOP (n), or OFFSET ... FETCH after ORDER BY.",
    "LOCALTIMESTAMP": "Write SYSDATETIME().",
    "NULLS": "Sort by CASE WHEN x IS NULL THEN 1 ELSE 0 END first.",
    "POSITION": "Use CHARINDEX.",
    "RECURSIVE": "Leave it out: any common table may use itself.",
    "RELEASE": "Leave it out: a savepoint ends with its transaction.",
    "REPLACE": "Write CREATE OR ALTER.",
    "RESTRICT": "Leave it out, or write NO ACTION.",
    "RETURNING": "Use OUTPUT, before VALUES or WHERE.",
    "SAVEPOINT": "Write SAVE TRANSACTION name, and ROLLBACK TRANSACTION name.",
    "TRUE": _BITS,
    **dict.fromkeys(["CHAIN", "CHARACTERISTICS", "COMMENT", "CURRENT_SCHEMA", "DEFERRABLE"]),
    **dict.fromkeys(["DISCARD", "DO", "INITIALLY", "JSONB", "RESET", "SHOW", "TIMESTAMPTZ"]),
    **dict.fromkeys(["UNLOGGED", "WITHOUT"]),
}
# Terminals that the lexer gives a word only where PostgreSQL's meaning fits.
POSTGRES_MEANINGS: dict[str, str | None] = {
    "<begin_alone>": _BEGIN,
    "<end_alone>": "Write COMMIT.",
    "<with_zone>": "Write datetimeoffset.",
    **dict.fromkeys(["<postgres_function>", "<postgres_procedure>", "<postgres_trigger>"]),
}
_NAMES = {*POSTGRES_WORDS, "DATE", "TIMESTAMP"} - {"CURRENT_DATE"}


class TsqlLexer(Lexer):
    """Guesses nothing: `BEGIN;` opens a block, and `limit` is a name."""

    def terminal(self, stack: Stack, index: int) -> str:
        return WORD if self.tokens[index].key in _NAMES else super().terminal(stack, index)

    def _alone(self, stack: Stack, index: int) -> str | None:
        return None


class WatchingLexer(Lexer):
    """Reads as the `auto` dialect does, and notes the first word that it takes as PostgreSQL's."""

    found: tuple[Token, str | None] | None = None

    def terminal(self, stack: Stack, index: int) -> str:
        terminal = super().terminal(stack, index)
        for advice in (POSTGRES_WORDS, POSTGRES_MEANINGS):
            if self.found is None and terminal in advice:
                self.found = self.tokens[index], advice[terminal]
        return terminal

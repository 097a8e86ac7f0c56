"""The command tag that PostgreSQL's clients expect after a statement."""

from dialogsql.interpreter.runtime.output import Done

_COUNTED = {
    "INSERT": "INSERT 0",
    "UPDATE": "UPDATE",
    "DELETE": "DELETE",
    "MERGE": "MERGE",
    "COPY": "COPY",
    "SELECT INTO": "SELECT",
    "RECEIVE INTO": "RECEIVE",
    "FETCH INTO": "FETCH",
}
_SHOWN_BY_THEIR_ROWS = {"SELECT", "RECEIVE", "FETCH", "SHOW"}
_UNTAGGED = {"DECLARE", "DECLARE TABLE", "DECLARE CURSOR", "SET VARIABLE", "SET OPTION"}
_UNTAGGED |= {"PRINT", "RAISERROR", "THROW", "WAIT FOR TIME", *_SHOWN_BY_THEIR_ROWS}


def tag_of(done: Done) -> str | None:
    """Such as "INSERT 0 2". None where psql would show none."""
    if done.error is not None or done.kind is None or done.kind in _UNTAGGED:
        return None
    return f"{_COUNTED[done.kind]} {done.row_count}" if done.kind in _COUNTED else done.kind

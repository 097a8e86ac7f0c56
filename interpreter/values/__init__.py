"""SQL types and what can be done with their values. Nothing here knows the syntax tree."""

from dialogsql.engine.deferred import defer

defer(
    __name__,
    "date_reading",
    "date_writing",
    "json_operators",
    "json_text",
    "like",
    "printf",
    "regular_expressions",
)

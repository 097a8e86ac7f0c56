"""Turns expressions, queries and routine bodies into closures."""

from dialogsql.engine.deferred import defer

defer(__name__, "arguments", "describing", "early_binding", "folding", "journal")

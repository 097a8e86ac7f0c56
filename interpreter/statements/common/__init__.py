"""The statements that both dialects have."""

from dialogsql.engine.deferred import defer

defer(__name__, "select_into")

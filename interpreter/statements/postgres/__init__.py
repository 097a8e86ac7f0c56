"""PostgreSQL's own statements: LISTEN, NOTIFY and PL/pgSQL."""

from dialogsql.engine.deferred import defer

defer(__name__, "differences")

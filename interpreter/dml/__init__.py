"""Writing tables: INSERT, UPDATE and DELETE, with their foreign keys and triggers."""

from dialogsql.engine.deferred import defer

defer(__name__, "cursors", "inserting")

"""What a read sees, and what it keeps others from doing, at the stronger isolation levels.

A plain read takes committed rows from `rows` and never waits. The servers have two ways to do more:

- `locking`: lock what is read. SQL Server does this at every level but SNAPSHOT.
- `snapshots`: keep reading the rows as they were. PostgreSQL does this, and for SERIALIZABLE adds
  the checks in `serializable`.

A transaction that asks for neither pays nothing for them.
"""

from dialogsql.engine.deferred import defer

defer(__name__, "snapshots")

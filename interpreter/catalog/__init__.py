"""What a table, a view, a routine or a type is, and how a name leads to one."""

from dialogsql.engine.deferred import defer

defer(__name__, "dependencies", "postgres_names", "sequences", "shapes", "tables")

"""A table as compiled code sees it: its definition, its rows and the rules on them."""

from dialogsql.engine.deferred import defer

defer(__name__, "table_variables")

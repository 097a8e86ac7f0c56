"""The `tsql` dialect's syntax: the same grammar, less all that SQL Server rejects.

LISTEN, NOTIFY and UNLISTEN stay. `words` has PostgreSQL's keywords, and `statements`, `queries`
and `values` check what else the grammar allows. `parsing` applies them all.
"""

"""PL/pgSQL's variables and calls. A body runs on the same frames and steps as T-SQL's."""

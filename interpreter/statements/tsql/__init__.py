"""T-SQL's own statements: variables, control flow, routines and cursors."""

"""Compiles queries to closures.

A query is a pipeline of scans. A scan yields nothing of interest: at each round it has put the
current row of every source in `Frame.rows`, where compiled expressions read it.

    planner      FROM and WHERE, with `sources` and `conditions`
    join_order   which source to start from; `access` and `restrictions` say how to read each
    pipeline     the later stages: `grouping`, `windows`, `ordering`, and last the select list
    selects      one SELECT, and what its reader's conditions can save it
    compiler     WITH, set operations and FOR XML around a SELECT
"""

from dialogsql.engine.deferred import defer

defer(
    __name__,
    "common_tables",
    "compiler",
    "documents",
    "grouping",
    "grouping_sets",
    "joins",
    "set_operations",
    "using",
    "windows",
)

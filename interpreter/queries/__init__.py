"""Compiles queries to closures.

A query is a pipeline of scans. A scan yields nothing of interest: at each round it has put the
current row of every source in `Frame.rows`, where compiled expressions read it.

    planner    FROM and WHERE, with `sources`, `conditions` and `joins`
    grouping   GROUP BY and HAVING
    windows    OVER
    ordering   DISTINCT, ORDER BY, TOP and OFFSET
    selects    puts these together, and evaluates the select list last
    compiler   WITH, set operations and FOR XML around a SELECT
"""

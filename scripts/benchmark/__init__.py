"""The sections of the benchmark. Each yields the rows of a table, with its heading first."""

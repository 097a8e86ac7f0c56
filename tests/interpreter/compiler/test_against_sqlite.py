"""Random queries must give the rows that SQLite gives."""

import random
import sqlite3
import subprocess
import sys

from run_length import examples

# SQLite has had RIGHT and FULL since 3.39.
JOINS = ["INNER", "LEFT"] + (["RIGHT", "FULL"] if sqlite3.sqlite_version_info >= (3, 39) else [])


def tables(rng):
    values = ["NULL", 0, 1, 2, 3]
    for name in "abc":
        yield f"CREATE TABLE {name} (id int PRIMARY KEY, x int, y int)"
        for key in range(6):
            yield f"INSERT INTO {name} VALUES ({key}, {rng.choice(values)}, {rng.choice(values)})"


def column(rng, names):
    return f"{rng.choice(names)}.{rng.choice(['id', 'x', 'y'])}"


def condition(rng, names, depth=0):
    one, other = column(rng, names), column(rng, names)
    if depth < 2 and rng.random() < 0.4:
        parts = [condition(rng, names, depth + 1) for _ in range(2)]
        return "(" + rng.choice([" AND ", " OR ", " AND NOT "]).join(parts) + ")"
    return rng.choice(
        [
            f"{one} = {other}",
            f"{one} = {other} + 1",
            f"{one} <= {other}",
            f"{one} = {rng.randrange(4)}",
            f"{one} IS NULL",
            f"{one} NOT IN (SELECT s.x FROM c s WHERE s.id < {rng.randrange(4)})",
            f"EXISTS (SELECT 1 FROM b s WHERE {column(rng, 's')} = {one})",
            f"{one} = (SELECT MAX(s.y) FROM a s WHERE s.x = {other})",
        ]
    )


def query(rng):
    rest = (
        f"FROM a {rng.choice(JOINS)} JOIN b ON {condition(rng, 'ab')} "
        f"{rng.choice(JOINS)} JOIN c ON {condition(rng, 'abc')} WHERE {condition(rng, 'abc')}"
    )
    one, other = column(rng, "abc"), column(rng, "abc")
    shape = rng.choice(
        [
            f"{one}, {other}, 0 {rest}",
            f"DISTINCT {one}, {other}, 0 {rest}",
            f"{one}, SUM({other}), COUNT(DISTINCT {other}) {rest} GROUP BY {one}",
            f"{one}, RANK() OVER (ORDER BY {one}), SUM({other}) OVER (ORDER BY {one}) {rest}",
            f"{one}, {other}, 0 {rest} {rng.choice(['UNION', 'EXCEPT'])} SELECT x, y, 0 FROM b",
        ]
    )
    return f"SELECT {shape} ORDER BY 1, 2 DESC, 3"


def test_random_queries_agree():
    rng = random.Random(1)
    setup, queries = list(tables(rng)), [query(rng) for _ in range(examples(300))]
    oracle = sqlite3.connect(":memory:")
    oracle.executescript(";".join(setup))
    script = ";\n".join([*setup, *(f"{each}; PRINT 'end'" for each in queries)])
    command = [sys.executable, "-m", "dialogsql", "-qAt"]
    result = subprocess.run(command, input=script, capture_output=True, text=True)
    assert result.stderr == ""
    for text, output in zip(queries, result.stdout.split("end\n")[:-1], strict=True):
        rows = oracle.execute(text)
        expected = ["|".join("" if value is None else str(value) for value in row) for row in rows]
        assert output.splitlines() == expected, text
    oracle.close()

"""Indexes and planning may change what a statement costs, but never its result."""

import random

import pytest
from run_length import examples

import dialogsql
from dialogsql.interpreter import contents
from dialogsql.interpreter.catalog.system_views import SYSTEM_VIEWS
from dialogsql.interpreter.compiler import relations
from dialogsql.interpreter.compiler.queries import access, totals
from dialogsql.interpreter.compiler.queries.join_order import JoinOrder

NUMBERS = ["NULL", "0", "1", "2", "3", "4"]
TEXTS = ["NULL", "'a'", "'A'", "'a '", "'b'", "'B'", "N'é'", "'_'", "''"]
SOUGHT = {
    "id": [*NUMBERS, "7", "2.5", "'3'", "@n", "2e0"],
    "x": [*NUMBERS, "1.5", "@n"],
    "y": [*NUMBERS, "@n"],
    "s": [*TEXTS, "'a' COLLATE Latin1_General_BIN", "'a'::text"],
}
INDEXES = [
    "(x)",
    "(y)",
    "(s)",
    "(x, y)",
    "(s, x)",
    "(y, s)",
    "(x) WHERE y = 1",
    "(id) WHERE x IS NULL",
    "(y) WHERE y IS NOT NULL",
    "(x) WHERE s = 'a' AND y > 0",
]
VIEWS = {
    "plain": "SELECT id, x, y, s FROM a WHERE y <> 3 OR y IS NULL",
    "swapped": "SELECT id, y AS x, x + 0 AS y, s FROM b",
    "joined": "SELECT a.id, b.x, a.y, b.s FROM a JOIN b ON b.id = a.x",
    "outer_join": "SELECT a.id, b.x, a.y, b.s FROM a LEFT JOIN b ON b.id = a.y + 3",
    "grouped": "SELECT MIN(id) AS id, x, COUNT(*) y, MAX(LOWER(RTRIM(s))) s FROM a GROUP BY x",
    "top_five": "SELECT TOP (5) id, x, y, s FROM b ORDER BY x DESC, id",
    "numbered": "SELECT id, x, ROW_NUMBER() OVER (ORDER BY id) AS y, s FROM c",
    "appended": "SELECT id, x, y, s FROM a UNION ALL SELECT id + 100, x, y, s FROM b",
    "nested": "SELECT id, x, y, s FROM plain WHERE id IN (SELECT y FROM c)",
}


def set_up(rng):
    """Gives the statements that make the data, and those that index it."""
    data, indexes = [], []
    for name, size, text in (("a", 14, "nvarchar(5)"), ("b", 9, "nvarchar(5)"), ("c", 2, "text")):
        data.append(f"CREATE TABLE {name} (id int NOT NULL, x int, y int, s {text})")
        for key in rng.sample(range(size), size):
            row = f"{key}, {rng.choice(NUMBERS)}, {rng.choice(NUMBERS)}, {rng.choice(TEXTS)}"
            data.append(f"INSERT {name} VALUES ({row})")
        indexes.append(f"ALTER TABLE {name} ADD PRIMARY KEY (id)")
        for number, columns in enumerate(rng.sample(INDEXES, 5)):
            indexes.append(f"CREATE INDEX i{number} ON {name} {columns}")
    return data + [f"CREATE VIEW {name} AS {query}" for name, query in VIEWS.items()], indexes


def source(rng):
    if rng.random() < 0.15:
        return f"({rng.choice(list(VIEWS.values()))})"
    return rng.choice([*"aaabbc", *rng.sample(list(VIEWS), 3)])


def condition(rng, names):
    name, field = rng.choice(names), rng.choice(list(SOUGHT))
    column, number = f"{name}.{field}", f"{name}.{rng.choice(['id', 'x', 'y'])}"
    one, two = (rng.choice(SOUGHT[field]) for _ in range(2))
    operator = rng.choice(["=", "=", "<", "<=", ">", ">="])
    return rng.choice(
        [
            f"{column} {operator} {one}",
            f"{one} {operator} {column}",
            f"{column} = {one}",
            f"{column} BETWEEN {one} AND {two}",
            f"{column} IN ({one}, {two})",
            f"({column} = {one} OR {column} = {two})",
            f"{column} IS NULL",
            f"{name}.y = 1",
            f"{name}.s = 'a' AND {name}.y > 0",
            f"{column} {operator} {rng.choice(names)}.{field}",
            f"{column} {rng.choice(['IN', 'NOT IN'])} (SELECT {field} FROM c)",
            f"EXISTS (SELECT * FROM c e WHERE e.{field} = {column} AND e.id < {rng.randrange(3)})",
            f"NOT EXISTS (SELECT * FROM {source(rng)} AS e WHERE e.x = {number})",
            f"{number} = (SELECT MAX(e.y) FROM {source(rng)} AS e WHERE e.x = {name}.x)",
        ]
    )


def conditions(rng, names):
    return " AND ".join(condition(rng, names) for _ in range(rng.randint(1, 2)))


def from_and_where(rng, names):
    text = f"FROM {source(rng)} AS p"
    for number, name in enumerate(names[1:], 1):
        kind = rng.choice(["", "", "", "", "LEFT", "RIGHT", "FULL"])
        earlier = f"{rng.choice(names[:number])}.{rng.choice(['id', 'y'])}"
        tie = f"{name}.{rng.choice(['id', 'x'])} = {earlier}"
        extra = f" AND {condition(rng, names[: number + 1])}" if rng.random() < 0.3 else ""
        text += f" {kind} JOIN {source(rng)} AS {name} ON {tie}{extra}"
    return text + (f" WHERE {conditions(rng, names)}" if rng.random() < 0.85 else "")


def statement(rng):
    names = "pqr"[: rng.choice([1, 1, 2, 3])]
    rest, field = from_and_where(rng, names), f"{rng.choice(names)}.{rng.choice(['id', 'x', 'y'])}"
    ids = ", ".join(f"{name}.id" for name in names)
    directions = ["", "", " DESC", " DESC NULLS FIRST", " NULLS LAST"]
    order = [f"p.{each}{rng.choice(directions)}" for each in rng.sample(["x", "y", "s"], 2)]
    order = ", ".join([*order[: rng.randrange(3)], ids + rng.choice(directions)])
    table, where = rng.choice("ab"), conditions(rng, "p")
    return rng.choice(
        [
            f"SELECT {ids}, p.s {rest} ORDER BY {ids}",
            f"SELECT TOP ({rng.randint(1, 4)}) {ids} {rest} ORDER BY {order}",
            f"SELECT {ids} {rest} ORDER BY {order} OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY",
            f"SELECT MIN({field}), MAX({field}) {rest}",
            f"SELECT COUNT(*) {rest}",
            f"SELECT CASE WHEN EXISTS (SELECT * {rest}) THEN 1 ELSE 0 END",
            f"UPDATE p SET x = (x + 1) % 5, y = x FROM {table} AS p WHERE {where}",
            f"BEGIN TRAN; DELETE p FROM {table} p WHERE {where}; SELECT COUNT(*) {rest}; ROLLBACK",
        ]
    )


def results(statements):
    with dialogsql.Instance() as instance:
        connection = instance.connect(autocommit=True)
        cursors = (connection.execute(text) for text in statements)
        return [each.fetchall() if each.description else each.rowcount for each in cursors]


def without_planning(patch):
    def whole(source, conditions, wanted, scope, uses_subqueries=True):
        return source.read(relations.ReadRequest(wanted.columns))

    patch.setattr(access, "_path", whole)
    patch.setattr(JoinOrder, "best_start", lambda order, frame: 0)
    patch.setattr(totals, "counted", lambda plan, selection: None)


@pytest.mark.parametrize("seed", range(examples(8)))
def test_random_statements_give_the_same_rows_with_and_without_planning(seed, monkeypatch):
    rng = random.Random(seed)
    data, indexes = set_up(rng)
    texts = [f"DECLARE @n int = 2; {statement(rng)}" for _ in range(100)]
    with monkeypatch.context() as patch:
        without_planning(patch)
        expected = results([*data, *texts])[len(data) :]

    # These tables are small, so every path is taken only if none of them counts as few rows.
    monkeypatch.setattr(relations, "FEW_ROWS", rng.choice([0, 0, 0, 10]))
    planned = results([*data, *indexes, *texts])[len(data) + len(indexes) :]

    for text, rows, wanted in zip(texts, planned, expected, strict=True):
        assert rows == wanted, text


def keyed_columns():
    contents.register()
    for view in SYSTEM_VIEWS.all().values():
        yield from ((view.name, view.columns[position].name) for position in view.keys)
    yield from (("q", "conversation_handle"), ("q", "conversation_group_id"))


def test_every_key_of_a_system_view_finds_what_a_scan_finds():
    with dialogsql.Instance() as instance:
        connection = instance.connect(autocommit=True)
        for text in (
            "CREATE TABLE t (id int IDENTITY PRIMARY KEY, n int DEFAULT 1 CHECK (n > 0))",
            "CREATE TABLE u (id int REFERENCES t); CREATE SEQUENCE numbers; CREATE SYNONYM w FOR t",
            "CREATE VIEW v AS SELECT id FROM t",
            "CREATE PROCEDURE p AS RETURN",
            "CREATE TRIGGER g ON t AFTER INSERT AS RETURN",
            "CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]); CREATE SERVICE S ON QUEUE q",
            "DECLARE @h uniqueidentifier;"
            "BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's'; SEND ON CONVERSATION @h;"
            "BEGIN DIALOG @h FROM SERVICE s TO SERVICE 'none'; SEND ON CONVERSATION @h",
        ):
            connection.execute(text)
        compared = 0
        for view, column in keyed_columns():
            for (value,) in connection.execute(f"SELECT {column} FROM {view}").fetchall():
                sought = connection.execute(f"SELECT * FROM {view} WHERE {column} = ?", [value])
                scanned = connection.execute(
                    f"SELECT * FROM {view} WHERE NOT {column} <> ?", [value]
                )
                assert sought.fetchall() == scanned.fetchall(), (view, column, value)
                compared += 1
    assert compared > 100

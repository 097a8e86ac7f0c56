"""The rest of PL/pgSQL is refused by name, and its block sends nothing."""

import pytest
from command_line import run_cli

from dialogsql.interpreter.values import regular_expressions

FUNCTION = "AS $$ BEGIN END $$ LANGUAGE plpgsql"
STEPS = {
    "LOOP EXIT; END LOOP": "LOOP",
    "WHILE true LOOP NULL; END LOOP": "WHILE",
    "FOR i IN 1..3 LOOP NULL; END LOOP": "FOR",
    "FOREACH x IN ARRAY TG_ARGV LOOP NULL; END LOOP": "FOREACH",
    "EXECUTE format('NOTIFY %I', 'c')": "EXECUTE",
    "BEGIN NULL; EXCEPTION WHEN others THEN NULL; END": "EXCEPTION",
    "GET DIAGNOSTICS n = ROW_COUNT": "GET DIAGNOSTICS",
    "ASSERT true": "ASSERT",
    "COMMIT": "COMMIT",
    "SAVEPOINT a": "SAVEPOINT",
    "CALL p()": "CALL",
    "RAISE": "RAISE with nothing",
    "<<outer>> BEGIN END": "<<label>>",
    "DECLARE c CURSOR FOR SELECT 1; BEGIN END": "a cursor",
    "DECLARE c refcursor; BEGIN END": "a cursor",
    "DECLARE a ALIAS FOR $1; BEGIN END": "ALIAS FOR",
    "DECLARE a text[]; BEGIN END": "array types",
    "PERFORM 1 = ANY (ARRAY[1, 2])": "an array",
    "PERFORM 2 ^ 3": "operator ^",
}
STATEMENTS = {
    "DO $$ #variable_conflict use_column\nBEGIN END $$": "#variable_conflict",
    "DO $$ DECLARE a int := ARRAY[1]; BEGIN END $$": "an array",
    "CREATE FUNCTION f() RETURNS int AS 'SELECT 1' LANGUAGE sql": "LANGUAGE sql",
    f"CREATE FUNCTION f() RETURNS SETOF int {FUNCTION}": "a set of rows",
    f"CREATE FUNCTION f() RETURNS event_trigger {FUNCTION}": "an event trigger",
    f"CREATE FUNCTION f(OUT n int) {FUNCTION}": "OUT",
    f"CREATE FUNCTION f(a anyelement) RETURNS void {FUNCTION}": "anyelement",
    f"CREATE PROCEDURE p() {FUNCTION}": "procedure",
    "ALTER FUNCTION f() RENAME TO g": "ALTER FUNCTION",
    "CREATE CONSTRAINT TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()": "CONSTRAINT TRIGGER",
    "CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION f()": "INSTEAD OF",
    "ALTER TABLE t ENABLE ALWAYS TRIGGER g": "ENABLE ALWAYS",
} | {f"DO $$ BEGIN NOTIFY c; {step}; END $$": name for step, name in STEPS.items()}


@pytest.mark.parametrize(("statement", "name"), STATEMENTS.items())
def test_refused_by_name(statement, name):
    outcome = run_cli("-qAt", stdin=f"LISTEN c;\n{statement};\n\\echo :SQLSTATE\n")
    assert outcome.stdout == "0A000\n"
    assert name in outcome.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("pattern", "sqlstate"),
    [
        ("^(a|aa)+$", "54000"),
        ("a{256}", "2201B"),
        ("((a{255}){255}){255}", "2201B"),
        ("(", "2201B"),
    ],
)
def test_a_regular_expression_ends(pattern, sqlstate, monkeypatch):
    monkeypatch.setattr(regular_expressions, "MOST_SECONDS", 0.05)
    script = f"SELECT repeat('a', 90) || '!' ~ '{pattern}';\n\\echo :SQLSTATE\n"
    assert run_cli("-qAt", stdin=script).stdout == f"{sqlstate}\n"

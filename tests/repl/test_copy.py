r"""\copy with files. golden/shell/copy_formats.sql has the formats."""

import pytest
from command_line import run_cli
from trace_kit import run

TABLE = "CREATE TABLE t (id int PRIMARY KEY, name varchar(3));\n"


@pytest.mark.parametrize("options", ["", "csv header", "(FORMAT csv, ENCODING 'WIN1252')"])
def test_what_is_saved_loads_again(tmp_path, options):
    script = rf"""
        CREATE TABLE a (n decimal(5, 2), s nvarchar(9), b varbinary(4), at datetime2, f bit, x xml);
        INSERT a VALUES (1.5, N'é,"\' + CHAR(13) + CHAR(10), 0x00FF, '2030-01-02 03:04:05.1234567',
            1, '<a b="1"/>'), (NULL, '', NULL, NULL, NULL, NULL);
        SELECT TOP (0) * INTO b FROM a;
        ALTER TABLE b ADD twice AS n * 2;
        \copy a TO 'my rows.csv' {options}
        \copy b FROM 'my rows.csv' {options}
        SELECT COUNT(*), SUM(twice), MAX(CAST(x AS varchar(20))) FROM b;
        SELECT n, CAST(s AS varbinary), b, at, f FROM a
        EXCEPT SELECT n, CAST(s AS varbinary), b, at, f FROM b;"""
    assert run(script, "--dialect", "tsql", folder=tmp_path) == (0, '2|3.00|<a b="1"/>\n', "")


def test_a_load_is_one_statement_for_triggers(tmp_path):
    (tmp_path / "t.csv").write_text("".join(f"{n},x\r\n" for n in range(1500)), newline="")
    trigger = "CREATE TRIGGER tr ON t AFTER INSERT AS SELECT COUNT(*) FROM inserted;\nGO\n"
    script = f"{TABLE}GO\n{trigger}\\copy t from t.csv csv"
    assert run(script, "--dialect", "tsql", folder=tmp_path) == (0, "1500\n", "")


@pytest.mark.parametrize(
    ("second_line", "complaint"),
    [
        ("2", "line 2 of t.csv: it has 1 field, for 2 columns"),
        ("2,a,b", "line 2 of t.csv: it has 3 fields"),
        ("two,a", "line 2 of t.csv: "),
        ('"",a', "line 2 of t.csv: "),
        ("2,long", 'line 2 of t.csv: value too long for column "name"'),
        ('2,"a', "line 2 of t.csv: a quoted field is not closed"),
        ("1,b", "Msg 2627"),
    ],
)
def test_a_bad_row_loads_none(tmp_path, second_line, complaint):
    (tmp_path / "t.csv").write_text(f"1,a\n{second_line}\n")
    outcome = run(f"{TABLE}\\copy t from t.csv csv\nSELECT COUNT(*) FROM t;", folder=tmp_path)
    assert (outcome.status, outcome.stdout) == (3, "0\n")
    assert complaint in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "expected a table, FROM or TO"),
        ("t from", "expected a table, FROM or TO"),
        ("t from missing.csv", "missing.csv: No such file"),
        ("t to no/folder.csv", "no/folder.csv: No such file"),
        ("t from program 'date'", "PROGRAM is not supported"),
        ("t to stdout (FORMAT binary)", "binary is not supported"),
        ("t to stdout csv force quote *", "FORCE is not supported"),
        ("t to stdout cvs", "there is no option CVS"),
        ("t to stdout delimiter ';;'", "must each be one character"),
        ("t to stdout encoding 'klingon'", 'no text encoding "klingon"'),
        ("t to 'open", "unterminated"),
        ("(SELECT 1) from x", "only be copied TO"),
        ("(SELECT 1; SELECT 2) to stdout", "one table or one query"),
        ("u from stdin\n1", '"u" does not exist'),
        ("t (nam) from stdin\n1", '"nam"'),
    ],
)
def test_a_bad_command(tmp_path, arguments, complaint):
    outcome = run(f"{TABLE}\\copy {arguments}", folder=tmp_path)
    assert (outcome.status, outcome.stdout) == (3, "")
    assert complaint in outcome.stderr


def test_a_query_that_fails_leaves_the_file_alone(tmp_path):
    (tmp_path / "kept").write_text("old")
    assert run("\\copy (SELECT 1 / 0) to kept", folder=tmp_path).status == 3
    assert (tmp_path / "kept").read_text() == "old"


def test_check_skips_the_rows_and_reads_the_command():
    assert run_cli("--check", stdin="\\copy t from stdin\nit's\n\\.\nSELECT 1") == (0, "", "")
    assert run_cli("--check", stdin="\\copy t from program 'date'").status == 3


def test_postgresqls_types_go_out_and_come_back(tmp_path):
    script = r"""
CREATE TYPE mood AS ENUM ('sad');
CREATE TABLE t (tags text[], "Mood" mood, done bool, body bytea);
INSERT INTO t VALUES ('{a,"b c"}', 'sad', true, '\x00');
\copy t TO rows.csv CSV
\copy t FROM rows.csv CSV
SELECT *, count(*) FROM t GROUP BY 1, 2, 3, 4;
"""
    shown = '{a,"b c"}|sad|t|\\x00|2\n'
    assert run(script, "--dialect", "postgres", folder=tmp_path) == (0, shown, "")

"""What text parses to."""

from decimal import Decimal

import pytest

from dialogsql.grammar import nodes
from dialogsql.grammar.parser import parse
from dialogsql.grammar.source import Source


def statements(text, **options):
    return parse(Source(text), **options)


def value(text):
    return statements(f"PRINT {text}")[0].value


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("BEGIN; END;", "StartTransaction Commit"),
        ("BEGIN", "StartTransaction"),
        ("BEGIN READ ONLY; ABORT", "StartTransaction Rollback"),
        ("BEGIN\n;SEND ON CONVERSATION @h END", "Block"),
        ("IF 1 = 1 BEGIN; PRINT 1; END; ELSE PRINT 2", "If"),
        ("BEGIN END CONVERSATION @h END", "Block"),
        ("BEGIN BEGIN TRAN COMMIT END", "Block"),
        ("BEGIN TRAN RECEIVE * FROM q", "BeginTransaction Receive"),
        ("BEGIN TRY; THROW 50000, 'x', 1 END TRY BEGIN CATCH END CATCH", "TryCatch"),
        ("SELECT 1 send ON CONVERSATION @h", "Query Send"),
        ("SELECT 1 send FROM t", "Query"),
        ("SELECT 1 abort", "Query"),
        ("SELECT CASE WHEN a = 1 THEN 2 END conversation FROM t", "Query"),
        ("SELECT * FROM t comment JOIN u ON 1 = 1", "Query"),
        ("SELECT a FROM t ORDER BY a OFFSET 1 ROWS FETCH NEXT FROM c", "Query Fetch"),
        ("SELECT a FROM t WITH c AS (SELECT 1 x) DELETE c", "Query Delete"),
        ("RETURN UPDATE t SET a = 1", "Return Update"),
        ("again: GOTO again;;", "Label Goto"),
        ("sp_who 'a' PRINT 1", "Execute Print"),
        ("INSERT t (t.a) SELECT * FROM ::f(1) CREATE INDEX ON t (a)", "Insert CreateIndex"),
        ("COPY t FROM STDIN; RAISERROR 1 @m", "Unsupported Unsupported"),
        ("SELECT a FROM t GROUP BY ALL a", "Unsupported"),
        ("CREATE PROC p;2 AS PRINT 1", "Unsupported"),
        ("CREATE TABLE t (a int, timestamp) DROP INDEX a ON t, u.b", "CreateTable Block"),
        ("CREATE ENDPOINT e\nSTATE = STARTED AS TCP (LISTENER_PORT = 1)", "NoEffect"),
        ("LISTEN begin UNLISTEN * NOTIFY key", "Listen Unlisten Notify"),
        ("GRANT SEND, SELECT ON SERVICE::[s] TO public NOTIFY c", "NoEffect Notify"),
        ("ALTER ROLE r DROP MEMBER u DROP TABLE t", "NoEffect Drop"),
        ("CREATE USER u WITHOUT LOGIN IF EXISTS (SELECT 1) PRINT 1", "NoEffect If"),
        ("CREATE PROC p AS BEGIN; PRINT 1 END; PRINT 2", "CreateProcedure"),
        ("\ufeffPRINT\u00a01\rPRINT /* a /* b */ */ 2 -- c\rPRINT 3", "Print Print Print"),
    ],
)
def test_where_statements_begin_and_end(text, kinds):
    assert [type(statement).__name__ for statement in statements(text)] == kinds.split()


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("BULK INSERT t FROM 'file';", "BULK INSERT"),
        ("SELECT * FROM t TABLESAMPLE (10 PERCENT)", "TABLESAMPLE"),
        ("SELECT DISTINCT ON (a) a FROM t", "DISTINCT ON"),
        ("BACKUP DATABASE d TO DISK = 'f' WITH INIT", "BACKUP DATABASE"),
        ("CREATE EXTENSION IF NOT EXISTS e;", "CREATE EXTENSION"),
        ("ALTER TABLE t ALTER COLUMN c SET NOT NULL", "ALTER COLUMN ... TYPE, SET, ADD or DROP"),
        ("SELECT 1 WHERE a = ANY (b)", "an array"),
        ("UPDATE t SET (a, b) = (1, 2)", "SET (a, b) = ..."),
        ("WITH d AS (DELETE FROM t) SELECT 1", "INSERT, UPDATE or DELETE inside WITH"),
        ("CREATE TABLE t (LIKE s)", "CREATE TABLE ... (LIKE ...)"),
        ("CREATE TABLE t (a int REFERENCES s DEFERRABLE)", "a deferrable constraint"),
        ("CREATE INDEX ON t (lower(a))", "an index on an expression"),
        ("ALTER TABLE IF EXISTS t ADD a int;", "ALTER TABLE IF EXISTS"),
        ("IF PARSE(a AS int) > b BEGIN PRINT 1 END", "PARSE"),
    ],
)
def test_only_the_unsupported_statement_is_refused(text, feature):
    refused, following = statements(f"BEGIN {text} PRINT 1 END")[0].statements
    assert refused.feature == feature
    assert isinstance(following, nodes.Print)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("'it''s'", "string", "it's"),
        ("N'é'", "nstring", "é"),
        (r"E'\xc3\xa9\n\101\u00e9\''", "string", "é\nAé'"),
        (r"U&'\00e9\\'", "string", "é\\"),
        ("$a$'$$'$a$", "string", "'$$'"),
        ("0xABC", "binary", b"\x0a\xbc"),
        ("1.50", "decimal", Decimal("1.50")),
        ("$1", "money", Decimal(1)),
        ("1e2", "float", 100.0),
    ],
)
def test_literals(text, kind, expected):
    assert (value(text).kind, value(text).value) == (kind, expected)


@pytest.mark.parametrize(("style", "text"), [("qmark", "? + ?"), ("dollar", "$1 + $2")])
def test_parameters(style, text):
    (statement,) = statements(f"PRINT {text}", parameters=style)
    assert [operand.index for operand in statement.value.operands] == [0, 1]


def test_operators_bind_by_precedence():
    joined = value("1 - 2 * 3 + 4 || 5")
    assert joined.operators == ("||",)
    assert joined.operands[0].operators == ("-", "+")
    assert joined.operands[0].operands[1].operators == ("*",)


def test_equals_in_a_select_list_names_assigns_or_compares():
    named, assigned, compared = statements("SELECT a = 1, @b = 2, c = 3 AS d")[0].body.items
    assert (named.alias, named.expression.value) == ("a", 1)
    assert assigned.variable.key == "@b"
    assert (compared.alias, compared.expression.operator) == ("d", "=")


def test_constraints_on_a_column_name_it():
    text = "CREATE TABLE t (a int DEFAULT 0 NOT NULL REFERENCES u ON DELETE CASCADE, index int,)"
    definition = statements(text)[0].definition
    default, reference = definition.constraints
    assert [(c.name, c.nullable) for c in definition.columns] == [("a", False), ("index", None)]
    assert (default.column, reference.columns, reference.on_delete) == ("a", ("a",), "CASCADE")


def test_long_input_stays_flat():
    assert len(value(" + ".join(["1"] * 5000)).operands) == 5000
    assert len(statements("IF 1 = 1 PRINT 1 ELSE " * 2000 + "PRINT 2")[0].branches) == 2000


def test_nodes_know_their_place():
    (statement,) = parse(Source("\r\n  SEND ON CONVERSATION @h\r\n (@b);", "f.sql", 10))
    places = [(node.span.line, node.span.column) for node in nodes.walk(statement)]
    assert places == [(11, 3), (11, 24), (12, 3)]
    assert statement.span.line_text == "  SEND ON CONVERSATION @h"

"""A syntax error names its cause and its place."""

import random

import pytest

from dialogsql.grammar import completion, editing
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse
from dialogsql.grammar.source import Source


@pytest.mark.parametrize(
    ("text", "number", "place", "said"),
    [
        ("RECEIVE * q", 102, "q", 'expected "," or FROM'),
        ("SELECT * FORM t", 102, "FORM", "meant to be FROM"),
        ("CREATE TABLE t (order int)", 156, "order", "[order]"),
        ("CREATE USER u WITHOUT LOGIN\nCOMIT", 102, "COMIT", "meant to be COMMIT"),
        ("CREATE MASTER KEY ENCRYPTION BY PASSWORD = 'x'\nPIRNT 1", 102, "PIRNT", "PRINT"),
        ("CREATE TABLE t (a int, b)", 173, "b)", "no type"),
        ("PRINT 'a", 105, "'a", "no closing quote"),
        ("PRINT 1 /* a", 113, "/*", "no closing */"),
        ("PRINT \u2018a\u2019", 102, "\u2018", "curly quote"),
        ("NOTIFY c, 'a' || 'b'", 102, "||", "pg_notify"),
        ("LISTEN user", 156, "user", "reserved"),
        ("DROP QUEUE IF EXISTS q", 156, "DROP", "sys.service_queues"),
        ("PRINT 1; ELSE PRINT 2", 156, "ELSE", "no IF"),
        ("PRINT 1 END", 156, "END", "no BEGIN"),
        ("PRINT 1 BEGIN PRINT 2", 102, "BEGIN", "no END"),
        ("BEGIN TRY PRINT 1 END TRY PRINT 2", 102, "END", "BEGIN CATCH"),
        ("PRINT 1 CREATE PROC p AS PRINT 2", 111, "CREATE", "GO"),
        ("CREATE PROC p AS PRINT 1 CREATE PROC q AS PRINT 2", 111, "CREATE PROC q", "GO"),
        ("SELECT 1\nGO\n", 102, "GO", "ends a batch"),
        ("RECEIVE @a = status, priority FROM q", 8447, "priority", "both"),
        ("RECEIVE * FROM q WHERE status = 1", 102, "status", "conversation_handle"),
        ("CREATE QUEUE q WITH ACTIVATION (STATUS = ON)", 102, "(", "PROCEDURE_NAME"),
        pytest.param("PRINT " + "9" * 5000, 1007, "9", "38 digits", id="long number"),
        pytest.param("PRINT " + "(" * 501 + "1" + ")" * 501, 191, "(", "500", id="deep nesting"),
    ],
)
def test_error(text, number, place, said):
    with pytest.raises(ParseError) as raised:
        parse(Source(text))
    error = raised.value
    assert error.number == number
    assert text[error.span.start :].startswith(place)
    assert said in f"{error.message} {error.hint}"


SAMPLES = [
    "BEGIN TRY WAITFOR ( RECEIVE TOP ( 1 ) @a = b FROM q ) , TIMEOUT 5 END TRY BEGIN CATCH THROW",
    "WITH c AS ( SELECT a , x . value ( 'a' , 'int' ) FROM t JOIN u ON a = b ) UPDATE c SET a += 1",
    "CREATE TABLE t ( a int DEFAULT 0 , CONSTRAINT k UNIQUE ( a ) ) ; GRANT SEND ON t TO u ; ELSE",
    "CREATE PROC p @a int AS BEGIN END CONVERSATION @h ; NOTIFY c , 'x' DBCC y END ; MERGE ? '",
]


def test_mangled_text_raises_nothing_else():
    chance = random.Random(1)
    vocabulary = " ".join(SAMPLES).split()
    refused = 0
    for _ in range(600):
        words = chance.choice(SAMPLES).split()[: chance.randint(1, 30)]
        words[chance.randrange(len(words))] = chance.choice(vocabulary)
        text = " ".join(words)
        assert 0 <= editing.split_finished(text) <= len(text)
        assert text.endswith(completion.expected(text).prefix)
        assert list(editing.tokens(text))[-1].end == len(text)
        try:
            parse(Source(text))
        except ParseError:
            refused += 1
        else:
            assert editing.completeness(text) in (None, editing.Open.ROUTINE)
    assert 0 < refused < 600

"""What the shell asks about half-typed text."""

import pytest

from dialogsql.grammar import editing
from dialogsql.grammar.completion import expected
from dialogsql.grammar.openings import Open


@pytest.mark.parametrize(
    ("text", "opened"),
    [
        ("SELECT 1;", None),
        ("BEGIN;", None),
        ("SELECT FROM FROM;", None),
        ("SELECT", Open.STATEMENT),
        ("SELECT (1", Open.PARENTHESIS),
        ("PRINT N'a;", Open.STRING),
        ("PRINT $$a;", Open.DOLLAR),
        ("/* a;", Open.COMMENT),
        ("IF 1 = 1 BEGIN PRINT 1;", Open.BLOCK),
        ("BEGIN TRY PRINT 1; END TRY;", Open.TRY),
        ("CREATE PROC p AS PRINT 1;", Open.ROUTINE),
        ("CREATE PROC p AS BEGIN PRINT 1; END;", None),
    ],
)
def test_completeness(text, opened):
    assert editing.completeness(text) is opened


@pytest.mark.parametrize(
    ("finished", "rest"),
    [("PRINT 1; ", "SELECT a FROM"), ("PRINT 1 ", "BEGIN PRINT 2;"), ("PRINT 1", ""), ("", "IF a")],
)
def test_split_finished(finished, rest):
    assert editing.split_finished(finished + rest) == len(finished)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("RECEIVE * FROM ", {"queue"}),
        ("nonsense ) ; LISTEN ", {"channel"}),
        ("SEND ON CONVERSATION @h MESSAGE TYPE [", {"message_type", "variable"}),
        ("BEGIN DIALOG @h FROM SERVICE a TO SERVICE 'b", {"service_string"}),
        ("SELECT * FROM t WHERE ", {"column", "function", "variable"}),
        ("SELECT 1 -- FROM ", set()),
    ],
)
def test_kinds_of_name_that_fit(text, names):
    assert expected(text).names == names


def test_keywords_prefix_and_qualifier():
    assert expected("END CONVERSATION @h WITH ").keywords >= {"CLEANUP", "ERROR"}
    assert expected("RECEIVE * FROM dbo.in")[2:] == ("in", ("dbo",))


def test_a_word_is_coloured_by_its_use():
    kinds = [piece.kind for piece in editing.tokens("SELECT send; SEND 'a")]
    assert kinds == ["keyword", "name", "operator", "keyword", "string"]


def test_needs_brackets():
    names = ["orders", "order", "//a/b", "1st", "key"]
    assert [name for name in names if not editing.needs_brackets(name)] == ["orders"]


@pytest.mark.parametrize(
    ("text", "keyword"),
    [("BEGIN DIA", "DIALOG"), ("END CON", "CONVERSATION"), ("IF a BEGIN END ", "CONVERSATION")],
)
def test_a_last_begin_or_end_may_go_on(text, keyword):
    assert keyword in expected(text).keywords

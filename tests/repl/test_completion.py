"""What is offered at the cursor, which `|` marks."""

import io

import pytest

from dialogsql.engine.instance import Config
from dialogsql.interpreter.server import Server
from dialogsql.repl.prompt.completion import suggest
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.variables import Variables

SETUP = """
CREATE SCHEMA sales
GO
CREATE MESSAGE TYPE [//shop/Order];
CREATE CONTRACT Ordering ([//shop/Order] SENT BY ANY);
CREATE QUEUE Inbox;
CREATE QUEUE sales.[Order Queue];
CREATE SERVICE [Bob's] ON QUEUE Inbox;
CREATE TABLE invoices (total int, [from] int);
CREATE TABLE parts (title int);
LISTEN jobs; LISTEN "Loud";
DECLARE @handle uniqueidentifier;
\\set colour red
"""


@pytest.fixture(scope="module")
def shell():
    printer = Printer(Console(io.StringIO(), io.StringIO()), Variables(), PrintOptions())
    shell = Shell(Runner(Server(Config(), printer.log), printer), printer)
    shell.run_text(SETUP)
    assert shell.runner.error_count == 0
    return shell


def offered(shell, text):
    before, after = text.split("|")
    return [before[: len(before) - s.replaces] + s.text for s in suggest(shell, before, after)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("recei|", "receive"),
        ("BEGIN DIA|", "BEGIN DIALOG"),
        ("RECEIVE * FROM in|", "RECEIVE * FROM Inbox"),
        ("RECEIVE * FROM Ord|", "RECEIVE * FROM sales.[Order Queue]"),
        ("RECEIVE * FROM sales.|", "RECEIVE * FROM sales.[Order Queue]"),
        ("RECEIVE message_b|", "RECEIVE message_body"),
        ("SEND ON CONVERSATION @ha|", "SEND ON CONVERSATION @handle"),
        ("DECLARE @fresh int; PRINT @fr|", "DECLARE @fresh int; PRINT @fresh"),
        ("ALTER MESSAGE TYPE Or|", "ALTER MESSAGE TYPE [//shop/Order]"),
        ("ALTER MESSAGE TYPE [//sh|", "ALTER MESSAGE TYPE [//shop/Order]"),
        ("DROP CONTRACT O|", "DROP CONTRACT Ordering"),
        ("BEGIN DIALOG @h FROM SERVICE B|", "BEGIN DIALOG @h FROM SERVICE [Bob's]"),
        (
            "BEGIN DIALOG @h FROM SERVICE a TO SERVICE 'B|",
            "BEGIN DIALOG @h FROM SERVICE a TO SERVICE 'Bob''s'",
        ),
        ("NOTIFY j|", "NOTIFY jobs"),
        ("NOTIFY l|", 'NOTIFY "Loud"'),
        ("SELECT to| FROM invoices", "SELECT total"),
        ("SELECT p.t| FROM invoices i, parts AS p", "SELECT p.title"),
        ("SELECT i.f| FROM invoices i", "SELECT i.[from]"),
        ("SELECT * FROM sys.transm|", "SELECT * FROM sys.transmission_queue"),
        ("SELECT far_se| FROM sys.conversation_endpoints", "SELECT far_service"),
        ("PRINT newi|", "PRINT newid"),
        ("nonsense (\nGO\nUSE ms|", "nonsense (\nGO\nUSE msdb"),
        ("PRINT :col|", "PRINT :colour"),
        ("\\pee|", "\\peek"),
        ("\\peek I|", "\\peek Inbox"),
        ("\\pset format u|", "\\pset format unaligned"),
        ("\\h end c|", "\\h END CONVERSATION"),
        ("\\session m|", "\\session main"),
    ],
)
def test_the_first_suggestion(shell, text, first):
    assert offered(shell, text)[:1] == [first]


def test_only_queues_follow_receive_from(shell):
    assert len(offered(shell, "RECEIVE * FROM |")) == 2


@pytest.mark.parametrize("text", ["PRINT 'sel|", "-- sel|", "/* \\pe|"])
def test_nothing_is_offered_in_a_string_or_comment(shell, text):
    assert offered(shell, text) == []


def test_file_names_are_quoted_where_they_must_be(shell, tmp_path, monkeypatch):
    (tmp_path / "my script.sql").touch()
    (tmp_path / "more").mkdir()
    monkeypatch.chdir(tmp_path)
    assert offered(shell, "\\i m|") == ["\\i more/", "\\i 'my script.sql'"]

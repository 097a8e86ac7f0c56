"""When and where hints appear, and what they cost."""

import gc
import sys

import pytest
from trace_kit import DIALOG, SERVICES, run

from dialogsql.engine.broker.events import Delivered, Received, Sent, StateChanged
from dialogsql.engine.instance import Config
from dialogsql.engine.locks import Locked
from dialogsql.engine.notifications import Notified, NotifyIssued
from dialogsql.engine.transactions import Committed
from dialogsql.grammar.source import Source
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.interpreter.server import Server

HELD = f"{DIALOG}ALTER QUEUE bq WITH STATUS = OFF;\nSEND ON CONVERSATION @a ('x');\n"


@pytest.fixture
def watched():
    """A server with no shell: a way to run SQL on it, its hints so far, and itself."""
    server = Server(Config(seed=1), lambda session, output: None)
    hints = []
    Watcher(server, hints.append)
    session = server.connect("main", lambda output: None)
    yield lambda sql: server.engine.driver.finish(session.start(Source(sql))), hints, server
    server.close()


def test_hints_are_values_that_need_no_shell(watched):
    execute, hints, _ = watched
    execute(HELD)
    (hint,) = hints
    assert (hint.place.line, hint.session.name) == (6, "main")
    assert hint.fix == "ALTER QUEUE [dbo].[bq] WITH STATUS = ON."


def test_no_event_that_comes_with_every_message_is_watched(watched):
    *_, server = watched
    hot = {Sent, Received, Delivered, StateChanged, Committed, Locked, Notified, NotifyIssued}
    assert not hot & server.engine.events.wanted.keys()


def test_memory_stays_flat_however_many_mistakes_are_made(watched):
    execute, hints, _ = watched
    mistakes = """
        DECLARE @i int = 0, @h uniqueidentifier, @name varchar(40);
        WHILE @i < 1500 BEGIN
            SET @name = NEWID();
            BEGIN DIALOG @h FROM SERVICE A TO SERVICE @name WITH ENCRYPTION = OFF;
            SEND ON CONVERSATION @h ('x'); END CONVERSATION @h WITH CLEANUP;
            BEGIN DIALOG @h FROM SERVICE B TO SERVICE 'A' WITH ENCRYPTION = OFF;
            SEND ON CONVERSATION @h ('x'); END CONVERSATION @h;
            SELECT pg_notify(@name, ''), pg_notify(@name, '');
            SET @i += 1;
        END"""

    def blocks_after_a_round():
        execute(mistakes)
        gc.collect()
        return sys.getallocatedblocks()

    execute(f"{SERVICES} LISTEN other;")
    execute("UNLISTEN other;")
    first, second = blocks_after_a_round(), blocks_after_a_round()
    assert second - first < 1000
    assert len(hints) == 8  # three held for each round's SEND, a refusal and a lost Error


def test_a_mistake_is_explained_once():
    again = "SEND ON CONVERSATION @a ('x');\n" * 5
    assert run(HELD + again).stderr.count("HINT:") == 1


def test_and_once_more_on_a_new_instance():
    assert run(f"{HELD}\\reset\n{HELD}").stderr.count("HINT:") == 2


def test_a_hint_from_an_activated_procedure_names_its_session_and_line():
    script = f"""{SERVICES}GO
CREATE PROCEDURE forward AS
DECLARE @h uniqueidentifier;
RECEIVE @h = conversation_handle FROM bq;
BEGIN DIALOG @h FROM SERVICE B TO SERVICE 'Nowhere' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('x');
GO
ALTER QUEUE bq WITH ACTIVATION
    (STATUS = ON, PROCEDURE_NAME = forward, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
DECLARE @a uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE A TO SERVICE 'B' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @a ('x');"""
    assert run(script).stderr.startswith("[bq reader] dialogsql:<stdin>:8: HINT:  The message on")


def test_a_line_in_another_file_comes_with_its_name(tmp_path):
    (tmp_path / "begin.sql").write_text(f"{DIALOG}END CONVERSATION @a;\n")
    stderr = run("\\i begin.sql\nSEND ON CONVERSATION @a;", folder=tmp_path).stderr
    assert "the END CONVERSATION on line 5 of begin.sql" in stderr


def test_a_null_handle_is_not_blamed_on_another_batchs_receive():
    script = f"""{DIALOG}RECEIVE @b = conversation_handle FROM bq;\nGO
        DECLARE @b uniqueidentifier; END CONVERSATION @b;"""
    stderr = run(script).stderr
    assert "is NULL (Msg 8418" in stderr
    assert "HINT:" not in stderr


@pytest.mark.parametrize(
    ("script", "keyword"),
    [("selct 1;", "SELECT"), ("comit;", "COMMIT"), ("EXEC selct 1;", None), ("sp_zzz;", None)],
)
def test_a_misspelt_first_word_is_not_only_an_unknown_procedure(script, keyword):
    stderr = run(script).stderr
    assert "Msg 2812" in stderr
    assert f"meant to be {keyword}?" in stderr if keyword else "HINT:" not in stderr


def test_at_the_prompt_a_statement_is_quoted_for_want_of_a_line(tmp_path):
    pytest.importorskip("pexpect")
    from terminal import Terminal

    terminal = Terminal(tmp_path, columns=200)
    try:
        terminal.expect_line("master=# ")
        terminal.enter(DIALOG.replace("\n", " ").replace("'B'", "'b'"), "SEND ON CONVERSATION @a;")
        terminal.expect('write "B". The name is in `BEGIN DIALOG @a FROM')
        terminal.enter("\\why")
        terminal.expect("- 1 message held on dialog d1")
    finally:
        terminal.close()

"""A script that makes no mistake draws no hint, however like a mistake it looks."""

import re
import shlex
from pathlib import Path

import pytest
from command_line import run_cli
from trace_kit import DIALOG, SERVICES, run

ROOT = Path(__file__).parents[3]
# The golden scripts on other subjects have no dialog and no listener.
FOLDERS = ["scripts", "repl/lessons"]
FOLDERS += [f"tests/golden/{each}" for each in ("activation", "broker", "language", "locks")]
FOLDERS += [f"tests/golden/{each}" for each in ("notify", "sessions", "time")]
SCRIPTS = [script for folder in FOLDERS for script in sorted((ROOT / folder).glob("*.sql"))]

# These show a mistake on purpose.
MISTAKEN = {
    "activation/poison",
    "activation/poison-outlasts-alter",
    "activation/queue-disabled-event",
    "broker/contract-mismatch",
    "broker/contract_copies_differ",
    "broker/far-side-gone",
    "broker/later-message-refused",
    "broker/name-case",
    "broker/queue-off",
    "broker/routes-and-switches",
    "broker/schema-validation",
    "broker/security-holds",
    "broker/unknown-target",
    "broker/validation",
    "lessons/02-contracts",
    "lessons/07-activation",
    "lessons/08-fire-and-forget",
    "notify/channel-names",
}

LOOK_ALIKES = {
    "a reader whose replies go to its own queue": """
        CREATE QUEUE q; CREATE SERVICE S ON QUEUE q ([DEFAULT]);
        DECLARE @h uniqueidentifier;
        BEGIN DIALOG @h FROM SERVICE S TO SERVICE 'S' WITH ENCRYPTION = OFF;
        SEND ON CONVERSATION @h ('ping');
        BEGIN TRAN; RECEIVE @h = conversation_handle FROM q;
        SEND ON CONVERSATION @h ('pong'); RECEIVE * FROM q; COMMIT;""",
    "a look at one's own queue before the commit": f"""{DIALOG}
        BEGIN TRAN; SEND ON CONVERSATION @a ('x'); RECEIVE * FROM aq; COMMIT;""",
    "nvarchar with no zero byte": f"""{DIALOG}
        SEND ON CONVERSATION @a (N'你好'); SEND ON CONVERSATION @a (CAST(N'你好' AS varbinary(9)));
        RECEIVE CAST(message_body AS nvarchar(9)) FROM bq;""",
    "varchar with a zero byte": f"""{DIALOG}
        SEND ON CONVERSATION @a ('a' + CHAR(0));
        RECEIVE CAST(message_body AS varchar(9)) FROM bq;""",
    "equal bytes that are no message": f"""{DIALOG}
        SEND ON CONVERSATION @a (N'A'); SELECT CAST(0x4100 AS varchar(9));""",
    "CLEANUP of a failed dialog": f"""{DIALOG}
        SEND ON CONVERSATION @a ('x'); RECEIVE @b = conversation_handle FROM bq;
        END CONVERSATION @b WITH ERROR = 1 DESCRIPTION = 'no'; END CONVERSATION @a WITH CLEANUP;""",
    "an Error received and answered in one transaction": f"""{DIALOG}
        SEND ON CONVERSATION @a ('x'); RECEIVE @b = conversation_handle FROM bq;
        END CONVERSATION @b WITH ERROR = 1 DESCRIPTION = 'no';
        BEGIN TRAN; RECEIVE @a = conversation_handle FROM aq; END CONVERSATION @a; COMMIT;""",
    "an error that is caught": f"""{DIALOG}
        RECEIVE @b = conversation_handle FROM bq;
        BEGIN TRY END CONVERSATION @b; END TRY BEGIN CATCH END CATCH;""",
    "a procedure that tidies up after its block": """
        CREATE PROCEDURE p AS BEGIN CREATE TABLE #t (n int); END; DROP TABLE #t; RETURN 0;""",
    "a procedure with no block that sets up another's queue": """
        CREATE PROCEDURE p AS BEGIN TRY DROP QUEUE q; END TRY BEGIN CATCH END CATCH;
        CREATE QUEUE q WITH ACTIVATION
            (STATUS = OFF, PROCEDURE_NAME = other, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);""",
    "waiting for the reply by one's own handle": f"""{DIALOG}
        SEND ON CONVERSATION @a ('x');
        WAITFOR (RECEIVE * FROM aq WHERE conversation_handle = @a), TIMEOUT 10;""",
    "an activated procedure still waiting at the end": f"""{SERVICES}GO
        CREATE PROCEDURE p AS WHILE 1 = 1 WAITFOR (RECEIVE * FROM bq);\nGO
        ALTER QUEUE bq WITH ACTIVATION
            (STATUS = ON, PROCEDURE_NAME = p, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
        DECLARE @a uniqueidentifier;
        BEGIN DIALOG @a FROM SERVICE A TO SERVICE 'B' WITH ENCRYPTION = OFF;
        SEND ON CONVERSATION @a ('x');""",
    "channels of one family": """
        LISTEN user_1; LISTEN shard_a; LISTEN ab; NOTIFY user_2; NOTIFY user_12; NOTIFY shard_b;
        NOTIFY ac; NOTIFY users;""",
    "one's own group, before the reply has come": f"""{DIALOG}
        SELECT @b = conversation_group_id FROM sys.conversation_endpoints;
        SEND ON CONVERSATION @a ('x'); RECEIVE * FROM aq WHERE conversation_group_id = @b;""",
    "TRUNCATE past a trigger that tells nobody": """
        CREATE TABLE t (n int);\nGO\nCREATE TRIGGER tr ON t AFTER DELETE AS RETURN\nGO
        INSERT t VALUES (1); TRUNCATE TABLE t;""",
    "a SEND after a trigger that had no rows": f"""
        CREATE TABLE t (n int);\nGO\nCREATE TRIGGER tr ON t AFTER DELETE AS RETURN\nGO\n{DIALOG}
        DELETE t; SEND ON CONVERSATION @a ('x');""",
    "two channels that differ in case, both heard": """
        LISTEN jobs; LISTEN "Jobs"; SELECT pg_notify('Jobs', ''); NOTIFY jobs;""",
}


def name_of(script):
    return f"{script.parent.name}/{script.stem}"


@pytest.mark.parametrize("script", SCRIPTS, ids=name_of)
def test_only_mistakes_draw_hints(script):
    header = re.match(r"-- flags:(.*)", script.read_text("utf-8"))
    flags = shlex.split(header[1]) if header else []
    stderr = run_cli("--seed", "1", *flags, script.name, folder=script.parent).stderr
    assert ("FIX:" in stderr) == (name_of(script) in MISTAKEN), f"Is it in MISTAKEN?\n{stderr}"


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_draws_none(name):
    assert run(LOOK_ALIKES[name]).stderr == ""


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1 FROM bq WHERE message_type_name = '{}'",
        "SELECT 1 FROM bq WHERE message_type_name IN ('{}', 'other')",
        "SELECT 1 FROM bq WHERE message_type_name LIKE '{}%'",
        "SELECT 1 FROM bq JOIN (VALUES ('{}')) AS known (name) ON name = message_type_name",
    ],
)
def test_the_real_spelling_is_no_mistake_when_ours_is_the_manuals(query):
    name = "http://schemas.microsoft.com/SQL/ServiceBroker/EndDialog"
    script = f"{DIALOG} SEND ON CONVERSATION @a ('x'); END CONVERSATION @a; {query.format(name)}"
    assert run(script, "--system-names", "manual") == (0, "1\n", "")


def test_another_mistake_in_dynamic_sql_is_not_blamed_on_a_reserved_word():
    assert "QUOTENAME" not in run("EXEC ('SELECT 1 FROM WHERE n = 1')").stderr


def test_a_message_that_is_refused_is_not_also_called_delivered():
    script = DIALOG.replace(" ([DEFAULT])", "").replace(" WITH ENCRYPTION = OFF", "")
    stderr = run(f"{script}SEND ON CONVERSATION @a ('x');").stderr
    assert "SQL Server would hold" in stderr
    assert "was refused" in stderr
    assert "is delivered" not in stderr


@pytest.mark.parametrize(
    "text",
    ["<a>' + CHAR(1) + '</a>", "a & b", "<a b=1/>", "<1/>", "&#0;", "&#xZ;", "<? x?>", "<a:b:c/>"],
)
def test_an_xml_error_has_none_of_the_parsers_jargon(text):
    stderr = run(f"SELECT CAST('{text}' AS xml)").stderr
    assert "Msg 9400" in stderr
    assert not re.search(r"[a-z][A-Z]", stderr.partition("DETAIL:")[2])


def test_the_postgres_dialect_explains_an_unquoted_channel_too():
    assert 'quotes: "my-channel"' in run("LISTEN my-channel;", "--dialect", "postgres").stderr

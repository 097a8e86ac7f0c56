"""Every option that the grammar accepts works, cannot affect a result here, or warns once.

A trial is a script that holds an option as {{with it=>without it}}. It is listed under its grammar
rule, and vouches for the keywords on the left. A keyword that no trial vouches for fails the walk.
"""

import re
from collections import defaultdict

import pytest
from lark.load_grammar import load_grammar
from trace_kit import DIALOG, run

from dialogsql.grammar.builders.sources import TABLE_HINTS
from dialogsql.grammar.parse_tables import grammar_text

CHOICE = re.compile(r"\{\{(.*?)=>(.*?)\}\}")
OPTION_RULE = re.compile(r"option|setting|flag|hint|^ignored_|clustering|termination|_wait|fans_in")
OPTION_ALIASES = ("nothing", "option", "word_option")
JOINING_WORDS = {"WITH", "AS", "ON", "OFF", "TO", "FOR", "SET", "BY", "NOT", "NO", "TABLE"}

SETUP = f"""CREATE TABLE t (id int PRIMARY KEY, s varchar(9)); INSERT t VALUES (1, NULL), (2, 'b');
GO
CREATE PROCEDURE reader AS RECEIVE * FROM bq; PRINT 'activated';
GO
{DIALOG}"""
SEND = "SEND ON CONVERSATION @a ('x');"
BEGIN = "BEGIN DIALOG @b FROM SERVICE A TO SERVICE 'B' WITH "
GROUPS = "SELECT COUNT(*) FROM sys.conversation_groups"
ACTIVATE = "ALTER QUEUE bq WITH ACTIVATION"
ROUTE = "DROP ROUTE AutoCreatedLocal; CREATE ROUTE r WITH"
PRIORITY = "CREATE BROKER PRIORITY p FOR CONVERSATION SET"
PRIORITIES = "SELECT * FROM sys.conversation_priorities"
CURSOR = "FOR SELECT id FROM t; OPEN c; FETCH c;"
IN_USE = (
    "CREATE DATABASE d;\n\\session other\nUSE d;\n\\session main\nALTER DATABASE d SET NEW_BROKER"
)
OTHER = "\n\\session other\nSET LOCK_TIMEOUT 0;"
LOCKED = f"BEGIN TRAN; UPDATE t SET s = 'new' WHERE id = 1;{OTHER}"
FUNCTION = "\nGO\nCREATE FUNCTION f (@n int) RETURNS int"
PLPGSQL = "CREATE FUNCTION f(n int) RETURNS int LANGUAGE plpgsql"
BODY = "AS $$ BEGIN RETURN 1; END $$; SELECT f(NULL);"
TRIGGER = """CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE NOTICE '%', TG_OP; RETURN NULL; END $$; CREATE TRIGGER tr AFTER"""
COUNT_TO_3 = "SELECT NEXT VALUE FOR n FROM (VALUES (1), (2), (3)) AS three (i)"
SUMMED = "SELECT SUM(id) OVER (ORDER BY id ROWS BETWEEN"
COLUMN = "CREATE TABLE u (a int, b"
ISOLATION = "SELECT transaction_isolation_level FROM sys.dm_exec_sessions"


def each(script, options):
    """A trial for each option, in place of the script's ?."""
    choices = (option if "=>" in option else f"{option}=>" for option in options.split("|"))
    return [script.replace("?", f"{{{{{choice}}}}}") for choice in choices]


WORKS = {
    "dialog_option": [
        *each(f"{BEGIN} ? ENCRYPTION = OFF; {GROUPS}", "RELATED_CONVERSATION = @a,"),
        *each(
            f"SELECT @b = conversation_group_id FROM sys.conversation_groups; {BEGIN} ? "
            f"ENCRYPTION = OFF; {GROUPS}",
            "RELATED_CONVERSATION_GROUP = @b,",
        ),
        *each(f"{BEGIN} ?; SEND ON CONVERSATION @b", "ENCRYPTION = ON=>ENCRYPTION = OFF"),
        *each(
            f"{BEGIN} ? ENCRYPTION = OFF; SEND ON CONVERSATION @b; WAITFOR DELAY '00:01';"
            "SELECT COUNT(*) FROM aq",
            "LIFETIME = 1,",
        ),
    ],
    "queue_option": [
        *each(
            f"ALTER QUEUE bq WITH ?; {SEND} RECEIVE TOP (1) status FROM bq; "
            "SELECT COUNT(*) FROM bq",
            "STATUS = OFF=>STATUS = ON|RETENTION = ON=>STATUS = ON",
        ),
        *each(
            f"ALTER QUEUE bq WITH ?; {SEND}" + "BEGIN TRAN; RECEIVE status FROM bq; ROLLBACK;" * 6,
            "POISON_MESSAGE_HANDLING (STATUS = OFF)=>STATUS = ON",
        ),
        *each(
            f"ALTER QUEUE bq WITH ?; {SEND}",
            "ACTIVATION (STATUS = ON, PROCEDURE_NAME = reader, MAX_QUEUE_READERS = 1,"
            " EXECUTE AS SELF)=>STATUS = ON",
        ),
    ],
    "activation_option": each(
        f"{ACTIVATE} (?); SELECT is_activation_enabled, activation_procedure, max_readers,"
        "execute_as_principal_id FROM sys.service_queues",
        "PROCEDURE_NAME = reader=>STATUS = OFF|MAX_QUEUE_READERS = 2=>STATUS = OFF"
        "|STATUS = ON, PROCEDURE_NAME = reader, EXECUTE AS OWNER=>STATUS = OFF",
    ),
    "priority_option": each(
        f"{PRIORITY} (?); {PRIORITIES}",
        "CONTRACT_NAME = [DEFAULT]|LOCAL_SERVICE_NAME = A|REMOTE_SERVICE_NAME = 'B'"
        "|PRIORITY_LEVEL = 9",
    ),
    "any": each(f"{PRIORITY} (LOCAL_SERVICE_NAME = ?); {PRIORITIES}", "ANY=>A"),
    "default_level": each(f"{PRIORITY} (PRIORITY_LEVEL = ?); {PRIORITIES}", "DEFAULT=>9"),
    "route_option": [
        *each(
            f"{ROUTE} ?; WAITFOR DELAY '00:01'; {SEND} SELECT COUNT(*) FROM bq",
            "ADDRESS = 'TCP://far:1'=>ADDRESS = 'LOCAL'"
            "|SERVICE_NAME = 'A', ADDRESS = 'LOCAL'=>ADDRESS = 'LOCAL'"
            "|LIFETIME = 1, ADDRESS = 'LOCAL'=>ADDRESS = 'LOCAL'",
        ),
        *each(
            f"{ROUTE} SERVICE_NAME = 'B', ADDRESS = 'TCP://far:1' ?; SELECT * FROM sys.routes",
            ", BROKER_INSTANCE = 'i', MIRROR_ADDRESS = 'TCP://other:1'",
        ),
    ],
    "transaction_mode": each(
        f"START TRANSACTION ?; {ISOLATION}; DELETE t; ROLLBACK;",
        "ISOLATION LEVEL SERIALIZABLE|READ ONLY=>READ WRITE|READ WRITE=>READ ONLY",
    ),
    "raise_option": each(
        "RAISERROR ('x', 1, 1) ?; PRINT @@ERROR; EXEC sp_readerrorlog", "WITH LOG|WITH SETERROR"
    ),
    "iso_cursor_option": each(
        f"DECLARE c ? CURSOR {CURSOR} DELETE t WHERE CURRENT OF c; FETCH LAST FROM c",
        "INSENSITIVE|SCROLL",
    ),
    "cursor_option": [
        *each(
            f"DECLARE c CURSOR ? {CURSOR} DELETE t WHERE CURRENT OF c; FETCH LAST FROM c",
            "SCROLL|STATIC|FAST_FORWARD|READ_ONLY|FORWARD_ONLY=>SCROLL",
        ),
        *each(f"DECLARE c CURSOR ? {CURSOR}\nGO\nFETCH c", "LOCAL|GLOBAL=>LOCAL"),
    ],
    "for_clause": each(
        "DECLARE c CURSOR FOR SELECT id FROM t ?; OPEN c; FETCH c; DELETE t WHERE CURRENT OF c",
        "FOR READ ONLY",
    ),
    "no_wait_flag": each(f"{LOCKED} SET LOCK_TIMEOUT -1; BEGIN; LOCK TABLE t ?;", "NOWAIT"),
    "lock_waiting": each(
        f"{LOCKED} SET LOCK_TIMEOUT -1; SELECT id FROM t FOR UPDATE ?", "NOWAIT|SKIP LOCKED"
    ),
    "current_database": each(
        "ALTER DATABASE ? SET TRUSTWORTHY ON; SELECT is_trustworthy_on FROM sys.databases",
        "CURRENT=>tempdb",
    ),
    "termination": each(IN_USE + " ?", "WITH ROLLBACK IMMEDIATE|WITH ROLLBACK AFTER 1 SECONDS"),
    "no_wait": each(f"-- strict\n{IN_USE} ?", "WITH NO_WAIT"),
    "set_option": [
        *each(
            "CREATE TABLE u (a int IDENTITY); ?; INSERT u (a) VALUES (5)",
            "SET IDENTITY_INSERT u ON",
        ),
        *each(f"?; {ISOLATION}", "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"),
        *each(
            "?; SHOW default_transaction_isolation",
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE",
        ),
        *each("BEGIN; SET ? lock_timeout = 5; COMMIT; SHOW lock_timeout", "LOCAL"),
    ],
    "session_option": [
        *each("SET ? ON; PRINT @@OPTIONS", "NOCOUNT=>ARITHABORT|XACT_ABORT=>ARITHABORT"),
        *each("?; PRINT @@LOCK_TIMEOUT", "SET LOCK_TIMEOUT 5"),
    ],
    "default_setting": each("SET lock_timeout = ?; SHOW lock_timeout", "DEFAULT=>5"),
    "column_option": [
        *each(
            f"{COLUMN} varchar(9) ?); INSERT u VALUES (1, 'A'); SELECT a FROM u WHERE b = 'a';"
            "SELECT COUNT(*) FROM sys.indexes",
            "COLLATE Latin1_General_BIN|INDEX i",
        ),
        *each(
            f"{COLUMN} int ?); INSERT u (a) VALUES (1); SELECT b FROM u",
            "GENERATED ALWAYS AS (a + 1) STORED",
        ),
        *each("ALTER TABLE t ADD n int DEFAULT 5 ?\nGO\nSELECT n FROM t", "WITH VALUES"),
    ],
    "clustering": each(
        f"{COLUMN} int UNIQUE ?, PRIMARY KEY (a)); SELECT type_desc FROM sys.indexes ORDER BY name",
        "CLUSTERED=>NONCLUSTERED|NONCLUSTERED=>CLUSTERED",
    ),
    "old_setting": [
        *each("CREATE UNIQUE INDEX i ON t (s) ?; INSERT t VALUES (3, 'b')", "WITH IGNORE_DUP_KEY"),
        *each("CREATE INDEX i ON t (s); CREATE INDEX i ON t (id) ?", "WITH DROP_EXISTING"),
    ],
    "view_option": each(
        "\nGO\nCREATE VIEW v ? AS SELECT id FROM dbo.t\nGO\nEXEC sp_helptext v; DROP TABLE t",
        "WITH ENCRYPTION|WITH SCHEMABINDING",
    ),
    "sequence_option": [
        *each(f"CREATE SEQUENCE n ? ; {COUNT_TO_3}", "START WITH 5|INCREMENT BY 2|MINVALUE 7"),
        *each(f"CREATE SEQUENCE n MINVALUE 1 ?; {COUNT_TO_3}", "MAXVALUE 2"),
        *each(f"CREATE SEQUENCE n MINVALUE 1 MAXVALUE 2 ?; {COUNT_TO_3}", "CYCLE"),
        *each(
            f"CREATE SEQUENCE n; {COUNT_TO_3}; ALTER SEQUENCE n ? NO CYCLE; {COUNT_TO_3}", "RESTART"
        ),
    ],
    "parameter_flag": [
        *each(
            "\nGO\nCREATE PROC p @n int ? AS SET @n = 1\nGO\nDECLARE @n int; "
            "EXEC p @n OUT; PRINT @n",
            "OUT|OUTPUT",
        ),
        *each(
            "-- strict\nCREATE TYPE l AS TABLE (n int)\nGO\nCREATE PROC p @l l ? AS RETURN",
            "READONLY",
        ),
    ],
    "routine_option": [
        *each(
            f"{FUNCTION} ? AS BEGIN RETURN 1 END\nGO\nSELECT dbo.f(NULL)",
            "WITH RETURNS NULL ON NULL INPUT|WITH CALLED ON NULL INPUT=>"
            "WITH RETURNS NULL ON NULL INPUT",
        ),
        *each(
            f"{FUNCTION} ? AS BEGIN RETURN (SELECT 1 FROM dbo.t) END\nGO\nDROP TABLE t;"
            "SELECT LEFT(OBJECT_DEFINITION(OBJECT_ID('f')), 6)",
            "WITH SCHEMABINDING|WITH ENCRYPTION",
        ),
        *each(
            "-- strict\nCREATE DATABASE d; CREATE TABLE d.dbo.u (n int)\nGO\n"
            "CREATE PROC p ? AS SELECT * FROM d.dbo.u\nGO\nEXEC p",
            "WITH EXECUTE AS OWNER=>WITH EXEC AS CALLER|WITH EXEC AS SELF"
            "|WITH EXEC AS CALLER=>WITH EXEC AS SELF",
        ),
    ],
    "function_option": each(
        f"{PLPGSQL} ? {BODY}", "STRICT|RETURNS NULL ON NULL INPUT|CALLED ON NULL INPUT=>STRICT"
    ),
    "firing_event": each(
        f"{TRIGGER} ? ON t EXECUTE FUNCTION f(); INSERT t VALUES (3, 'c'); PRINT 1; "
        "UPDATE t SET s = '';"
        "PRINT 2; DELETE t WHERE id = 1; PRINT 3; TRUNCATE t;",
        "INSERT=>DELETE|DELETE=>INSERT|TRUNCATE=>INSERT|UPDATE OF id=>UPDATE",
    ),
    "transition_table": each(
        TRIGGER.replace("TG_OP", "(SELECT max(s) FROM r)")
        + " UPDATE ON t REFERENCING ? TABLE AS r EXECUTE FUNCTION f(); UPDATE t SET s = 'z'",
        "NEW=>OLD|OLD=>NEW",
    ),
    "frame_start": each(f"{SUMMED} ? AND CURRENT ROW) FROM t", "UNBOUNDED PRECEDING=>CURRENT ROW"),
    "frame_end": each(f"{SUMMED} CURRENT ROW AND ?) FROM t", "UNBOUNDED FOLLOWING=>CURRENT ROW"),
    "limit": each("SELECT id FROM t ?", "LIMIT ALL=>LIMIT 1"),
    "insert_source": each(
        f"{COLUMN} int DEFAULT 5); INSERT u ?; SELECT b FROM u", "DEFAULT VALUES=>VALUES (1, 1)"
    ),
    "for_option": [
        *each(
            "SELECT * FROM t FOR XML RAW ?",
            ", ROOT|, ELEMENTS|, ELEMENTS XSINIL=>, ELEMENTS|, ELEMENTS ABSENT=>, ELEMENTS XSINIL",
        ),
        *each("SELECT (SELECT id FROM t FOR XML RAW ?) FOR XML PATH", ", TYPE"),
        *each("SELECT * FROM t FOR JSON PATH ?", ", INCLUDE_NULL_VALUES|, WITHOUT_ARRAY_WRAPPER"),
    ],
    "query_hints": each(
        "WITH r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r ?",
        "OPTION (MAXRECURSION 1)",
    ),
    "table_hint": [
        *each(
            f"{LOCKED} SELECT s FROM t ?",
            "WITH (NOLOCK)|WITH (READUNCOMMITTED)|WITH (READCOMMITTEDLOCK)|WITH (SNAPSHOT)"
            "|WITH (UPDLOCK, READPAST)=>WITH (UPDLOCK)",
        ),
        *each(f"{LOCKED} SET LOCK_TIMEOUT -1; SELECT s FROM t WITH (UPDLOCK ?)", ", NOWAIT"),
        *each(
            f"BEGIN TRAN; SELECT s FROM t WITH (?);{OTHER} DELETE t",
            "|".join(
                f"{hint}=>READCOMMITTED"
                for hint in [
                    "REPEATABLEREAD",
                    "SERIALIZABLE",
                    "HOLDLOCK",
                    "UPDLOCK",
                    "XLOCK",
                    "TABLOCKX",
                ]
            )
            + "|READCOMMITTED=>HOLDLOCK",
        ),
        *each(f"{LOCKED} SELECT s FROM t WITH (UPDLOCK ?) WHERE id = 2", ", TABLOCK"),
        *each(
            "INSERT t ? VALUES (3, 'c')",
            "WITH (KEEPIDENTITY)|WITH (KEEPDEFAULTS)|WITH (IGNORE_CONSTRAINTS)"
            "|WITH (IGNORE_TRIGGERS)",
        ),
    ],
    "subscription_id": each("KILL QUERY NOTIFICATION SUBSCRIPTION ?", "ALL=>7"),
}

# There are no files, pages, plans, permissions, replicas or other instances for these to act on.
CANNOT_MATTER = {
    "ignored_authorization": each("CREATE SERVICE C ? ON QUEUE aq", "AUTHORIZATION dbo"),
    "ignored_queue_upkeep": each(
        "ALTER QUEUE aq ?", "REBUILD=>REORGANIZE|REORGANIZE=>REBUILD|MOVE TO g=>REBUILD"
    ),
    "ignored_mark": each("BEGIN TRAN m ?; COMMIT", "WITH MARK 'x'"),
    "ignored_database_clause": each(
        "CREATE DATABASE d ?", "CONTAINMENT = PARTIAL|ON PRIMARY (NAME = a) LOG ON (NAME = b)"
    ),
    "ignored_file": each(
        "CREATE DATABASE d ON (NAME = a) ?", ", FILEGROUP g CONTAINS FILESTREAM DEFAULT (NAME = b)"
    ),
    "ignored_grantees": each("GRANT SELECT ON t TO public ?", "WITH GRANT OPTION|CASCADE"),
    "ignored_table_storage": each(f"{COLUMN} int) ?", "TEXTIMAGE_ON g"),
    "ignored_filegroup": each("CREATE QUEUE q ?", "ON PRIMARY|ON DEFAULT"),
    "ignored_fill_factor": each(f"{COLUMN} int PRIMARY KEY ?)", "WITH FILLFACTOR = 100"),
    "ignored_index_method": each("CREATE INDEX i ON t ? (s)", "USING btree"),
    "ignored_execute_options": each("EXEC reader ?", "WITH RECOMPILE"),
    "fans_in": each(
        "CREATE EVENT NOTIFICATION e ON DATABASE ? FOR DROP_TABLE TO SERVICE 'B', "
        "'current database'",
        "WITH FAN_IN",
    ),
    "transaction_mode": each("START TRANSACTION ?; COMMIT;", "DEFERRABLE"),
    "raise_option": each("RAISERROR ('x', 1, 1) ?", "WITH NOWAIT"),  # only a driver sees it sooner
    "cursor_option": each(f"DECLARE c CURSOR ? {CURSOR}", "TYPE_WARNING"),
    "database_setting": each(
        "ALTER DATABASE master SET ?",
        "RECOVERY FULL=>RECOVERY SIMPLE"
        "|TARGET_RECOVERY_TIME = 1 MINUTES, TARGET_RECOVERY_TIME = 1 SECONDS=>RECOVERY SIMPLE",
    ),
    "set_option": each("?; SELECT id FROM t", "SET STATISTICS IO ON|SET TIME ZONE 'UTC'"),
    "column_option": [
        *each(
            f"{COLUMN} uniqueidentifier ?)",
            "SPARSE|ROWGUIDCOL|UNIQUE NOT DEFERRABLE INITIALLY IMMEDIATE",
        ),
        *each(f"{COLUMN} AS a + 1 ?)", "PERSISTED"),
        *each(f"{COLUMN} int IDENTITY ?)", "NOT FOR REPLICATION"),
    ],
    "clustering": each(f"{COLUMN} int PRIMARY KEY NONCLUSTERED ?)", "HASH"),
    "old_setting": each(
        "CREATE INDEX i ON t (s) ?",
        "WITH FILLFACTOR = 9, PAD_INDEX, SORT_IN_TEMPDB, STATISTICS_NORECOMPUTE",
    ),
    "view_option": each("\nGO\nCREATE VIEW v ? AS SELECT id FROM t", "WITH VIEW_METADATA"),
    "sequence_option": each(f"CREATE SEQUENCE n ?; {COUNT_TO_3}", "CACHE 2"),
    "routine_option": each(
        f"{FUNCTION} ? AS BEGIN RETURN 1 END", "WITH INLINE = ON|WITH RECOMPILE"
    ),
    "function_option": each(
        f"CREATE FUNCTION f(n int) RETURNS int ? LANGUAGE plpgsql {BODY}",
        "IMMUTABLE|STABLE|VOLATILE|LEAKPROOF|COST 5|PARALLEL SAFE|SECURITY DEFINER",
    ),
    "for_option": each("SELECT 0x01 AS b FOR XML PATH ?", ", BINARY BASE64"),  # as it is by default
    "table_hint": each(
        "SELECT id FROM t ?",
        "WITH (ROWLOCK)|WITH (PAGLOCK)|WITH (INDEX (1), FORCESEEK)|WITH (FORCESCAN, "
        "NOEXPAND, FASTFIRSTROW)",
    ),
}

WARNS = {
    "cursor_option": each(
        f"DECLARE c CURSOR LOCAL ? {CURSOR}", "DYNAMIC|KEYSET|OPTIMISTIC|SCROLL_LOCKS"
    ),
    "routine_option": each(
        "\nGO\nCREATE OR ALTER PROC p ? AS RETURN", "WITH NATIVE_COMPILATION|WITH EXECUTE AS 'ann'"
    ),
    # These are words or whole clauses that the grammar passes on unread.
    "": each(
        "?",
        "SET ANSI_NULLS OFF|SET TEXTSIZE 9|ALTER DATABASE master SET READ_ONLY"
        "|ALTER DATABASE master SET NUMERIC_ROUNDABORT ON|ALTER DATABASE master SET NEW_IN_2099 ON"
        "|ALTER DATABASE SCOPED CONFIGURATION SET VERBOSE_TRUNCATION_WARNINGS = OFF"
        "|ALTER INDEX ALL ON t DISABLE|ALTER TABLE t SET (SYSTEM_VERSIONING = ON)"
        "|EXEC sp_configure 'user options', 16384|EXEC sp_dbcmptlevel master, 80"
        "|EXECUTE AS USER = 'ann'|DECLARE c CURSOR LOCAL FOR SELECT s FROM t FOR UPDATE OF s",
    ),
}
# The keywords that open a list of options, or that have no alternative.
NOT_OPTIONS = {
    "priority_options": {"CONVERSATION"},
    "cursor_options": {"CURSOR"},
    "function_option": {"LANGUAGE"},
    "do_option": {"LANGUAGE"},
}


def trials(group):
    return [trial for listed in group.values() for trial in listed]


def label(trial):
    return CHOICE.search(trial)[1]


def outcome(trial, side, times=1):
    script = SETUP + "\nGO\n".join([CHOICE.sub(side, trial)] * times)
    status, stdout, stderr = run(script, *["--strict"] * trial.startswith("-- strict"))
    assert not re.search(r"Msg (102|156|40517)\b", stderr)
    return status, stdout, re.sub(r"(?m)^(LINE.*| +\^)\n", "", stderr)


def options_by_rule(grammar):
    terminals, rules, _ = load_grammar(grammar, "sql.lark", [], False)[0].compile(["start"], set())
    spellings = {terminal.name: terminal.pattern.value for terminal in terminals}
    found = defaultdict(set, table_hint=set(TABLE_HINTS))
    for rule in rules:
        name = re.sub(r"^__|_(star|plus)_\d+$", "", rule.origin.name)
        is_refused = (rule.alias or name).startswith("refuse")
        if not is_refused and (OPTION_RULE.search(name) or rule.alias in OPTION_ALIASES):
            words = (spellings.get(symbol.name, "") for symbol in rule.expansion)
            found[name].update(word for word in words if word[:1].isalpha())
    return found


def options_in_no_group(grammar):
    unlisted = set()
    for rule, words in options_by_rule(grammar).items():
        listed = [each for group in (WORKS, CANNOT_MATTER, WARNS) for each in group.get(rule, ())]
        tried = {word for trial in listed for word in re.findall(r"\w+", label(trial))}
        left = words - tried - JOINING_WORDS - NOT_OPTIONS.get(rule, set())
        unlisted |= {f"{rule}: {word}" for word in left}
    return unlisted


def test_every_option_is_in_a_group():
    assert options_in_no_group(grammar_text()) == set()


def test_the_walk_finds_an_option_that_is_added():
    grammar = grammar_text().replace('!raise_option: "LOG"', '!raise_option: "LOUDLY" | "LOG"')
    assert options_in_no_group(grammar) == {"raise_option: LOUDLY"}


@pytest.mark.parametrize("trial", trials(WORKS), ids=label)
def test_it_works(trial):
    given, left_out = outcome(trial, r"\1"), outcome(trial, r"\2")
    assert given != left_out
    assert "has no effect" not in given[2]


@pytest.mark.parametrize("trial", trials(CANNOT_MATTER), ids=label)
def test_it_cannot_matter(trial):
    _, stdout, _ = outcome(trial, r"\2")
    assert outcome(trial, r"\1") == (0, stdout, "")


@pytest.mark.parametrize("trial", trials(WARNS), ids=label)
def test_it_warns_once(trial):
    status, _, stderr = outcome(trial, r"\1", times=2)
    assert (status, stderr.count("WARNING:"), stderr.count("has no effect")) == (0, 1, 1)

"""Small random scripts with races, and a search that tries every order of one with no reduction."""

from random import Random

from dialogsql.engine.instance import Config
from dialogsql.explorer.choosers import Chooser
from dialogsql.explorer.programs import Program, Text, explored
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.search import Search
from dialogsql.explorer.shells import Library
from dialogsql.explorer.steps import NO_FAULTS, Crash, Faults, Role
from dialogsql.explorer.workers import Workers
from dialogsql.script.display.options import PrintOptions

TABLES = """
ALTER DATABASE master SET ALLOW_SNAPSHOT_ISOLATION ON;
CREATE TABLE t (id int PRIMARY KEY, n int);
CREATE TABLE log (id int IDENTITY, who varchar(9));
CREATE TABLE heap (who varchar(9));
INSERT t VALUES (1, 0), (3, 0);
"""
BROKER = """
CREATE QUEUE front; CREATE QUEUE back;
CREATE SERVICE Front ON QUEUE front; CREATE SERVICE Back ON QUEUE back ([DEFAULT]);
CREATE TABLE handles (id int PRIMARY KEY, h uniqueidentifier);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE Front TO SERVICE 'Back' WITH ENCRYPTION = OFF;
INSERT handles VALUES (1, @h);
SEND ON CONVERSATION @h ('first');
INSERT handles SELECT 3, conversation_handle FROM back;
BEGIN DIALOG @h FROM SERVICE Front TO SERVICE 'Back' WITH ENCRYPTION = OFF;
INSERT handles VALUES (2, @h);
SELECT h AS h1 FROM handles WHERE id = 1 \\gset
SELECT h AS h2 FROM handles WHERE id = 2 \\gset
SELECT h AS h3 FROM handles WHERE id = 3 \\gset
"""
ACTIVATION = """
GO
CREATE PROCEDURE reader AS
    DECLARE @body varchar(9);
    RECEIVE TOP (1) @body = message_body FROM back;
    INSERT heap VALUES (@body);
GO
ALTER QUEUE back WITH ACTIVATION (
    STATUS = ON, PROCEDURE_NAME = reader, MAX_QUEUE_READERS = {readers}, EXECUTE AS OWNER);
"""
BODY = "CAST(message_body AS varchar(9)), RIGHT(message_type_name, 5)"
STATEMENTS = {
    "tables": [
        "SELECT n FROM t {hint} WHERE id = {key}",
        "SELECT id, n FROM t {hint} WHERE id >= {key}",
        "SELECT COUNT(*) FROM t {hint} WHERE n > 0",
        "SELECT TOP (1) id FROM t {hint} WHERE n = 0 ORDER BY id",
        "UPDATE t SET n = n * 2 + {number} WHERE id = {key}",
        "UPDATE t SET n = {number} WHERE n = 0",
        "UPDATE t SET id = 2 WHERE id = {key}",
        "UPDATE t SET n = (SELECT SUM(n) + {number} FROM t) WHERE id = {key}",
        "INSERT t VALUES ({key}, {number})",
        "DELETE t WHERE id = {key}",
        "INSERT log VALUES ('{name}')",
        "INSERT heap VALUES ('{name}')",
        "SELECT TOP (1) who FROM heap",
        "EXEC sp_getapplock 'thing', 'Exclusive', 'Session', 0",
        "SELECT APPLOCK_TEST('public', 'thing', 'Shared', 'Session')",
        "CREATE TABLE extra (n int)",
    ],
    "dialogs": [
        "SEND ON CONVERSATION :'h{key}' ('{name}')",
        "SEND ON CONVERSATION :'h{key}' ('{name}')",
        f"RECEIVE TOP (1) {BODY} FROM back",
        f"RECEIVE {BODY} FROM {{queue}}",
        f"RECEIVE {BODY} FROM back WHERE conversation_handle = :'h3'",
        f"WAITFOR (RECEIVE TOP (1) {BODY} FROM {{queue}}), TIMEOUT {{number}}000",
        "END CONVERSATION :'h{key}'",
        "END CONVERSATION :'h{key}' WITH ERROR = 1 DESCRIPTION = 'no'",
        "END CONVERSATION :'h{key}' WITH CLEANUP",
        "SELECT COUNT(*) FROM {queue}",
        "SELECT state FROM sys.conversation_endpoints ORDER BY state",
    ],
    "timers": [
        "BEGIN CONVERSATION TIMER (:'h{key}') TIMEOUT = {number}",
        "BEGIN CONVERSATION TIMER (:'h{key}') TIMEOUT = 1",
        "WAITFOR DELAY '00:00:0{number}'",
        f"WAITFOR (RECEIVE TOP (1) {BODY} FROM {{queue}}), TIMEOUT {{number}}000",
        "SEND ON CONVERSATION :'h{key}' ('{name}')",
        "END CONVERSATION :'h{key}'",
    ],
    "notifications": [
        "LISTEN {channel}",
        "LISTEN {channel}",
        "UNLISTEN {channel}",
        "NOTIFY {channel}, '{name}'",
        "NOTIFY {channel}, '{name}'",
        "SELECT n FROM t WHERE id = 1",
        "UPDATE t SET n = {number} WHERE id = 1",
    ],
}
TABLE_LOCKS = [
    "SELECT * FROM {table}",
    "SELECT * FROM {table}",
    "SELECT * FROM {table} FOR UPDATE",
    "INSERT INTO {table} VALUES (1)",
    "LOCK TABLE {table} IN {mode} MODE",
    "LOCK TABLE {table} IN {mode} MODE",
    "LOCK TABLE {table} IN {mode} MODE NOWAIT",
    "TRUNCATE {table}",
]
TABLE_MODES = ["SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE"]
FOREIGN_KEY_TABLES = """\\dialect postgres
CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (parent int REFERENCES t {rule});
INSERT INTO t VALUES (1), (2); INSERT INTO u VALUES (2);
"""
FOREIGN_KEY_RULES = ["", "ON DELETE CASCADE", "DEFERRABLE INITIALLY DEFERRED"]
PARENT_CHANGES = ["INSERT INTO t VALUES ({key})", "DELETE FROM t WHERE id = {key}"]
CHILD_CHANGES = [
    "INSERT INTO u VALUES ({key})",
    "UPDATE u SET parent = {key}",
    "DELETE FROM u WHERE parent = {key}",
]
HINTS = ["", "", "", "WITH (UPDLOCK)", "WITH (HOLDLOCK)", "WITH (NOLOCK)"]
HINTS += ["WITH (UPDLOCK, READPAST)", "WITH (READCOMMITTEDLOCK)"]
LEVELS = ["REPEATABLE READ", "SNAPSHOT", "SERIALIZABLE"]
TABLES_AT_END = "SELECT * FROM t ORDER BY id; SELECT * FROM log ORDER BY id;"
BROKER_AT_END = f"""
WAITFOR DELAY '00:00:05';
SELECT {BODY} FROM back ORDER BY queuing_order; SELECT {BODY} FROM front ORDER BY queuing_order;
SELECT state FROM sys.conversation_endpoints ORDER BY state; SELECT who FROM heap ORDER BY who;
"""


def random_program(seed):
    """A script's text, and the faults to explore it with."""
    random = Random(seed)
    family = list(STATEMENTS)[seed % len(STATEMENTS)]
    uses_broker = family in ("dialogs", "timers")
    is_activated = uses_broker and random.random() < 0.2
    text = TABLES + (BROKER if uses_broker else "")
    text += ACTIVATION.format(readers=random.choice([1, 1, 2])) if is_activated else ""
    lengths = [(1,)] if is_activated else [(1, 2), (2, 2), (1, 3), (2, 3), (1, 1, 1), (1, 1, 2)]
    chosen = random.choice(lengths)
    transactions = {2: 2, 3: 1}.get(len(chosen), 0)
    for name, length in zip("abc", chosen, strict=False):
        lines = [_statement(random, family, name) for _ in range(length)]
        if transactions and length < 3 and random.random() < 0.5:
            transactions -= 1
            lines = [_opening(random, family), *lines, random.choice(["COMMIT"] * 3 + ["ROLLBACK"])]
        text += f"\\session {name}\n" + "".join(f"{line};\n" for line in lines)
    text += "\\session main\n" + (BROKER_AT_END if uses_broker else TABLES_AT_END)
    faults = random.choice([[], [], [], ["crash"], ["slow"] if family == "timers" else []])
    return text, faults


def table_lock_program(seed):
    """Two PostgreSQL transactions, or one and two lone statements, that lock whole tables."""
    random = Random(seed)
    text = "\\dialect postgres\nCREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int);\n"
    for name, length in zip("abc", random.choice([(1, 2), (2, 2), (2, 0, 0)]), strict=False):
        lines = [
            random.choice(TABLE_LOCKS).format(
                table=random.choice("ttu"), mode=random.choice(TABLE_MODES)
            )
            for _ in range(length or 1)
        ]
        lines = ["BEGIN", *lines, "COMMIT"] if length else lines
        text += f"\\session {name}\n" + "".join(f"{line};\n" for line in lines)
    return text + "\\session main\nSELECT * FROM t;", []


def foreign_key_program(seed):
    """One PostgreSQL transaction changes parents, and another changes their children."""
    random = Random(seed)
    text = FOREIGN_KEY_TABLES.format(rule=random.choice(FOREIGN_KEY_RULES))
    for name, changes in (("a", PARENT_CHANGES), ("b", CHILD_CHANGES)):
        level = random.choice(["READ COMMITTED", "REPEATABLE READ"])
        lines = [random.choice(changes).format(key=random.randint(1, 3)) for _ in range(2)]
        lines = [f"BEGIN ISOLATION LEVEL {level}", *lines[random.randint(0, 1) :], "COMMIT"]
        text += f"\\session {name}\n" + "".join(f"{line};\n" for line in lines)
    return text + "\\session main\nSELECT * FROM t ORDER BY 1; SELECT * FROM u ORDER BY 1;", []


def _opening(random, family):
    if family != "tables" or random.random() < 0.4:
        return "BEGIN TRAN"
    level = random.choice(LEVELS)
    if level != "SNAPSHOT" and random.random() < 0.5:
        return f"START TRANSACTION ISOLATION LEVEL {level}"
    return f"SET TRANSACTION ISOLATION LEVEL {level}; BEGIN TRAN"


def _statement(random, family, name):
    return random.choice(STATEMENTS[family]).format(
        name=name,
        key=random.randint(1, 3),
        number=random.randint(1, 3),
        hint=random.choice(HINTS),
        queue=random.choice(["front", "back"]),
        channel=random.choice(["x", "x", "y"]),
    )


def program_of(text):
    options = PrintOptions(format="unaligned", tuples_only=True)
    return Program((Text(text),), explored(Config()), options, (("QUIET", "on"),))


def reduced_outcomes(text, faults):
    search = Search(Workers(program_of(text), 1), faults, 100_000)
    search.run()
    assert search.cut is None, search.cut
    return set(search.found), search.runs


class _Counting(Chooser):
    """Takes the given places, and after them always the first."""

    def __init__(self, places):
        super().__init__()
        self._given = places
        self.choices = []

    def choose(self, enabled):
        place = self._given[len(self.choices)] if len(self.choices) < len(self._given) else 0
        self.choices.append((place, len(enabled)))
        return enabled[place]


def all_outcomes(text, faults, most_runs):
    """Those of every order, and how many orders there are. None if there are too many."""
    program, library = program_of(text), Library()
    outcomes, runs = set(), 0
    plans = [NO_FAULTS]
    for plan in plans:
        places = []
        while places is not None:
            runs += 1
            if runs > most_runs:
                return None
            chooser = _Counting(places)
            run = ScriptRun(program, library, chooser, plan).run()
            assert run.cut is None, run.cut
            outcomes.add(run.masked_outcome)
            if plan == NO_FAULTS:
                plans += [each for each in _faults_in(run, faults) if each not in plans]
            places = _next_places(chooser.choices)
    return outcomes, runs


def _faults_in(run, faults):
    """A death before each statement, and an early deadline in each phase that has a choice."""
    plans, counts = {}, {}
    for step in run.steps:
        if "crash" in faults and step.actor.role is not Role.MAIN and step.statement is not None:
            counts[step.actor] = counts.get(step.actor, 0) + (not step.is_resumed)
            plans[Faults(crash=Crash(step.actor, counts[step.actor]))] = None
        if "slow" in faults and step.phase in run.conductor.phases_with_deadlines:
            plans[Faults(slow_phase=step.phase)] = None
    return plans


def _next_places(choices):
    while choices and choices[-1][0] + 1 == choices[-1][1]:
        choices.pop()
    return [place for place, _ in choices[:-1]] + [choices[-1][0] + 1] if choices else None

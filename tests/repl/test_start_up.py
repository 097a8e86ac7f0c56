"""A script pays at start-up only for the features that it uses."""

import subprocess
import sys

import pytest

DIALOG = """
CREATE QUEUE q; CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('hello');
RECEIVE message_body FROM q;
"""
PROGRAM = """
import sys
from dialogsql.repl.launch import launch
status = launch()
print(*sys.modules, file=sys.stderr)
sys.exit(status)
"""
NEVER_NEEDED = [
    "asyncio",
    "cryptography",
    "json",
    "lark",
    "lxml",
    "prompt_toolkit",
    "rich",
    "shutil",
    "ssl",
    "dialogsql.api",
    "dialogsql.explorer",
    "dialogsql.engine.rows",
    "dialogsql.grammar.postgres",
    "dialogsql.interpreter.compiler.postgres",
    "dialogsql.interpreter.values.postgres",
    "dialogsql.wire",
    "dialogsql.grammar.tsql_only",
    "dialogsql.grammar.postgres",
    "dialogsql.grammar.nodes.postgres",
    "dialogsql.interpreter.builtins.postgres",
    "dialogsql.interpreter.compiler.postgres",
    "dialogsql.interpreter.values.postgres",
    "dialogsql.grammar.diagnosis",
    "dialogsql.engine.broker.chosen_activation",
    "dialogsql.engine.broker.query_notifications",
    "dialogsql.engine.isolation.locking",
    "dialogsql.engine.isolation.snapshots",
    "dialogsql.interpreter.compiler.early_binding",
    "dialogsql.interpreter.compiler.queries.documents",
    "dialogsql.interpreter.compiler.queries.windows",
    "dialogsql.interpreter.compiler.queries.grouping_sets",
    "dialogsql.interpreter.dml.writing",
    "dialogsql.interpreter.subscriptions",
]


@pytest.mark.parametrize(
    ("arguments", "also_unneeded"),
    [
        (["-c", "SELECT 1"], ["dialogsql.engine.broker.broker"]),
        (["-c", DIALOG], ["dialogsql.interpreter.compiler.queries.joins"]),
    ],
)
def test_what_a_small_script_does_not_load(arguments, also_unneeded):
    command = [sys.executable, "-c", PROGRAM, "-X", *arguments]
    subprocess.run(command, capture_output=True, timeout=120, check=True)  # builds the parser once
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    loaded = set(run.stderr.split())
    assert "dialogsql.interpreter.batches" in loaded
    assert loaded & {*NEVER_NEEDED, *also_unneeded} == set()

"""A user's names cannot forge a line, act on a terminal or turn text around in what we say."""

import pytest
from command_line import run_cli

NAME = "a\u202eb\x1b[2Jc\nERROR: d"
SPELLED = r"a\u202eb\x1b[2Jc\nERROR: d"
SEND_TO_NOBODY = f"""
    CREATE QUEUE q; CREATE SERVICE s ON QUEUE q; DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE s TO SERVICE N'{NAME}' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h;
"""


@pytest.mark.parametrize(
    ("flags", "script"),
    [
        ([], f"SELECT * FROM [{NAME}]"),
        ([], f"CREATE TABLE t (k nvarchar(50) UNIQUE); INSERT t VALUES (N'{NAME}'), (N'{NAME}')"),
        ([], f"CREATE PROCEDURE [{NAME}] AS SELECT 1 / 0\nGO\nEXEC [{NAME}]"),
        ([], SEND_TO_NOBODY),
        (["--summary", "--no-hints"], SEND_TO_NOBODY),
        (["--no-hints"], SEND_TO_NOBODY + "\\why\n"),
    ],
    ids=["error", "detail", "context", "hint", "summary", "why"],
)
def test_it_is_spelled_out_even_in_a_pipe(flags, script):
    _, stdout, stderr = run_cli("-q", *flags, stdin=script)
    said = stdout + stderr
    assert SPELLED in said
    assert all(line.isprintable() for line in said.split("\n"))
    assert "\nERROR: d" not in said

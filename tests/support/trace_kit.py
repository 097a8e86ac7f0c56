"""Scripts and helpers that the tests of the trace and of diagrams share."""

import re

from command_line import run_cli

SERVICES = """\
CREATE QUEUE aq; CREATE QUEUE bq;
CREATE SERVICE A ON QUEUE aq; CREATE SERVICE B ON QUEUE bq ([DEFAULT]);
"""
DIALOG = f"""{SERVICES}\
DECLARE @a uniqueidentifier, @b uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE A TO SERVICE 'B' WITH ENCRYPTION = OFF;
"""
# Session "other" wants the group that "main" holds.
LOCK_WAIT = rf"""{DIALOG}
SELECT @a AS handle \gset
BEGIN TRAN; SEND ON CONVERSATION @a ('first');
\session other
SEND ON CONVERSATION :'handle' ('second');
\session main
COMMIT;
"""


def run(script, *flags, folder="."):
    return run_cli("-qAt", "--seed", "1", *flags, stdin=script, folder=folder)


def without_listing(output):
    """What --step printed, less the file's own numbered lines."""
    return re.sub(r"(?m)^\n(?:step \d+ of .*\n| *\d+ │.*\n)+", "", output)

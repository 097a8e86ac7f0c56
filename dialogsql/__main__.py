"""`python -m dialogsql` is the `dialogsql` command."""

import sys

from dialogsql.repl.launch import launch

sys.exit(launch())

"""`python -m dialogsql` is the `dialogsql` command."""

import sys

from dialogsql.repl.main import main

sys.exit(main())

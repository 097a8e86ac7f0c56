"""How long the random tests run. docs/testing.md says what one example is to each."""

import os


def examples(usually):
    return int(os.environ.get("DIALOGSQL_EXAMPLES") or usually)

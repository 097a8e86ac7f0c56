"""What was entered before, one whole entry at a time. A file that fails only means no history."""

import os
from collections.abc import Iterable
from contextlib import suppress

from prompt_toolkit.history import FileHistory

KEPT_ENTRIES = 500


class History(FileHistory):
    def __init__(self) -> None:
        path = os.environ.get("DIALOGSQL_HISTORY") or "~/.dialogsql_history"
        super().__init__(os.path.expanduser(path))

    def load_history_strings(self) -> Iterable[str]:
        newest_first: list[str] = []
        with suppress(OSError):
            newest_first = list(super().load_history_strings())
            if len(newest_first) > 2 * KEPT_ENTRIES:
                os.truncate(self.filename, 0)
                for entry in reversed(newest_first[:KEPT_ENTRIES]):
                    self.store_string(entry)
        return newest_first[:KEPT_ENTRIES]

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            # Statements may hold passwords, so a new file is for its owner alone.
            os.close(os.open(self.filename, os.O_CREAT | os.O_WRONLY, 0o600))
            super().store_string(string)

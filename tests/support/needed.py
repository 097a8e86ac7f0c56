"""Programs that some tests need. Without one those skip, but in CI they fail."""

import os
from pathlib import Path

import pytest
from postgres_server import PostgresMissingError, find_programs, running_postgres


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def needed_postgres(settings=None):
    folder = os.environ.get("DIALOGSQL_POSTGRES")
    try:
        programs = find_programs(Path(folder) if folder else None)
    except PostgresMissingError as reason:
        lacking(str(reason))
    return running_postgres(programs, settings)

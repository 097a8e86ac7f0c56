"""What importing dialogsql costs and exposes, and the pytest plugin, each in a fresh process."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import dialogsql

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def test_importing_the_package_imports_nothing_else(tmp_path):
    program = "import os, sys; old = {*sys.modules}; import dialogsql; print({*sys.modules} - old)"
    assert python(tmp_path, "-c", program).stdout == "{'dialogsql'}\n"


def test_the_manual_names_everything_that_is_public():
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", MANUAL.read_text("utf-8")))))
    public = {name: getattr(dialogsql, name) for name in dir(dialogsql)}
    classes = [public[name] for name in ("Instance", "Connection", "Cursor", "Pending", "Error")]
    members = {name for each in classes for name in vars(each) if not name.startswith("_")}
    assert (public.keys() | members) - words == set()
    with pytest.raises(AttributeError):
        dialogsql.Link  # noqa: B018


def test_python_exits_quietly_with_statements_still_blocked(tmp_path):
    program = """
import dialogsql
class Owner:
    def __del__(self):
        self.connection.close()
owner = Owner()
owner.connection = dialogsql.connect()
pending = owner.connection.start("CREATE QUEUE q; WAITFOR (RECEIVE * FROM q)")
"""
    run = python(tmp_path, "-W", "error", "-c", program)
    assert (run.returncode, run.stderr) == (0, "")


PLUGIN_USER = """
import sys
import pytest

pytestmark = pytest.mark.dialogsql(seed=2)
guids = []

def test_no_engine_is_loaded_until_it_is_wanted():
    loaded = {name for name in sys.modules if name.startswith(("dialogsql", "greenlet", "lark"))}
    assert loaded == {"dialogsql", "dialogsql.pytest_plugin"}

@pytest.mark.parametrize("n", [0, 1, pytest.param(2, marks=pytest.mark.dialogsql(seed=3))])
def test_each_instance_is_fresh(dialogsql_instance, n):
    guids.append(dialogsql_instance.run_text("CREATE TABLE t (n int); PRINT NEWID()"))

def test_the_closest_marker_wins():
    assert guids[0] == guids[1] != guids[2]

def test_that_fails(dialogsql_instance):
    dialogsql_instance.run_file("broken.sql")
    assert False

def test_that_explores():
    import dialogsql
    assert len(dialogsql.explore("race.sql")) == 1
"""
RACE = r"""
CREATE TABLE t (n int);
\session a
INSERT t VALUES (1);
\session b
SELECT * FROM t;
"""
BROKEN_ACTIVATION = """
CREATE PROCEDURE p AS PRINT 'reader was here'; PRINT 1 / 0
GO
CREATE QUEUE q WITH ACTIVATION (PROCEDURE_NAME = p, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h;
"""


def test_the_plugin_in_another_project(tmp_path):
    (tmp_path / "test_user.py").write_text(PLUGIN_USER)
    (tmp_path / "race.sql").write_text(RACE)
    (tmp_path / "broken.sql").write_text(BROKEN_ACTIVATION)
    report = python(tmp_path, "-m", "pytest", "--strict-markers", "-W", "error").stdout
    assert "2 failed, 5 passed" in report
    assert re.search(r"dialogsql activation messages.*\nreader was here", report)
    assert re.search(r"dialogsql activation errors.*\n.*broken.sql:2.*Msg 8134", report)
    assert re.search(r'dialogsql why.*\n- 1 message unread in queue "q"', report)
    assert re.search(r"(?s)dialogsql exploration.*Replay it with: dialogsql --replay", report)

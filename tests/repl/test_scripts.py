"""Scripts from the command line: flags, files, exit status, and what goes to which stream."""

import json
import random
import re
import subprocess
import sys
import tracemalloc

import pytest
from command_line import run_cli

from dialogsql.script.files import read_script

COMMAND = [sys.executable, "-m", "dialogsql", "-X"]
SCRIPT = "-- café\nPRINT 'a\nb'\n  Go  -- done\nPRINT N'déjà vu €'"


def test_scripts_run_in_the_order_given(tmp_path):
    for name in "ac":
        (tmp_path / name).write_text(f"PRINT '{name}'")
    outcome = run_cli("a", "-c", "PRINT 'b'", "c", "-f", "-", "a", stdin="PRINT 1", folder=tmp_path)
    assert outcome == (0, "a\nb\nc\n1\na\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["--nonsense"], 1, "unrecognized arguments"),
        (["missing.sql"], 1, "missing.sql: No such file"),
        (["--encoding", "klingon"], 1, 'no text encoding "klingon"'),
        (["-d", "nowhere", "-c", ""], 1, 'database "nowhere" does not exist'),
        (["-P", "bordr=2"], 1, 'Did you mean "border"'),
        (["-v", "ON_ERROR_STOP=perhaps"], 1, "Boolean expected"),
        (["-i"], 1, "needs a terminal"),
        (["-c", "SELECT 1 / 0", "-c", "PRINT 1"], 3, "Msg 8134, SQLSTATE 22012"),
        (["-c", "\\sesion a"], 3, "Did you mean \\session?"),
        (["-c", "\\sleep soon"], 3, "not a duration"),
        (["-c", "\\sleep 99999999999h"], 3, "past the year"),
        (["-c", "\\session close main"], 3, "the current session"),
        (["-c", "\\unset"], 3, "missing required argument"),
        (["-c", "\\if on"], 3, "no \\endif"),
        (["-c", "\\echo 'open"], 3, "unterminated"),
        (["-c", ":connect elsewhere"], 3, ":connect is not supported"),
        (["-c", "!! dir"], 3, "!! is not supported"),
    ],
)
def test_bad_input_is_named(arguments, status, complaint):
    outcome = run_cli(*arguments)
    assert outcome.status == status
    assert complaint in outcome.stderr


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(encoding, line_end):
    outcome = run_cli(stdin=SCRIPT.replace("\n", line_end).encode(encoding))
    assert outcome == (0, "a\nb\ndéjà vu €\n", "")


def test_valid_utf_8_is_never_taken_for_a_code_page():
    lines = "PRINT N'倉庫'; -- stock\nSELECT name FROM sys.objects WHERE name = 'warehouse';\n"
    assert run_cli("-qAt", stdin=(lines * 5).encode()).stdout == "倉庫\n" * 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_no_text_is_too_odd_to_be_read(tmp_path, encoding):
    chance = random.Random(1)
    alphabet = "a';\x1b é€™¿\xa0倉庫한Ѓж😀".encode(encoding, "ignore").decode(encoding)
    for _ in range(200):
        text = "".join(chance.choices(alphabet, k=chance.choice([0, 1, 9, 3000]))) + " é "
        (tmp_path / "odd.sql").write_bytes(text.encode(encoding))
        assert read_script(str(tmp_path / "odd.sql")) == text


def test_a_small_file_claims_little_memory(tmp_path):
    (tmp_path / "small.sql").write_text("PRINT 1")
    tracemalloc.start()
    try:
        read_script(str(tmp_path / "small.sql"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * 2**20


def test_another_code_page_is_named_with_a_flag():
    script = "PRINT N'Ѓорѓи'".encode("cp1251")
    assert run_cli("--encoding", "cp1251", stdin=script).stdout == "Ѓорѓи\n"
    assert "--encoding" in run_cli(stdin=script).stderr


def test_binary_junk_is_refused():
    outcome = run_cli(stdin=bytes(range(256)) * 40)
    assert outcome.status == 1
    assert "--encoding" in outcome.stderr


@pytest.mark.parametrize("command", ["\\i", "\\ir", ":r"])
def test_a_file_that_includes_itself_stops(tmp_path, command):
    (tmp_path / "loop.sql").write_text(f"{command} loop.sql\n{command} loop.sql\n")
    outcome = run_cli("loop.sql", folder=tmp_path)
    assert outcome.status == 3
    assert outcome.stderr.count("over the limit of 32") == 1


def test_sqlcmd_includes_a_windows_path_even_inside_a_block(tmp_path):
    (tmp_path / "my parts").mkdir()
    (tmp_path / "my parts" / "one.sql").write_text("PRINT '$(who) ' + @x")
    (tmp_path / "all.sql").write_text(
        ':setvar Who "the ""boss"""\n:setvar dir "my parts"\n'
        "DECLARE @x char = 'x'\n"
        ':r "$(dir)\\one.sql"\n'
        'IF 1 = 1 BEGIN\n:r ".\\my parts\\one.sql"\nEND\n'
    )
    assert run_cli(tmp_path / "all.sql") == (0, 'the "boss" x\n' * 2, "")


@pytest.mark.parametrize("paste", [":lines", "$(lines)", ":r part.sql", "PRINT :'lines';"])
def test_pasted_lines_do_not_shift_the_lines_of_errors(tmp_path, paste):
    (tmp_path / "part.sql").write_text("PRINT 1;\nPRINT 2;\n\nPRINT 3;\n")
    (tmp_path / "all.sql").write_text(
        f"\\set lines 'PRINT 1;\\nPRINT 2;\\r\\n'\nIF 1 = 1 BEGIN\n{paste}\n"
        "  SELECT 1 / 0;\nEND;\nSELECT\n\\echo\n2 / 0;\n\\nonsense\n"
    )
    stderr = run_cli("all.sql", folder=tmp_path).stderr
    assert re.findall(r"all\.sql:(\d+)", stderr) == ["4", "6", "9"]
    assert "LINE 4:   SELECT 1 / 0;\n" in stderr


def test_an_error_in_pasted_lines_names_the_line_that_pasted_them(tmp_path):
    (tmp_path / "part.sql").write_text("PRINT 1;\nPRINT 2;\nSELECT 1 / 0;\n")
    (tmp_path / "all.sql").write_text("IF 1 = 1 BEGIN\n:r part.sql\nEND;\n")
    assert "LINE 2: SELECT 1 / 0;\n" in run_cli("all.sql", folder=tmp_path).stderr


@pytest.mark.parametrize("stopper", ["\\set ON_ERROR_STOP on", ":On Error exit"])
def test_stopping_at_the_first_error(stopper):
    outcome = run_cli("-f", "-", "-c", "PRINT 3", stdin=f"{stopper}\nPRINT 1 / 0\nGO\nPRINT 2")
    assert (outcome.status, outcome.stdout) == (3, "")


@pytest.mark.parametrize("failure", ["\\c nowhere", "RAISERROR ('fatal', 20, 1) WITH LOG\nGO"])
def test_losing_the_connection_ends_the_script(failure):
    outcome = run_cli(stdin=f"{failure}\nPRINT 'not reached'")
    assert (outcome.status, outcome.stdout) == (3, "")


def test_single_transaction_commits_at_the_end_or_not_at_all():
    notify = ["-1q", "-c", "LISTEN c; NOTIFY c;", "-c", "PRINT 'last'"]
    assert run_cli(*notify).stdout.startswith("last\nAsynchronous")
    assert run_cli(*notify, "-c", "PRINT 1 / 0").stdout == "last\n"


def test_an_activated_procedure_that_keeps_failing_says_so_once():
    script = """
        CREATE PROC work AS PRINT 'trying'; THROW 50001, 'no luck', 1;
        GO
        CREATE QUEUE q WITH ACTIVATION
            (STATUS = ON, PROCEDURE_NAME = work, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
        CREATE SERVICE s ON QUEUE q ([DEFAULT]);
        DECLARE @h uniqueidentifier;
        BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
        SEND ON CONVERSATION @h;
        \\sleep 1m
    """
    outcome = run_cli("-q", stdin=script)
    assert (outcome.status, outcome.stdout) == (0, "")
    assert outcome.stderr.count("] trying") > 1
    assert outcome.stderr.count("ERROR:  no luck") == 1


def test_check_parses_every_batch_and_runs_nothing():
    script = ":setvar n 1\nPRINT $(n)\nGO\nPRINT (\nGO\n\\echo hello\nSELECT FROM\n"
    outcome = run_cli("--check", stdin=script)
    assert (outcome.status, outcome.stdout, outcome.stderr.count("ERROR:")) == (3, "", 2)
    assert run_cli("--check", stdin="SELECT n FROM missing \\gset\nPRINT :n + :ROW_COUNT") == (
        0,
        "",
        "",
    )


def test_results_go_to_a_file_and_echo_does_not(tmp_path):
    script = "SELECT 1 \\g one\nSELECT 2;\n\\qecho 3\n\\echo 4\n\\o\nSELECT 5"
    assert run_cli("-At", "-o", "rest", stdin=script, folder=tmp_path).stdout == "4\n5\n"
    assert (tmp_path / "one").read_text() == "1\n"
    assert (tmp_path / "rest").read_text() == "2\n3\n"


def test_json_has_one_object_a_row_and_nothing_else():
    query = "SELECT 1 AS n, 0.50 AS n, NULL AS x, 'é\"' AS s, 0x01 AS b, CAST(1 AS bit) AS f"
    outcome = run_cli("--json", "-c", f"CREATE QUEUE q; {query}")
    expected = {"n": 1, "n_2": 0.5, "x": None, "s": 'é"', "b": "0x01", "f": True}
    assert json.loads(outcome.stdout) == expected


def test_the_rc_file_runs_first_unless_told_not_to(tmp_path):
    (tmp_path / "rc").write_text("\\set greeting hello")
    rc = {"DIALOGSQLRC": str(tmp_path / "rc")}
    assert run_cli("-c", "\\echo :greeting", environment=rc).stdout == "hello\n"
    assert run_cli("-X", "-c", "\\echo :greeting", environment=rc).stdout == ":greeting\n"


def test_both_streams_keep_their_order_in_one_pipe():
    run = subprocess.run(
        [*COMMAND, "-v", "VERBOSITY=sqlstate", "-c", "PRINT N'通'; PRINT 1 / 0; PRINT 2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert run.stdout == "通\nERROR:  22012\n2\n"


def test_a_closed_pipe_ends_an_endless_script_quietly():
    with subprocess.Popen(
        [*COMMAND, "-c", "WHILE 1 = 1 PRINT 'y'"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().strip() == b"y"
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0

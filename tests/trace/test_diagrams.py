"""What a diagram shows. Mermaid is the format that has one line for each mark."""

import re
import subprocess
import sys

import pytest
from command_line import run_cli
from trace_kit import DIALOG, LOCK_WAIT, run

from dialogsql.repl.trace.diagram import MAX_LANES
from dialogsql.repl.trace.history import MAX_MARKS
from dialogsql.repl.trace.recorder import Recorder


@pytest.fixture
def marks(tmp_path):
    def marks_after_the_dialog_began(script):
        run(script, "--diagram", tmp_path / "d.mmd")
        lines = (tmp_path / "d.mmd").read_text("utf-8").splitlines()[1:]
        skipped = re.compile("participant|actor|BEGIN DIALOG")
        return [line.strip().replace("<br/>", " ") for line in lines if not skipped.search(line)]

    return marks_after_the_dialog_began


def test_sending_is_an_arrow_and_receiving_a_note(marks):
    assert marks(DIALOG + "SEND ON CONVERSATION @a ('hi'); RECEIVE * FROM bq;") == [
        "L1->>L2: d1 DEFAULT 'hi'",
        "Note over L2: RECEIVE d1 'hi'",
    ]


def test_a_rollback_to_a_savepoint_stops_only_the_later_message(marks):
    script = """BEGIN TRAN; SEND ON CONVERSATION @a ('kept');
        SAVE TRAN s; SEND ON CONVERSATION @a ('lost'); ROLLBACK TRAN s; COMMIT;"""
    assert marks(DIALOG + script) == [
        "Note over L1: SEND d1 DEFAULT 'kept'",
        "L1-xL2: d1 DEFAULT 'lost' (rolled back)",
        "Note over L1: ROLLBACK (in part)",
        "Note over L1: COMMIT",
        "L1->>L2: d1 DEFAULT 'kept'",
    ]


def test_an_open_transaction_has_delivered_nothing(marks):
    assert marks(DIALOG + "BEGIN TRAN; SEND ON CONVERSATION @a ('x');") == [
        "Note over L1: SEND d1 DEFAULT 'x' (not committed)"
    ]


def test_a_lock_wait_comes_between_a_send_and_its_delivery(marks):
    assert marks(LOCK_WAIT) == [
        "Note over L1: SEND d1 DEFAULT 'first' by main",
        "Note over L1: waits for the lock on g1, held by main by other",
        "Note over L1: COMMIT by main",
        "L1->>L2: d1 DEFAULT 'first' by main",
        "Note over L1: gets the lock by other",
        "L1->>L2: d1 DEFAULT 'second' by other",
    ]


def test_a_held_message_is_drawn_again_when_it_goes(marks):
    script = """ALTER QUEUE bq WITH STATUS = OFF; SEND ON CONVERSATION @a;
        ALTER QUEUE bq WITH STATUS = ON;"""
    held, delivered = marks(DIALOG + script)
    assert held.startswith("L1-xL2: d1 DEFAULT (held) Queue")
    assert delivered == "L1->>L2: d1 DEFAULT"


def test_a_message_to_a_side_that_has_failed_is_dropped(marks):
    script = """SEND ON CONVERSATION @a; RECEIVE @b = conversation_handle FROM bq;
        ALTER QUEUE bq WITH STATUS = OFF; END CONVERSATION @a; SEND ON CONVERSATION @b ('late');"""
    assert marks(DIALOG + script)[-1].startswith("L2-xL1: d1 DEFAULT 'late' (dropped)")


def test_jumps_of_the_clock_add_up(marks):
    assert marks(DIALOG + "WAITFOR DELAY '01:00'; WAITFOR DELAY '00:00:02';") == [
        "Note over L1: clock jumps 1 h 2 s"
    ]


def test_services_of_one_name_in_two_databases_get_a_lane_each():
    script = f"{DIALOG}\nGO\nCREATE DATABASE other;\nGO\nUSE other;\n{DIALOG}\\diagram"
    assert run(script).stdout.split()[:6] == ["A", "in", "master", "A", "in", "other"]


def test_history_is_bounded_and_says_so():
    loop = f"""DECLARE @i int = 0; BEGIN TRAN;
        WHILE @i < {MAX_MARKS + 5} BEGIN SEND ON CONVERSATION @a; SET @i += 1; END; ROLLBACK;"""
    drawn = run(f"{DIALOG}{loop}\n\\diagram").stdout
    assert drawn.startswith("History was cut: 7 earlier steps are not shown.\n")
    assert drawn.count("✗") == MAX_MARKS - 1


def test_lanes_are_bounded_too():
    script = "".join(f"\\session s{number}\nLISTEN c;\n" for number in range(MAX_LANES + 1))
    drawn = run(script + "\\diagram").stdout
    assert drawn.startswith("History was cut: 1 earlier step is not shown.\n")
    assert drawn.count("LISTEN c") == MAX_LANES


@pytest.mark.parametrize("command", ["\\diagram clear", "\\reset"])
def test_a_fresh_start(command):
    drawn = run(f"LISTEN old;\n{command}\n\\diagram\nLISTEN new;\n\\diagram").stdout
    assert drawn.startswith("No dialog or notification yet.\n")
    assert "LISTEN new" in drawn
    assert "old" not in drawn


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "LISTEN c", "-c", "\\diagram"],
        ["-c", "LISTEN c", "sub/draw.sql"],
        ["-c", "LISTEN c", "-f", "-"],
        ["includes.sql"],
        ["-v", "name=sub/draw.sql", "by-variable.sql"],
    ],
)
def test_history_is_on_before_a_later_script_asks_for_it(tmp_path, arguments):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/draw.sql").write_text("\\diagram", "utf-16")
    (tmp_path / "sub/between.sql").write_text("\\ir draw.sql")
    (tmp_path / "includes.sql").write_text("LISTEN c;\n\\i sub/between.sql")
    (tmp_path / "by-variable.sql").write_text("LISTEN c;\n\\i :name")
    assert "○ LISTEN c" in run_cli(*arguments, stdin="\\diagram", folder=tmp_path).stdout


def test_a_script_that_cannot_draw_records_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(Recorder, "__init__", lambda *_: pytest.fail("it was recording"))
    (tmp_path / "plain.sql").write_text("\\if false\n\\i plain.sql\n\\endif\nPRINT 1;")
    assert run_cli("plain.sql", "plain.sql", folder=tmp_path) == (0, "1\n1\n", "")


def test_a_plain_script_loads_no_drawing_code():
    program = """import sys; from dialogsql.repl.main import main; main(["-X", "-qc", "NOTIFY c"])
print(*(name for name in sys.modules if name.startswith("dialogsql.repl.trace.")))"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name.rpartition(".")[2] for name in loaded} <= {"tracing", "names"}


@pytest.mark.parametrize(
    ("name", "complaint"), [("d.png", "which format"), ("nowhere/d.svg", "there is no folder")]
)
def test_a_bad_file_name_is_refused_before_the_script_runs(tmp_path, name, complaint):
    outcome = run("PRINT 'ran';", "--diagram", name, folder=tmp_path)
    assert (outcome.status, outcome.stdout) == (1, "")
    assert complaint in outcome.stderr


def test_a_file_that_cannot_be_written_is_an_error_and_the_script_goes_on(tmp_path):
    (tmp_path / "d.svg").mkdir()
    outcome = run("\\diagram d.svg\nPRINT 'after';", folder=tmp_path)
    assert (outcome.status, outcome.stdout) == (3, "after\n")
    assert "d.svg" in outcome.stderr

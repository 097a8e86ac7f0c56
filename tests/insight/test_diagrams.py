"""What a diagram shows. Mermaid is the format that has one line for each mark."""

import re
import subprocess
import sys

import pytest
from command_line import run_cli
from trace_kit import DIALOG, LOCK_WAIT, run

from dialogsql.insight.diagrams.diagram import MAX_LANES
from dialogsql.insight.diagrams.recorder import Recorder
from dialogsql.insight.diagrams.timeline import MAX_MARKS


@pytest.fixture
def marks(tmp_path):
    """Each mark and bar, with the names of lanes in place of their ids."""

    def marks_after_the_dialog_began(script):
        run(script, "--diagram", tmp_path / "d.mmd")
        text = (tmp_path / "d.mmd").read_text("utf-8").replace("<br/>", " ")
        text = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), text)
        names = dict(re.findall(r"(L\d+) as (.*)", text))
        text = re.sub(r"L\d+", lambda found: names[found[0]], text).replace("Note right of ", "")
        skipped = re.compile("sequenceDiagram|participant|actor|BEGIN DIALOG|Legend")
        return [line.strip() for line in text.splitlines() if not skipped.search(line)]

    return marks_after_the_dialog_began


def test_a_delivery_and_a_receipt_are_arrows(marks):
    assert marks(DIALOG + "SEND ON CONVERSATION @a ('hi'); RECEIVE * FROM bq;") == [
        "main: SEND d1",
        "A->>B: d1: 'hi'",
        "B--)main: RECEIVE d1: 'hi'",
    ]


def test_a_rollback_to_a_savepoint_stops_only_the_later_message(marks):
    script = """BEGIN TRAN; SEND ON CONVERSATION @a ('kept');
        SAVE TRAN s; SEND ON CONVERSATION @a ('lost'); ROLLBACK TRAN s; COMMIT;"""
    assert marks(DIALOG + script)[4:] == [
        "main: SEND d1: 'kept'",
        "main: SEND d1: 'lost'",
        "main: ROLLBACK (in part)",
        "A-xB: d1: 'lost' (rolled back)",
        "main: COMMIT, frees g1",
        "deactivate main",
        "deactivate A",
        "A->>B: d1: 'kept'",
    ]


def test_an_open_transaction_has_delivered_nothing(marks):
    drawn = marks(DIALOG + "BEGIN TRAN; SEND ON CONVERSATION @a ('x');")
    assert drawn[4:6] == ["main: SEND d1: 'x'", "main: (not committed)"]


def test_a_lock_wait_shows_who_holds_the_group_and_until_when(marks):
    assert marks(LOCK_WAIT.replace("other\n", "other\nSET LOCK_TIMEOUT 5000;\n")) == [
        "main: BEGIN",
        "activate main",
        "A: g1 is locked by main",
        "activate A",
        "main: SEND d1: 'first'",
        "other: waits for the lock on g1, held by main, until 12:00:05",
        "main: COMMIT, frees g1",
        "deactivate main",
        "deactivate A",
        "A->>B: d1: 'first'",
        "other: gets the lock",
        "other: SEND d1",
        "A->>B: d1: 'second'",
    ]


def test_a_deadlock_is_drawn_as_its_cycle(marks):
    script = r"""SELECT 1 AS n INTO t; SELECT 1 AS n INTO u;
        BEGIN TRAN; DELETE t;
        \session other
        BEGIN TRAN; DELETE u; DELETE t; COMMIT;
        \session main
        DELETE u;"""
    assert marks(script)[6:11] == [
        'other: waits for the lock on a row of table "t", held by main',
        'main--xother: deadlock: waits for a row of table "u"',
        'other--xmain: deadlock: waits for a row of table "t"',
        "main: ROLLBACK (deadlock victim)",
        "deactivate main",
    ]


def test_a_notification_is_held_back_by_the_transactions_of_both_sides(marks):
    script = "LISTEN c; BEGIN;\n\\session teller\nBEGIN; NOTIFY c; COMMIT;\n\\session main\nCOMMIT;"
    assert [line for line in marks(script) if "activate" not in line][3:] == [
        "teller: NOTIFY c (held back until COMMIT)",
        "teller: COMMIT",
        "teller-)main: NOTIFY c",
        "main: held back until this transaction ends",
        "main: COMMIT",
        "main: hears c",
    ]


def test_a_rolled_back_receive_puts_its_message_back(marks):
    script = "SEND ON CONVERSATION @a ('x');\n\\session r\nBEGIN TRAN; RECEIVE * FROM bq;\n"
    drawn = marks(DIALOG + script + "\\session main\n\\session close r")
    assert drawn[-4] == "r: ROLLBACK (the session ended), frees g2"
    assert drawn[-1] == "B: d1: 'x' is back in the queue"


def test_a_held_message_is_drawn_again_when_it_goes(marks):
    script = """ALTER QUEUE bq WITH STATUS = OFF; SEND ON CONVERSATION @a;
        ALTER QUEUE bq WITH STATUS = ON;"""
    _, held, delivered = marks(DIALOG + script)
    assert held.startswith("A-xB: d1: DEFAULT (held) Queue")
    assert delivered == "A->>B: d1: DEFAULT"


def test_a_message_to_a_side_that_has_failed_is_dropped(marks):
    script = """SEND ON CONVERSATION @a; RECEIVE @b = conversation_handle FROM bq;
        ALTER QUEUE bq WITH STATUS = OFF; END CONVERSATION @a; SEND ON CONVERSATION @b ('late');"""
    assert marks(DIALOG + script)[-1].startswith("B-xA: d1: 'late' (dropped)")


def test_jumps_of_the_clock_add_up(marks):
    assert marks(DIALOG + "WAITFOR DELAY '01:00'; WAITFOR DELAY '00:00:02';") == [
        "Note over main: clock jumps 1 h 2 s"
    ]


def test_services_of_one_name_in_two_databases_get_a_lane_each():
    sent = DIALOG + "SEND ON CONVERSATION @a;\n"
    script = f"{sent}\nGO\nCREATE DATABASE other;\nGO\nUSE other;\n{sent}\\diagram"
    heading = re.split("  +", run(script).stdout.splitlines()[0])
    assert heading == ["A in master", "B in master", "A in other", "B in other", "main"]


def test_history_is_bounded_and_says_so():
    loop = f"""DECLARE @i int = 0; BEGIN TRAN;
        WHILE @i < {MAX_MARKS + 5} BEGIN SEND ON CONVERSATION @a; SET @i += 1; END; ROLLBACK;"""
    drawn = run(f"{DIALOG}{loop}\n\\diagram").stdout
    assert drawn.startswith("History was cut: 1,009 earlier steps are not shown.\n")
    assert drawn.count("(rolled back)") == MAX_MARKS


def test_lanes_are_bounded_too():
    script = "".join(f"\\session s{number}\nLISTEN c;\n" for number in range(MAX_LANES + 1))
    drawn = run(script + "\\diagram").stdout
    assert drawn.startswith("History was cut: 1 earlier step is not shown.\n")
    assert drawn.count("LISTEN c") == MAX_LANES


@pytest.mark.parametrize("command", ["\\diagram clear", "\\reset"])
def test_a_fresh_start(command):
    drawn = run(f"LISTEN old;\n{command}\n\\diagram\nLISTEN new;\n\\diagram").stdout
    assert drawn.startswith("No dialog, notification or transaction yet.\n")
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
print(*(name for name in sys.modules if name.startswith("dialogsql.insight.diagrams")))"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name.rpartition(".")[2] for name in loaded} == set()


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

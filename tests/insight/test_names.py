"""A dialog or a group has one short name, whichever view mentions it first."""

from trace_kit import DIALOG, run

TWO_DIALOGS = f"""{DIALOG}
BEGIN DIALOG @b FROM SERVICE A TO SERVICE 'B' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @b ('second');
BEGIN CONVERSATION TIMER (@b) TIMEOUT = 5;
"""


def test_every_view_agrees():
    assert run(TWO_DIALOGS + "\\peek bq").stdout.startswith("d2|g3|")
    assert run(TWO_DIALOGS + "\\timers").stdout.startswith("d2|")
    assert "on dialog d2 from" in run(TWO_DIALOGS + "\\why").stdout
    assert "d2 DEFAULT to queue bq, in g3" in run(TWO_DIALOGS, "--trace").stderr
    assert "d2: 'second'" in run(TWO_DIALOGS + "\\diagram").stdout
    assert (
        "group g2 at A|main"
        in run(f"{TWO_DIALOGS}BEGIN TRAN; END CONVERSATION @b;\n\\locks").stdout
    )


def test_a_name_is_never_used_again():
    script = f"{DIALOG}END CONVERSATION @a;\n\\why d1\n\\why d2"
    over, unborn = run(script).stdout.splitlines()
    assert over == "d1 is over, and nothing is left of it."
    assert unborn.startswith("Nothing is called d2 yet.")

"""The replay page, in a real browser. Any console message or request fails the test."""

import shutil
from pathlib import Path

import pytest
from command_line import run_cli
from needed import lacking
from trace_kit import DIALOG, LOCK_WAIT, run

from dialogsql.insight.replay import recording
from dialogsql.repl.lessons import LESSONS

RACES = Path(__file__).parents[1] / "explorer" / "races"
HOSTILE = "</script></template><!--<img src=x onerror=alert(1)>&amp; ${title} $style \u202e"
# Goes to each step in turn as the arrow keys do, and notes all that the page shows there.
WALK = """([key, steps]) => Array.from({length: steps}, () => {
    dispatchEvent(new KeyboardEvent("keydown", {key}));
    return [position.value, ...[".caption", ".state", ".output"].map(
        (each) => document.querySelector(each).textContent),
        document.querySelector("[aria-current]")?.textContent,
        document.querySelector(".uncovered").offsetHeight];
})"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        lacking("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched.new_context()
        launched.close()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.html"


@pytest.fixture
def page(browser, file):
    page, troubles = browser.new_page(), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda each: each.url.startswith(file.as_uri()) or troubles.append(each.url))
    yield page
    page.close()
    assert troubles == []


def go_to(page, caption):
    while caption not in page.inner_text(".caption"):
        assert page.get_attribute("#forward", "aria-disabled") == "false", caption
        page.keyboard.press("ArrowRight")


def table(page, title):
    rows = page.locator(f"table:has(caption:text-is('{title}')) tbody tr")
    return [row.split("\t") for row in rows.all_inner_texts()]


@pytest.mark.parametrize("lesson", LESSONS.items(), ids=lambda lesson: lesson.name)
def test_a_lesson_looks_the_same_in_both_directions(lesson, page, file):
    printed = run_cli("-q", "--lesson", lesson.name, "--diagram", file).stdout
    page.goto(file.as_uri())
    steps = int(page.get_attribute("#slider", "max"))

    forward = page.evaluate(WALK, ["ArrowRight", steps])
    backward = page.evaluate(WALK, ["ArrowLeft", steps - 1])

    assert backward == forward[-2::-1]
    assert forward[-1][0] == f"Step {steps} of {steps}"
    heights = [each[-1] for each in forward]
    assert heights == sorted(heights)
    assert heights[0] < heights[-1]
    assert "step 1 of" in printed
    assert "step 1 of" not in forward[-1][3]


def test_the_state_follows_the_marked_statement(page, file):
    run(LOCK_WAIT, "--diagram", file)
    page.goto(file.as_uri())

    go_to(page, "('second')")
    assert page.inner_text("[aria-current]") == "SEND ON CONVERSATION :'handle' ('second');"
    assert table(page, "Locks") == [["group g1 at A", "main", "other"]]
    assert table(page, "Uncommitted sends") == [["main", "d1", "B", "DEFAULT 'first'"]]
    assert table(page, "Queue bq") == [["empty"]]

    go_to(page, "COMMIT")
    assert table(page, "Queue bq") == [["d1", "g2", "DEFAULT 'first'", "ready"]]
    go_to(page, "(after its wait)")
    assert len(table(page, "Queue bq")) == 2


def test_the_address_keeps_the_step(page, file):
    run(LOCK_WAIT, "--diagram", file)
    page.goto(file.as_uri())
    page.fill("#slider", "4")
    page.click("#forward")
    page.wait_for_url("**#step=5")
    page.reload()
    assert page.inner_text("#position").startswith("Step 5 of")
    page.goto(file.as_uri() + "#step=nonsense&outcomes=9")
    assert page.inner_text("#position").startswith("Step 0 of")


def test_hostile_text_stays_text(page, tmp_path, file):
    script = tmp_path / "a&b's.sql"
    script.write_text(
        f"""CREATE QUEUE [{HOSTILE}]; CREATE SERVICE [{HOSTILE}] ON QUEUE [{HOSTILE}] ([DEFAULT]);
        CREATE TABLE t ([{HOSTILE}] nvarchar(99)); INSERT t VALUES (N'{HOSTILE}');
        \\session '{HOSTILE}'
        DECLARE @h uniqueidentifier; -- {HOSTILE}
        BEGIN DIALOG @h FROM SERVICE [{HOSTILE}] TO SERVICE N'{HOSTILE}' WITH ENCRYPTION = OFF;
        SEND ON CONVERSATION @h (N'{HOSTILE}'); PRINT N'{HOSTILE}';
        THROW 50000, N'{HOSTILE}', 1;""",
        "utf-8",
    )
    for flags in ([], ["--explore"]):
        run_cli("-q", *flags, "--diagram", file, script)
        page.goto("about:blank")
        page.goto(file.as_uri() + "#step=99")
        assert page.title() == "a&b's.sql"
        assert page.locator("img").count() == 0
        for pane in (".script", ".diagram", ".state", ".output", ".caption"):
            assert "</script>" in page.text_content(pane)
            assert "\u202e" not in page.text_content(pane)


def test_a_good_and_a_bad_order_side_by_side(page, file):
    run_cli("-qAt", "--explore", "--diagram", file, RACES / "lost-update.sql")
    page.goto(file.as_uri())
    assert page.locator("#outcomes li").count() == 2
    assert "This is a lost update" in page.inner_text("#outcomes")

    page.click("#difference")
    assert page.locator(".caption b").all_inner_texts() == ["a", "b"]
    page.keyboard.press("ArrowLeft")
    assert page.inner_text(".caption.races code").startswith("SELECT @n = n")
    page.keyboard.press("End")
    assert page.locator(".output pre").all_inner_texts() == ["2\n", "1\n"]
    page.locator("select").first.select_option(index=1)
    assert page.locator(".output pre").all_inner_texts() == ["1\n", "1\n"]


@pytest.mark.parametrize("width", [390, 1024, 1920])
def test_the_page_never_scrolls_sideways(page, file, width):
    run_cli("-q", "--explore", "--diagram", file, RACES / "two-groups.sql")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(file.as_uri() + "#step=99")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_handout_has_the_whole_diagram(page, file):
    run(LOCK_WAIT, "--diagram", file)
    page.goto(file.as_uri())
    page.emulate_media(media="print")
    shown, whole = (page.locator(each).bounding_box() for each in (".uncovered", ".uncovered svg"))
    assert shown["height"] == whole["height"] > 100
    assert not page.is_visible("nav")


def test_a_long_run_is_cut_and_says_so(page, file, monkeypatch):
    monkeypatch.setattr(recording, "MAX_STEPS", 50)
    loop = "DECLARE @n int = 0; WHILE @n < 40 BEGIN SEND ON CONVERSATION @a; SET @n += 1; END;"
    assert run(f"{DIALOG}{loop} PRINT @n;", "--diagram", file).stdout == "40\n"
    page.goto(file.as_uri() + "#step=999")
    assert page.inner_text("#position") == "Step 50 of 50"
    assert "only its first 50 steps" in page.inner_text(".cut")


def test_a_script_can_save_a_page_itself(page, tmp_path, file):
    run("PRINT 'before';\n\\diagram run.html\nPRINT 'after';", folder=tmp_path)
    page.goto(file.as_uri() + "#step=9")
    assert page.inner_text(".output pre") == "before\n"

"""Users' text stays text, and stays inside the picture, in each format."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogsql.insight.diagrams import mermaid, svg, terminal
from dialogsql.insight.diagrams.diagram import Diagram, Kind, Lane, Mark
from dialogsql.insight.text import printable, width, wrapped

AWKWARD = [
    '<script>alert("x")</script> &amp; ]]>',
    "a; b # c %% d: end #59;",
    "wrap:$$x^2$$ %%{init: {}}%% <br/>",
    "one\ntwo\r\x00\x1b[2J\ud800\uffff\u202e",
    "注文を受け付けました。" * 5,
    "//www.example.com/services/purchasing/2025/v1/InboundProcessingService",
]
SVG = "{http://www.w3.org/2000/svg}"


def diagram_of(text, lanes=2):
    names = [Lane(f"{text}{number}", "master") for number in range(lanes)]
    line = printable(text)
    marks = [Mark(Kind.MESSAGE, (line,), names[0], each) for each in names]
    marks += [Mark(Kind.STOPPED, (line,), names[-1], names[0])]
    return Diagram([*marks, Mark(Kind.SUCCESS, (line,), names[-1]), Mark(Kind.CLOCK, ("jump",))])


def squeezed(text):
    return text.replace(" ", "")


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_svg(text):
    root = ElementTree.fromstring(svg.draw(diagram_of(text, lanes=6)).encode())

    tags = {element.tag.removeprefix(SVG) for element in root.iter()}
    assert tags == {"svg", "title", "style", "g", "rect", "path", "text"}
    labels = [each.text for each in root.iter(f"{SVG}text") if each.get("class") == "receipt"]
    assert squeezed("".join(labels)) == squeezed(printable(text))
    for box in root.iter(f"{SVG}rect"):
        left = float(box.get("x", 0))
        assert 0 <= left <= left + float(box.get("width")) <= float(root.get("width"))


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
def test_mermaid(text):
    lines = mermaid.write(diagram_of(text)).splitlines()

    assert len(lines) == 9
    label = lines[-3].removeprefix("    Note right of L2: ").replace("<br/>", "")
    assert not re.search(r"[#;:%<>&$\"{}]", re.sub(r"#\d+;", "", label))
    decoded = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label)
    assert squeezed(decoded) == squeezed(printable(text))


def test_mermaid_is_cut_to_the_size_that_it_accepts():
    text = mermaid.write(Diagram(diagram_of(AWKWARD[0]).marks * 200))
    assert mermaid.MAX_CHARACTERS * 0.8 < len(text) <= mermaid.MAX_CHARACTERS
    assert "History was cut" in text


@pytest.mark.parametrize("text", AWKWARD, ids=ascii)
@pytest.mark.parametrize(("lanes", "columns"), [(1, 50), (2, 60), (4, 80), (6, 100)])
def test_terminal(text, lanes, columns):
    lines = terminal.draw(diagram_of(text, lanes), columns).splitlines()
    assert all(line.isprintable() and width(line) < columns for line in lines)


def test_lifelines_stay_straight_beside_wide_characters():
    lines = terminal.draw(diagram_of("注文"), 80).splitlines()
    rows = [line for line in lines if "注文" in line and line.endswith("│")]
    assert len(rows) > 1
    assert len({width(line) for line in rows}) == 1


def test_a_terminal_always_has_the_names_of_the_lanes_in_sight():
    marks = [Mark(Kind.MESSAGE, ("hello",), Lane("Shop", "db"), Lane("Bank", "db"))] * 100
    lines = terminal.draw(Diagram(marks), 80, 24).splitlines()
    screens = (lines[top : top + 22] for top in range(len(lines) - 21))
    assert all(any(line.startswith("Shop") for line in screen) for screen in screens)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab /注"), st.integers(2, 12))
def test_wrapping_loses_nothing(text, columns):
    lines = wrapped([text], columns)
    assert squeezed("".join(lines)) == squeezed(text)
    assert max(map(width, lines)) <= columns


@pytest.mark.parametrize(("messages", "headings"), [(20, 1), (100, 4)])
def test_a_tall_svg_repeats_the_names_of_its_lanes(messages, headings):
    marks = [Mark(Kind.MESSAGE, ("hello",), Lane("Shop", "db"), Lane("Bank", "db"))] * messages
    assert svg.draw(Diagram(marks)).count(">Shop<") == headings

"""The example notebook, and a few more cells, in a real kernel."""

from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

TOUR = Path(__file__).parents[2] / "scripts" / "tour.ipynb"
MORE = {
    "hostile": "%%dialogsql\nSELECT '<img src=x> $a$ {b}' AS [</table>], NULL AS nothing;",
    "failing": "%%dialogsql\nSELECT 1 / 0;",
    "meant": "%%dialogsql --may-fail --diagram\nLISTEN c; SELECT 1 / 0;",
    "line": "%dialogsql PRINT '{one} $line'",
    "long": "%%dialogsql\nSELECT * FROM generate_series(1, 1000);",
}


@pytest.fixture(scope="module")
def outputs():
    """Those of each cell, by its id."""
    notebook = nbformat.read(TOUR, as_version=4)
    notebook.cells += [nbformat.v4.new_code_cell(text, id=name) for name, text in MORE.items()]
    NotebookClient(notebook, timeout=120, allow_errors=True).execute()
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def form(outputs, kind):
    return "".join(each.get("data", {}).get(kind, "") for each in outputs)


def stream(outputs, name):
    return "".join(each.text for each in outputs if each.get("name") == name)


def test_only_the_cell_that_fails_stops_a_notebook(outputs):
    failed = [name for name, shown in outputs.items() if any("ename" in each for each in shown)]
    assert failed == ["failing"]
    assert "division by zero" in stream(outputs["failing"], "stderr")
    assert "division by zero" in stream(outputs["meant"], "stderr")


def test_a_session_stays_blocked_between_cells(outputs):
    assert ">tea<" in form(outputs["cell-6"], "text/html")
    assert 'session "b" (PID 53) is left waiting' in stream(outputs["cell-6"], "stderr")
    assert ">milk<" in form(outputs["cell-8"], "text/html")
    assert ">[b] (1 row)<" in form(outputs["cell-8"], "text/html")


def test_diagrams_hints_and_races_are_shown(outputs):
    assert "g2 is locked by a" in form(outputs["cell-8"], "image/svg+xml")
    assert "RECEIVE" not in form(outputs["meant"], "image/svg+xml")
    assert "LISTEN c" in form(outputs["meant"], "image/svg+xml")
    assert "case-sensitive" in stream(outputs["cell-10"], "stderr")
    assert "This is a lost update" in stream(outputs["cell-12"], "stdout")


def test_text_stays_text(outputs):
    table = ElementTree.fromstring(form(outputs["hostile"], "text/html"))
    cells = ["".join(cell.itertext()) for row in table.iter("tr") for cell in row]
    assert cells == ["</table>", "nothing", "<img src=x> $a$ {b}", "NULL"]
    assert stream(outputs["line"], "stdout") == "{one} $line\n"


def test_a_long_result_is_cut_and_says_so(outputs):
    assert "(1000 rows) Only the first 200 are shown." in form(outputs["long"], "text/html")

"""The rules of the source's shape that import-linter does not hold."""

import ast
import graphlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dialogsql.grammar import nodes
from dialogsql.interpreter import contents
from dialogsql.interpreter.runtime.handlers import HANDLERS

ROOT = Path(__file__).parent.parent
FOLDERS = ["engine", "grammar", "interpreter", "repl"]


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return "dialogsql." + ".".join(parts).removeprefix("dialogsql.").removesuffix(".__init__")


TREES = {
    module_name(path): ast.parse(path.read_text("utf-8"))
    for folder in ["dialogsql", *FOLDERS]
    for path in (ROOT / folder).rglob("*.py")
}


def imported_by(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("dialogsql"):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in TREES else node.module


def test_the_engine_and_the_interpreter_import_nothing_of_ours_inside_a_function():
    late = [
        (name, imported)
        for name, tree in TREES.items()
        if name.startswith(("dialogsql.engine", "dialogsql.interpreter"))
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for imported in imported_by(node)
    ]
    assert late == []


def test_no_import_cycle_is_larger_than_a_dozen_files():
    graph = {frozenset([name]): set(imported_by(tree)) for name, tree in TREES.items()}
    while True:  # merge each cycle into one group, until none is left
        group_of = {name: group for group in graph for name in group}
        edges = {
            group: {group_of[name] for name in imports - group if name in group_of}
            for group, imports in graph.items()
        }
        try:
            graphlib.TopologicalSorter(edges).prepare()
            break
        except graphlib.CycleError as error:
            cycle = set(error.args[1])
        graph[frozenset().union(*cycle)] = set().union(*[graph.pop(each) for each in cycle])
    largest = max(graph, key=len)
    assert len(largest) <= 12, sorted(largest)


def test_every_statement_has_a_handler():
    contents.register()
    assert set(HANDLERS.all()) == set(nodes.Statement.__subclasses__())


@pytest.mark.parametrize(
    ("package", "listed"),
    [("functions", contents.FUNCTIONS), ("system_views", contents.VIEWS)],
)
def test_the_contents_name_every_module_of_built_ins(package, listed):
    folder = ROOT / "interpreter" / "builtins" / package
    assert {path.stem for path in folder.glob("[!_]*.py")} == set(listed)


def test_import_linter_refuses_an_upward_import(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "dialogsql", tmp_path / "dialogsql", ignore=ignore)
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "dialogsql" / folder, ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    planted = {
        "engine/clock.py": "dialogsql.engine.locks",
        "interpreter/values/like.py": "dialogsql.interpreter.runtime.frames",
        "repl/main.py": "dialogsql.interpreter.runtime.session",
    }
    for file, upper in planted.items():
        with (tmp_path / "dialogsql" / file).open("a") as source:
            source.write(f"if TYPE_CHECKING:\n    import {upper}\n")

    lint = "from importlinter.cli import lint_imports_command as run; run()"
    command = [sys.executable, "-X", "utf8", "-c", lint]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    assert result.returncode == 1
    broken = re.findall(r"(?m)^(.*) BROKEN", result.stdout)
    assert len(broken) == len(planted), result.stdout

"""Adds one step to the build: making the parse tables, so that a first run is quick."""

import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

GRAMMAR = Path(__file__).parent / "grammar"


class BuildWithTables(build_py):
    def run(self) -> None:
        super().run()
        folder = GRAMMAR if self.editable_mode else Path(self.build_lib, "dialogsql", "grammar")
        parse_tables = runpy.run_path(str(GRAMMAR / "parse_tables.py"))
        for inner in parse_tables["FOLDERS"].values():
            parse_tables["write"](folder / inner)


setup(cmdclass={"build_py": BuildWithTables})

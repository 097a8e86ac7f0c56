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
        runpy.run_path(str(GRAMMAR / "tables.py"))["write"](folder)


setup(cmdclass={"build_py": BuildWithTables})

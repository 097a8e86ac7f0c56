"""Run the static checks: ruff, strict mypy and the layer rules."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["engine", "grammar", "interpreter", "repl"]


def lay_out_as_installed(folder: Path) -> None:
    """mypy and import-linter cannot follow the package mapping, and would check nothing."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "dialogsql", folder / "dialogsql", ignore=ignore)
    shutil.copytree(ROOT / "scripts", folder / "scripts", ignore=ignore)
    shutil.copy(ROOT / "tests" / "support" / "postgres_server.py", folder)  # bench.py's
    shutil.copy(ROOT / "pyproject.toml", folder)
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, folder / "dialogsql" / layer, ignore=ignore)


def passes(folder: Path, *arguments: str) -> bool:
    run = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    report = (run.stdout + run.stderr).replace("dialogsql\\", "dialogsql/")
    for layer in LAYERS:
        report = report.replace(f"dialogsql/{layer}", layer)
    print(report, end="")
    return run.returncode == 0


def main() -> int:
    lint_imports = "from importlinter.cli import lint_imports_command as run; run()"
    cache = f"--cache-dir={ROOT / '.mypy_cache'}"
    with tempfile.TemporaryDirectory() as scratch:
        installed = Path(scratch)
        lay_out_as_installed(installed)
        results = [
            passes(ROOT, "-m", "ruff", "check", "--output-format=concise"),
            passes(ROOT, "-m", "ruff", "format", "--check"),
            passes(installed, "-m", "mypy", cache, "dialogsql", "scripts"),
            passes(installed, "-c", lint_imports),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

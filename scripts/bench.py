"""Measure dialogsql, and print the tables of docs/performance.md. This needs Linux or macOS."""

import argparse
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))

from benchmark import drivers, exploring, fairness, growth, installed
from postgres_server import PostgresMissingError, find_programs

SECTIONS = {
    "scripts": "whole scripts, from a wheel, beside PostgreSQL",
    "servers": "round trips from psycopg, beside PostgreSQL",
    "drivers": "round trips over TDS, beside those over PostgreSQL's protocol",
    "explorer": "how many orders --explore tries in a second",
    "memory": "the size of a message and a dialog, and the time to complete a name",
    "growth": "the cost of each workload at ten times the size",
    "readers": "the WHILE EXISTS loop, and a dequeue from a large table",
    "fairness": "how long other clients and a cancel wait during each workload",
    "statements": "the same during long single statements",
    "idle": "what idle connections cost",
}


def print_table(rows: Iterator[list[str]]) -> None:
    def print_row(cells: list[str]) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    heading = next(rows)
    print()
    print_row(heading)
    print_row(["---"] * len(heading))
    for row in rows:
        print_row(row)


def measure_beside_postgres(sections: Collection[str], folders: list[Path], repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        home = scratch / "empty-home"
        home.mkdir(mode=0o555)
        rivals = []
        if "scripts" in sections or "servers" in sections:
            try:
                found = [find_programs(each) for each in folders] or [find_programs(None)]
            except PostgresMissingError as missing:
                raise SystemExit(str(missing)) from None
            rivals = [installed.Postgres(programs, home) for programs in found]
        if "scripts" in sections or "memory" in sections:
            ours = installed.Ours(scratch, home)
            for rival in rivals if "scripts" in sections else ():
                print_table(installed.race_rows(ours, rival, scratch, repeats))
            if "memory" in sections:
                print_table(installed.size_rows(ours, repeats))
        for rival in rivals if "servers" in sections else ():
            print_table(drivers.server_rows(rival, repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="folders that hold initdb and psql")
    parser.add_argument(
        "-s",
        "--section",
        action="append",
        choices=SECTIONS,
        help="; ".join(f"{name}: {subject}" for name, subject in SECTIONS.items()),
    )
    parser.add_argument(
        "-w", "--workload", action="append", help="only workloads with this in their names"
    )
    parser.add_argument(
        "--repeats", type=int, default=5, help="measure each figure this many times"
    )
    arguments = parser.parse_args()
    sections = arguments.section or SECTIONS
    wanted = arguments.workload or [""]
    shapes = [shape for shape in growth.SHAPES if any(part in shape.stem for part in wanted)]
    if not shapes:
        parser.error("no script in scripts/workloads/growth has such a name")

    measure_beside_postgres(sections, arguments.folders, arguments.repeats)
    if "drivers" in sections:
        print_table(drivers.driver_rows(arguments.repeats))
    if "explorer" in sections:
        print_table(exploring.search_rows(arguments.repeats))
    if "growth" in sections:
        print_table(growth.growth_rows(shapes, arguments.repeats))
    if "readers" in sections:
        print_table(growth.reader_rows(arguments.repeats))
    if "fairness" in sections:
        print_table(fairness.fairness_rows(shapes))
    if "statements" in sections:
        print_table(fairness.long_statement_rows())
    if "idle" in sections:
        print_table(fairness.idle_client_rows())


if __name__ == "__main__":
    main()

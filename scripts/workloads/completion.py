"""Prints the slowest completion in seconds, the first included, with 1,000 objects."""

import io
import time

from dialogsql.engine.instance import Config
from dialogsql.interpreter.server import Server
from dialogsql.repl.prompt.completion import suggest
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.variables import Variables

FOUR_OBJECTS = """
CREATE MESSAGE TYPE [//shop/type{0}];
CREATE QUEUE queue{0};
CREATE SERVICE service{0} ON QUEUE queue{0};
CREATE TABLE table{0} (id int, total int);
"""
TYPED = [
    "RECEIVE * FROM ",
    "SELECT * FROM t",
    "SELECT * FROM table7 WHERE ",
    "SEND ON CONVERSATION @h MESSAGE TYPE ",
    "BEGIN DIALOG @h FROM SERVICE s",
    "\\d q",
]

printer = Printer(Console(io.StringIO(), io.StringIO()), Variables(), PrintOptions())
shell = Shell(Runner(Server(Config(), printer.log), printer), printer)
shell.run_text("".join(FOUR_OBJECTS.format(number) for number in range(250)))
slowest = 0.0
for text in TYPED:
    start = time.perf_counter()
    if not suggest(shell, text):
        raise SystemExit(f"nothing was offered after {text!r}")
    slowest = max(slowest, time.perf_counter() - start)
print(slowest)

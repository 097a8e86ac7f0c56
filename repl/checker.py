r"""--check: parse scripts and run nothing.

Commands that shape the text are followed: \set, :setvar and included files. Every branch of an \if
is parsed, since its condition may depend on a result.
"""

import os
import re
from collections.abc import Sequence

from dialogsql.engine.errors import SqlError
from dialogsql.grammar.source import Source
from dialogsql.interpreter.parsing import parse_text
from dialogsql.repl.arguments import Script
from dialogsql.repl.commands.scripting import beside, sqlcmd_path
from dialogsql.repl.commands.table import Before, find_command
from dialogsql.repl.display import messages
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.script.files import read_script
from dialogsql.repl.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.repl.script.statements import Runnable, take_finished, text_of
from dialogsql.repl.script.variables import STATUS_NAMES
from dialogsql.repl.script.words import words_of
from dialogsql.repl.signals import ShellError

_UNKNOWN_VALUE = "1"  # stands for what only running the script would set


def count_errors(scripts: Sequence[Script], printer: Printer, encoding: str | None) -> int:
    if not scripts:
        raise ShellError("--check needs a file to check")
    printer.variables.automatic |= dict.fromkeys(STATUS_NAMES, _UNKNOWN_VALUE)
    checker = _Checker(printer, encoding)
    for script in scripts:
        if script.is_file:
            checker.check_file(script.text)
        else:
            checker.check_text(script.text, None)
    return checker.error_count


class _Checker:
    def __init__(self, printer: Printer, encoding: str | None) -> None:
        self.error_count = 0
        self._printer = printer
        self._encoding = encoding
        self._seen: set[str] = set()

    def check_file(self, path: str) -> None:
        if os.path.realpath(path) not in self._seen:
            self._seen.add(os.path.realpath(path))
            self.check_text(read_script(path, self._encoding), path)

    def check_text(self, text: str, file: str | None) -> None:
        splitter = Splitter(file, self._printer.variables)
        for line in lines_of(text):
            for item in splitter.feed(line):
                if isinstance(item, Go):
                    self._parse(splitter.take())
                    continue
                try:
                    self._follow(item, splitter)
                except ShellError as error:
                    prefix = messages.location(file, splitter.line_number)
                    self._report(messages.shell_error_text(error, prefix))
        self._parse(splitter.take())

    def _follow(self, command: Command, splitter: Splitter) -> None:
        variables = self._printer.variables
        if command.name in (":connect", ":!!", ":out", ":error"):
            return  # well formed, and refused only when it is run
        definition = find_command(command.name)
        if definition.before is not Before.NOTHING or command.name.startswith("\\"):
            self._parse(text := take_finished(splitter))
        match definition.names[0], words_of(command, variables):
            case "\\gset", prefix:
                for name in re.findall(r"\w+", text_of(text)):  # any of them may name a column
                    if variables.get("".join(prefix) + name) is None:
                        variables.set("".join(prefix) + name, _UNKNOWN_VALUE)
            case "\\set" | ":setvar", [name, *parts]:
                variables.set(name, "".join(parts))
            case "\\r", _:
                splitter.clear()
            case "\\i", [path]:
                self._check_if_present(os.path.expanduser(path))
            case "\\ir", [path]:
                self._check_if_present(beside(splitter.file, path))
            case ":r", [path]:
                self._check_if_present(sqlcmd_path(splitter.file, path))

    def _check_if_present(self, path: str) -> None:
        if os.path.exists(path):
            self.check_file(path)
        else:
            self._printer.remark(f"WARNING:  {path} is included but is not there to check\n")

    def _parse(self, text: Runnable) -> None:
        try:
            if isinstance(text, Source):
                parse_text(text)
        except SqlError as error:
            self._report(messages.error_text(error, self._printer.variables.get("VERBOSITY")))

    def _report(self, text: str) -> None:
        self.error_count += 1
        self._printer.remark(text)

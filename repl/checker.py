r"""--check: parse scripts, list all that they use which is not supported, and run nothing.

Commands that shape the text are followed: \set, :setvar and included files. Every branch of an \if
is parsed, since its condition may depend on a result.
"""

import os
import re
from collections.abc import Sequence

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.refusals import RefusalFinder
from dialogsql.interpreter.server import Server
from dialogsql.script.commands.scripting import beside, sqlcmd_path
from dialogsql.script.commands.sessions import dialect_name
from dialogsql.script.commands.table import Before, find_command
from dialogsql.script.copying.request import read_request
from dialogsql.script.display import messages
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import ShellError
from dialogsql.script.files import Script, read_script
from dialogsql.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.script.statements import take_finished, text_of
from dialogsql.script.variables import STATUS_NAMES
from dialogsql.script.words import words_of

_UNKNOWN_VALUE = "1"  # stands for what only running the script would set
_IN_EVERY_RUN = "Every run here will fail at this statement. With --strict, this check fails too."


def count_errors(
    scripts: Sequence[Script], printer: Printer, encoding: str | None, dialect: str, *, strict: bool
) -> int:
    if not scripts:
        raise ShellError("--check needs a file to check")
    printer.variables.automatic |= dict.fromkeys(STATUS_NAMES, _UNKNOWN_VALUE)
    checker = _Checker(printer, encoding, dialect, strict=strict)
    for script in scripts:
        if script.is_file:
            checker.check_file(script.text)
        else:
            checker.check_text(script.text, None)
    return checker.error_count


class _Checker:
    def __init__(
        self, printer: Printer, encoding: str | None, dialect: str, *, strict: bool
    ) -> None:
        self.error_count = 0
        self._fails_on_any_refusal = strict or dialect != "auto"
        self._printer = printer
        self._encoding = encoding
        server = Server(Config(dialect=dialect), printer.log)
        self._session = server.connect("check", lambda output: None)
        self._finder = RefusalFinder(server.sessions[self._session.client.pid])
        self._seen: set[str] = set()
        self._open_ifs = 0

    def check_file(self, path: str) -> None:
        if os.path.realpath(path) not in self._seen:
            self._seen.add(os.path.realpath(path))
            self.check_text(read_script(path, self._encoding), path)

    def check_text(self, text: str, file: str | None) -> None:
        splitter = Splitter(file, self._printer.variables)
        for line in lines_of(text):
            splitter.is_postgres = self._session.dialect == "postgres"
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
        definition = find_command(command.name)
        if definition.before is not Before.NOTHING or command.name.startswith("\\"):
            self._parse(text := take_finished(splitter, self._session))
        if definition.names[0] == "\\copy":
            self._parse(
                Source(read_request(command.arguments).query, splitter.file, splitter.line_number)
            )
            return
        match definition.names[0], words_of(command, variables):
            case "\\gset", prefix:
                for name in re.findall(r"\w+", text_of(text)):  # any of them may name a column
                    if variables.get("".join(prefix) + name) is None:
                        variables.set("".join(prefix) + name, _UNKNOWN_VALUE)
            case "\\set" | ":setvar", [name, *parts]:
                variables.set(name, "".join(parts))
            case "\\dialect", [name]:
                self._session.set_dialect(dialect_name(name))
            case "\\if", _:
                self._open_ifs += 1
            case "\\endif", _:
                self._open_ifs -= 1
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

    def _parse(self, text: Text) -> None:
        try:
            statements = self._session.parse(text) if isinstance(text, Source) else text
            refusals = self._finder.find(statements)
        except SqlError as error:
            self._report_error(error)
            return
        for refusal, is_in_every_run in refusals:
            if is_in_every_run and not (self._open_ifs or self._fails_on_any_refusal):
                warning = SqlWarning(refusal.message, refusal.sqlstate, _IN_EVERY_RUN)
                self._printer.remark(messages.warning_text(warning, refusal.place))
            else:
                self._report_error(refusal)

    def _report_error(self, error: SqlError) -> None:
        self._report(messages.error_text(error, self._printer.variables.get("VERBOSITY")))

    def _report(self, text: str) -> None:
        self.error_count += 1
        self._printer.remark(text)

"""Runs a program once, from nothing, in one order."""

import io
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from functools import cached_property

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import as_datetime
from dialogsql.engine.errors import SqlError
from dialogsql.explorer.choosers import Chooser, RedundantRunError
from dialogsql.explorer.conductor import Conductor, EndlessRunError
from dialogsql.explorer.outcomes import Masking, Outcome, outcome_of
from dialogsql.explorer.programs import Program
from dialogsql.explorer.shells import Cast, Library, MainShell, UnexplorableError
from dialogsql.explorer.steps import Faults, Role
from dialogsql.interpreter.runtime.output import Failed, Output
from dialogsql.interpreter.server import Server
from dialogsql.script.display.console import Console
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, StopInput
from dialogsql.script.runner import FIRST_SESSION
from dialogsql.script.variables import Variables


class ScriptRun:
    """A replay is given the `shown` printer. Any other run keeps what its sessions print."""

    def __init__(
        self,
        program: Program,
        library: Library,
        chooser: Chooser,
        faults: Faults,
        ordered: Collection[str] = (),
        shown: Printer | None = None,
    ) -> None:
        self._program = program
        self._shown = shown
        self._output: dict[str, io.StringIO] = {}
        self._remarks = io.StringIO()
        self._logged: set[tuple[object, ...]] = set()
        self.errors: list[SqlError] = []
        self.outcome = outcome_of({}, ())
        self.is_redundant = False
        self.cut: str | None = None  # why it was stopped before its end
        self.faults = faults
        self.server = Server(program.config, self._log)
        self._started = self.server.engine.clock.now()
        self.conductor = Conductor(self.server, chooser, faults, ordered)
        self.steps = self.conductor.steps
        self._cast = Cast(
            self.server, self.conductor, library, self._printer_for, is_replay=shown is not None
        )
        try:
            self.shell = MainShell(self._cast, program.database, program.encoding)
        except SqlError as cause:
            raise UnexplorableError(cause.message) from None
        self.shell.tracing.looks_ahead = shown is not None  # a search draws nothing

    def run(self, before_closing: Callable[[], None] = lambda: None) -> "ScriptRun":
        try:
            with suppress(StopInput, Quit):
                self.shell.tracing.foresee_history(each.content for each in self._program.texts)
                for content, file, pastes, is_sealed in self._program.texts:
                    if is_sealed:
                        self.shell.run_sealed(content, file)
                    else:
                        self.shell.run_text(content, file, pastes=pastes)
                self.shell.finish()
        except RedundantRunError:
            self.is_redundant = True
        except EndlessRunError as cause:
            self.cut = str(cause)
        finally:
            self.errors = list(self._cast.errors)
            output = {name: each.getvalue() for name, each in self._output.items()}
            self.outcome = outcome_of(output, self.errors)
            try:
                before_closing()
            finally:
                self._close()
        return self

    @cached_property
    def texts(self) -> list[str]:
        """Those of the program, and of the files that it included."""
        return [each.content for each in self._program.texts] + sorted(set(self._cast.included))

    @cached_property
    def masked_outcome(self) -> Outcome:
        moments = (self._started, self.server.engine.clock.now())
        first, last = (as_datetime(each).isoformat(" ", "seconds") for each in moments)
        readers = len({step.actor for step in self.steps if step.actor.role is Role.READER})
        return Masking("".join(self.texts).lower(), first, last, readers).of(self.outcome)

    def _close(self) -> None:
        self.conductor.stop()
        for shell in self._cast.named.values():
            shell.close()
        self.server.close()

    def _printer_for(self, name: str) -> Printer:
        if self._shown is not None and name == FIRST_SESSION:
            return self._shown
        variables = Variables()
        for setting in self._program.variables:
            variables.set(*setting)
        if self._shown is None:
            console = Console(self._output.setdefault(name, io.StringIO()), self._remarks)
        else:
            console = self._shown.console
        printer = Printer(console, variables, copy(self._program.options))
        printer.shows_hints = self._shown is not None and self._shown.shows_hints
        return printer

    def _log(self, client: Client, output: Output) -> None:
        if self._shown is not None:
            self._shown.log(client, output)
        if isinstance(output, Failed):
            error = output.error
            self.conductor.recording.step.errors.append(error.number)
            # Activation retries what fails, and an error that comes again is shown only once.
            likeness = (error.number, error.message, error.detail, error.place)
            if likeness not in self._logged:
                self._logged.add(likeness)
                self._cast.errors.append(error)

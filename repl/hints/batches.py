"""A GO too many ends variables, and a GO too few lets a routine swallow what follows it."""

from itertools import dropwhile
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.declarations import UNDECLARED, declared_names
from dialogsql.interpreter.events import Defined, Reported
from dialogsql.interpreter.routines import Routine
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.repl.hints.adviser import Adviser, remember
from dialogsql.repl.hints.phrases import line_words

_DDL_VERBS = ("CREATE", "ALTER", "DROP", "GRANT", "DENY", "REVOKE")
_PREAMBLE = (nodes.Declare, nodes.DeclareTable, nodes.SetOption)


class _Ending(NamedTuple):
    """The GO that ended a variable."""

    file: str | None
    line: int
    had_value: bool  # unlike a table or a cursor


class BatchHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._ended: dict[tuple[int, str], _Ending] = {}  # by PID and variable
        adviser.engine.events.subscribe(Reported, self._reported)
        adviser.engine.events.subscribe(Defined, self._defined)

    def note_go(self, scope: Scope, file: str | None, line: int) -> None:
        """GO is no statement, so only a front end knows where it stood."""
        for key in declared_names(scope):
            ending = _Ending(file, line, had_value=key in scope.variables)
            remember(self._ended, (scope.session.client.pid, key), ending)

    def _reported(self, event: Reported) -> None:
        session, error = event
        variable = error.subject
        if error.number != UNDECLARED or not isinstance(variable, nodes.Variable):
            return
        if variable.key in declared_names(session.scope):
            cause = f"{variable.name} belongs to the batch, which a routine or EXEC cannot see."
            self._adviser.explain(error, cause, "Pass it as a parameter, or DECLARE it there.")
        elif go := self._ended.get((session.client.pid, variable.key)):
            file, line, had_value = go
            words = "a GO" if file is None else f"the GO on {line_words(file, line, error.place)}"
            fix = "Take that GO out, or keep the rows in a #temporary table."
            if had_value:
                fix = f"DECLARE it again, or keep its value in a table or with {_gset(variable)}."
            self._adviser.explain(error, f"{variable.name} ended at {words}.", fix)
        elif owner := self._owner_of(variable):
            cause = f'{variable.name} belongs to session "{owner.name}".'
            fix = f"Pass its value through a table, or with {_gset(variable)} there."
            self._adviser.explain(error, cause, fix)

    def _owner_of(self, variable: nodes.Variable) -> Session | None:
        sessions = self._adviser.server.sessions.values()
        return next((each for each in sessions if variable.key in declared_names(each.scope)), None)

    def _defined(self, event: Defined) -> None:
        routine = event.defined
        if not isinstance(routine, Routine):
            return
        match list(dropwhile(lambda each: isinstance(each, _PREAMBLE), routine.body)):
            case [nodes.Block() as outer, *rest]:
                strays = (each for each in rest if _is_out_of_place(each, routine))
                extent, place = "past its END, ", f"after the END on line {outer.span.last_line}"
            case _:
                # With no outer block, nothing shows where the body was meant to end.
                strays = (each for each in routine.body if _activates(each, routine))
                extent, place = "", "after the body's last statement"
        stray = next(strays, None)
        if stray is not None and self._adviser.is_new("missing GO", routine.key, stray.span):
            cause = (
                f'This statement did not run: it is part of {routine.noun} "{routine.name}", '
                f"whose body goes on {extent}to the end of the batch."
            )
            self._adviser.say(cause, f"Put GO {place}.", stray.span)


def _gset(variable: nodes.Variable) -> str:
    return f"SELECT {variable.name} AS {variable.key[1:]} \\gset"


def _activates(statement: nodes.Statement, routine: Routine) -> bool:
    match statement:
        case nodes.CreateQueue(activation=nodes.Activation(procedure=nodes.Name(name=name))):
            return name.lower() == routine.name.lower()
    return False


def _is_out_of_place(statement: nodes.Statement, routine: Routine) -> bool:
    """DDL, but for tidying a temporary table, or a call of the routine itself."""
    match statement:
        case nodes.Execute(procedure=nodes.Name(name=name)):
            return name.lower() == routine.name.lower()
        case nodes.Drop(names=names):
            return not all(name.name.startswith("#") for name in names)
        case nodes.CreateTable(name=table) if table.name.startswith("#"):
            return False
        case nodes.If(branches=(guarded, *_)):
            return _is_out_of_place(guarded.body, routine) and not isinstance(
                guarded.body, nodes.Execute
            )
    return statement.span.text[:6].upper().startswith(_DDL_VERBS)

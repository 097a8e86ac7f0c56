"""A GO too many ends variables, and a GO too few lets a routine swallow what follows it."""

from collections import deque
from itertools import dropwhile, takewhile
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.keywords import RESERVED_BY_POSTGRES, RESERVED_BY_SQL_SERVER
from dialogsql.grammar.source import Source, Span
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.insight.hints.phrases import line_words
from dialogsql.interpreter.batches import routine_source
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.events import Defined, Reported

_UNDECLARED = 137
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

    def note_go(self, session: Connection, file: str | None, line: int) -> None:
        """GO is no statement, so only a front end knows where it stood."""
        for key, variable in session.variables().items():
            ending = _Ending(file, line, had_value=variable.type is not None)
            remember(self._ended, (session.client.pid, key), ending)

    def _reported(self, event: Reported) -> None:
        client, error = event
        variable = error.subject
        if isinstance(variable, Span) and (variable.source.file or "").endswith("(dynamic SQL)"):
            self._explain_pasted_word(self._adviser.server.connections[client.pid], error, variable)
        if error.number != _UNDECLARED or not isinstance(variable, nodes.Variable):
            return
        if variable.key in self._adviser.server.connections[client.pid].variables():
            cause = f"{variable.name} belongs to the batch, which a routine or EXEC cannot see."
            self._adviser.explain(error, cause, "Pass it as a parameter, or DECLARE it there.")
        elif go := self._ended.get((client.pid, variable.key)):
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

    def _explain_pasted_word(self, session: Connection, error: SqlError, span: Span) -> None:
        """A reserved word was meant as a name if the text parses once that word is in quotes."""
        text = span.source.text
        before = takewhile(lambda token: token.start <= span.start, scanner.scan(text))
        reserved = RESERVED_BY_SQL_SERVER | RESERVED_BY_POSTGRES
        # The parser may take the word as a keyword, and stop only at the next.
        suspects = [each for each in deque(before, maxlen=2) if each.key in reserved]
        for word in suspects[-1:]:
            is_postgres = not isinstance(session.statement, nodes.Execute | nodes.ExecuteText)
            quoted = f'"{word.text}"' if is_postgres else f"[{word.text}]"
            try:
                session.parse(Source(text[: word.start] + quoted + text[word.end :]))
            except SqlError:
                return
            wrapper = (
                "quote_ident(name) or format('%I', name)" if is_postgres else "QUOTENAME(@name)"
            )
            cause = f"{word.key} is a reserved word, so as a name it must be {quoted}."
            self._adviser.explain(error, cause, f"Paste names into dynamic SQL with {wrapper}.")

    def _owner_of(self, variable: nodes.Variable) -> Connection | None:
        sessions = self._adviser.server.connections.values()
        return next((each for each in sessions if variable.key in each.variables()), None)

    def _defined(self, event: Defined) -> None:
        routine = event.defined
        if (source := routine_source(routine)) is None:
            return
        _, body = source
        match list(dropwhile(lambda each: isinstance(each, _PREAMBLE), body)):
            case [nodes.Block() as outer, *rest]:
                strays = (each for each in rest if _is_out_of_place(each, routine))
                extent, place = "past its END, ", f"after the END on line {outer.span.last_line}"
            case _:
                # With no outer block, nothing shows where the body was meant to end.
                strays = (each for each in body if _activates(each, routine))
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


def _activates(statement: nodes.Statement, routine: SchemaObject) -> bool:
    match statement:
        case nodes.CreateQueue(activation=nodes.Activation(procedure=nodes.Name(name=name))):
            return name.lower() == routine.name.lower()
    return False


def _is_out_of_place(statement: nodes.Statement, routine: SchemaObject) -> bool:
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

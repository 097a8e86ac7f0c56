"""The sp_prepare family, by which drivers keep a statement in the session and run it by number."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import name_from_text
from dialogsql.interpreter.compiler.arguments import missing_argument
from dialogsql.interpreter.compiler.describing import result_columns
from dialogsql.interpreter.compiler.dynamic_sql import compile_text, run_text
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.queries.select_list import compile_assignment
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Evaluate, literal
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, SqlType, Value

# Compiles the call of a procedure. The closure gives its return status.
CompileCall = Callable[[nodes.Name, nodes.Execute, Scope], Evaluate]

# The parameters that each must be given. Any further arguments are the statement's own.
PARAMETERS = {
    "sp_prepare": ("@handle", "@params", "@stmt"),
    "sp_prepexec": ("@handle", "@params", "@stmt"),
    "sp_prepexecrpc": ("@handle", "@rpccall"),
    "sp_execute": ("@handle",),
    "sp_unprepare": ("@handle",),
}
_RETURN_METADATA = 1


class _Text(NamedTuple):
    declarations: str
    text: str


class PreparedCall:
    """One call of a procedure of the family, whose name is a key of `PARAMETERS`."""

    def __init__(
        self, procedure: str, node: nodes.Execute, scope: Scope, compile_call: CompileCall
    ) -> None:
        required = PARAMETERS[procedure]
        if len(node.arguments) < len(required):
            raise missing_argument(procedure, required[len(node.arguments)])
        self._procedure = procedure
        self._node = node
        self._rest: Sequence[nodes.Argument] = node.arguments[len(required) :]
        self._scope = scope
        self._compile_call = compile_call
        self._owned = scope.session.owned

    def invoke(self, frame: Frame) -> Value:
        handle = self._value(0, INT, frame)
        match self._procedure:
            case "sp_unprepare":
                self._owned.prepared.pop(handle, None)  # a pool's reset may have got there first
            case "sp_execute":
                return self._execute(self._find(handle), frame)
            case "sp_prepexecrpc":
                return self._execute(self._keep(handle, self._name(frame), frame), frame)
            case "sp_prepexec":
                return self._execute(self._keep(handle, self._text(frame), frame), frame)
            case "sp_prepare":
                self._check(text := self._text(frame), frame)
                self._keep(handle, text, frame)
        return 0

    def _value(self, position: int, wanted: SqlType, frame: Frame) -> Value:
        argument = self._node.arguments[position].value
        if isinstance(argument, nodes.Default):
            return None
        return compile_as(argument, wanted, self._scope).evaluate(frame)

    def _text(self, frame: Frame) -> _Text:
        return _Text(*(self._value(position, NVARCHAR_MAX, frame) or "" for position in (1, 2)))

    def _name(self, frame: Frame) -> nodes.Name:
        written = self._value(1, NVARCHAR_MAX, frame) or ""
        if (name := name_from_text(written)) is None:
            raise SqlError(203, f'"{written}" is not the name of a procedure', sqlstate="42602")
        return nodes.Name(self._node.span, name.parts)

    def _keep(
        self, handle: int | None, kept: _Text | nodes.Name, frame: Frame
    ) -> _Text | nodes.Name:
        """A driver may pass a handle that it is done with, in place of unpreparing that."""
        if handle is None or handle not in self._owned.prepared:
            handle = next(self._owned.prepared_numbers)
        self._owned.prepared[handle] = kept
        argument = self._node.arguments[0]
        if argument.output and isinstance(argument.value, nodes.Variable):
            compile_assignment(argument.value, literal(handle), self._scope)(frame)
        return kept

    def _find(self, handle: int | None) -> _Text | nodes.Name:
        if handle is None or handle not in self._owned.prepared:
            message = f"no prepared statement has the handle {'NULL' if handle is None else handle}"
            raise SqlError(8179, message, sqlstate="26000")
        found: _Text | nodes.Name = self._owned.prepared[handle]
        return found

    def _check(self, prepared: _Text, frame: Frame) -> None:
        text = compile_text(prepared.text, prepared.declarations, self._node.span, self._scope)
        if self._rest and (self._value(3, INT, frame) or 0) & _RETURN_METADATA:
            columns = result_columns(text.statements, (), text.body.scope, frame)
            if columns is not None:
                frame.session.emit(ResultSet(columns, []))

    def _execute(self, prepared: _Text | nodes.Name, frame: Frame) -> Value:
        span, scope = self._node.span, self._scope
        if isinstance(prepared, nodes.Name):
            call = nodes.Execute(span, prepared, tuple(self._rest))
            return self._compile_call(prepared, call, scope)(frame)
        run_text(prepared.text, span, scope, frame, prepared.declarations, self._rest)
        return 0

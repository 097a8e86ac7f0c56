"""A user's function or procedure as an overload, and running its body for a call."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import PostgresFunction, functions_named
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.plpgsql.running import Runnable, compile_runnable
from dialogsql.interpreter.compiler.plpgsql.variables import body_scope, declared_type
from dialogsql.interpreter.compiler.postgres.overloads import Kind, Overload, Resolved
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.postgres.resolution import is_pseudo, specific
from dialogsql.interpreter.values.postgres.types import array_of, built_in_type, failure, unsized
from dialogsql.interpreter.values.types import VOID, SqlType, Value, record

_ITEMS_OF = {"anyarray": "anyelement", "anycompatiblearray": "anycompatible"}
_VOID_BUILT_INS = ("pg_notify", "pg_sleep", "pg_advisory_lock", "pg_advisory_xact_lock")


class Heading(NamedTuple):
    """The types of a routine's parameters, in their order, and of its result."""

    types: Sequence[SqlType]
    returns: SqlType


def is_input(parameter: nodes.Local) -> bool:
    return parameter.mode in ("IN", "INOUT", "VARIADIC")


def is_output(parameter: nodes.Local) -> bool:
    return parameter.mode not in ("IN", "VARIADIC")


def _heading_scope(function: PostgresFunction, session: Session) -> Scope:
    """The heading's names mean what they did when the function was made."""
    scope = body_scope(session, function, function.dialect, {})
    scope.search_path = function.heading_path
    return scope


def heading_of(function: PostgresFunction, session: Session) -> Heading:
    def work_out() -> Heading:
        scope, definition = _heading_scope(function, session), function.definition
        types = [
            unsized(declared_type(each.type, scope)) for each in definition.parameters if each.type
        ]
        pairs = zip(definition.parameters, types, strict=True)
        written = [(each.name, kind) for each, kind in pairs if is_output(each)]
        outputs = [(name or f"column{at}", kind) for at, (name, kind) in enumerate(written, 1)]
        if len(outputs) > 1 or (outputs and definition.is_procedure):
            return Heading(types, record(outputs))
        return Heading(
            types,
            VOID if function.is_for_triggers else unsized(declared_type(definition.returns, scope)),
        )

    return session.remembered((function, "heading"), work_out)


def _passed(function: PostgresFunction) -> list[int]:
    """The positions of the parameters that a call gives. CALL gives even those that are OUT."""
    definition = function.definition
    return [
        at
        for at, each in enumerate(definition.parameters)
        if definition.is_procedure or is_input(each)
    ]


def overload_of(function: PostgresFunction, scope: Scope) -> Overload:
    definition, heading = function.definition, heading_of(function, scope.session)
    passed = [definition.parameters[at] for at in _passed(function)]
    types = [heading.types[at] for at in _passed(function)]
    is_variadic = bool(passed) and passed[-1].mode == "VARIADIC"
    if is_variadic:
        types[-1] = types[-1].element or built_in_type(_ITEMS_OF[types[-1].name]) or VOID
    kind: Kind = (
        "procedure" if definition.is_procedure else "rows" if definition.returns_set else "scalar"
    )
    return Overload(
        kind,
        types,
        heading.returns,
        partial(_compile_call, function, scope),
        [each.name for each in passed],
        sum(each.value is not None for each in passed),
        is_variadic,
    )


def _arguments(function: PostgresFunction, call: Resolved, scope: Scope) -> list[Compiled]:
    """One for each parameter that is passed."""
    positions, heading = _passed(function), heading_of(function, scope.session)
    given = list(call.arguments)
    is_variadic = (
        bool(positions) and function.definition.parameters[positions[-1]].mode == "VARIADIC"
    )
    if (
        is_variadic
        and not call.has_array
        and (items := [each for each in given[len(positions) - 1 :] if each])
    ):
        packed = Compiled(
            array_of(items[0].type), lambda frame: tuple(each.evaluate(frame) for each in items)
        )
        given[len(positions) - 1 :] = [packed]
    arguments = []
    for argument, position in zip(given, positions, strict=True):
        default = function.definition.parameters[position].value
        if argument is None and default is not None:
            argument = compile_as(
                default, heading.types[position], _heading_scope(function, scope.session)
            )
        assert argument is not None
        arguments.append(argument)
    return arguments


def function_scope(
    function: PostgresFunction, types: Sequence[SqlType], session: Session
) -> tuple[Scope, list[Local]]:
    """Each parameter is there by its name, by that with the function's, and as $1, $2 and so on."""
    scope, definition = body_scope(session, function, function.dialect, {}), function.definition
    parameters = [Local(next(scope.row_slots), kind) for kind in types]
    pairs = list(zip(definition.parameters, parameters, strict=True))
    visible = [pair for pair in pairs if definition.language != "sql" or is_input(pair[0])]
    names = {f"${number}": local for number, (_, local) in enumerate(visible, 1)}
    for written, local in visible:
        names[written.name.lower()] = names[f"{function.name.lower()}.{written.name.lower()}"] = (
            local
        )
    scope.locals = names
    if definition.language != "sql":
        scope.outputs = [local for written, local in pairs if is_output(written)]
    scope.returns_set = definition.returns_set
    return scope, parameters


def _ends_in_void_call(function: PostgresFunction, scope: Scope) -> bool:
    for step in function.block.statements[-2:-1]:
        match getattr(step, "statement", None):
            case nodes.Query(
                body=nodes.Select(items=[nodes.SelectItem(expression=nodes.Call(name=name))])
            ):
                users = functions_named(name, scope)
                results = [heading_of(each, scope.session).returns for each in users]
                return VOID in results or name.name.startswith(_VOID_BUILT_INS)
    return False


def _compile_call(function: PostgresFunction, scope: Scope, call: Resolved) -> Compiled:
    if function.is_for_triggers:
        raise failure("0A000", "trigger functions can only be called as triggers")
    session, definition, positions = scope.session, function.definition, _passed(function)
    arguments = _arguments(function, call, scope)
    declared = heading_of(function, session).types
    wanted, given = [declared[at] for at in positions], [each.type for each in arguments]
    types = tuple(
        (specific(wanted, given, each) or [each])[-1] if is_pseudo(each) else each
        for each in declared
    )

    # A void function in SQL gives what its last query gave, if that was void, and otherwise NULL.
    is_null = definition.language == "sql" and not definition.is_procedure
    nothing = None if is_null and not _ends_in_void_call(function, scope) else ""

    def compile_body() -> tuple[Runnable, list[Local]]:
        inner, parameters = function_scope(function, types, session)
        return compile_runnable(function.block, inner, call.returns), parameters

    def evaluate(frame: Frame) -> Value:
        values = [each.evaluate(frame) for each in arguments]
        if definition.is_strict and None in values:
            return () if definition.returns_set else None
        # Not before the first call, since a function may call itself.
        runnable, parameters = session.remembered((function, types, call.returns), compile_body)
        callee = runnable.new_frame()
        callee.locals.update((each.slot, None) for each in parameters)
        for position, value in zip(positions, values, strict=True):
            callee.locals[parameters[position].slot] = value
        result = runnable.run(callee)
        return nothing if call.returns is VOID and not definition.returns_set else result

    return Compiled(call.returns, evaluate)

"""EXEC (text) and sp_executesql: a batch of its own, which cannot see its caller's variables."""

from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.compiler.arguments import compile_arguments
from dialogsql.interpreter.compiler.bodies import compile_body
from dialogsql.interpreter.compiler.early_binding import check_batch
from dialogsql.interpreter.runtime.calls import Body, call
from dialogsql.interpreter.runtime.departures import wants_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.parsing import parse_repeated
from dialogsql.interpreter.runtime.plan_cache import LONGEST_TEXT
from dialogsql.interpreter.runtime.recovery import failing_one_statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.dialect import Dialect

_MARK = " (dynamic SQL)"


class CompiledText(NamedTuple):
    parameters: Sequence[nodes.ParameterDefinition]
    statements: Sequence[nodes.Statement]
    body: Body


def file_of_text(origin: Span) -> str:
    """Lines count from the start of the text, so an error also says where that was run."""
    file = origin.source.file or "line"
    return file if file.endswith(_MARK) else f"{file}:{origin.line}{_MARK}"


def compile_text(text: str, declarations: str, origin: Span, scope: Scope) -> CompiledText:
    file = file_of_text(origin)
    with failing_one_statement():  # a mistake ends the inner batch, not the caller's
        parameters = _parameters(declarations, file, scope.dialect)
        quoted = scope.session.options.quoted_identifier
        statements, _ = parse_repeated(Source(text, file), None, scope.dialect, quoted)
        body = compile_body(Scope(scope.session, None, scope.dialect), parameters, statements)
        if wants_tsql(scope.dialect, scope.session):
            check_batch(statements, body.scope)
    return CompiledText(parameters, statements, body._replace(quoted_identifier=quoted))


def run_text(
    text: str,
    origin: Span,
    scope: Scope,
    frame: Frame,
    declarations: str = "",
    arguments: Sequence[nodes.Argument] = (),
) -> None:
    """`declarations` is a parameter list, as a procedure has."""
    plans, key = scope.session.plans, (text, declarations, file_of_text(origin), scope.dialect.name)
    if (compiled := plans.get(key)) is None:
        compiled = compile_text(text, declarations, origin, scope)
        if len(text) + len(declarations) <= LONGEST_TEXT:
            plans[key] = compiled
    parameters, _, body = compiled
    with failing_one_statement():
        copies = compile_arguments("the dynamic SQL", parameters, arguments, scope, body.scope)
    inner = body.new_frame()
    copies.copy_in(frame, inner)
    call(body, inner)
    copies.copy_out(frame, inner)


def _parameters(
    declarations: str, file: str, dialect: Dialect
) -> Sequence[nodes.ParameterDefinition]:
    if not declarations.strip():
        return ()
    source = Source(f"CREATE PROCEDURE p {declarations}\nAS RETURN", file)
    header = parse_repeated(source, None, dialect).statements[0]
    assert isinstance(header, nodes.CreateProcedure)
    return header.parameters

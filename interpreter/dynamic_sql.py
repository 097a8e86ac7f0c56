"""EXEC (text) and sp_executesql: a batch of its own, which cannot see its caller's variables."""

from collections.abc import Sequence
from functools import lru_cache

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.arguments import compile_arguments
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.parsing import parse_text
from dialogsql.interpreter.routines import call, compile_body
from dialogsql.interpreter.scopes import Scope

_LONGEST_REMEMBERED = 10_000
_MARK = " (dynamic SQL)"


def run_text(
    text: str,
    origin: Span,
    scope: Scope,
    frame: Frame,
    declarations: str = "",
    arguments: Sequence[nodes.Argument] = (),
) -> None:
    """`declarations` is a parameter list, as a procedure has."""
    # Lines count from the start of the text, so an error also says where that was run.
    file = origin.source.file or "line"
    if not file.endswith(_MARK):
        file = f"{file}:{origin.line}{_MARK}"
    parse = _parse_remembered if len(text) <= _LONGEST_REMEMBERED else _parse
    try:
        parameters = _parameters(declarations, file)
        body = compile_body(Scope(scope.session), parameters, parse(text, file))
        copies = compile_arguments("the dynamic SQL", parameters, arguments, scope, body.scope)
    except SqlError as error:
        error.aborts = Aborts.STATEMENT  # it ends the inner batch, not the caller's
        raise
    inner = body.new_frame()
    copies.copy_in(frame, inner)
    call(body, inner)
    copies.copy_out(frame, inner)


def _parse(text: str, file: str) -> Sequence[nodes.Statement]:
    return parse_text(Source(text, file))


_parse_remembered = lru_cache(maxsize=128)(_parse)


def _parameters(declarations: str, file: str) -> Sequence[nodes.ParameterDefinition]:
    if not declarations.strip():
        return ()
    header = _parse_remembered(f"CREATE PROCEDURE p {declarations}\nAS RETURN", file)[0]
    assert isinstance(header, nodes.CreateProcedure)
    return header.parameters

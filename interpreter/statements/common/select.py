"""SELECT as a statement: it shows its rows, sets variables, or makes a table."""

from collections.abc import Iterable, Sequence

from dialogsql.engine.errors import RetiredError, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries import compiler
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common import select_into
from dialogsql.interpreter.values.dialect import TSQL
from dialogsql.interpreter.values.types import INT, NULL_TYPE, Column, Row

_DOCUMENT_COLUMN = "F52E2B61-18A1-11d1-B105-00805F49916B"
_DOCUMENT_PIECE = 2033  # characters


def _kind(node: nodes.Query, session: Session) -> str:
    return "SELECT" if _target(node) is None else "SELECT INTO"


@statement(nodes.Query, _kind)
def _select(node: nodes.Query, scope: Scope) -> Action:
    if (target := _target(node)) is not None:
        return select_into.compile_select_into(node, target, scope)
    query = compiler.compile_outermost(node, scope)
    all_rows = query.all_rows()
    if query.assigns:
        return lambda frame: _assign_each(all_rows(frame))
    clause = node.for_clause
    if clause is not None and "TYPE" not in clause.options and scope.dialect is TSQL:
        return _show_document(query, clause.format, scope)
    columns = _typed(query.columns)
    write = scope.result_writer(columns)

    def show(frame: Frame) -> int:
        rows = held(all_rows(frame), len(columns))
        write(rows)
        return len(rows)

    return show


def _show_document(query: CompiledQuery, language: str, scope: Scope) -> Action:
    """As SQL Server sends FOR XML and FOR JSON: in pieces, under a name that programs look for."""
    write = scope.result_writer([query.columns[0]._replace(name=f"{language}_{_DOCUMENT_COLUMN}")])
    all_rows = query.all_rows()

    def show(frame: Frame) -> int:
        documents = [str(row[0]) for row in all_rows(frame)]
        write(
            [
                (document[start : start + _DOCUMENT_PIECE],)
                for document in documents
                for start in range(0, len(document) or 1, _DOCUMENT_PIECE)
            ]
        )
        return len(documents)

    return show


def _assign_each(rows: Iterable[Row]) -> int:
    count = 0
    try:
        for _ in rows:
            count += 1
    except RetiredError:
        if not count:
            raise
        # To start afresh would repeat the assignments, and `@n += 1` would count twice.
        message = "a table was changed while this query waited for it"
        raise SqlError(539, message, sqlstate="40001", hint="Run the query again.") from None
    return count


def _typed(columns: Sequence[Column]) -> list[Column]:
    """A bare NULL is an int, once it has to be something."""
    return [each._replace(type=INT) if each.type is NULL_TYPE else each for each in columns]


def _target(body: nodes.QueryBody) -> nodes.Name | None:
    match body:
        case nodes.Query():
            return _target(body.body)
        case nodes.SetOperation():
            return _target(body.operands[0])
    return body.into if isinstance(body, nodes.Select) else None

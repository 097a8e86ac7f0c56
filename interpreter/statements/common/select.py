"""SELECT as a statement: it shows its rows, sets variables, or makes a table."""

from collections.abc import Iterable, Sequence

from dialogsql.engine.errors import RetiredError, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries import compiler
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common import select_into
from dialogsql.interpreter.values.types import INT, NULL_TYPE, Column, Row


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
    columns = _typed(query.columns)
    write = scope.result_writer(columns)

    def show(frame: Frame) -> int:
        rows = held(all_rows(frame), len(columns))
        write(rows)
        return len(rows)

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

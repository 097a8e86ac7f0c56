"""PostgreSQL's CREATE FUNCTION, CREATE TRIGGER and DO. The first to run loads PL/pgSQL."""

from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command
from dialogsql.interpreter.scopes import Scope


@command(nodes.CreatePostgresFunction, "CREATE FUNCTION")
def create_function(node: nodes.CreatePostgresFunction, scope: Scope, frame: Frame) -> None:
    from dialogsql.interpreter.plpgsql import definitions, running

    with running.failing_one_statement():
        definitions.create_function(node, scope)


@command(nodes.CreatePostgresTrigger, "CREATE TRIGGER")
def create_trigger(node: nodes.CreatePostgresTrigger, scope: Scope, frame: Frame) -> None:
    from dialogsql.interpreter.plpgsql import definitions, running

    with running.failing_one_statement():
        definitions.create_trigger(node, scope)


@command(nodes.Do, "DO")
def do(node: nodes.Do, scope: Scope, frame: Frame) -> None:
    from dialogsql.interpreter.plpgsql import definitions, running

    with running.failing_one_statement():
        definitions.do(node, scope)

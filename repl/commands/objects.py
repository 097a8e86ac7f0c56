"""Commands that list what CREATE has made."""

from collections.abc import Iterable

from dialogsql.engine.broker.objects import Contract
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.queries.objects import View
from dialogsql.interpreter.routines import Routine
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.catalog import ConstraintName, Table
from dialogsql.repl import descriptions
from dialogsql.repl.catalog import matches, user_objects, users_own
from dialogsql.repl.commands.table import command
from dialogsql.repl.display.listing import show_listing
from dialogsql.repl.shell import Shell

_OWNER = "dbo"


@command(r"\l, \list", "", "databases")
def databases(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    rows = []
    for database in session.engine.databases.all(session.transaction):
        options = database.options.get(session.transaction)
        broker = "enabled" if options.is_broker_enabled else "disabled"
        if matches(pattern, database.name):
            rows.append((database.name, _OWNER, broker, "yes" if options.is_trustworthy else "no"))
    rows.sort(key=lambda row: row[0].lower())
    show_listing(shell.printer, "List of databases", "Name, Owner, Broker, Trustworthy", rows)


@command(r"\d", "[NAME]", "all objects, or the details of one", completes="object")
def describe(shell: Shell, pattern: str | None = None) -> None:
    session = shell.runner.current
    if pattern is not None:
        for found in descriptions.describe(session, pattern):
            show_listing(shell.printer, *found)
        return
    objects = user_objects(session, SchemaObject)
    rows = _relations(each for each in objects if not isinstance(each, ConstraintName))
    rows += [
        (None, name, kind, _OWNER)
        for kind, name, _ in descriptions.broker_objects(session, built_in=False)
    ]
    _show_relations(shell, rows)


@command(r"\dt", "[PATTERN]", "tables", completes="table")
def tables(shell: Shell, pattern: str = "*") -> None:
    _show_relations(shell, _relations(user_objects(shell.runner.current, Table, pattern)))


@command(r"\dv", "[PATTERN]", "views")
def views(shell: Shell, pattern: str = "*") -> None:
    _show_relations(shell, _relations(user_objects(shell.runner.current, View, pattern)))


@command(r"\df", "[PATTERN]", "procedures, functions and triggers", completes="procedure")
def routines(shell: Shell, pattern: str = "*") -> None:
    rows = _relations(user_objects(shell.runner.current, Routine, pattern))
    show_listing(shell.printer, "List of routines", "Schema, Name, Type, Owner", rows)


@command(r"\queues, \dq", "[PATTERN]", "queues, with the messages in each", completes="queue")
def queues(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    rows = [
        (
            queue.schema,
            queue.name,
            descriptions.depth(queue, session),
            descriptions.queue_status(queue, session),
            descriptions.activation(queue, session),
        )
        for queue in user_objects(session, Queue, pattern)
    ]
    headings = "Schema, Name, Messages, Status, Activation"
    show_listing(shell.printer, "List of queues", headings, rows)


@command(r"\services, \ds", "[PATTERN]", "services", completes="service")
def services(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    rows = []
    for service in users_own(session.database.broker.services.all(session.transaction), pattern):
        queue, accepted = service.settings.get(session.transaction)
        rows.append((service.name, queue.name, "\n".join(each.name for each in accepted)))
    show_listing(shell.printer, "List of services", "Name, Queue, Contracts", rows)


@command(r"\contracts, \dc", "[PATTERN]", "contracts", completes="contract")
def contracts(shell: Shell, pattern: str = "*") -> None:
    rows = [
        (contract.name, message_type, sender)
        for contract in _contracts(shell.runner.current, pattern)
        for message_type, sender in descriptions.senders(contract)
    ]
    show_listing(shell.printer, "List of contracts", "Name, Message type, Sent by", rows)


@command(r"\messagetypes, \dm", "[PATTERN]", "message types", completes="message_type")
def message_types(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    known = users_own(session.database.broker.message_types.all(session.transaction), pattern)
    rows = [(each.name, descriptions.validation(each)) for each in known]
    show_listing(shell.printer, "List of message types", "Name, Validation", rows)


def _contracts(session: Session, pattern: str) -> list[Contract]:
    return users_own(session.database.broker.contracts.all(session.transaction), pattern)


def _relations(objects: Iterable[SchemaObject]) -> list[tuple[str | None, str, str, str]]:
    return [(each.schema, each.name, each.noun, _OWNER) for each in objects]


def _show_relations(shell: Shell, rows: list[tuple[str | None, str, str, str]]) -> None:
    if rows or shell.printer.options.tuples_only:
        show_listing(shell.printer, "List of relations", "Schema, Name, Type, Owner", rows)
    else:
        shell.printer.remark("Did not find any relations.\n")

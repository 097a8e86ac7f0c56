"""Commands that list what CREATE has made."""

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.insight.catalog import matches, unquoted_name, user_objects, users_own
from dialogsql.interpreter.inspection import is_a, source_of
from dialogsql.script.commands import descriptions
from dialogsql.script.commands.table import Before, command
from dialogsql.script.display.listing import show_listing
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell

_OWNER = "dbo"


@command(r"\l, \list", "", "databases", before=Before.LOOK)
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


@command(
    r"\d", "[NAME]", "all objects, or the details of one", completes="object", before=Before.LOOK
)
def describe(shell: Shell, pattern: str | None = None) -> None:
    session = shell.runner.current
    if pattern is not None:
        for found in descriptions.describe(session, pattern):
            show_listing(shell.printer, *found)
        return
    rows = _of_kind(shell, "object", "*")
    rows += [
        (None, name, kind, _OWNER)
        for kind, name, _ in descriptions.broker_objects(session, built_in=False)
    ]
    _show_relations(shell, rows)


@command(r"\dt", "[PATTERN]", "tables", completes="table", before=Before.LOOK)
def tables(shell: Shell, pattern: str = "*") -> None:
    _show_relations(shell, _of_kind(shell, "table", pattern))


@command(r"\dv", "[PATTERN]", "views", before=Before.LOOK)
def views(shell: Shell, pattern: str = "*") -> None:
    _show_relations(shell, _of_kind(shell, "view", pattern))


@command(
    r"\df",
    "[PATTERN]",
    "procedures, functions and triggers",
    completes="procedure",
    before=Before.LOOK,
)
def routines(shell: Shell, pattern: str = "*") -> None:
    rows = _of_kind(shell, "routine", pattern)
    show_listing(shell.printer, "List of routines", "Schema, Name, Type, Owner", rows)


@command(
    r"\sf, \sv",
    "NAME",
    "the text of a routine, a trigger or a view",
    completes="procedure",
    before=Before.LOOK,
)
def show_source(shell: Shell, name: str, *parameter_types: str) -> None:
    session, wanted = shell.runner.current, name.partition("(")[0]
    texts = [
        text for each in user_objects(session, SchemaObject, wanted) if (text := source_of(each))
    ]
    if not texts:
        known = (each.name for each in user_objects(session, SchemaObject) if source_of(each))
        message = f'there is no routine, trigger or view "{unquoted_name(wanted)}"'
        raise ShellError(message, did_you_mean(unquoted_name(wanted), known))
    shell.printer.page("\n\n".join(texts))


@command(
    r"\queues, \dq",
    "[PATTERN]",
    "queues, with the messages in each",
    completes="queue",
    before=Before.LOOK,
)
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


@command(r"\services, \ds", "[PATTERN]", "services", completes="service", before=Before.LOOK)
def services(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    rows = []
    for service in users_own(session.database.broker.services.all(session.transaction), pattern):
        queue, accepted = service.settings.get(session.transaction)
        rows.append((service.name, queue.name, "\n".join(each.name for each in accepted)))
    show_listing(shell.printer, "List of services", "Name, Queue, Contracts", rows)


@command(r"\contracts, \dc", "[PATTERN]", "contracts", completes="contract", before=Before.LOOK)
def contracts(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    rows = [
        (contract.name, message_type, sender)
        for contract in users_own(
            session.database.broker.contracts.all(session.transaction), pattern
        )
        for message_type, sender in descriptions.senders(contract)
    ]
    show_listing(shell.printer, "List of contracts", "Name, Message type, Sent by", rows)


@command(
    r"\messagetypes, \dm",
    "[PATTERN]",
    "message types",
    completes="message_type",
    before=Before.LOOK,
)
def message_types(shell: Shell, pattern: str = "*") -> None:
    session = shell.runner.current
    known = users_own(session.database.broker.message_types.all(session.transaction), pattern)
    rows = [(each.name, descriptions.validation(each)) for each in known]
    show_listing(shell.printer, "List of message types", "Name, Validation", rows)


def _of_kind(shell: Shell, kind: str, pattern: str) -> list[tuple[str | None, str, str, str]]:
    return [
        (descriptions.schema_shown(each, shell.runner.current), each.name, each.noun, _OWNER)
        for each in user_objects(shell.runner.current, SchemaObject, pattern)
        if is_a(kind, each) and not is_a("constraint", each)
    ]


def _show_relations(shell: Shell, rows: list[tuple[str | None, str, str, str]]) -> None:
    if rows or shell.printer.options.tuples_only:
        show_listing(shell.printer, "List of relations", "Schema, Name, Type, Owner", rows)
    else:
        shell.printer.remark("Did not find any relations.\n")

"""Databases, settings, DROP, and the statements that have no effect."""

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import control
from dialogsql.grammar.builders.registry import Options, RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, NoEffect, SetOption
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

Setting = bool | str | Expression
DatabaseOptions = tuple[nodes.DatabaseOption, ...]

_CATALOG_VIEWS = {
    "QUEUE": "service_queues",
    "SERVICE": "services",
    "CONTRACT": "service_contracts",
    "MESSAGE TYPE": "service_message_types",
    "ROUTE": "routes",
    "BROKER PRIORITY": "conversation_priorities",
}

refuses("refuse_columnstore", "a columnstore index")
refuses("refuse_database_copy", "attaching a database or taking a snapshot of one")
refuses("refuse_database_rename", "renaming a database")
refuses("refuse_old_raiserror", "RAISERROR without parentheses")
refuses("refuse_kill_form", "KILL of anything but a session, or WITH STATUSONLY,")
refuses("refuse_mirroring", "database mirroring")


@builds
def database_option(span: Span, name: str, value: str | None = None) -> nodes.DatabaseOption:
    return nodes.DatabaseOption(span, name, value)


@builds
def database_collation(span: Span, collation: str) -> nodes.DatabaseOption:
    return nodes.DatabaseOption(span, "COLLATE", collation.upper())


@builds
def create_database(
    span: Span, name: Name, clauses: DatabaseOptions, options: DatabaseOptions = ()
) -> nodes.CreateDatabase:
    return nodes.CreateDatabase(span, name, clauses + options)


@builds
def rollback_at_once(span: Span) -> int:
    return 0


@builds
def alter_database(
    span: Span, name: Name | None, options: DatabaseOptions, termination: int | str | None
) -> nodes.AlterDatabase:
    if isinstance(termination, str):
        return nodes.AlterDatabase(span, name, options, no_wait=True)
    return nodes.AlterDatabase(span, name, options, termination)


@builds
def alter_database_collation(
    span: Span, name: Name | None, collation: nodes.DatabaseOption
) -> nodes.AlterDatabase:
    return nodes.AlterDatabase(span, name, (collation,))


@builds
def alter_database_files(span: Span, name: Name | None, _: object) -> nodes.AlterDatabase:
    return nodes.AlterDatabase(span, name, ())


@builds
def tune_database(span: Span, setting: tuple[Token, ...]) -> nodes.AlterDatabase:
    """Of the scoped settings, one changes an error's number. The others choose plans."""
    name, value = (setting[0].key, setting[-1].key) if setting else ("", "")
    matters = (name, value) == ("VERBOSE_TRUNCATION_WARNINGS", "OFF")
    return nodes.AlterDatabase(span, None, (nodes.DatabaseOption(span, name, value),) * matters)


@builds
def drop(
    span: Span, kind: str, if_exists: bool, names: tuple[Name, ...], on: Name | str | None = None
) -> nodes.Drop:
    if isinstance(on, str):
        return nodes.Drop(span, kind, names, if_exists, scope=on.removeprefix("ALL "))
    return nodes.Drop(span, "PROCEDURE" if kind == "PROC" else kind, names, if_exists, on)


@builds
def drop_with_dependents(
    span: Span, kind: str, if_exists: bool, names: tuple[Name, ...], cascades: bool
) -> nodes.Drop:
    return nodes.Drop(span, kind, names, if_exists, cascades=cascades)


@builds
def index_on_table(span: Span, name: Name, on: Name | None = None) -> tuple[Name, Name | None]:
    if on is None and len(name.parts) > 1:  # DROP INDEX table.index
        return Name(name.span, name.parts[-1:], name.quoted), Name(name.span, name.parts[:-1])
    return name, on


@builds
def drop_indexes(
    span: Span, kind: str, if_exists: bool, indexes: tuple[tuple[Name, Name | None], ...]
) -> nodes.Statement:
    drops = tuple(nodes.Drop(span, kind, (name,), if_exists, on) for name, on in indexes)
    return drops[0] if len(drops) == 1 else nodes.Block(span, drops)


@builds
def drop_broker_object(span: Span, kind: str, if_exists: bool, name: Name) -> nodes.Drop:
    if if_exists:
        quoted = name.name.replace("'", "''")
        guard = f"IF EXISTS (SELECT * FROM sys.{_CATALOG_VIEWS[kind]} WHERE name = '{quoted}')"
        hint = f"Write {guard} DROP {kind} {name.span.text};"
        raise ParseError(f"DROP {kind} takes no IF EXISTS", span, 156, hint=hint)
    return nodes.Drop(span, kind, (name,))


@builds
def set_one_option(span: Span, name: str, value: Setting) -> SetOption:
    return SetOption(span, (name,), value)


@builds
def set_statistics(span: Span, names: tuple[str, ...], value: bool) -> SetOption:
    return SetOption(span, tuple(f"STATISTICS {name}" for name in names), value)


@builds
def set_identity_insert(span: Span, table: Name, value: bool) -> SetOption:
    return SetOption(span, ("IDENTITY_INSERT",), value, table)


@builds
def set_transaction(span: Span, modes: Options) -> nodes.Statement:
    settings = []
    if "ISOLATION" in modes:
        settings.append(SetOption(span, ("TRANSACTION ISOLATION LEVEL",), modes["ISOLATION"]))
    if (read_only := control.is_read_only(modes)) is not None:
        settings.append(SetOption(span, ("TRANSACTION READ ONLY",), read_only))
    return settings[0] if len(settings) == 1 else nodes.Block(span, tuple(settings))


@builds
def set_characteristics(span: Span, modes: Options) -> nodes.Statement:
    if control.is_read_only(modes):
        raise RefusalError(span, "making every transaction of a session READ ONLY")
    if "ISOLATION" not in modes:
        return SetOption(span, (), False, postgres=True)
    return SetOption(span, ("DEFAULT_TRANSACTION_ISOLATION",), modes["ISOLATION"], postgres=True)


@builds
def lock_table(
    span: Span, names: tuple[Name, ...], words: tuple[str, ...] | None, nowait: bool
) -> nodes.LockTable:
    return nodes.LockTable(span, names, " ".join(words or ["ACCESS EXCLUSIVE"]), nowait)


@builds
def set_parameter(span: Span, name: Name, values: tuple[Setting, ...]) -> SetOption:
    value = values[0]
    if len(values) > 1:  # a list, as for search_path, is kept as its text
        written = span.source.text[name.span.end : span.end].strip()
        value = nodes.Literal(span, "string", written[1 if written[0] == "=" else 2 :].strip())
    is_local = "LOCAL" in span.source.text[span.start : name.span.start].upper().split()
    return SetOption(span, (str(name).upper(),), value, postgres=True, is_local=is_local)


@builds
def set_time_zone(span: Span, value: Setting) -> SetOption:
    return SetOption(span, ("TIMEZONE",), value, postgres=True)


@builds
def show(span: Span, name: Name | str) -> nodes.Show:
    spelled = {"TIME ZONE": "timezone", "TRANSACTION ISOLATION LEVEL": "transaction_isolation"}
    return nodes.Show(span, spelled.get(str(name), str(name).lower()))


@builds
def reset_session(span: Span, verb: Token, what: Token) -> nodes.ResetSession:
    return nodes.ResetSession(span, verb.key, None if what.key == "ALL" else what.key)


@builds
def create_no_effect(
    span: Span, kind: str, name: Name, clauses: tuple[Token, ...], verb: str = "CREATE"
) -> NoEffect:
    if kind == "ENDPOINT" and any(token.key == "SOAP" for token in clauses):
        raise RefusalError(span, "a SOAP endpoint")
    return NoEffect(span, verb, kind, name, words=tuple(token.text for token in clauses))


variant("alter_no_effect", create_no_effect, verb="ALTER")


@builds
def drop_no_effect(span: Span, kind: str, if_exists: bool, name: Name) -> NoEffect:
    return NoEffect(span, "DROP", kind, name, if_exists)


@builds
def without_name(span: Span, words: str, rest: tuple[Token, ...] = ()) -> NoEffect:
    verb, _space, kind = words.partition(" ")
    return NoEffect(span, verb, kind, words=tuple(token.text for token in rest))


@builds
def execute_as(span: Span, rest: tuple[Token, ...]) -> NoEffect:
    return NoEffect(span, "EXECUTE AS", "", words=tuple(token.text for token in rest))


@builds
def comment_on(span: Span, _: object) -> NoEffect:
    return NoEffect(span, "COMMENT", "")

"""Settings, COPY, and the statements that have no effect."""

import re
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import administration
from dialogsql.grammar.builders.registry import Options, RefusalError
from dialogsql.grammar.nodes import Name, Statement
from dialogsql.grammar.postgres.builders.registry import builds, refuses
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

Setting = tuple[str, str | None]

_SPELLED = {
    "TIME ZONE": "timezone",
    "SCHEMA": "search_path",
    "NAMES": "client_encoding",
    "TRANSACTION ISOLATION LEVEL": "transaction_isolation",
    "SESSION AUTHORIZATION": "session_authorization",
}

refuses("refuse_role", "changing the session's role")
refuses("refuse_copy_of_file", "COPY with a file or a program on the server")
refuses("refuse_copy_columns", "an option of COPY that lists columns")
refuses("refuse_cursor_statement", "a cursor")
refuses("refuse_prepared", "EXECUTE of a prepared statement")
refuses("refuse_two_phases", "two-phase commit")


def _setting_name(written: Name | str) -> str:
    return _SPELLED.get(str(written), str(written).lower())


@builds
def setting_word(span: Span, *parts: Token) -> str:
    return "".join(part.text for part in parts).lower()


@builds
def setting(span: Span, written: Name | str, values: tuple[str, ...] | None) -> Setting:
    name = _setting_name(written)
    if values is not None and name == "search_path":
        values = tuple(
            each if re.fullmatch("[a-z_][a-z0-9_]*", each) else '"' + each.replace('"', '""') + '"'
            for each in values
        )
    return name, None if values is None else ", ".join(values)


@builds
def current_setting(span: Span, written: Name) -> tuple[str]:
    return (_setting_name(written),)


@builds
def set_parameter(span: Span, is_local: bool, given: Setting | tuple[str]) -> Statement:
    if len(given) == 1:
        raise RefusalError(span, "SET ... FROM CURRENT, outside a function's definition,")
    return nodes.SetParameter(span, *given, is_local)


@builds
def reset_parameter(span: Span, written: Name | str) -> Statement:
    return nodes.SetParameter(span, _setting_name(written), None, verb="RESET")


@builds
def show(span: Span, written: Name | str) -> Statement:
    return nodes.Show(span, _setting_name(written))


@builds
def copy_option(span: Span, name: str, value: str | None) -> tuple[Span, str, object]:
    return span, name.upper(), True if value is None else value


@builds
def copy(
    span: Span,
    copied: tuple[Name, tuple[str, ...]] | Statement,
    is_inward: bool,
    options: Options,
    data: Token | None,
) -> Statement:
    source, columns = copied if isinstance(copied, tuple) else (copied, ())
    for old_format in {"CSV", "BINARY"} & options.keys():
        del options[old_format]
        options["FORMAT"] = old_format
    given = tuple((name, "true" if value is True else value) for name, value in options.items())
    return nodes.Copy(span, source, columns, is_inward, given, data.text if data else None)


@builds
def without_effect(span: Span, _: object) -> Statement:
    verb, *others = re.findall(r"\w+", span.text.upper())[:3]
    return nodes.NoEffect(span, verb, " ".join(others) if verb == "ALTER" else "")


@builds
def create_role(span: Span, name: Name, _: object) -> Statement:
    return nodes.NoEffect(span, "CREATE", "ROLE", name)


@builds
def drop_role(span: Span, if_exists: bool, names: tuple[Name, ...]) -> Statement:
    drops = tuple(nodes.NoEffect(span, "DROP", "ROLE", name, if_exists) for name in names)
    return drops[0] if len(drops) == 1 else nodes.Block(span, drops)


@builds
def alter_role(span: Span, name: Name, clauses: tuple[Token, ...]) -> Statement:
    if any(token.key in ("SET", "RENAME") for token in clauses):
        raise RefusalError(span, "ALTER ROLE ... SET or RENAME")
    return nodes.NoEffect(span, "ALTER", "ROLE", name)


@builds
def comment(span: Span, kind: str, name: Name, text: Any) -> Statement:
    return nodes.Comment(span, kind, name, text.value)


@builds
def set_this_transaction(span: Span, is_local: bool, modes: Options) -> Statement:
    return administration.set_transaction(span, modes)


@builds
def set_session_transactions(span: Span, is_local: bool, modes: Options) -> Statement:
    return administration.set_characteristics(span, modes)


@builds
def lock_table(span: Span, names: tuple[Name, ...], mode: str | None, nowait: bool) -> Statement:
    return nodes.LockTable(span, names, mode or "ACCESS EXCLUSIVE", nowait)

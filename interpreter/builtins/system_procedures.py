"""The procedures that SQL Server ships: a few that work, some with no effect, the rest refused."""

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.gaps import is_system_name
from dialogsql.interpreter.catalog.names import database_of
from dialogsql.interpreter.catalog.system_procedures import PROCEDURES, XML_OR_TEXT, procedure
from dialogsql.interpreter.compiler.arguments import match_arguments, missing_argument
from dialogsql.interpreter.compiler.dynamic_sql import run_text
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.compiler.queries.select_list import compile_assignment
from dialogsql.interpreter.runtime.departures import ignore, wants_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled, Evaluate, literal
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.types import (
    INT,
    NVARCHAR_MAX,
    SQL_VARIANT,
    Family,
    SqlType,
    Value,
)

NO_EFFECT = frozenset(
    {
        "sp_addextendedproperty",
        "sp_addrole",
        "sp_addrolemember",
        "sp_addsrvrolemember",
        "sp_adduser",
        "sp_changedbowner",
        "sp_db_vardecimal_storage_format",
        "sp_delete_database_backuphistory",
        "sp_dropextendedproperty",
        "sp_droprolemember",
        "sp_droprole",
        "sp_dropuser",
        "sp_fulltext_database",
        "sp_grantdbaccess",
        "sp_procoption",
        "sp_recompile",
        "sp_refreshsqlmodule",
        "sp_refreshview",
        "sp_tableoption",
        "sp_updateextendedproperty",
        "sp_updatestats",
    }
)
_REFUSED = {
    "xp_": "an extended procedure",
    "sp_oa": "OLE automation",
    "sp_send_dbmail": "Database Mail",
    "sysmail_": "Database Mail",
    "sp_add_job": "an Agent job",
    "sp_add_schedule": "an Agent job",
    "sp_attach_schedule": "an Agent job",
    "sp_delete_job": "an Agent job",
    "sp_start_job": "an Agent job",
    "sp_update_job": "an Agent job",
    "sp_addlinked": "a linked server",
    "sp_cursor": "a server cursor",
    "sp_tablecollations": "bulk load",
    "sp_describe_first_result_set": "describing a result",
    "sp_help": "the help procedure",
    "sp_spaceused": "the help procedure",
    "sp_settriggerorder": "an order of triggers",
    "sp_msforeach": "a loop over databases or tables",
}


_ALSO_REFUSED = frozenset(
    {"sp_addlogin", "sp_addtype", "sp_altermessage", "sp_attach_db", "sp_bindefault", "sp_bindrule"}
    | {"sp_columns", "sp_databases", "sp_dboption", "sp_depends", "sp_detach_db", "sp_droplogin"}
    | {"sp_fkeys", "sp_lock", "sp_pkeys", "sp_renamedb", "sp_sequence_get_range", "sp_tables"}
    | {"sp_trace_generateevent"}
)


def refusal_of(name: nodes.Name) -> SqlError | None:
    """For a procedure that SQL Server has and we lack."""
    key = name.name.lower()
    if key == "sp_executesql" or key in NO_EFFECT or PROCEDURES.find(key) is not None:
        return None
    features = (feature for prefix, feature in _REFUSED.items() if key.startswith(prefix))
    is_shipped = key in _ALSO_REFUSED or is_system_name(name) or name.database == "msdb"
    feature = next(features, "a system procedure" if is_shipped else None)
    return None if feature is None else at(name.span, unsupported(f"{feature} ({name.name})"))


def compile_system_procedure(
    name: nodes.Name, node: nodes.Execute, scope: Scope
) -> Evaluate | None:
    key = name.name.lower()
    if key == "sp_executesql":
        return _compile_executesql(name, node, scope)
    if key in NO_EFFECT:
        return lambda frame: 0
    if refusal := refusal_of(name):
        raise refusal
    if (found := PROCEDURES.find(key)) is None:
        return None
    names = list(found.parameters)
    matched = match_arguments(key, names, node.arguments)
    for parameter in set(names[: found.required]).difference(matched):
        raise missing_argument(key, parameter)
    values = {
        parameter.removeprefix("@"): _compile_argument(each, found.parameters[parameter], scope)
        for parameter, each in matched.items()
    }

    def invoke(frame: Frame) -> int:
        given = {parameter: value.evaluate(frame) for parameter, value in values.items()}
        if name.database is None:
            result = found.run(scope.session, **given)
        else:
            caller = scope.session.enter(database_of(name, scope) or scope.database)
            try:
                result = found.run(scope.session, **given)
            finally:
                scope.session.leave(caller)
        if not isinstance(result, dict):
            return result or 0
        for parameter, value in result.items():
            argument = matched[parameter]
            if argument.output and isinstance(argument.value, nodes.Variable):
                compile_assignment(argument.value, literal(value), scope)(frame)
        return 0

    return invoke


def _compile_argument(argument: nodes.Argument, wanted: SqlType, scope: Scope) -> Compiled:
    if wanted is XML_OR_TEXT:
        return cast(compile_expression(argument.value, scope), wanted, scope.rules)
    return compile_as(argument.value, wanted, scope)


def _compile_executesql(name: nodes.Name, node: nodes.Execute, scope: Scope) -> Evaluate:
    if not node.arguments:
        raise missing_argument("sp_executesql", "@stmt")
    texts = [compile_as(each.value, NVARCHAR_MAX, scope) for each in node.arguments[:2]]
    session = scope.session
    database = database_of(name, scope) or scope.database
    for argument in node.arguments[:2] if wants_tsql(scope.dialect, session) else ():
        given = compile_expression(argument.value, scope).type
        if given.family is not Family.NULL and not given.is_unicode:
            message = f"sp_executesql takes its texts as nvarchar, and this is {given}"
            scope.reject_as_tsql(argument, 214, message, "Write N'...', or declare it nvarchar.")

    def invoke(frame: Frame) -> int:
        text, declarations = [each.evaluate(frame) or "" for each in texts] + [""] * (
            2 - len(texts)
        )
        caller = session.enter(database)
        try:
            run_text(text, node.span, scope, frame, declarations, node.arguments[2:])
        finally:
            session.leave(caller)
        return 0

    return invoke


@procedure(2, key=NVARCHAR_MAX, value=SQL_VARIANT, read_only=INT)
def sp_set_session_context(session: Session, key: str, value: Value, read_only: int = 0) -> None:
    if read_only:
        raise unsupported("a read-only session context")
    session.owned.context[key] = value


@procedure(
    3,
    msgnum=INT,
    severity=INT,
    msgtext=NVARCHAR_MAX,
    lang=NVARCHAR_MAX,
    with_log=NVARCHAR_MAX,
    replace=NVARCHAR_MAX,
)
def sp_addmessage(
    session: Session,
    msgnum: int | None,
    severity: int | None,
    msgtext: str | None,
    lang: str | None = None,
    with_log: str | None = None,
    replace: str | None = None,
) -> None:
    if msgnum is None or msgnum <= UNNUMBERED:
        raise SqlError(15040, f"a message's number must be above {UNNUMBERED}", sqlstate="22023")
    if (lang or "english").lower() not in ("english", "us_english"):
        return  # no session here can have that language
    if msgnum in session.server.messages and (replace or "").lower() != "replace":
        hint = "Add @replace = 'replace'."
        raise SqlError(15043, f"message {msgnum} already exists", sqlstate="42710", hint=hint)
    session.server.messages[msgnum] = msgtext or ""
    session.server.state.message_options[msgnum] = severity or 0, (with_log or "").lower() == "true"


@procedure(0, dbname=NVARCHAR_MAX, new_cmptlevel=INT)
def sp_dbcmptlevel(session: Session, new_cmptlevel: int | None = None, **unused: Value) -> None:
    if new_cmptlevel is not None and new_cmptlevel < 130:
        ignore("an old compatibility level", "The database stays as it was.", session)


@procedure(1, msgnum=INT, lang=NVARCHAR_MAX)
def sp_dropmessage(session: Session, msgnum: int, **unused: Value) -> None:
    session.server.messages.pop(msgnum, None)

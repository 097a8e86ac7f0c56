"""Under `auto`, warns where PostgreSQL would give another answer. No answer is changed.

A session is watched from its first text that looks like PostgreSQL's, or from its login on that
port. A statement with something of T-SQL's in it would not run there at all, so it is let be.
"""

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from weakref import WeakKeyDictionary

from dialogsql.engine.errors import SqlWarning
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.catalog import tables
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.query_scopes import as_query_scope
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action
from dialogsql.interpreter.runtime.output import place_of
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.runtime.transaction_control import SessionChange
from dialogsql.interpreter.values import like
from dialogsql.interpreter.values.compiled import Compiled, Context, Evaluate, constant
from dialogsql.interpreter.values.dialect import AUTO, POSTGRES_IN_AUTO
from dialogsql.interpreter.values.keys import ignores_case
from dialogsql.interpreter.values.types import INT, JSON, Family, SqlType, Value

_STRINGS = re.compile(r"'[^']*'|--.*")
_OF_TSQL = re.compile(
    r"(?i)[@#]\w|(?<![\w\])])\[[^\d\s]|\b(?:TOP|OUTPUT|APPLY|RECEIVE|SEND|PRINT|TRAN|ISNULL|CONVERT)\b"
    r"|\b(?:N0|GETDATE|NVARCHAR|DATE(?:ADD|DIFF)|IIF|LEN|dbo|sys)\b"
)
_ALIAS_FIRST = re.compile(r'(?:\w+|"[^"]*")\s*=')
_PLAIN = (nodes.Column, nodes.Literal, nodes.Parameter)
_FUNCTIONS = {
    "avg": "avg of whole numbers has a fraction",
    "log": "log is to base 10",
    "power": "a power of a whole number is a float",
}


def watch(session: Session) -> None:
    watcher = session.owned.differences = Differences(session)
    session.wrap_statements(watcher.statement)


class Differences:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_client = session.owned.login.user is not None
        self._compiled: WeakKeyDictionary[nodes.Node, Compiled] = WeakKeyDictionary()
        self._judged: tuple[nodes.Node | None, bool] = None, False

    def warn(self, there: str, node: nodes.Node | None = None) -> None:
        warning = SqlWarning(
            f"PostgreSQL would answer differently: there, {there}",
            hint="For PostgreSQL's answers, add --dialect postgres.",
            once=True,
        )
        self._session.warn(warning, None if node is None else place_of(node.span))

    def _applies(self, scope: Scope) -> bool:
        statement, routine = self._session.running.statement, scope.routine
        if statement is None or scope.dialect not in (AUTO, POSTGRES_IN_AUTO):
            return False
        if routine is not None and not isinstance(routine, PostgresFunction):
            return False
        if self._judged[0] is not statement:
            self._judged = statement, could_be_postgres(statement)
        return self._judged[1]

    # Expressions.

    def expression(self, node: nodes.Expression, compiled: Compiled, scope: Scope) -> Compiled:
        """Sees each expression as it is compiled, after those inside it."""
        if not self._applies(scope):
            return compiled
        self._compiled[node] = compiled
        parts = [self._compiled[each] for each in nodes.children(node) if each in self._compiled]
        if there := self._always(node, compiled.type, [each.type for each in parts], scope):
            self.warn(there, node)
        elif all(
            isinstance(each, _PLAIN) for each in nodes.children(node) if each in self._compiled
        ):
            return self._by_values(node, compiled, parts)
        return compiled

    def _always(
        self, node: nodes.Expression, result: SqlType, given: Sequence[SqlType], scope: Scope
    ) -> str | None:
        match node:
            case nodes.Chain() if "^" in node.operators:
                return "^ is a power, and not exclusive or"
            case nodes.Chain() if "+" in node.operators and result.family is Family.STRING:
                return "+ does not join strings"
            case nodes.Chain() if "/" in node.operators and result.family is Family.DECIMAL:
                return None if result.precision is None else "a quotient has at least 16 digits"
            case nodes.Comparison() | nodes.InList() if JSON in given:
                return "json has no equality, and only jsonb has"
            case nodes.Call(name=name) if name.name.lower() in _FUNCTIONS and given:
                is_log, is_in_body = name.name.lower() == "log", scope.dialect is not AUTO
                differs = result.family is Family.INTEGER or (is_log and not is_in_body)
                return _FUNCTIONS[name.name.lower()] if differs else None
            case nodes.Call(name=name) if name.name.lower() in ("count", "sum") and result == INT:
                return "count and sum are bigint" if self._is_client else None
            case nodes.Column() if found := as_query_scope(scope).find_column(node):
                return _name_difference(node.name, found.column.name)
        return None

    def _by_values(self, node: nodes.Expression, own: Compiled, parts: list[Compiled]) -> Compiled:
        """For what differs only with some values. The parts are safe to evaluate again."""
        there = "case and trailing spaces count in every string"
        answer: Callable[..., Value] | None = None
        are_strings = all(each.type.family is Family.STRING for each in parts)
        if are_strings and len(parts) > 1 and all(ignores_case(each.type) for each in parts):
            answer = _exact_answer(node)
        elif isinstance(node, nodes.Cast) and len(parts) == 1 and not node.is_try:
            if own.type.family is Family.INTEGER and parts[0].type.family is Family.DECIMAL:
                there, answer = "a cast to an integer rounds", _rounded
            elif are_strings and own.type.name == "varchar" and not node.type.arguments:
                there, answer = "a cast to varchar cuts nothing off", str
        if answer is None:
            return own

        def evaluate(frame: Context) -> Value:
            ours, values = own.evaluate(frame), [each.evaluate(frame) for each in parts]
            if None not in values and answer(*values) != ours:
                self.warn(there, node)
            return ours

        return (
            constant(evaluate(None), own.type) if own.constant else own._replace(evaluate=evaluate)
        )

    def sort_key(self, item: nodes.OrderItem, key: Evaluate, scope: Scope) -> Evaluate:
        if item.nulls_first is not None or not self._applies(scope):
            return key

        def evaluate(frame: Frame) -> Value:
            if (value := key(frame)) is None:
                self.warn("NULL sorts last, or first with DESC", item)
            return value

        return evaluate

    # Statements.

    def statement(self, node: nodes.Node, scope: Scope, action: Action) -> Action:
        """A wrapper for `Session.wrap_statements`."""
        if isinstance(node, nodes.Notify) or not self._applies(scope):  # which never differs
            return action
        for part in nodes.walk(node):
            if there := self._of_part(part, scope):
                self.warn(there, part)
        if not isinstance(node, nodes.BeginTransaction | nodes.Commit | nodes.SetOption):
            return action

        def run(frame: Frame) -> int | None:
            self._before(node)
            return action(frame)

        return run

    def _of_part(self, part: nodes.Node, scope: Scope) -> str | None:
        match part:
            case nodes.SelectItem(alias=str()) if (
                _ALIAS_FIRST.match(part.span.text) and part.expression.span.start > part.span.start
            ):
                return "a = b in a list of results is a comparison, and not an alias"
            case nodes.NamedTable(name=nodes.Name() as name) | nodes.CreateTable(name=name):
                found = find_object(name, scope) if name.database is None else None
                return (
                    _name_difference(name.name, found.name)
                    if isinstance(found, tables.Table)
                    else None
                )
            case nodes.SetOption(postgres=True) if re.match(r"(?i)SET\s+LOCAL\b", part.span.text):
                return "SET LOCAL ends with its transaction"
            case nodes.SetOption(names=("SEARCH_PATH",)):
                is_usual = re.search(r"(?i)(?:=|TO)\s*'?(?:public|default)'?\s*$", part.span.text)
                return None if is_usual else "search_path decides where names are sought"
        return None

    def _before(self, node: nodes.Node) -> None:
        control, transaction = self._session.control, self._session.transaction
        if not control.depth:
            return
        if isinstance(node, nodes.BeginTransaction):
            self.warn("BEGIN TRANSACTION does not nest")
        elif isinstance(node, nodes.Commit) and control.has_met_error and not control.is_failed:
            self.warn("COMMIT after an error rolls back")
        elif isinstance(node, nodes.SetOption) and node.postgres:
            undone = partial(self.warn, "a rollback undoes SET", node)
            transaction.changes.append(SessionChange(lambda: None, undone))

    def after_error(self, statements: Sequence[nodes.Statement]) -> None:
        """A statement has failed, after an earlier one of the same text has committed."""
        explicit = (nodes.Commit, nodes.BeginTransaction, nodes.StartTransaction)
        is_plain = all(
            could_be_postgres(each) and not isinstance(each, explicit) for each in statements
        )
        if self._is_client and is_plain:
            self.warn("the statements of one message are undone together")


def could_be_postgres(statement: nodes.Node) -> bool:
    return not _OF_TSQL.search(_STRINGS.sub("0", statement.span.text))


def _name_difference(written: str, actual: str) -> str | None:
    is_same = as_postgres_has_it(written) == as_postgres_has_it(actual)
    return None if is_same else 'a quoted name keeps its case, so "Orders" is not orders'


def _rounded(number: Decimal) -> int:
    return int(number.to_integral_value(ROUND_HALF_UP))


def _exact_answer(node: nodes.Expression) -> Callable[..., bool] | None:
    match node:
        case nodes.Comparison(operator="=" | "<>"):
            return lambda one, other: (one == other) == (node.operator == "=")
        case nodes.InList():
            return lambda one, *others: (one in others) != node.negated
        case nodes.Like(escape=None, ignores_case=False):
            matcher = partial(like.compiled_pattern, escape="\\", ignore_case=False, brackets=False)
            return lambda text, wanted: (matcher(wanted).find(text) is None) == node.negated
    return None

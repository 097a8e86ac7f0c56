"""Collects what SQL Server would reject, as the parser builds each node."""

# ruff: noqa: F401 (each module of checks is imported for those that it registers)

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.source import Span
from dialogsql.grammar.tsql_only import calls, definitions, queries, values
from dialogsql.grammar.tsql_only.checks import CHECKS, foreign
from dialogsql.grammar.tsql_only.statements import alone_in_batch, separated

# Rules that only PostgreSQL has: what to call each, and what T-SQL has instead.
_POSTGRES_RULES = {
    "add_column": ("ADD COLUMN", "Leave out the word COLUMN."),
    "bare_row_value": ("a row of values", "Compare the values one by one."),
    "begin_work": ("this BEGIN", "Write BEGIN TRANSACTION."),
    "for_update": ("FOR UPDATE outside a cursor", "Write WITH (UPDLOCK) after the table."),
    "named_argument": ("a named argument", None),
    "reset_session": ("this statement", None),
    "rollback_to_savepoint": ("ROLLBACK TO", "Write ROLLBACK TRANSACTION name."),
    "row_value": ("a row of values", "Compare the values one by one."),
    "set_parameter": ("SET name = value", "A variable's name starts with @."),
    "set_time_zone": ("SET TIME ZONE", None),
    "start_transaction": ("START TRANSACTION", "Write BEGIN TRANSACTION."),
}
# Inside these nodes, T-SQL has such a rule too.
_ALSO_TSQL_IN = {"bare_row_value": nodes.GroupingSets, "for_update": nodes.DeclareCursor}


class Faults:
    def __init__(self) -> None:
        self.found: list[ParseError] = []
        self._excusable: dict[ParseError, type] = {}

    def observe(self, rule: str, span: Span, built: object) -> None:
        if rule in _POSTGRES_RULES:
            self.found.append(foreign(span, *_POSTGRES_RULES[rule]))
            if rule in _ALSO_TSQL_IN:
                self._excusable[self.found[-1]] = _ALSO_TSQL_IN[rule]
        if self._excusable:
            self._excuse(span, built[0] if type(built) is tuple and built else built)
        for check in CHECKS.get(type(built), ()):
            self.found += check(built)

    def first(self, statements: Sequence[nodes.Statement]) -> ParseError | None:
        """The earliest fault, once the whole batch is parsed."""
        self.found += [*separated(statements), *alone_in_batch(statements)]
        self.found += definitions.made_once(statements)
        return min(self.found, key=lambda fault: fault.span.start, default=None)

    def _excuse(self, span: Span, built: object) -> None:
        for fault, container in list(self._excusable.items()):
            if isinstance(built, container) and fault.span.start >= span.start:
                self.found.remove(fault)
                del self._excusable[fault]

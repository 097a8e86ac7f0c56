"""From the conditions of a query to the restrictions that an index can use.

An index compares by its column's own type. So a condition becomes a restriction only if that
finds every row which the condition would.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import functions_named
from dialogsql.interpreter.compiler.queries.conditions import Condition
from dialogsql.interpreter.compiler.query_scopes import Source, SubqueryValues
from dialogsql.interpreter.compiler.relations import Restriction
from dialogsql.interpreter.compiler.sorting import tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.comparisons import comparison_type
from dialogsql.interpreter.values.compiled import Compiled, Rules
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.keys import ignores_case
from dialogsql.interpreter.values.types import Family, SqlType, Value

_EXACT_NUMBERS = {Family.BIT, Family.INTEGER, Family.DECIMAL, Family.MONEY}
_VOLATILE = frozenset(
    {"newid", "newsequentialid", "gen_random_uuid", "uuid_generate_v4", "crypt_gen_random"}
    | {"rand", "random", "nextval", "setval", "uuidv4", "uuidv7"}
)
# `=` knows two spellings of a system name, and no index does.
_SYSTEM_NAME = "//schemas.microsoft.com/"


def restrictions_on(
    source: Source, conditions: Sequence[Condition], scope: Scope
) -> list[Restriction]:
    found = []
    for operand, operator, others in (bound for each in conditions for bound in each.bounds):
        if operand.reference is None or operand.reference.source is not source:
            continue
        if any(source.slot in each.reads or _is_volatile(each.node, scope) for each in others):
            continue
        values = [
            _for_index(operand.value.type, operator, each.value, scope.rules) for each in others
        ]
        if all(values):
            listed = _usable(tuple_of([each.evaluate for each in values if each]))
            varies = any(each.reads for each in others)
            is_plain = all(_is_plain(each.node) for each in others)
            position = operand.reference.position
            found.append(Restriction(position, operator, listed, varies, is_plain))
    return found


def subquery_restriction(shown: SubqueryValues, slot: int, rules: Rules) -> Restriction | None:
    """`slot` is a free one."""
    member = Compiled(shown.type, lambda frame: frame.rows[slot][0])
    converted = _for_index(shown.reference.column.type, "IN", member, rules)
    if converted is None:
        return None

    def values(frame: Frame) -> Iterator[Value]:
        for value in shown.values(frame):
            frame.rows[slot] = (value,)
            yield converted.evaluate(frame)

    return Restriction(shown.reference.position, "IN", _usable(values))


def _is_plain(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Variable | nodes.Literal | nodes.Column):
        return True
    return not isinstance(node, nodes.Call | nodes.Query) and all(
        map(_is_plain, nodes.children(node))
    )


def _is_volatile(node: nodes.Node, scope: Scope) -> bool:
    """Whether it gives another value for each row. A subquery is worked out only once."""
    match node:
        case nodes.Variable() | nodes.Literal() | nodes.Column() | nodes.Query():
            return False
        case nodes.Call() if node.name.name.lower() in _VOLATILE:
            return True
        case nodes.Call() if scope.is_postgres and any(
            each.definition.volatility == "VOLATILE" for each in functions_named(node.name, scope)
        ):
            return True
    parts = nodes.children(node)
    return isinstance(node, nodes.NextValue) or any(_is_volatile(each, scope) for each in parts)


def _for_index(stored: SqlType, operator: str, value: Compiled, rules: Rules) -> Compiled | None:
    if {stored.family, value.type.family} <= _EXACT_NUMBERS:
        return value
    if (types := rules.types) is not None:
        _, other, compared = types.comparison_types("=", stored, value.type)
        is_alike = (compared.family, compared.collation) == (stored.family, stored.collation)
        if not is_alike or stored.family in (Family.RECORD, Family.FLOAT, Family.JSON):
            return None
        return types.convert(types.convert(value, other), compared)
    compared = comparison_type(stored, value.type)
    if compared.family is not stored.family or stored.family is Family.RECORD:
        return None
    is_alike = compared.collation is stored.collation
    if stored.family is not Family.STRING:
        is_alike = stored.name == compared.name or stored.is_temporal or stored.is_number
    # An index that ignores case finds all that an exact `=` would, though not in the same order.
    is_looser = stored.family is Family.GUID or (
        stored.family is Family.STRING and ignores_case(stored)
    )
    if not is_alike and not (is_looser and operator in ("=", "IN")):
        return None
    return value if value.type.family is stored.family else convert(value, compared, rules)


def _usable(evaluate: Callable[[Frame], Iterable[Value]]) -> Callable[[Frame], list[Value] | None]:
    def values(frame: Frame) -> list[Value] | None:
        found = []
        try:
            for value in evaluate(frame):
                if isinstance(value, str) and "//" in value and _SYSTEM_NAME in value.lower():
                    return None
                if value is not None:
                    found.append(value)
        except SqlError as error:
            if not error.sqlstate.startswith(("21", "22")):
                raise
            return None  # a bad value is an error only if some row is compared with it
        return found

    return values

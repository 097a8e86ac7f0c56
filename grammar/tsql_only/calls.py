"""The calls that SQL Server rejects, of functions that PostgreSQL takes more freely."""

from collections.abc import Iterator

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.tsql_only.checks import checks, foreign

_FEWEST_ARGUMENTS = {"CONCAT": 2, "CONCAT_WS": 3, "SUBSTRING": 3, "ROUND": 2, "COALESCE": 2}
_RANKINGS = ("ROW_NUMBER", "RANK", "DENSE_RANK", "NTILE", "PERCENT_RANK", "CUME_DIST")
_NEED_AN_ORDER = (*_RANKINGS, "LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE")
_TAKE_A_DATE_PART = ("DATEADD", "DATEDIFF", "DATEDIFF_BIG", "DATENAME", "DATEPART", "DATETRUNC")


def _is_null(value: nodes.Expression | None) -> bool:
    return value is None or (isinstance(value, nodes.Literal) and value.kind == "null")


@checks(nodes.Call)
def _call(node: nodes.Call) -> Iterator[ParseError]:
    name, arguments = str(node.name).upper(), node.arguments
    if len(arguments) < _FEWEST_ARGUMENTS.get(name, 0):
        message = f"{name} needs at least {_FEWEST_ARGUMENTS[name]} arguments"
        yield ParseError(message, node.span, 174 if name == "SUBSTRING" else 189)
    elif name in _NEED_AN_ORDER and node.over is not None and not node.over.order_by:
        hint = "If the order does not matter, write ORDER BY (SELECT NULL)."
        yield ParseError(f"{name} needs ORDER BY in its OVER", node.span, 4112, hint=hint)
    elif name in _TAKE_A_DATE_PART and arguments and isinstance(arguments[0], nodes.Literal):
        yield ParseError("a date part takes no quotes", arguments[0].span, 1023)
    elif name == "COALESCE" and all(map(_is_null, arguments)):
        yield ParseError("COALESCE needs an argument that is not a bare NULL", node.span, 4127)
    elif name == "NULLIF" and arguments and _is_null(arguments[0]):
        yield ParseError("NULLIF's first argument cannot be a bare NULL", node.span, 4151)
    elif name == "STRING_AGG" and node.distinct:
        yield foreign(
            node.span, "STRING_AGG with DISTINCT", "Take the distinct rows in a subquery."
        )
    elif node.filter is not None:
        yield foreign(node.span, "FILTER", "Put a CASE inside the aggregate.")


@checks(nodes.Case)
def _case(node: nodes.Case) -> Iterator[ParseError]:
    if all(map(_is_null, [*(each.result for each in node.branches), node.otherwise])):
        yield ParseError("a CASE needs a result that is not a bare NULL", node.span, 8133)


@checks(nodes.Print)
def _print(node: nodes.Print) -> Iterator[ParseError]:
    for query in (each for each in nodes.walk(node.value) if isinstance(each, nodes.Query)):
        hint = "Put its value in a variable first."
        yield ParseError("PRINT cannot hold a subquery", query.span, 1046, hint=hint)

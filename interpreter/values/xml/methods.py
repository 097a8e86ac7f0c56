"""The methods of the xml type: value(), query(), exist(), nodes() and modify().

The query is a string literal, so it is compiled and checked once, with the statement.
A row of nodes() stays inside its document: a path from it may climb to its parents.
"""

import base64
from collections.abc import Callable, Iterator, Sequence
from decimal import Context

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, apply, literal
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.failures import bounded, excerpt, type_error
from dialogsql.interpreter.values.type_names import parse_type
from dialogsql.interpreter.values.types import (
    BIT,
    NVARCHAR_MAX,
    VARBINARY_MAX,
    XML,
    Family,
    SqlType,
    Value,
)
from dialogsql.interpreter.values.xml.document import Xml
from dialogsql.interpreter.values.xml.items import (
    Items,
    as_attribute,
    is_node,
    markup,
    string_value,
)
from dialogsql.interpreter.values.xml.modifying import compile_change
from dialogsql.interpreter.values.xml.paths import Focus, XQueryContext
from dialogsql.interpreter.values.xml.xquery import Compiler

_ARGUMENT_COUNTS = {"value": 2, "query": 1, "exist": 1, "nodes": 1, "modify": 1}


class _Node(Xml):
    """A row of nodes(). Its text is that of the node alone."""

    __slots__ = ("item",)

    def __init__(self, item: Value, document: Xml) -> None:
        super().__init__("")
        self.answers = document.answers
        self.item = item

    @property
    def text(self) -> str:
        return markup([self.item])


def _compile_query(
    text: str, rules: Rules, context: XQueryContext
) -> Callable[[Xml, Context], Items]:
    compiler = Compiler(text, context, rules)
    expression = compiler.sequence()
    compiler.reader.expect("")

    def items(document: Xml, frame: Context) -> Items:
        start = document.item if isinstance(document, _Node) else document.root
        return expression(Focus(start, frame, context.count_step, {}, document.answers))

    return items


def _modified(target: Compiled, text: str, rules: Rules, context: XQueryContext) -> Compiled:

    compiler = Compiler(text, context, rules)
    change = compile_change(compiler)
    compiler.reader.expect("")

    def evaluate(frame: Context) -> Xml:
        if (document := target.evaluate(frame)) is None:
            message = "modify() cannot be called on NULL"
            raise SqlError(5302, message, sqlstate="22004", aborts=Aborts.BATCH)
        root = Xml(document.text).root  # other variables and rows may share the original
        change(Focus(root, frame, context.count_step, {}, {}))
        changed = Xml(root)
        bounded(changed.text)
        return changed

    return Compiled(XML, evaluate)


def _literals(method: str, target: Compiled, arguments: Sequence[Compiled]) -> list[str]:
    if target.type.family is not Family.XML:
        message = f"a value of type {target.type} has no method {method}()"
        raise type_error(258, message, "CAST it to xml first.")
    if method not in _ARGUMENT_COUNTS:
        hint = "The methods are value, query, exist, nodes and modify, in lower case."
        raise type_error(227, f"xml has no method {method}()", hint)
    if len(arguments) != _ARGUMENT_COUNTS[method]:
        wanted = "a query and a type" if method == "value" else "one query"
        raise type_error(174, f"the xml method {method}() takes {wanted}")
    if not all(each.constant and isinstance(each.value, str) for each in arguments):
        message = f"the arguments of the xml method {method}() must be string literals"
        raise type_error(8172, message, 'Use sql:variable("@name") inside the query.')
    return [each.value for each in arguments]


def call_method(
    method: str,
    target: Compiled,
    arguments: Sequence[Compiled],
    rules: Rules,
    context: XQueryContext,
) -> Compiled:
    text, *type_name = _literals(method, target, arguments)
    if method == "modify":
        return _modified(target, text, rules, context)
    query = _compile_query(text, rules, context)

    def result(result_type: SqlType, summarise: Callable[[Items], Value]) -> Compiled:
        def evaluate(frame: Context) -> Value:
            document = target.evaluate(frame)
            return None if document is None else summarise(query(document, frame))

        return Compiled(result_type, evaluate)

    if method == "exist":
        return result(BIT, lambda items: int(bool(items)))
    if method == "query":
        return result(XML, _fragment)
    if method == "nodes":
        raise type_error(227, "nodes() gives rows, so it belongs in FROM or CROSS APPLY")
    found = result(NVARCHAR_MAX, lambda items: _single_value(items, text))
    return _typed(found, parse_type(type_name[0]), rules)


def _fragment(items: Items) -> Xml:
    if any(map(as_attribute, items)):
        message = "query() cannot give an attribute outside an element"
        raise type_error(2396, message, "Use value(), or data(...) in the query.")
    return Xml(markup(items))


def _single_value(items: Items, query: str) -> str | None:
    if len(items) > 1:
        message = f"value() needs a single node, but {excerpt(query)} finds {len(items)}"
        raise type_error(2389, message, "Write (path)[1] for the first, or use nodes().")
    return bounded(string_value(items[0])) if items else None


def _typed(text: Compiled, target: SqlType, rules: Rules) -> Compiled:
    if target.family in (Family.XML, Family.VARIANT):
        raise type_error(9500, f"value() cannot give {target}", "Use query() for xml.")
    if target.family is Family.BINARY:
        text = apply(_from_base64, VARBINARY_MAX, text)
    elif target.family is Family.DATETIME:
        return cast(text, target, rules, style=literal(127))  # XML's own form, with a zone
    elif target.family is not Family.STRING:
        text = apply(str.strip, NVARCHAR_MAX, text)
    return cast(text, target, rules)


def _from_base64(text: str) -> bytes | None:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return None


def nodes(
    target: Compiled, arguments: Sequence[Compiled], rules: Rules, context: XQueryContext
) -> RowSource:
    (text,) = _literals("nodes", target, arguments)
    query = _compile_query(text, rules, context)

    def rows(frame: Context) -> Iterator[tuple[Value, ...]]:
        document = target.evaluate(frame)
        items = [] if document is None else query(document, frame)
        if not all(map(is_node, items)):
            raise SqlError(2374, f"{excerpt(text)} does not give nodes", sqlstate="42804")
        return ((_Node(item, document),) for item in items)

    return RowSource([("", XML)], rows)

"""Translating XQuery's path expressions to XPath 1.0, which lxml runs.

What XPath 1.0 lacks is refused by name. A value from SQL is bound as a variable, never pasted
into the query. The wrapper element stands for the document, so an absolute path starts below it.
"""

import html
import re
from collections.abc import Mapping

from dialogsql.engine.broker.system_names import ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE, canonical
from dialogsql.engine.errors import Aborts, SqlError, unsupported
from dialogsql.interpreter.values.failures import excerpt

CONTEXT = "\0"  # marks where a path starts from the context node

_NAME = r"[^\W\d][\w.\-]*"
_STRING = r""""(?:[^"]|"")*+"|'(?:[^']|'')*+'"""
_TOKEN = rf"""(?sx)
    \(:.*?(?::\)|$) | {_STRING} | \d+(?:\.\d*)? | \.\d+
    | (?:{_NAME}|\*) : (?:{_NAME}|\*) | {_NAME} | // | :: | \.\. | [!<>]= | \S
"""
_BUILT_IN_NAMESPACES = {
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xs": "http://www.w3.org/2001/XMLSchema",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
_OPERATORS = {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="} | {
    each: each
    for each in ("and", "or", "div", "mod", "*", "+", "-", "|", "=", "!=", "<", "<=", ">", ">=")
}
# XPath 1.0 allows a predicate, as in .[1], only after the long forms.
_STEPS = {".": "self::node()", "..": "parent::node()", "@": "@"}
_NODE_TESTS = ("text", "node", "comment", "processing-instruction")
_SAME_FUNCTIONS = """ceiling concat contains count false floor last local-name lower-case
    namespace-uri not number position round string string-length substring sum true upper-case"""
_FUNCTIONS = (
    {name: name for name in _SAME_FUNCTIONS.split()}
    | {"data": "", "empty": "not", "exists": "boolean"}
    | {f"xs:{name}": "string" for name in ("string", "base64Binary", "date", "dateTime")}
    | {f"xs:{name}": "number" for name in ("int", "integer", "long", "decimal", "double", "float")}
)
_REFUSED = {
    "$": "a FLWOR expression or a variable",
    "<": "an element constructor",
    "{": "a constructor",
    "if": "if ... then ... else",
    "cast": "cast as",
    "instance": "instance of",
}


def syntax_error(query: str, detail: str, number: int = 2209) -> SqlError:
    message = f"cannot read the XQuery {excerpt(query)}"
    return SqlError(number, message, sqlstate="42601", detail=detail, aborts=Aborts.SCOPE)


def _refusal(what: str) -> SqlError:
    return unsupported(f"{what} in XQuery", "Paths, predicates and XPath 1.0's functions work.")


class Translation:
    """An XQuery as XPath, with what must be bound to run it."""

    def __init__(self, query: str, namespaces: Mapping[str, str], *, strict: bool) -> None:
        self.query = query
        self.strings: dict[str, str] = {}  # by the name of the XPath variable
        self.references: dict[str, tuple[str, str]] = {}  # likewise: ("sql:variable", "@x")
        self._namespaces = _BUILT_IN_NAMESPACES | dict(namespaces)
        self._strict = strict
        tokens = [token for token in re.findall(_TOKEN, query) if not token.startswith("(:")]
        self._pending = tokens[::-1]
        self._open: list[str] = []  # "[", "(" or the name of a function
        self._read_prolog()
        self.atomises = self._peek() in ("data", "fn:data")
        self.xpath = self._read_body()

    def _peek(self) -> str:
        return self._pending[-1] if self._pending else ""

    def _take(self, *expected: str) -> None:
        for word in expected:
            if self._peek() != word:
                raise syntax_error(self.query, f'Expected "{word}".')
            self._pending.pop()

    def _take_string(self) -> str:
        if not re.fullmatch(_STRING, self._peek()):
            raise syntax_error(self.query, "Expected a string in quotes.")
        token = self._pending.pop()
        text = token[1:-1].replace(token[0] * 2, token[0])
        return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)

    def _read_prolog(self) -> None:
        while self._pending[-2:] in (["namespace", "declare"], ["default", "declare"]):
            self._take("declare")
            if self._peek() == "default":
                self._take("default", "element", "namespace")
                prefix = ""
            else:
                self._take("namespace")
                prefix = self._pending.pop() if self._pending else ""
                self._take("=")
            self._namespaces[prefix] = self._take_string()
            self._take(";")

    def _read_body(self) -> str:
        written = []
        previous = ""
        after_operand = False  # tells the operator `div` or `*` from a name
        while self._pending:
            token = self._peek()
            if re.fullmatch(_STRING, token):
                text, is_operand = self._bind(self._take_string()), True
            elif after_operand and token in _OPERATORS:
                text, is_operand = f" {_OPERATORS[self._pending.pop()]} ", False
            else:
                text, is_operand = self._translate(self._pending.pop(), previous, after_operand)
            written.append(text)
            previous = "@" if (previous, token) == ("attribute", "::") else token
            after_operand = is_operand
        return "".join(written)

    def _translate(self, token: str, previous: str, after_operand: bool) -> tuple[str, bool]:
        """The XPath for a token, and whether it ends an operand."""
        is_name = token == "*" or re.match(rf"{_NAME}|\*:", token) is not None
        is_keyword = after_operand or (token == "if" and self._peek() == "(")
        if token in _REFUSED and (is_keyword or not is_name):
            raise _refusal(_REFUSED[token])
        if token in ("/", "//") and not after_operand:
            leads_on = token == "//" or re.match(r"[\w*@.]", self._peek())
            return ("/*" + token, False) if leads_on else ("/*", True)
        if is_name and self._peek() == "(" and token not in _NODE_TESTS:
            if previous in ("/", "//"):
                raise _refusal("a function call as a step of a path")
            return self._call(token)
        starts_path = previous not in ("/", "//", "@", "::") and "[" not in self._open
        start = CONTEXT if starts_path else ""
        if is_name and self._peek() in ("(", "::"):
            return f" {start}{token}", False
        if is_name:
            return f" {start}{self._name_test(token, is_attribute=previous == '@')}", True
        if token in _STEPS:
            return start + _STEPS[token], token != "@"
        return self._punctuation(token)

    def _punctuation(self, token: str) -> tuple[str, bool]:
        if token in ("(", "["):
            self._open.append(token)
        elif token in (")", "]") and self._open:
            self._open.pop()
        elif token == "," and self._open[-1:] in ([], ["("], ["["]):
            raise _refusal("a sequence with commas")
        elif token == CONTEXT:
            raise syntax_error(self.query, "It holds a NUL character.")
        return token, token in (")", "]") or token[-1].isdigit()

    def _call(self, name: str) -> tuple[str, bool]:
        self._take("(")
        if name in ("sql:variable", "sql:column"):
            variable = f"sql{len(self.references)}"
            self.references[variable] = name, self._take_string()
            self._take(")")
            return f"${variable} ", True
        function = _FUNCTIONS.get(name.removeprefix("fn:"))
        if function is None:
            raise _refusal(f"the function {name}()")
        self._open.append(name)
        return f" {function}(", False

    def _bind(self, text: str) -> str:
        variable = f"text{len(self.strings)}"
        self.strings[variable] = text
        return f"${variable} "

    def _name_test(self, name: str, *, is_attribute: bool) -> str:
        prefix, _, local = name.rpartition(":")
        if prefix == "*" or name == "*":
            return "*" if local == "*" else f"*[local-name()='{local}']"
        uri = "" if is_attribute and not prefix else self._namespaces.get(prefix, "")
        if prefix and prefix not in self._namespaces:
            raise syntax_error(self.query, f'The prefix "{prefix}" is not declared.', 2229)
        if not uri:
            return local
        in_namespace = f"namespace-uri()={self._bind(uri)}"
        for other in [] if self._strict else _other_spellings(uri):
            in_namespace += f" or (namespace-uri()={self._bind(other)} and respelled())"
        named = "" if local == "*" else f"local-name()='{local}' and "
        return f"*[{named}({in_namespace})]"


def _other_spellings(uri: str) -> list[str]:
    """The namespaces that this one also finds, because Microsoft's manual misspells them."""
    spellings = [canonical(uri)]
    if uri == MANUAL_ERROR_NAMESPACE or canonical(uri) == ERROR_NAMESPACE:
        spellings = [ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE]
    return [each for each in spellings if each != uri]

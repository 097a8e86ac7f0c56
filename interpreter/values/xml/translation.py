"""Translating one of XQuery's path expressions to XPath 1.0, which lxml runs.

A value from SQL is bound as a variable, never pasted into the query. The wrapper element stands
for the document, so an absolute path starts below it.
"""

import re
from collections.abc import Mapping

from dialogsql.engine.broker.system_names import ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE, canonical
from dialogsql.interpreter.values.xml.extensions import EXTENSIONS, ORDERINGS
from dialogsql.interpreter.values.xml.reader import NAME, STRING, Reader, refusal

CONTEXT = "\0"  # marks where a path starts from the context node
_START_OF_PATH = CONTEXT + r"(?:(?:parent::node\(\)/)*parent::)?"

_OPERATORS = {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="} | {
    each: each
    for each in ("and", "or", "div", "mod", "*", "+", "-", "|", "=", "!=", "<", "<=", ">", ">=")
}
# XPath 1.0 allows a predicate, as in .[1], only after the long forms.
_STEPS = {".": "self::node()", "..": "parent::node()", "@": "@"}
_NODE_TESTS = ("text", "node", "comment", "processing-instruction")
_SAME_FUNCTIONS = """ceiling concat contains count false floor last local-name
    namespace-uri not number position round string string-length substring sum true"""
_FUNCTIONS = (
    {name: name for name in (*_SAME_FUNCTIONS.split(), *EXTENSIONS)}
    | {"data": "", "empty": "not", "exists": "boolean"}
    | {f"xs:{name}": "" for name in ("base64Binary", "hexBinary", "date", "dateTime", "time")}
    | {f"xs:{name}": "number" for name in ("int", "integer", "long", "decimal", "double", "float")}
    | {"xs:string": "string"}
)
_NOT_IN_A_PATH = {
    "<": "an element constructor",
    "{": "a constructor",
    "if": "if ... then ... else",
    "for": "a FLWOR expression",
    "some": "some ... satisfies",
    "every": "every ... satisfies",
}


class _Level:
    """What has been written inside one pair of brackets, or outside them all."""

    def __init__(self, opening: str) -> None:
        self.opening = opening  # "[", "(" or the start of a call
        self.parts: list[str] = []
        self.operand = 0  # where in `parts` the latest operand starts
        self._comparison = 0  # and where the comparison around it does
        self._is_ordering = False

    def add_operator(self, operator: str) -> None:
        if operator in ORDERINGS:
            self.parts.insert(self._comparison, " in-order(")
            self.parts.append(f", '{operator}', ")
            self._is_ordering = True
        elif operator in ("and", "or", ","):
            self.parts = [self.text(), f" {operator} "]
            self._comparison, self._is_ordering = len(self.parts), False
        else:
            self.parts.append(f" {operator} ")
        self.operand = len(self.parts)

    def text(self) -> str:
        return "".join(self.parts) + ")" * self._is_ordering


class Translation:
    """An expression as XPath, with what must be bound to run it. It reads as far as it can."""

    def __init__(self, reader: Reader, namespaces: Mapping[str, str], *, strict: bool) -> None:
        self.strings: dict[str, str] = {}  # by the name of the XPath variable
        self.references: dict[str, tuple[str, str]] = {}  # likewise: ("sql:variable", "@x")
        self.variables: dict[str, str] = {}  # likewise: "$x"
        self._reader = reader
        self._namespaces = namespaces
        self._strict = strict
        self._levels = [_Level("")]
        self._has_implicit_argument = False  # as in string(), which means string(.)
        self._read()
        self.xpath = self._levels[0].text()

    def steps_up(self) -> int | None:
        """How many steps to a parent all its relative paths begin with. None if it has none."""
        if self._has_implicit_argument:
            return 0
        starts = re.findall(_START_OF_PATH, self.xpath)
        return min((start.count("parent::") for start in starts), default=None)

    def _read(self) -> None:
        reader = self._reader
        previous = ""
        after_operand = False  # tells the operator `div` or `*` from a name
        while not self._is_at_end(token := reader.peek(), after_operand):
            level = self._levels[-1]
            if token == "," and level.opening in ("(", "["):
                raise refusal("a sequence inside a path")
            if token == "," or (after_operand and token in _OPERATORS):
                level.add_operator(_OPERATORS.get(reader.next(), token))
                after_operand = False
            elif after_operand and reader.accept("cast", "as"):
                level.parts.insert(level.operand, f" {self._function(reader.next())}(")
                level.parts.append(")")
                reader.accept("?")
            elif after_operand and token == "instance":
                raise refusal("instance of")
            else:
                text, after_operand = self._translate(token, previous, after_operand)
                self._levels[-1].parts.append(text)
            previous = "@" if (previous, token) == ("attribute", "::") else token

    def _is_at_end(self, token: str, after_operand: bool) -> bool:
        if len(self._levels) > 1:
            if not token:
                raise self._reader.error("A bracket is not closed.")
            return False
        is_keyword = re.match(NAME, token) and token not in (*_OPERATORS, "cast", "instance")
        return token in ("", ",", ")", "]", "}") or bool(after_operand and is_keyword)

    def _translate(self, token: str, previous: str, after_operand: bool) -> tuple[str, bool]:
        """Take a token. Gives its XPath, and whether it ends an operand."""
        reader = self._reader
        if re.fullmatch(STRING, token):
            return self._bind(reader.string()), True
        reader.next()
        following = reader.peek()
        is_name = token == "*" or re.match(rf"{NAME}|\*:", token) is not None
        if token in _NOT_IN_A_PATH and (not is_name or following.startswith(("(", "$"))):
            raise refusal(f"{_NOT_IN_A_PATH[token]} inside a path")
        if token in ("/", "//") and not after_operand:
            leads_on = token == "//" or re.match(r"[\w*@.]", following)
            return ("/*" + token, False) if leads_on else ("/*", True)
        if is_name and following == "(" and token not in _NODE_TESTS:
            if previous in ("/", "//"):
                raise refusal("a function call as a step of a path")
            return self._call(token)
        start = "" if self._is_in_predicate() or previous in ("/", "//", "@", "::") else CONTEXT
        if is_name and following in ("(", "::"):
            return f" {start}{token}", False
        if is_name:
            return f" {start}{self._name_test(token, is_attribute=previous == '@')}", True
        if token in _STEPS:
            return start + _STEPS[token], token != "@"
        return self._symbol(token)

    def _is_in_predicate(self) -> bool:
        return any(level.opening == "[" for level in self._levels)

    def _symbol(self, token: str) -> tuple[str, bool]:
        if token in ("(", "["):
            self._levels.append(_Level(token))
            return "", False
        if token in (")", "]"):
            inner = self._levels.pop()
            return inner.opening + inner.text() + token, True
        if token == CONTEXT:
            raise self._reader.error("It holds a NUL character.")
        if token.startswith("$"):
            variable = f"bound{len(self.variables)}"
            self.variables[variable] = token
            return f"${variable} ", True
        return token, token[-1].isdigit()

    def _call(self, name: str) -> tuple[str, bool]:
        self._reader.expect("(")
        if name in ("sql:variable", "sql:column"):
            variable = f"sql{len(self.references)}"
            self.references[variable] = name, self._reader.string()
            self._reader.expect(")")
            return f"${variable} ", True
        if self._reader.peek() == ")" and not self._is_in_predicate():
            self._has_implicit_argument = True
        self._levels.append(_Level(f" {self._function(name)}("))
        return "", False

    def _function(self, name: str) -> str:
        if (function := _FUNCTIONS.get(name.removeprefix("fn:"))) is None:
            raise refusal(f"the function {name}()")
        return function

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
            raise self._reader.error(f'The prefix "{prefix}" is not declared.', 2229)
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

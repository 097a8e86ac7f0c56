"""XQuery's outer forms, compiled to closures: sequences, FLWOR, `if`, `some` and constructors.

Whatever is none of these is a path expression, and lxml runs it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.interpreter.values.compiled import Rules
from dialogsql.interpreter.values.types import Value
from dialogsql.interpreter.values.xml.constructors import constructor
from dialogsql.interpreter.values.xml.items import Items, is_true, string_value
from dialogsql.interpreter.values.xml.paths import Expression, Focus, Path, XQueryContext
from dialogsql.interpreter.values.xml.reader import Reader

# A clause of FLWOR makes new bindings of its variables from those before it.
Clause = Callable[[Iterable[Focus]], Iterable[Focus]]

MAX_NESTING = 50
_BUILT_IN_NAMESPACES = {
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xs": "http://www.w3.org/2001/XMLSchema",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
# An example in Microsoft's manual leaves it out.
_NO_SEMICOLON = SqlWarning(
    "SQL Server would reject this XQuery: a namespace's declaration ends in a semicolon",
    detail="It goes ahead here. With --strict it does as SQL Server does.",
    once=True,
    is_hint=True,
)


class Compiler:
    """Reads the prolog when it is made, and then one expression at a time."""

    def __init__(self, query: str, context: XQueryContext, rules: Rules) -> None:
        self.reader = reader = Reader(query)
        self.namespaces = _BUILT_IN_NAMESPACES | dict(context.namespaces)
        self._context = context
        self._rules = rules
        self._variables: frozenset[str] = frozenset()
        self._depth = 0
        while (is_default := reader.accept("declare", "default", "element", "namespace")) or (
            reader.accept("declare", "namespace")
        ):
            prefix = "" if is_default else reader.next()
            if not is_default:
                reader.expect("=")
            self.namespaces[prefix] = reader.string()
            if not reader.accept(";"):
                if rules.strict or rules.dialect.name == "tsql":
                    reader.expect(";")
                rules.warn(_NO_SEMICOLON)

    def sequence(self) -> Expression:
        parts = [self.single()]
        while self.reader.accept(","):
            parts.append(self.single())
        if len(parts) == 1:
            return parts[0]
        return lambda focus: [item for part in parts for item in part(focus)]

    def single(self) -> Expression:

        word, following = self.reader.peek(), self.reader.peek(1)
        with self.nested():
            if word in ("for", "let") and following.startswith("$"):
                return self._flwor()
            if word in ("some", "every") and following.startswith("$"):
                return self._quantified()
            if self.reader.accept("if", "("):
                return self._conditional()
            if word == "(":
                return self._parenthesized()
            if self.reader.accept("distinct-values", "("):
                return self._atoms(lambda values: list(dict.fromkeys(values)))
            if word in ("data", "fn:data") and following == "(":
                return partial(_atomised, self._path())
            return constructor(self) or self._path()

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Variables and prefixes that are declared inside end here."""
        if self._depth == MAX_NESTING:
            raise self.reader.error(f"It is nested more than {MAX_NESTING} levels deep.")
        around = self._depth, self._variables, self.namespaces
        self._depth += 1
        try:
            yield
        finally:
            self._depth, self._variables, self.namespaces = around

    def _path(self) -> Expression:
        path = Path(self.reader, self._context._replace(namespaces=self.namespaces), self._rules)
        used = path.translation.variables
        for name in used.values():
            if name not in self._variables:
                raise self.reader.error(f"The variable {name} is not declared.", 2227)
        if alone := used.get(path.translation.xpath.strip().removeprefix("$")):
            return lambda focus: focus.variables[alone]
        return path.items

    def _parenthesized(self) -> Expression:
        """Most parentheses start a path, as in (/a/b)[1]. The rest hold an outer form."""
        reader = self.reader
        if reader.accept("(", ")"):
            return lambda focus: []
        start = reader.position
        try:
            return self._path()
        except SqlError as as_path:
            reader.position = start
            reader.expect("(")
            inner = self.sequence()
            reader.expect(")")
            if reader.accept("[", "1", "]"):
                return lambda focus: inner(focus)[:1]
            if reader.peek() in ("[", "/", "//"):
                raise as_path from None
            return inner

    def _atoms(self, change: Callable[[Items], Items]) -> Expression:
        argument = self.single()
        self.reader.expect(")")
        return lambda focus: change(_atomised(argument, focus))

    def _conditional(self) -> Expression:
        condition = self.sequence()
        self.reader.expect(")", "then")
        if_true = self.single()
        self.reader.expect("else")
        otherwise = self.single()
        return lambda focus: (if_true if is_true(condition(focus)) else otherwise)(focus)

    def _quantified(self) -> Expression:
        decide = any if self.reader.next() == "some" else all
        clauses = self._bindings("in")
        self.reader.expect("satisfies")
        test = self.single()
        return lambda focus: [decide(is_true(test(each)) for each in _bound(clauses, focus))]

    def _flwor(self) -> Expression:
        reader = self.reader
        clauses: list[Clause] = []
        while reader.peek() in ("for", "let"):
            clauses += self._bindings("in" if reader.next() == "for" else ":=")
        if reader.accept("where"):
            clauses.append(partial(_where, self.single()))
        if reader.accept("order", "by") or reader.accept("stable", "order", "by"):
            clauses += reversed(self._orderings())  # sorting is stable, so the first key goes last
        reader.expect("return")
        result = self.single()
        return lambda focus: [item for each in _bound(clauses, focus) for item in result(each)]

    def _bindings(self, word: str) -> list[Clause]:
        clauses: list[Clause] = []
        while not clauses or self.reader.accept(","):
            if not (name := self.reader.next()).startswith("$"):
                raise self.reader.error("Expected a variable.")
            self.reader.expect(word)
            clauses.append(partial(_for if word == "in" else _let, name, self.single()))
            self._variables |= {name}
        return clauses

    def _orderings(self) -> list[Clause]:
        clauses: list[Clause] = []
        while not clauses or self.reader.accept(","):
            key = self.single()
            descending = not self.reader.accept("ascending") and self.reader.accept("descending")
            clauses.append(partial(_order_by, key, descending))
        return clauses


def _atomised(expression: Expression, focus: Focus) -> Items:
    found = expression(focus)
    return [each if isinstance(each, float | bool) else string_value(each) for each in found]


def _bound(clauses: list[Clause], focus: Focus) -> Iterable[Focus]:
    bindings: Iterable[Focus] = [focus]
    for clause in clauses:
        bindings = clause(bindings)
    return bindings


def _with(focus: Focus, variables: Mapping[str, Items]) -> Focus:
    focus.count_step()
    return focus._replace(variables={**focus.variables, **variables})


def _for(name: str, source: Expression, bindings: Iterable[Focus]) -> Iterable[Focus]:
    return (_with(each, {name: [item]}) for each in bindings for item in source(each))


def _let(name: str, source: Expression, bindings: Iterable[Focus]) -> Iterable[Focus]:
    return (_with(each, {name: source(each)}) for each in bindings)


def _where(condition: Expression, bindings: Iterable[Focus]) -> Iterable[Focus]:
    return (each for each in bindings if is_true(condition(each)))


def _order_by(key: Expression, descending: bool, bindings: Iterable[Focus]) -> Iterable[Focus]:
    def rank(focus: Focus) -> list[tuple[bool, Value]]:
        return [(isinstance(atom, str), atom) for atom in _atomised(key, focus)]

    return sorted(bindings, key=rank, reverse=descending)

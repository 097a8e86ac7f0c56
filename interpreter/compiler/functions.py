"""The tables of built-in functions.

A function is defined in one place, by a decorator in a module of `builtins/functions`. Calls,
completion and help all read these tables.
"""

import inspect
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, apply, derived
from dialogsql.interpreter.values.conversions import as_string, convert
from dialogsql.interpreter.values.dialect import AUTO, Dialect
from dialogsql.interpreter.values.types import SqlType, Value

if TYPE_CHECKING:
    from dialogsql.interpreter.compiler.postgres.overloads import Overload

Result = TypeVar("Result")
Definition = TypeVar("Definition", bound=Callable[..., Value])

_WITHOUT_PARENTHESES = frozenset(
    {"USER", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "CURRENT_DATE", "CURRENT_TIMESTAMP"}
)


class Accepts(Enum):
    """Parameters that take more than one type."""

    ANY = auto()  # as it comes
    STRING = auto()  # any string as it comes; another value as varchar


ANY = Accepts.ANY
STRING = Accepts.STRING


class Aggregation(NamedTuple):
    """An aggregate call. `reduce` takes the argument's value in each row, NULLs included."""

    type: SqlType
    argument: Compiled
    reduce: Callable[[list[Value], Frame], Value]
    # For running totals: from a state (None at first) and more values, a new state and the result.
    resume: Callable[[Value, list[Value]], tuple[Value, Value]] | None = None


class Partition(NamedTuple):
    """The rows that a window function sees together, in the window's order."""

    arguments: Sequence[Sequence[Value]]  # for each argument, its value in each row
    peers: Sequence[range]  # for each row, the rows that tie with it
    frames: Sequence[range]  # for each row, the rows of its frame


class Windowing(NamedTuple):
    type: SqlType
    arguments: Sequence[Compiled]
    compute: Callable[[Partition, Frame], Sequence[Value]]
    takes_frame: bool = False


class Function(Generic[Result]):
    """One entry of a table. Its SQL parameters are those of its definition in Python."""

    def __init__(
        self,
        name: str,
        help: str,
        definition: Callable[..., Value],
        hidden: int,
        build: Callable[..., Result],
    ) -> None:
        self.name = name
        self.help = help
        self.module = definition.__module__
        self._definition = definition
        self._hidden = hidden  # leading Python parameters that SQL does not see
        self._build = build

    @property
    def takes_date_part(self) -> bool:
        """Whether the first argument is a bare word, to be passed as a string constant."""
        parameters = _parameters(self._definition)[self._hidden :]
        return bool(parameters) and parameters[0].name == "date_part"

    @property
    def signature(self) -> str:
        if self.name.startswith("@@") or self.name.upper() in _WITHOUT_PARENTHESES:
            return self.name
        shown = []
        for parameter in _parameters(self._definition)[self._hidden :]:
            if parameter.kind is parameter.VAR_POSITIONAL:
                shown.append(f"[{parameter.name}...]")
            elif parameter.default is parameter.empty:
                shown.append(parameter.name)
            else:
                shown.append(f"[{parameter.name}]")
        return f"{self.name}({', '.join(shown)})"

    def defaults_after(self, count: int) -> list[tuple[str, Value]]:
        """The parameters that a call with this many arguments by position may go on to name."""
        rest = _parameters(self._definition)[self._hidden + count :]
        optional = takewhile(lambda each: each.default is not each.empty, rest)
        return [(each.name, each.default) for each in optional]

    def compile(self, arguments: Sequence[Compiled], rules: Rules) -> Result:
        parameters = _parameters(self._definition)[self._hidden :]
        named = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
        too_few = len(arguments) < sum(each.default is each.empty for each in named)
        too_many = len(arguments) > len(named) and len(named) == len(parameters)
        if too_few or too_many:
            raise SqlError(
                174,
                f"too {'few' if too_few else 'many'} arguments for {self.name}",
                sqlstate="42883",
                hint=f"Write {self.signature}.",
                severity=15,
                aborts=Aborts.SCOPE,
            )
        return self._build(rules, *arguments)


@cache
def _parameters(definition: Callable[..., Value]) -> list[inspect.Parameter]:
    return list(inspect.signature(definition).parameters.values())


class FunctionTable(Generic[Result]):
    """The functions of one kind, by name."""

    def __init__(self) -> None:
        # A function that means something else in one dialect is also there under that one's name.
        self.registry: Registry[tuple[str, str], Function[Result]] = Registry()

    def add(self, function: Function[Result], dialect: Dialect = AUTO) -> None:
        self.registry.add((dialect.name, function.name.upper()), function)

    def find(self, name: str) -> Function[Result] | None:
        return self.registry.find((AUTO.name, name.upper().removeprefix("PG_CATALOG.")))

    def in_dialect(self, function: Function[Result], dialect: Dialect) -> Function[Result]:
        return self.registry.find((dialect.name, function.name.upper())) or function

    def all(self) -> list[Function[Result]]:
        entries = self.registry.all()
        return [entries[key] for key in sorted(entries) if key[0] == AUTO.name]

    def define(
        self, name: str, dialect: Dialect = AUTO, *, help: str
    ) -> Callable[[Definition], Definition]:
        """Define a function by how it compiles: `build(rules, *compiled_arguments)`."""

        def register(build: Definition) -> Definition:
            self.add(Function(name, help, build, 1, build), dialect)
            return build

        return register


SCALARS: FunctionTable[Compiled] = FunctionTable()
AGGREGATES: FunctionTable[Aggregation] = FunctionTable()
TABLE_FUNCTIONS: FunctionTable[RowSource] = FunctionTable()
WINDOW_FUNCTIONS: FunctionTable[Windowing] = FunctionTable()
TABLES: tuple[FunctionTable[Any], ...] = (SCALARS, AGGREGATES, TABLE_FUNCTIONS, WINDOW_FUNCTIONS)
# The functions and operators of the `postgres` dialect: see `postgres/overloads.py`.
OVERLOADS: Registry[str, list["Overload"]] = Registry()
# Table functions that take a list of columns after WITH.
WITH_COLUMNS: Registry[str, Callable[..., RowSource]] = Registry()


def scalar(
    name: str,
    *parameters: SqlType | Accepts,
    returns: SqlType | Callable[..., SqlType],
    help: str,
    takes_nulls: bool = False,
) -> Callable[[Definition], Definition]:
    """Define a scalar function, or an `@@VARIABLE`, by what it does with values.

    Arguments are converted to `parameters`, the last of which serves for any further ones.
    `returns` may be a rule that takes the arguments' types. A NULL argument gives NULL unless
    the function `takes_nulls`. If its first parameter is `frame`, that is the running Frame. Any
    other function must be pure, since a call on constants is worked out when it is compiled.
    """

    def register(definition: Definition) -> Definition:
        needs_frame = definition.__code__.co_varnames[:1] == ("frame",)

        def build(rules: Rules, *given: Compiled) -> Compiled:
            arguments = [
                _accept(argument, parameters[min(position, len(parameters) - 1)], rules)
                for position, argument in enumerate(given)
            ]
            types = [argument.type for argument in arguments]
            result_type = returns if isinstance(returns, SqlType) else returns(*types)
            if needs_frame:
                return Compiled(result_type, with_frame(definition, arguments, takes_nulls))
            if takes_nulls:
                return call_with_nulls(definition, result_type, *arguments)
            return apply(definition, result_type, *arguments)

        SCALARS.add(Function(name, help, definition, int(needs_frame), build))
        return definition

    return register


def _accept(argument: Compiled, parameter: SqlType | Accepts, rules: Rules) -> Compiled:
    if isinstance(parameter, SqlType):
        if rules.types is not None:
            return rules.types.coerce(argument, parameter)
        return convert(argument, parameter, rules)
    return as_string(argument, rules) if parameter is STRING else argument


def with_frame(
    definition: Callable[..., Value], arguments: Sequence[Compiled], takes_nulls: bool
) -> Callable[[Frame], Value]:
    if not arguments:
        return definition
    evaluators = [argument.evaluate for argument in arguments]

    def evaluate(frame: Frame) -> Value:
        values = [each(frame) for each in evaluators]
        return definition(frame, *values) if takes_nulls or None not in values else None

    return evaluate


def call_with_nulls(
    function: Callable[..., Value], result_type: SqlType, *arguments: Compiled
) -> Compiled:
    """Call a pure function on the arguments' values, NULL or not."""
    evaluators = [argument.evaluate for argument in arguments]
    return derived(
        result_type, lambda frame: function(*[each(frame) for each in evaluators]), arguments
    )

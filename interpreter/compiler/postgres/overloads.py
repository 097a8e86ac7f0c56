"""The table of PostgreSQL's functions and operators, and how one of a name's overloads is chosen.

An entry is a signature and a Python function of values. An operator is a function whose name is
its symbol.

    @function("left(text, int4) text")
    def left(text: str, count: int) -> str: ...

`int4|int8` in a signature makes an overload for each, and `same` stands for the one chosen.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar

from dialogsql.interpreter.compiler.functions import (
    OVERLOADS,
    Aggregation,
    call_with_nulls,
    with_frame,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, apply, constant, is_null
from dialogsql.interpreter.values.postgres.conversions import Conversions
from dialogsql.interpreter.values.postgres.resolution import is_pseudo
from dialogsql.interpreter.values.postgres.types import BUILT_INS, array_of, built_in_type
from dialogsql.interpreter.values.types import SqlType, Value, record

Definition = TypeVar("Definition", bound=Callable[..., Any])
Kind = Literal["scalar", "rows", "aggregate", "procedure"]
# Given a type, how to turn its values into what a function works with, such as their text.
Preparer = Callable[[SqlType], Callable[[Value], Value]]


class Resolved(NamedTuple):
    """A call whose arguments have their parameters' types. None asks for the default."""

    arguments: Sequence[Compiled | None]
    returns: SqlType
    conversions: Conversions
    has_array: bool = False  # the variadic arguments came as one, after VARIADIC

    @property
    def given(self) -> list[Compiled]:
        return [each for each in self.arguments if each is not None]


class Overload(NamedTuple):
    kind: Kind
    parameters: Sequence[SqlType]  # a variadic one has the type of its items
    returns: SqlType
    # Gives an `Aggregation`, or a `Compiled`, which for rows evaluates to an iterable of values.
    build: Callable[[Resolved], Any]
    names: Sequence[str] = ()
    optional: int = 0  # how many of the last parameters have defaults
    is_variadic: bool = False
    extension: str | None = None  # that must be created first
    is_pure: bool = False  # it reads only its arguments, and changes nothing


_SIGNATURE = re.compile(r"(?P<names>[^(]+)\((?P<parameters>[^)]*)\) (?P<returns>.+)")
_CHOICE = re.compile(r"\w+(?:\[\])?(?:\|\w+(?:\[\])?)+")


@cache
def _type(written: str) -> SqlType:
    if written.startswith("("):
        fields = (each.split() for each in written[1:-1].split(", "))
        return record((name, _type(kind)) for name, kind in fields)
    name = written.removesuffix("[]")
    found = BUILT_INS[name].type if name in BUILT_INS else built_in_type(name)
    assert found is not None, written
    return array_of(found) if written.endswith("[]") else found


def _spelled_out(signature: str) -> Iterator[re.Match[str]]:
    opening = signature.index("(")
    head, rest = signature[:opening], signature[opening:]
    if choice := _CHOICE.search(rest):
        for each in choice[0].split("|"):
            yield from _spelled_out(head + rest.replace(choice[0], each, 1).replace("same", each))
    else:
        found = _SIGNATURE.fullmatch(signature)
        assert found is not None, signature
        yield found


def define(
    signature: str,
    kind: Kind,
    build: Callable[[Resolved], Any],
    extension: str | None = None,
    *,
    is_pure: bool = False,
) -> None:
    """A parameter is `[name] type`, with `?` after it if it is optional or `...` if variadic."""
    for found in _spelled_out(signature):
        written = [each.split() for each in found["parameters"].split(", ") if each]
        overload = Overload(
            kind,
            [_type(words[-1].rstrip("?.")) for words in written],
            _type(found["returns"]),
            build,
            [words[0] if len(words) > 1 else "" for words in written],
            found["parameters"].count("?"),
            found["parameters"].endswith("..."),
            extension,
            is_pure,
        )
        for name in found["names"].split():
            OVERLOADS.setdefault(name, []).append(overload)


def function(
    *signatures: str,
    takes_nulls: bool = False,
    prepare: Preparer | None = None,
    kind: Kind = "scalar",
    extension: str | None = None,
) -> Callable[[Definition], Definition]:
    """Define a function by what it does with values.

    A NULL argument gives NULL, or no rows, unless it `takes_nulls`. Arguments of a pseudo-type go
    through `prepare`, and variadic ones come as one tuple. A first parameter called `frame` gets
    the running frame. Any other function must be pure.
    """

    def register(definition: Definition) -> Definition:
        for signature in signatures:
            build = _builder(signature, definition, takes_nulls, prepare, is_rows=kind == "rows")
            is_pure = kind == "scalar" and not _needs_frame(definition)
            define(signature, kind, build, extension, is_pure=is_pure)
        return definition

    return register


def strictly(work: Callable[..., Value], returns: SqlType, *arguments: Compiled) -> Compiled:
    """As `apply`. With a constant NULL, PostgreSQL does not even evaluate the other arguments."""
    if any(map(is_null, arguments)):
        return constant(None, returns)
    return apply(work, returns, *arguments)


def generic(*signatures: str, takes_nulls: bool = False) -> Callable[[Definition], Definition]:
    """Define a function by a factory, which takes its arguments' types and gives what to call."""

    def register(factory: Definition) -> Definition:
        def build(call: Resolved) -> Compiled:
            specific = factory(*(each.type for each in call.given))
            return (call_with_nulls if takes_nulls else strictly)(
                specific, call.returns, *call.given
            )

        for signature in signatures:
            define(signature, "scalar", build, is_pure=True)
        return factory

    return register


def aggregate(*signatures: str, takes_nulls: bool = False) -> Callable[[Definition], Definition]:
    """As `generic`. The function that it gives takes a list of values, which is never empty.

    With more than one parameter, each value is a tuple.
    """

    def register(factory: Definition) -> Definition:
        def build(call: Resolved) -> Aggregation:
            first, *others = arguments = call.given
            summarise = factory(*(each.type for each in arguments))
            if others:
                both = record(("", each.type) for each in arguments)
                first = call_with_nulls(lambda *values: values, both, *arguments)

            def reduce(values: list[Value], frame: Frame) -> Value:
                kept = values if takes_nulls else [each for each in values if each is not None]
                return summarise(kept) if kept else None

            return Aggregation(call.returns, first, reduce)

        for signature in signatures:
            define(signature, "aggregate", build)
        return factory

    return register


def _needs_frame(definition: Callable[..., Value]) -> bool:
    code = getattr(definition, "__code__", None)
    return code is not None and code.co_varnames[:1] == ("frame",)


def _builder(
    signature: str,
    definition: Callable[..., Value],
    takes_nulls: bool,
    prepare: Preparer | None,
    *,
    is_rows: bool,
) -> Callable[[Resolved], Compiled]:
    needs_frame = _needs_frame(definition)
    written = signature[signature.index("(") + 1 : signature.index(")")].split(", ")

    def build(call: Resolved) -> Compiled:
        arguments = _with_defaults(call.arguments, definition, len(written))
        fixed = len(written) - 1 if written[-1].endswith("...") else len(arguments)
        if prepare is not None:
            arguments[:fixed] = [
                apply(prepare(each.type), each.type, each) if "any" in parameter else each
                for each, parameter in zip(arguments[:fixed], written, strict=False)
            ]
        if written[-1].endswith("..."):
            arguments[fixed:] = [_packed(arguments[fixed:], prepare, has_array=call.has_array)]
        if needs_frame:
            result = Compiled(call.returns, with_frame(definition, arguments, takes_nulls))
        else:
            result = (call_with_nulls if takes_nulls else strictly)(
                (lambda *values: _Again(definition, values)) if is_rows else definition,
                call.returns,
                *arguments,
            )
        evaluate = result.evaluate
        return Compiled(call.returns, lambda frame: evaluate(frame) or ()) if is_rows else result

    return build


class _Again:
    """The rows of a call on constants, which may be read more than once."""

    def __init__(self, rows: Callable[..., Iterable[Value]], values: Sequence[Value]) -> None:
        self._rows = rows
        self._values = values

    def __iter__(self) -> Iterator[Value]:
        return iter(self._rows(*self._values) or ())


def _with_defaults(
    given: Sequence[Compiled | None], definition: Callable[..., Value], count: int
) -> list[Compiled]:
    defaults = getattr(definition, "__defaults__", None) or ()

    def default(position: int) -> Compiled:
        return Compiled(_type("any"), lambda frame: defaults[position - count], True)

    return [each or default(position) for position, each in enumerate(given)]


def _packed(items: Sequence[Compiled], prepare: Preparer | None, *, has_array: bool) -> Compiled:
    if not has_array:
        prepared = [
            apply(prepare(each.type), each.type, each) if prepare else each for each in items
        ]
        return call_with_nulls(lambda *values: values, _type("any"), *prepared)
    array = items[0]
    if prepare is None or array.type.element is None or is_pseudo(array.type):
        return array
    step = prepare(array.type.element)
    return apply(lambda values: [None if v is None else step(v) for v in values], array.type, array)

"""Short ways to build and run expressions of the value layer, with no SQL text."""

from types import SimpleNamespace

from dialogsql.engine.clock import Clock
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import GuidSource
from dialogsql.interpreter import contents
from dialogsql.interpreter.compiler.functions import SCALARS
from dialogsql.interpreter.values.compiled import Compiled, Rules, literal
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.type_names import parse_type

contents.register()

RULES = Rules(strict=False, warn=lambda warning: None)
_ENGINE = SimpleNamespace(clock=Clock(skips=True, frozen=True), guids=GuidSource(1))
FRAME = SimpleNamespace(session=SimpleNamespace(engine=_ENGINE, control=SimpleNamespace(now=None)))


def given(value):
    return value if isinstance(value, Compiled) else literal(value)


def typed(value, type_name, style=None):
    """CONVERT(type_name, value, style)"""
    style = None if style is None else literal(style)
    return cast(given(value), parse_type(type_name), RULES, style=style)


def call(name, *arguments):
    return SCALARS.find(name).compile([given(each) for each in arguments], RULES)


def shown(compiled):
    value = compiled.evaluate(FRAME)
    return None if value is None else displayer(compiled.type)(value)


def outcome(build):
    """What an expression shows, or the number of its error."""
    try:
        return shown(build())
    except SqlError as error:
        return error.number

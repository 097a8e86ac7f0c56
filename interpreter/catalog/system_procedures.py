"""The table of the procedures that SQL Server ships, and the way to define one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.values.types import NVARCHAR_MAX, SqlType, Value

Outputs = dict[str, Value]  # by parameter
Result = int | Outputs | None  # a return status, or else the values of OUTPUT parameters
XML_OR_TEXT = replace(NVARCHAR_MAX)  # a parameter that also takes xml, as its text


class SystemProcedure(NamedTuple):
    parameters: dict[str, SqlType]
    required: int
    run: Callable[..., Result]


PROCEDURES: Registry[str, SystemProcedure] = Registry()


def procedure(
    required: int, **parameters: SqlType
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Define a procedure, named as its function is, which takes the session and each value."""

    def register(run: Callable[..., Result]) -> Callable[..., Result]:
        keyed = {f"@{name}": each for name, each in parameters.items()}
        PROCEDURES.add(run.__name__, SystemProcedure(keyed, required, run))
        return run

    return register

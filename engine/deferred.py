"""Modules that are loaded only when a script first uses them, so that starting stays quick.

A package names them with `defer`. Their users write `from package import module` at the top as
usual, so the type checker and the rules on layers see every import.
"""

import sys
from importlib import import_module
from typing import Any


class _StandIn:
    def __init__(self, name: str) -> None:
        vars(self)["__name__"] = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(import_module(self.__name__), attribute)
        vars(self)[attribute] = value  # so that the next use costs nothing
        return value

    def __setattr__(self, attribute: str, value: object) -> None:
        """So that a test which patches the stand-in patches the module."""
        setattr(import_module(self.__name__), attribute, value)
        vars(self)[attribute] = value


def defer(package: str, *modules: str) -> None:
    for module in modules:
        setattr(sys.modules[package], module, _StandIn(f"{package}.{module}"))

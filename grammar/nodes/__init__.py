"""The syntax tree: a module for each family of statements, all to be used as `nodes.Send`."""

# ruff: noqa: F403 (so that a new node needs no entry here)

from importlib import import_module
from typing import TYPE_CHECKING

from dialogsql.grammar.nodes.administration import *
from dialogsql.grammar.nodes.base import *
from dialogsql.grammar.nodes.broker import *
from dialogsql.grammar.nodes.control import *
from dialogsql.grammar.nodes.conversations import *
from dialogsql.grammar.nodes.data import *
from dialogsql.grammar.nodes.definitions import *
from dialogsql.grammar.nodes.expressions import *
from dialogsql.grammar.nodes.notify import *
from dialogsql.grammar.nodes.plpgsql import *
from dialogsql.grammar.nodes.queries import *
from dialogsql.grammar.nodes.routines import *
from dialogsql.grammar.nodes.transactions import *

if TYPE_CHECKING:
    from dialogsql.grammar.nodes.postgres import *
else:

    def __getattr__(name: str) -> object:
        """The nodes of the `postgres` dialect are defined only when one is first needed."""
        globals()[name] = node = getattr(import_module(f"{__name__}.postgres"), name)
        return node

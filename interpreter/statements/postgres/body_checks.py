"""Reads a body, and finds the mistakes that PostgreSQL finds when a function is made.

As there, tables and columns are not among them: those are sought when a statement first runs.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse_body
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.places import at, located, syntax_error
from dialogsql.interpreter.statements.postgres.conditions import is_caught_by, sqlstate_of
from dialogsql.interpreter.statements.postgres.raising import STACKED_ITEMS
from dialogsql.interpreter.values.dialect import Dialect


class Place(NamedTuple):
    """What is true where a statement stands."""

    known: Mapping[str, bool]  # for each variable, by its lower-case name, whether it is a constant
    gives_value: bool  # with RETURN
    returns_set: bool = False
    loops: tuple[str | None, ...] = ()  # their labels
    blocks: tuple[str | None, ...] = ()

    def knowing(self, variables: Mapping[str, bool], label: str | None = None) -> "Place":
        labelled = {f"{label}.{name}": is_constant for name, is_constant in variables.items()}
        return self._replace(known={**self.known, **variables, **labelled})


def checked_body(
    source: Source,
    given: Iterable[str],
    dialect: Dialect,
    *,
    gives_value: bool,
    returns_set: bool = False,
) -> nodes.Steps:
    """`given` are the variables that the body has without declaring them."""
    try:
        body = parse_body(source, dialect.name)
    except ParseError as cause:
        raise syntax_error(cause) from None
    known = {name.lower(): False for name in ("found", *given)}
    _check(body, Place(known, gives_value, returns_set))
    return body


def _check(node: nodes.Node, place: Place) -> None:
    match node:
        case nodes.Steps():
            place = place.knowing(_declared(node.locals, place), node.label)
            place = place._replace(blocks=(*place.blocks, node.label))
        case nodes.Loop():
            counter = (
                {node.head.variable.lower(): False} if isinstance(node.head, nodes.Counting) else {}
            )
            place = place.knowing(counter, node.label)._replace(loops=(*place.loops, node.label))
        case nodes.ExceptionHandler():
            with located(node):
                for condition in node.conditions:
                    is_caught_by("", condition)
            place = place.knowing({"sqlstate": True, "sqlerrm": True})
        case nodes.Assign():
            _check_target(node.target, place)
        case nodes.Embedded() | nodes.EachRow() | nodes.EachElement():
            for target in node.targets:
                _check_target(target, place)
        case nodes.GetDiagnostics():
            _check_diagnostics(node, place)
        case nodes.LeaveLoop():
            _check_leaving(node, place)
        case nodes.ReturnValue(value=None) if place.gives_value:
            raise mistake(node, "RETURN needs a value here", "42601")
        case nodes.ReturnValue(value=nodes.Expression()) if not place.gives_value:
            message = "RETURN cannot have a parameter in function returning void"
            raise mistake(node, message + ", a set or OUT parameters" * place.returns_set, "42804")
        case nodes.ReturnNext() | nodes.ReturnQuery() if not place.returns_set:
            raise mistake(node, "cannot use RETURN NEXT or QUERY in a non-SETOF function", "42804")
        case nodes.Raise(condition=str(condition)):
            with located(node):
                sqlstate_of(condition)
    if isinstance(
        node, nodes.Steps | nodes.If | nodes.Branch | nodes.Loop | nodes.ExceptionHandler
    ):
        for child in nodes.children(node):
            _check(child, place)


def _declared(declarations: Iterable[nodes.Local | nodes.Alias], place: Place) -> dict[str, bool]:
    declared: dict[str, bool] = {}
    for local in declarations:
        if local.name.lower() in declared:
            raise mistake(local, f'duplicate declaration of "{local.name}"', "42601")
        if isinstance(local, nodes.Alias):
            if local.variable.lower() not in {**place.known, **declared}:
                raise mistake(local, f'variable "{local.variable}" does not exist', "42704")
        elif local.is_required and local.value is None:
            message = f'variable "{local.name}" is declared NOT NULL, so it needs a default value'
            raise mistake(local, message, "22004")
        declared[local.name.lower()] = isinstance(local, nodes.Local) and local.is_constant
    return declared


def _check_target(target: nodes.Name, place: Place) -> None:
    known, parts = place.known, [part.lower() for part in target.parts]
    if ".".join(parts[:2]) in known:
        parts[:2] = [".".join(parts[:2])]
    if parts[0] not in known or len(parts) > 2:
        hint = did_you_mean(parts[0], known) or "DECLARE it before BEGIN."
        raise mistake(target, f'"{target}" is not a known variable', "42601", hint)
    if known[parts[0]]:
        raise mistake(target, f'variable "{parts[0]}" is declared CONSTANT', "22005")


def _check_diagnostics(node: nodes.GetDiagnostics, place: Place) -> None:
    for target, item in node.items:
        _check_target(target, place)
        if item not in (STACKED_ITEMS if node.is_stacked else ("ROW_COUNT", "PG_CONTEXT")):
            raise mistake(node, f"{item} is no item of this form of GET DIAGNOSTICS", "42601")


def _check_leaving(node: nodes.LeaveLoop, place: Place) -> None:
    if node.label is None and not place.loops:
        raise mistake(node, f"{node.verb} cannot be used outside a loop", "42601")
    labels = place.loops + (place.blocks if node.verb == "EXIT" else ())
    if node.label is not None and node.label not in labels:
        raise mistake(node, f'there is no label "{node.label}" around this {node.verb}', "42601")


def mistake(node: nodes.Node, message: str, sqlstate: str, hint: str | None = None) -> SqlError:
    return at(node.span, SqlError(UNNUMBERED, message, sqlstate=sqlstate, hint=hint))

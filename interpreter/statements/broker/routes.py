"""CREATE, ALTER and DROP ROUTE."""

import re

from dialogsql.engine.broker.errors import out_of_range
from dialogsql.engine.broker.objects import Route
from dialogsql.engine.broker.timers import MAX_LIFETIME
from dialogsql.engine.clock import SECOND
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import checked_length
from dialogsql.interpreter.runtime.departures import allow_manuals_slip
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.failures import excerpt

_TCP_ADDRESS = r"(?i)TCP://(?:\[[0-9a-f:.%]+\]|[^\s/]+):(\d{1,5})(?:/.*)?"
_LONGEST = {"SERVICE_NAME": 256, "BROKER_INSTANCE": 128, "ADDRESS": 256, "MIRROR_ADDRESS": 256}


@command(nodes.CreateRoute, mode_kind("ROUTE"))
def define_route(node: nodes.CreateRoute, scope: Scope, frame: Frame) -> None:
    engine, routes = scope.session.engine, scope.database.broker.routes
    if node.mode == "CREATE":
        old = Route(checked_length(node.name), next(routes.ids), address="")
    else:
        old = engine.broker.definitions.lock(scope.transaction, routes, node.name.name)
    _check_values(node, scope)
    route = old._replace(
        address=node.address or old.address,
        service_name=node.service_name or old.service_name,
        broker_instance=node.broker_instance or old.broker_instance,
        expires=engine.clock.now() + node.lifetime * SECOND if node.lifetime else old.expires,
        mirror_address=node.mirror_address or old.mirror_address,
    )
    _check_whole(route)
    store = routes.create if node.mode == "CREATE" else routes.put
    store(scope.transaction, route.name, route)
    engine.broker.administration.retry_at_commit(scope.transaction)


def _check_values(node: nodes.CreateRoute, scope: Scope) -> None:
    given = (node.service_name, node.broker_instance, node.address, node.mirror_address)
    for (option, longest), text in zip(_LONGEST.items(), given, strict=True):
        if text == "":
            raise _invalid(9659, f"a route's {option} cannot be empty")
        if text is not None and len(text) > longest:
            raise _invalid(9660, f"a route's {option} can have at most {longest} characters")
        if text is not None and option.endswith("ADDRESS") and not _is_address(text):
            hint = "Write 'TCP://host:port', 'LOCAL' or 'TRANSPORT'."
            error = _invalid(9744, f"{excerpt(text)} is not a valid {option}", hint)
            if not re.fullmatch(r"(?i)TCP://[\w.-]+", text):
                raise error
            allow_manuals_slip(error, "add the port, as in :4022", scope.session)
    if node.lifetime is not None and not 1 <= node.lifetime <= MAX_LIFETIME:
        raise out_of_range(9746, "a route's LIFETIME", node.lifetime, MAX_LIFETIME)


def _is_address(text: str) -> bool:
    found = re.fullmatch(_TCP_ADDRESS, text)
    return text.upper() in ("LOCAL", "TRANSPORT") if found is None else int(found[1]) < 2**16


def _check_whole(route: Route) -> None:
    """ALTER keeps what it does not name, so these are asked of the result."""
    if route.address.upper() == "TRANSPORT" and route.service_name:
        raise _invalid(9745, "a route to 'TRANSPORT' cannot have a SERVICE_NAME")
    if route.mirror_address and not (route.service_name and route.broker_instance):
        raise _invalid(9661, "a route with a MIRROR_ADDRESS needs SERVICE_NAME and BROKER_INSTANCE")
    if route.broker_instance and not route.service_name:
        raise _invalid(9662, "a route with a BROKER_INSTANCE needs a SERVICE_NAME")
    if route.mirror_address is None:
        return
    if not all(re.fullmatch(_TCP_ADDRESS, each) for each in (route.address, route.mirror_address)):
        raise _invalid(9743, "both addresses of a mirrored route must be 'TCP://host:port'")
    if route.address.lower() == route.mirror_address.lower():
        raise _invalid(9747, "a route's ADDRESS and MIRROR_ADDRESS must differ")


def _invalid(number: int, message: str, hint: str | None = None) -> SqlError:
    return SqlError(number, message, sqlstate="22023", hint=hint)


@drops("ROUTE")
def drop_route(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    broker, routes = scope.session.engine.broker, scope.database.broker.routes
    broker.definitions.lock(scope.transaction, routes, name.name)
    routes.put(scope.transaction, name.name, None)
    broker.administration.retry_at_commit(scope.transaction)

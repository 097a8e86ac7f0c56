"""Finds the target of a dialog's first message, or says what stands in the way."""

from dataclasses import dataclass
from typing import NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.objects import Route, Service
from dialogsql.engine.catalog import FIRST_USER_ID, Namespace
from dialogsql.engine.clock import Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlWarning
from dialogsql.engine.observers import Cautioned, Events
from dialogsql.engine.schema_objects import bracketed


class Obstacle(NamedTuple):
    """Why a message is held. Nobody is told, and it goes on once the obstacle is gone."""

    reason: str
    remedy: str
    missing_service: str | None = None
    is_final: bool = False  # the dialog has failed, so nothing frees the message


class Refusal(NamedTuple):
    """Why a message will never be delivered. The sender gets an Error with this code."""

    code: int
    reason: str
    remedy: str


def broker_disabled(database: Database) -> Obstacle:
    return Obstacle(
        f'Service Broker is disabled in database "{database.name}".',
        f"ALTER DATABASE {bracketed(database.name)} SET ENABLE_BROKER",
    )


def obstacle_at(service: Service) -> Obstacle | None:
    if not service.database.options.committed.is_broker_enabled:
        return broker_disabled(service.database)
    queue = service.settings.committed.queue
    if not queue.settings.committed.is_on:
        reason = f'Queue "{queue.name}" of service "{service.name}" is turned off.'
        return Obstacle(reason, f"ALTER QUEUE {queue.quoted} WITH STATUS = ON")
    return None


def _instance_of(route: Route) -> str | None:
    return route.broker_instance and route.broker_instance.upper()


def _service_named_by(route: Route) -> list[str | None]:
    return [route.service_name]


@dataclass(eq=False, repr=False)
class Router:
    _clock: Clock
    _events: Events
    _databases: Namespace[Database]
    strict: bool

    def find_target(self, sender: Endpoint) -> Service | Obstacle | Refusal:
        name = sender.far_service
        routes = self._matching_routes(sender)
        # A mirrored route is chosen first, then a LOCAL one, and then any other.
        route = min(routes, key=lambda r: (not r.mirror_address, not r.is_local), default=None)
        if route is not None and not route.is_local:
            return Obstacle(
                f'Route "{route.name}" leads to {route.address}, and there is no network.',
                f"ALTER ROUTE {bracketed(route.name)} WITH ADDRESS = 'LOCAL'",
            )
        target = self._find_service(sender, route)
        if not isinstance(target, Service):
            return target
        if route is None and sender.dialog.broker_instance is None:
            return Obstacle(
                f'No route matches service "{name}".',
                "CREATE ROUTE AutoCreatedLocal WITH ADDRESS = 'LOCAL'",
            )
        return obstacle_at(target) or self._security_obstacle(sender, target) or target

    def _find_service(self, sender: Endpoint, route: Route | None) -> Service | Obstacle | Refusal:
        """The sender's own database first, then the others: by id, those with a broker first."""
        name, home = sender.far_service, sender.service.database
        wanted = sender.dialog.broker_instance or (route and _instance_of(route))
        if wanted is None and (service := home.broker.services.get(None, name)):
            return service
        databases = sorted(
            self._databases.all(None),
            key=lambda each: (not each.options.committed.is_broker_enabled, each.database_id),
        )
        if wanted is not None:
            databases = [each for each in databases if each.options.committed.broker_id == wanted]
        for database in databases:
            if service := database.broker.services.get(None, name):
                return service

        create = f"CREATE SERVICE {bracketed(name)}"
        if wanted is None:
            return Obstacle(f'No database has a service named "{name}".', create, name)
        if route is not None and sender.dialog.broker_instance is None:
            reason = f'Route "{route.name}" names a broker that has no service "{name}".'
            return Obstacle(reason, "give the route the service_broker_guid of that service")
        if not databases:
            reason = f"No database has the broker id {wanted}."
            return Obstacle(reason, "begin the dialog with an id from sys.databases, or with none")
        return Refusal(-8490, f'Database "{databases[0].name}" has no service "{name}".', create)

    def _matching_routes(self, sender: Endpoint) -> list[Route]:
        """The live routes of the first of these kinds that has any, in the manual's order."""
        now, wanted = self._clock.now(), sender.dialog.broker_instance
        routes = sender.service.database.broker.routes

        def live(name: str | None) -> list[Route]:
            found = routes.having(None, _service_named_by, name)
            return [route for route in found if route.expires is None or route.expires > now]

        named = live(sender.far_service)
        if not named:
            return live(None)
        return (
            [route for route in named if wanted is not None and _instance_of(route) == wanted]
            or [route for route in named if route.broker_instance is None]
            or [route for route in named if wanted is None]
            or live(None)
        )

    def _security_obstacle(self, sender: Endpoint, target: Service) -> Obstacle | None:
        """SQL Server holds messages in these two cases. We only warn, unless strict."""
        home = sender.service.database
        options = home.options.committed
        if sender.dialog.is_encrypted and not options.has_master_key:
            obstacle = Obstacle(
                "ENCRYPTION is ON, as it is by default, and the database has no master key.",
                "begin the dialog WITH ENCRYPTION = OFF, or CREATE MASTER KEY",
            )
            if self._enforce(obstacle, "its dialog is encrypted, and there is no master key"):
                return obstacle
        is_own = sender.service.id < FIRST_USER_ID  # as an event notification's dialog is
        if target.database is not home and not options.is_trustworthy and not is_own:
            obstacle = Obstacle(
                f'The message leaves database "{home.name}", which is not TRUSTWORTHY.',
                f"ALTER DATABASE {bracketed(home.name)} SET TRUSTWORTHY ON",
            )
            if self._enforce(obstacle, "it leaves a database that is not TRUSTWORTHY"):
                return obstacle
        return None

    def _enforce(self, obstacle: Obstacle, summary: str) -> bool:
        if not self.strict:
            warning = SqlWarning(
                f"SQL Server would hold this message: {summary}",
                detail="That does not stop it here. With --strict it does.",
                hint=f"To have it delivered on both, {obstacle.remedy}.",
                once=True,
                is_hint=True,
            )
            self._events.emit(Cautioned(warning))
        return self.strict

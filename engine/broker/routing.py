"""Finds the target of a dialog's first message, or says what stands in the way."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.objects import Route, Service
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlWarning
from dialogsql.engine.events import Cautioned
from dialogsql.engine.schema_objects import bracketed

if TYPE_CHECKING:
    from dialogsql.engine.instance import Engine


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


class Router:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def find_target(self, sender: Endpoint) -> Service | Obstacle | Refusal:
        name = sender.far_service
        target = self._seek(sender)
        routes = self._matching_routes(sender)
        if routes and all(route.address.upper() != "LOCAL" for route in routes):
            return Obstacle(
                f'Route "{routes[0].name}" leads to {routes[0].address}, and there is no network.',
                f"ALTER ROUTE {bracketed(routes[0].name)} WITH ADDRESS = 'LOCAL'",
            )
        if not isinstance(target, Service):
            return target
        if not routes and sender.dialog.broker_instance is None:
            return Obstacle(
                f'No route matches service "{name}".',
                "CREATE ROUTE AutoCreatedLocal WITH ADDRESS = 'LOCAL'",
            )
        return obstacle_at(target) or self._security_obstacle(sender, target) or target

    def _seek(self, sender: Endpoint) -> Service | Obstacle | Refusal:
        """The sender's own database first, then the others by id."""
        name, wanted = sender.far_service, sender.dialog.broker_instance
        home = sender.service.database
        if wanted is None and (service := home.broker.services.get(None, name)):
            return service
        databases = sorted(self._engine.databases.all(None), key=lambda each: each.database_id)
        if wanted is not None:
            databases = [each for each in databases if each.options.committed.broker_id == wanted]
        for database in databases:
            if service := database.broker.services.get(None, name):
                return service
        create = f"CREATE SERVICE {bracketed(name)}"
        if wanted is None:
            return Obstacle(f'No database has a service named "{name}".', create, name)
        if not databases:
            reason = f"No database has the broker id {wanted}."
            return Obstacle(reason, "begin the dialog with an id from sys.databases, or with none")
        return Refusal(-8490, f'Database "{databases[0].name}" has no service "{name}".', create)

    def _matching_routes(self, sender: Endpoint) -> list[Route]:
        """The live routes that name the service or, if there are none, those that name none."""
        now = self._engine.clock.now()
        wanted = sender.dialog.broker_instance
        routes = [
            route
            for route in sender.service.database.broker.routes.all(None)
            if (route.expires is None or route.expires > now)
            and (wanted is None or (route.broker_instance or wanted).upper() == wanted)
        ]
        named = [route for route in routes if route.service_name == sender.far_service]
        return named or [route for route in routes if route.service_name is None]

    def _security_obstacle(self, sender: Endpoint, target: Service) -> Obstacle | None:
        """Two traps of SQL Server's that we only warn of, unless asked to be strict."""
        home = sender.service.database
        options = home.options.committed
        if sender.dialog.is_encrypted and not options.has_master_key:
            obstacle = Obstacle(
                "ENCRYPTION is ON, as it is by default, and the database has no master key.",
                "begin the dialog WITH ENCRYPTION = OFF, or CREATE MASTER KEY",
            )
            if self._enforce(obstacle, "its dialog is encrypted, and there is no master key"):
                return obstacle
        if target.database is not home and not options.is_trustworthy:
            obstacle = Obstacle(
                f'The message leaves database "{home.name}", which is not TRUSTWORTHY.',
                f"ALTER DATABASE {bracketed(home.name)} SET TRUSTWORTHY ON",
            )
            if self._enforce(obstacle, "it leaves a database that is not TRUSTWORTHY"):
                return obstacle
        return None

    def _enforce(self, obstacle: Obstacle, summary: str) -> bool:
        if not self._engine.config.strict:
            warning = SqlWarning(
                f"SQL Server would hold this message: {summary}",
                detail="It is delivered here. With --strict it is held.",
                hint=f"To have it delivered on both, {obstacle.remedy}.",
                once=True,
                is_hint=True,
            )
            self._engine.events.emit(Cautioned(warning))
        return self._engine.config.strict

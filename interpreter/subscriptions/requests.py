"""While a client's request asks for notifications, each statement that it runs subscribes.

A query that breaks a rule, and a statement that changes something, is answered at once with a
message of the type `subscribe`. So is every query after it. The statement itself runs as usual.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dialogsql.engine.broker.query_notifications import Address, Reason
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.events import SubscriptionRefused
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, keywords_of
from dialogsql.interpreter.runtime.isolation import Level
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.subscriptions.rules import BrokenRuleError, check_query
from dialogsql.interpreter.subscriptions.watches import watches_of

DEFAULT_SECONDS = 432_000  # five days
_LONGEST_MESSAGE = 2000
_LONGEST_SECONDS = 2**31 - 1
_OPTION = re.compile(
    r'\s*(service|local database|broker instance)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^;"]*))(?:;|\Z)',
    re.I,
)
_CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "ALTER", "DROP")
_OTHER_DATA_STATEMENTS = (nodes.Send, nodes.Receive, nodes.WaitFor)


class NotificationRequest(NamedTuple):
    message: str  # comes back in the notification
    options: str  # service=name[;local database=name | ;broker instance=id]
    seconds: int | None = None


class Subscriber:
    """One for each session that has ever asked."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._notifications = session.engine.broker.query_notifications
        self._address: Address | None = None  # while a request is running
        self._seconds = 0
        self._refused: set[nodes.Node] = set()  # a loop is answered only once

    @contextmanager
    def subscribing(self, request: NotificationRequest) -> Iterator[None]:
        self._seconds = DEFAULT_SECONDS if request.seconds is None else request.seconds
        if not 1 <= self._seconds <= _LONGEST_SECONDS:
            message = f"a query notification's timeout must be from 1 to {_LONGEST_SECONDS} seconds"
            raise SqlError(9204, message, sqlstate="22023")
        self._address = _address_of(request, self._session)
        self._session.wrap_statements(self._wrap)
        try:
            yield
        finally:
            self._address = None
            self._refused.clear()

    def _wrap(self, node: nodes.Node, scope: Scope, action: Action) -> Action:
        if not _takes_part(node):
            return action

        def run(frame: Frame) -> int | None:
            # It subscribes before it reads, so no change can slip in between.
            if self._address is not None and not _is_inside_a_statement(self._session):
                self._subscribe(node, scope, frame, self._address)
            return action(frame)

        return run

    def _subscribe(self, node: nodes.Node, scope: Scope, frame: Frame, address: Address) -> None:
        if node in self._refused:
            return
        if self._refused:
            self._refuse(node, scope, address, "previous invalid")
            return
        try:
            if not isinstance(node, nodes.Query):
                fix = "Run it in a command that asks for no notification."
                raise BrokenRuleError("it is no SELECT", fix, "invalid")
            _check_session(self._session)
            reading = check_query(node, scope)
        except BrokenRuleError as broken:
            self._session.engine.events.emit(
                SubscriptionRefused(node.span, broken.rule, broken.fix)
            )
            self._refuse(node, scope, address, broken.info)
            return
        kept = Frame(self._session)
        used = (part.key for part in nodes.walk(node) if isinstance(part, nodes.Variable))
        kept.values = {key: frame.values[key] for key in used}
        query = (node.span.text, *kept.values.values())
        watches = watches_of(reading, kept)
        self._notifications.subscribe(scope.database, query, address, watches, self._seconds)

    def _refuse(self, node: nodes.Node, scope: Scope, address: Address, info: str) -> None:
        self._refused.add(node)
        self._notifications.refuse(scope.database, address, Reason("subscribe", "statement", info))


def _takes_part(node: nodes.Node) -> bool:
    """SET, DECLARE, EXEC, transaction control and the like neither subscribe nor offend."""
    match node:
        case nodes.Query(body=nodes.Select(source=None, items=(nodes.Assignment(), *_))):
            return False
        case nodes.Query():
            return True
        case nodes.Statement():
            return isinstance(node, _OTHER_DATA_STATEMENTS) or keywords_of(node).startswith(
                _CHANGES
            )
    return False


def _is_inside_a_statement(session: Session) -> bool:
    return any(call.routine and call.routine.noun != "procedure" for call in session.calls)


def _check_session(session: Session) -> None:
    if turned_off := min(session.options.turned_off, default=None):
        raise BrokenRuleError(f"{turned_off} is OFF", f"SET {turned_off} ON.", "set options")
    level = session.isolation.regime(session.dialect).level
    if level in (Level.READ_UNCOMMITTED, Level.SNAPSHOT):
        rule = f"it runs at the isolation level {level.words.upper()}"
        raise BrokenRuleError(rule, "Run it at READ COMMITTED.", "isolation")


def _address_of(request: NotificationRequest, session: Session) -> Address:
    if not 1 <= len(request.message) <= _LONGEST_MESSAGE:
        message = (
            f"a query notification's message must have from 1 to {_LONGEST_MESSAGE} characters"
        )
        raise SqlError(9202, message, sqlstate="22023")
    options = _read_options(request.options)
    home, instance = session.database, options.get("broker instance", "").upper() or None
    databases = session.engine.databases
    if name := options.get("local database"):
        if (named := databases.get(None, name)) is None:
            message = f'a query notification cannot go to database "{name}": it does not exist'
            raise SqlError(9208, message, sqlstate="3D000")
        home, instance = named, named.options.committed.broker_id
    elif instance:
        owners = (
            each for each in databases.all(None) if each.options.committed.broker_id == instance
        )
        home = next(owners, home)
    return Address(home, options["service"], instance, request.message)


def _read_options(text: str) -> dict[str, str]:
    options, position, text = {}, 0, text.rstrip()
    while found := _OPTION.match(text, position):
        value = found[3].strip() if found[2] is None else found[2].replace('""', '"')
        options[found[1].lower()], position = value, found.end()
    if position < len(text) or not options.get("service") or len(options) > 2:
        message = f'"{text[:200]}" are not the options of a query notification'
        hint = "Write service=name, and then perhaps ;local database=name or ;broker instance=id."
        raise SqlError(9209, message, sqlstate="22023", hint=hint)
    return options

"""A connection's first messages: encryption (refused), the startup packet, and the password."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from scramp import ScramException, ScramMechanism

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.wire.postgres import replies
from dialogsql.wire.postgres.requests import PASSWORD, Fields, Inbox, Request, decoded, violation

_VERSION = 3 << 16
_CANCEL_REQUEST, _SSL_REQUEST, _GSS_REQUEST = 80877102, 80877103, 80877104
_MECHANISM = "SCRAM-SHA-256"
_OPTION = re.compile(r"(?:-c\s*|--)([^=\s]+)=((?:\\.|\S)*)")


class Password:
    """The one password, for any user. Raises ValueError if SCRAM cannot carry it."""

    def __init__(self, text: str) -> None:
        self._mechanism = ScramMechanism(_MECHANISM)
        try:
            self._keys = self._mechanism.make_auth_info(text)
        except ScramException as cause:
            raise ValueError(cause.args[0]) from None

    def new_exchange(self) -> Any:
        return self._mechanism.make_server(lambda user: self._keys)


class Startup(NamedTuple):
    user: str
    database: str
    settings: dict[str, str]


class Cancel(NamedTuple):
    pid: int
    secret: bytes


class Login:
    def __init__(
        self, inbox: Inbox, send: Callable[[bytes], None], password: Password | None
    ) -> None:
        self._inbox = inbox
        self._send = send
        self._scram = None if password is None else password.new_exchange()
        self._refused: set[int] = set()
        self._startup: Startup | None = None
        self._has_challenged = False

    def hear(self, request: Request) -> Startup | Cancel | None:
        """None means that more is to come. Any error ends the connection."""
        if request.refusal is not None:
            raise request.refusal
        if self._startup is None:
            return self._hear_opening(Fields(request.body))
        if request.kind != PASSWORD:
            raise violation(f"a password is expected, not a message of type {request.kind}")
        try:
            if not self._has_challenged:
                self._challenge(Fields(request.body))
                return None
            self._check_proof(decoded(request.body))
        except ScramException:
            message = f'password authentication failed for user "{self._startup.user}"'
            raise SqlError(UNNUMBERED, message, sqlstate="28P01") from None
        return self._startup

    def _hear_opening(self, fields: Fields) -> Startup | Cancel | None:
        code = fields.uint32()
        if code == _CANCEL_REQUEST:
            return Cancel(fields.uint32(), fields.raw(4))
        if code in (_SSL_REQUEST, _GSS_REQUEST) and code not in self._refused:
            self._refused.add(code)
            self._send(replies.NO_ENCRYPTION)
            return None
        major, minor = divmod(code, 1 << 16)
        if major != 3:
            raise unsupported(f"protocol version {major}.{minor}", "The server speaks 3.0.")
        parameters = {name: fields.text() for name in iter(fields.text, "")}
        fields.end()
        extensions = [name for name in parameters if name.startswith("_pq_.")]
        if minor or extensions:
            self._send(replies.protocol_version(_VERSION, extensions))
        self._startup = _startup_of({k: v for k, v in parameters.items() if k not in extensions})
        self._inbox.expects_opening = False
        if self._scram is None:
            return self._startup
        self._send(replies.authentication(replies.SASL, _MECHANISM.encode() + b"\0\0"))
        return None

    def _challenge(self, fields: Fields) -> None:
        assert self._scram is not None
        mechanism, first = fields.text(), decoded(fields.value() or b"")
        if mechanism != _MECHANISM:
            raise violation(f'the mechanism is {_MECHANISM}, not "{mechanism}"')
        # libpq leaves the name empty, which scramp refuses. The proof signs what was really sent.
        self._scram.set_client_first(first.replace(",n=,", ",n=anyone,", 1))
        self._scram.client_first_bare = first.split(",", 2)[2]
        challenge = self._scram.get_server_first().encode()
        self._send(replies.authentication(replies.SASL_CONTINUE, challenge))
        self._has_challenged = True

    def _check_proof(self, final: str) -> None:
        assert self._scram is not None
        self._scram.set_client_final(final)
        signature = self._scram.get_server_final().encode()
        self._send(replies.authentication(replies.SASL_FINAL, signature))


def _startup_of(parameters: dict[str, str]) -> Startup:
    user = parameters.pop("user", "")
    if not user:
        raise SqlError(UNNUMBERED, "the startup packet names no user", sqlstate="28000")
    if parameters.pop("replication", "false").lower() not in ("false", "off", "no", "0"):
        raise unsupported("replication")
    database = parameters.pop("database", "") or user
    options = parameters.pop("options", "")
    if strays := _OPTION.sub("", options).split():
        raise unsupported(f'the option "{strays[0]}"', "Write each as -c name=value.")
    settings = {
        name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value)
        for name, value in _OPTION.findall(options)
    }
    return Startup(user, database, settings | parameters)

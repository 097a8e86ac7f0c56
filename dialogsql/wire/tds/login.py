"""From a client's first byte to its checked LOGIN7, with TLS switched on and off on the way.

the client says    we answer        TLS covers
ON or REQUIRED     ON               everything
OFF                OFF              LOGIN7 alone
NOT_SUPPORTED      NOT_SUPPORTED    nothing. Off loopback we answer REQUIRED, and refuse it.
"""

import hmac
import ssl
from collections.abc import Callable
from typing import NamedTuple

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.wire.tds import handshake, packets
from dialogsql.wire.tds.fields import malformed, wide
from dialogsql.wire.tds.handshake import Encryption, Login7, Prelogin
from dialogsql.wire.tds.packets import Inbox, Message, Packer
from dialogsql.wire.tds.tls import Tls, own_certificate

_LOGIN_FAILED = 18456
_ENGLISH = ("", "us_english", "english")


class Security(NamedTuple):
    password: str | None = None  # for any user
    needs_tls: bool = False
    certificate: ssl.SSLContext | None = None  # None means our own


class Channel:
    """Messages in and packets out, through TLS while that is on."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.inbox = Inbox()
        self.tls: Tls | None = None
        self._send = send

    def feed(self, data: bytes) -> None:
        self.inbox.feed(data if self.tls is None else self.tls.decrypt(data))

    def send(self, parts: list[bytes]) -> None:
        for packet in parts:  # some clients need each packet in TLS records of its own
            self._send(packet if self.tls is None else self.tls.encrypt(packet))


class Login:
    def __init__(self, channel: Channel, security: Security) -> None:
        self._channel = channel
        self._security = security
        self._handshake: Tls | None = None  # while it goes on
        self.prelogin: Prelogin | None = None

    def hear(self, message: Message) -> Login7 | None:
        """None means that more is to come. Any error ends the connection."""
        kind, _, body = message
        if body is None:
            raise malformed(f"a login message has over {packets.MAX_LOGIN_BYTES:,} bytes")
        if kind == packets.PRELOGIN and self.prelogin is None:
            self._agree_on_encryption(handshake.read_prelogin(body))
        elif kind == packets.PRELOGIN and self._handshake is not None:
            self._shake_hands(self._handshake, body)
        elif kind == packets.LOGIN and self._handshake is None:
            return self._check(body)
        elif kind == packets.OLD_LOGIN:
            raise _too_old()
        else:
            raise malformed(f"a message of type {kind} cannot come at this point of the login")
        return None

    def _agree_on_encryption(self, prelogin: Prelogin) -> None:
        self.prelogin, answer = prelogin, prelogin.encryption
        if answer is not Encryption.NOT_SUPPORTED:
            self._handshake = Tls(self._security.certificate or own_certificate())
            answer = min(answer, Encryption.ON)
        elif self._security.needs_tls:
            answer = Encryption.REQUIRED
        self._channel.send(Packer().end(handshake.prelogin_answer(answer)))

    def _shake_hands(self, tls: Tls, data: bytes) -> None:
        channel = self._channel
        if answer := tls.shake_hands(data):
            channel.send(Packer(packets.PRELOGIN).end(answer))
        if tls.is_established:
            self._handshake, channel.tls = None, tls
            channel.feed(channel.inbox.take_unread())

    def _check(self, body: bytes) -> Login7:
        was_encrypted = self._channel.tls is not None
        if self.prelogin is not None and self.prelogin.encryption is Encryption.OFF:
            self._channel.tls = None
        if self._security.needs_tls and not was_encrypted:
            raise _refusal("this server takes a password only over TLS")
        login = handshake.read_login(body)
        if login.version < handshake.TDS_7_3:
            raise _too_old()
        if login.is_integrated or not login.user:
            raise _refusal("integrated login is not supported. Give a user name and a password")
        wanted = self._security.password
        if wanted is not None and not hmac.compare_digest(wide(login.password), wide(wanted)):
            raise _refusal(f'the password for user "{login.user}" is wrong')
        if login.language.lower() not in _ENGLISH:
            raise unsupported(f'the language "{login.language}"')
        return login


def _refusal(reason: str) -> SqlError:
    return SqlError(_LOGIN_FAILED, f"login failed: {reason}", sqlstate="28000", severity=14)


def _too_old() -> SqlError:
    return _refusal("the client's version of TDS is too old. Use 7.3 or 7.4")

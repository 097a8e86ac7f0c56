"""A token names one order of one script, in a word that is safe on any command line.

1.5c1e0b77.4-1.9-0      version 1; a digest of the script; at choice 4 take the second
                        actor, and at choice 9 the first; elsewhere make the usual choice
1.5c1e0b77.c0-0-2-3.s1  the second named session dies before its third statement, and in
                        phase 1 a deadline comes early. A reader has its queue's ids for 0-0
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dialogsql.engine.instance import Config
from dialogsql.explorer.steps import Actor, Crash, Faults, Role
from dialogsql.script.errors import ShellError
from dialogsql.script.splitter import lines_of

VERSION = 1
_NUMBER = r"(\d{1,10})"
_CRASH = re.compile("c" + "-".join([_NUMBER] * 4))
_SLOW = re.compile(f"s{_NUMBER}")
_DEPARTURE = re.compile(f"{_NUMBER}-{_NUMBER}")


class Token(NamedTuple):
    digest: str
    faults: Faults
    departures: Mapping[int, int]

    def __str__(self) -> str:
        parts = [str(VERSION), self.digest]
        if (crash := self.faults.crash) is not None:
            numbers = (*crash.actor.queue_id, crash.actor.number, crash.before_statement)
            parts.append("c" + "-".join(map(str, numbers)))
        if self.faults.slow_phase is not None:
            parts.append(f"s{self.faults.slow_phase}")
        return ".".join([*parts, *(f"{at}-{place}" for at, place in self.departures.items())])


def digest_of(texts: Sequence[str], config: Config, variables: Mapping[str, str]) -> str:
    """The same however the lines end, and whatever the files are called."""
    lines = ["\n".join(lines_of(text)).rstrip() for text in texts]
    settings = (config.seed, config.strict, config.dialect, sorted(variables.items()))
    return hashlib.sha256(ascii((lines, settings)).encode()).hexdigest()[:8]


def read_token(text: str) -> Token:
    version, _, rest = text.strip().partition(".")
    digest, *parts = rest.split(".")
    if version.isdecimal() and version != str(VERSION) and digest:
        message = f'the token "{text}" is from another version of dialogsql'
        raise ShellError(message, "Run --explore again for a new one.")
    faults, departures = Faults(), {}
    for part in parts:
        if found := _CRASH.fullmatch(part):
            database, queue, number, statement = map(int, found.groups())
            actor = Actor(Role.READER if queue else Role.SESSION, number, (database, queue))
            faults = faults._replace(crash=Crash(actor, statement))
        elif found := _SLOW.fullmatch(part):
            faults = faults._replace(slow_phase=int(found[1]))
        elif found := _DEPARTURE.fullmatch(part):
            departures[int(found[1])] = int(found[2])
        else:
            digest = ""
    if version != str(VERSION) or not re.fullmatch("[0-9a-f]{8}", digest):
        raise ShellError(
            f'"{text}" is not a replay token', "--explore prints one for each outcome."
        )
    return Token(digest, faults, departures)

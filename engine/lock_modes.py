"""The modes in which a lock can be held, and which of them exclude each other."""

from enum import IntEnum
from functools import cache


class Mode(IntEnum):
    """Weakest first. Each is one bit, so a set of modes is a number."""

    ACCESS_SHARE = 1  # a plain read of a table
    KEY_SHARE = 2  # the row stays, and keeps its key
    INTENT_SHARED = 4  # on a table: some of its rows are locked for reading
    SHARED = 8
    UPDATE = 16  # reads now and may write later, so only one transaction has it
    INTENT_EXCLUSIVE = 32  # on a table: some of its rows are locked for writing
    SHARE_UPDATE_EXCLUSIVE = 64  # on a table: as INTENT_EXCLUSIVE, but only one transaction has it
    SHARED_INTENT_EXCLUSIVE = 128  # on a table: SHARED and INTENT_EXCLUSIVE, granted together
    EXCLUSIVE = 256
    KEY_UPDATE = 512  # EXCLUSIVE, and the row may go or get another key
    ACCESS_EXCLUSIVE = 1024  # EXCLUSIVE, and even plain reads wait


# For each mode, those that other transactions may hold at the same time.
_WEAKEST = Mode.ACCESS_SHARE | Mode.KEY_SHARE
_INTENTS = Mode.INTENT_SHARED | Mode.INTENT_EXCLUSIVE
_COMPATIBLE = {
    Mode.ACCESS_SHARE: ~Mode.ACCESS_EXCLUSIVE,
    Mode.KEY_SHARE: ~(Mode.KEY_UPDATE | Mode.ACCESS_EXCLUSIVE),
    Mode.INTENT_SHARED: ~(Mode.EXCLUSIVE | Mode.KEY_UPDATE | Mode.ACCESS_EXCLUSIVE),
    Mode.SHARED: _WEAKEST | Mode.INTENT_SHARED | Mode.SHARED | Mode.UPDATE,
    Mode.UPDATE: _WEAKEST | Mode.INTENT_SHARED | Mode.SHARED,
    Mode.INTENT_EXCLUSIVE: _WEAKEST | _INTENTS | Mode.SHARE_UPDATE_EXCLUSIVE,
    Mode.SHARE_UPDATE_EXCLUSIVE: _WEAKEST | _INTENTS,
    Mode.SHARED_INTENT_EXCLUSIVE: _WEAKEST | Mode.INTENT_SHARED,
    Mode.EXCLUSIVE: _WEAKEST,
    Mode.KEY_UPDATE: Mode.ACCESS_SHARE,
    Mode.ACCESS_EXCLUSIVE: 0,
}
ALL_MODES = sum(Mode)
EXCLUDES = {mode: ALL_MODES & ~others for mode, others in _COMPATIBLE.items()}

# At most one transaction holds a thing in any of these, and it is the thing's `holder`.
WRITERS_MODES = Mode.UPDATE | Mode.EXCLUSIVE | Mode.KEY_UPDATE | Mode.ACCESS_EXCLUSIVE


@cache
def excluded_by(modes: int) -> int:
    excluded = 0
    for mode, others in EXCLUDES.items():
        if modes & mode:
            excluded |= others
    return excluded


def strongest(modes: int) -> Mode:
    return Mode(1 << (modes.bit_length() - 1))

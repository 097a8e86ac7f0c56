"""Short names for dialogs (d1, d2...) and conversation groups (g1, g2...), in place of GUIDs.

They count up as the things are made, so every view of a run agrees on them, and so does every run
of a script. A dialog's two sides share its name.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogsql.engine.broker.endpoints import Endpoint, Group
    from dialogsql.engine.instance import Engine

SHORT_NAME = re.compile(r"([dg])([1-9]\d{0,17})", re.IGNORECASE)


def dialog_name(endpoint: Endpoint) -> str:
    return f"d{endpoint.dialog.number}"


def group_name(group: Group) -> str:
    return f"g{group.number}"


def is_given(name: str, engine: Engine) -> bool:
    """Whether this names a dialog or a group, even one that has gone."""
    found = SHORT_NAME.fullmatch(name.lower())
    made = {"d": engine.guids.dialogs_made, "g": engine.guids.groups_made}
    return found is not None and int(found[2]) <= made[found[1]]

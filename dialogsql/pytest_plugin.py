"""Gives a test a fresh instance. pytest loads this in every project, so it imports no engine."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pytest

import dialogsql

_INSTANCE: pytest.StashKey[dialogsql.Instance] = pytest.StashKey()
_SHOWN_ENTRIES = 20  # the latest, since activation retries what fails


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "dialogsql(**options): the arguments for the dialogsql_instance fixture"
    )


@pytest.fixture
def dialogsql_instance(request: pytest.FixtureRequest) -> Iterator[dialogsql.Instance]:
    """An empty dialogsql.Instance(seed=1). @pytest.mark.dialogsql(...) changes its arguments."""
    options: dict[str, Any] = {"seed": 1}
    for marker in reversed(list(request.node.iter_markers("dialogsql"))):
        if marker.args:
            raise TypeError("pytest.mark.dialogsql takes only keywords, such as seed=2")
        options |= marker.kwargs
    with dialogsql.Instance(**options) as instance:
        request.node.stash[_INSTANCE] = instance
        yield instance
    del request.node.stash[_INSTANCE]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """Nobody is connected to an activated procedure, so its errors would fail a test unseen."""
    instance = item.stash.get(_INSTANCE, None)
    if instance is None or call.excinfo is None:
        return
    errors = [str(error) for error in instance.activation_errors]
    for title, entries in (("messages", instance.activation_messages), ("errors", errors)):
        text = "\n".join(entries[-_SHOWN_ENTRIES:])
        item.add_report_section(call.when, f"dialogsql activation {title}", text)

"""Gives a test a fresh instance. pytest loads this in every project, so it imports no engine.

For the same reason it uses nothing that pytest 6 lacks, such as the stash.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pytest

import dialogsql

_INSTANCES: dict[str, dialogsql.Instance] = {}  # by the id of the running test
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
        _INSTANCES[request.node.nodeid] = instance
        yield instance
    del _INSTANCES[request.node.nodeid]


@pytest.fixture
def dialogsql_servers(dialogsql_instance: dialogsql.Instance) -> dialogsql.Servers:
    """The host, port and tds_port at which drivers reach the dialogsql_instance."""
    return dialogsql_instance.serve()


def pytest_runtest_setup() -> None:
    _take_explorations()  # those of earlier tests


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """A failure's cause is often in a place where nobody looks, such as an activated procedure."""
    if call.excinfo is None:
        return
    for report in _take_explorations():
        if report not in str(call.excinfo.value):
            item.add_report_section(call.when, "dialogsql exploration", report)
    if (instance := _INSTANCES.get(item.nodeid)) is None:
        return
    sections = {
        "activation messages": instance.activation_messages,
        "activation errors": [str(each) for each in instance.activation_errors],
        "hints": [str(each) for each in instance.hints],
    }
    with suppress(dialogsql.Error):  # the test may have closed it
        sections["why"] = [instance.why()]
    for title, entries in sections.items():
        text = "\n".join(entries[-_SHOWN_ENTRIES:])
        item.add_report_section(call.when, f"dialogsql {title}", text)


def _take_explorations() -> list[str]:
    explorer = sys.modules.get("dialogsql.explorer.api")
    if explorer is None:
        return []
    reports = [str(each) for each in explorer.latest]
    explorer.latest.clear()
    return reports

"""--fail-on: what is no error in SQL, and should still fail a build."""

from collections.abc import Collection

from dialogsql.insight.hints.why import all_findings, explain
from dialogsql.insight.text import counted
from dialogsql.script.shell import Shell


def report_failures(shell: Shell, conditions: Collection[str], *, has_summary: bool) -> bool:
    """Say which conditions hold, and return whether any does. Ask before the instance closes."""
    printer, watcher, session = shell.printer, shell.hinting.watcher, shell.runner.current
    reasons = {}
    if "activation" in conditions and (count := printer.activation_error_count):
        reasons["activation"] = f"activated procedures had {counted(count, 'error')}"
    if "hint" in conditions and printer.hint_count:
        reasons["hint"] = f"the run drew {counted(printer.hint_count, 'hint')}"
    if "stuck" in conditions and all_findings(watcher, session.transaction):
        findings = "" if has_summary else f"\n{explain(watcher, session.transaction)}"
        reasons["stuck"] = f"something is stuck{findings}"
    for condition, reason in reasons.items():
        printer.remark(f"dialogsql: error: --fail-on {condition}: {reason}\n")
    return bool(reasons)

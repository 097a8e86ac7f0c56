r"""What \why adds of things that are not stuck, but that people take for a fault."""

from collections import Counter
from collections.abc import Collection, Iterator

from dialogsql.engine.broker.endpoints import Endpoint, State
from dialogsql.insight.hints.phrases import statement_words
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.insight.text import counted
from dialogsql.interpreter.inspection import announces_changes


def endpoint_notes(endpoints: Collection[Endpoint]) -> Iterator[str]:
    closed = Counter(each.service.name for each in endpoints if each.state is State.CLOSED)
    for service, count in closed.items():
        yield (
            f'Note: "{service}" has {counted(count, "endpoint")} in state CLOSED. '
            "A target's stays for 30 minutes, to guard against a replayed message, "
            "and then goes by itself."
        )
    related = Counter(each.group for each in endpoints if _has_a_group_to_itself(each.far))
    for service in dict.fromkeys(
        group.service.name for group, count in related.items() if count > 1
    ):
        yield (
            f'Note: "{service}" has related dialogs in one conversation group, but on the far side '
            "each is in a group of its own. A group is never sent: "
            "MOVE CONVERSATION joins them there."
        )


def _has_a_group_to_itself(target: Endpoint | None) -> bool:
    if target is None or target.is_initiator or target.inbox.first is None:
        return False
    return len(target.group.endpoints) == 1


def trigger_notes(watcher: Watcher) -> Iterator[str]:
    for trigger, span in watcher.triggers.never_ran.items():
        if announces_changes(trigger):
            statement = statement_words("statement", span)
            yield (
                f'Note: Trigger "{trigger.name}" did not run for {statement}, which changed no row.'
            )

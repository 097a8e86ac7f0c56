"""Cuts a script into the steps that --step takes."""

from collections.abc import Sequence

from dialogsql.grammar import editing, nodes
from dialogsql.grammar.source import Source
from dialogsql.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.script.statements import Parser, parsed
from dialogsql.script.variables import Variables

Step = Sequence[nodes.Statement]

_RUN_THE_LAST_STATEMENT = (r"\g", r"\gx", r"\gset", r"\watch")


def steps_of(statements: Sequence[nodes.Statement]) -> list[Step]:
    """One statement each, but for those that a jump or a shared line ties together."""
    steps: list[list[nodes.Statement]] = []
    may_jump = False
    for statement in statements:
        if steps and (may_jump or steps[-1][-1].span.last_line == statement.span.line):
            steps[-1].append(statement)
        else:
            steps.append([statement])
        may_jump |= isinstance(statement, nodes.Label) or _may_jump(statement)
    return list(steps)


def foreseen_steps(text: str, parser: Parser) -> list[int]:
    """The last line of each step, found without running anything, so that they can be counted."""
    splitter = Splitter(None, _AnyVariables())
    lines: set[int] = set()

    def note(item: Go | Command | None) -> None:
        gathered = parsed(splitter.take(), parser)
        is_repeated = isinstance(item, Go) and item.times != 1
        if isinstance(item, Command) or (
            gathered and (isinstance(gathered, Source) or is_repeated)
        ):
            lines.add(splitter.line_number)
        if not (isinstance(gathered, Source) or is_repeated):
            takes_last = isinstance(item, Command) and item.name in _RUN_THE_LAST_STATEMENT
            steps = steps_of(gathered[:-1] if takes_last else gathered)
            lines.update(step[-1].span.last_line for step in steps)

    for line in lines_of(text):
        for item in splitter.feed(line):
            note(item)
    note(None)
    return sorted(lines)


class _AnyVariables(Variables):
    """Their values are not known yet, so each stands for something that parses where it may be."""

    def paste(self, reference: str) -> str:
        return "'0'" if reference.startswith(":'") else "x"


def _may_jump(statement: nodes.Statement) -> bool:
    text = statement.span.text
    words = (text[each.start : each.end] for each in editing.tokens(text) if each.kind == "keyword")
    return any(word.upper() in ("GOTO", "RETURN") for word in words)

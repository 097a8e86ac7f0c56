"""SQL Server refuses a path for value() or modify() that could find several nodes anywhere.

Only plain paths are judged. Any other expression passes.
"""

import re

from dialogsql.interpreter.values.xml.reader import NAME, Reader

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_STEP = rf"(?:{NAME}|\*)(?::(?:{NAME}|\*))?"
_ONE_POSITION = r"\[ (\d+|last \( \)|position \( \) = \d+) \]"
_KINDS_OF_NODE = ("text", "node", "comment")


def may_find_several(method: str, query: str) -> bool:
    parts = _top_level(query)
    while ";" in parts:  # the prolog
        parts = parts[parts.index(";") + 1 :]
    if method == "modify" and parts[:1] == ["replace"] and "with" in parts:
        parts = parts[3 : parts.index("with")]
    elif method == "modify":
        places = [at for at, part in enumerate(parts) if part in ("into", "before", "after")]
        parts = parts[places[-1] + 1 :] if places and parts[0] == "insert" else []
    return _is_plural_path(parts)


def _top_level(query: str) -> list[str]:
    """The tokens, with all that is in a pair of brackets as one."""
    reader, parts, depth = Reader(query), list[str](), 0
    while token := reader.next():
        if depth:
            parts[-1] += f" {token}"
        else:
            parts.append(token)
        depth += (token in _CLOSERS) - (token in _CLOSERS.values())
    return parts


def _is_plural_path(parts: list[str]) -> bool:
    steps: list[list[str]] = [[]]
    for part in parts:
        if part in ("/", "//"):
            steps.append([])
        else:
            steps[-1].append(part)
    verdicts = [_is_plural_step(step) for step in steps if step]
    return None not in verdicts and ("//" in parts or any(verdicts))


def _is_plural_step(step: list[str]) -> bool | None:
    """None if it is not a plain step."""
    has_position = any(re.fullmatch(_ONE_POSITION, part) for part in step)
    match [part for part in step if not part.startswith("[")]:
        case ["." | ".."]:
            return False
        case ["@", name]:
            return name == "*" and not has_position
        case [group] if group.startswith("("):
            return not has_position and _is_plural_path(_top_level(group[1:-1]))
        case [name] if re.fullmatch(_STEP, name):
            return not has_position
        case [kind, "( )"] if kind in _KINDS_OF_NODE:
            return not has_position
    return None

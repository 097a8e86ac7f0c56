"""The colours and strokes of a diagram in SVG, for a light page and for a dark one."""

from dialogsql.insight.diagrams.diagram import Kind

SESSION_INKS = 4
ROLES = {
    Kind.MESSAGE: "message",
    Kind.SYSTEM_MESSAGE: "faint",
    Kind.RECEIPT: "receipt",
    Kind.NOTIFICATION: "notification",
    Kind.STOPPED: "trouble",
    Kind.DEADLOCK: "trouble",
    Kind.ACTION: "faint",
    Kind.SUCCESS: "receipt",
    Kind.TROUBLE: "trouble",
}
DASHES = {Kind.SYSTEM_MESSAGE: "6 4", Kind.NOTIFICATION: "2 3", Kind.DEADLOCK: "9 3"}

_INKS = {
    "plain": ("#1f2328", "#e6edf3"),
    "faint": ("#59636e", "#a5adb7"),
    "message": ("#0b5cc4", "#6cb6ff"),
    "notification": ("#7a3fd1", "#d2a8ff"),
    "receipt": ("#16702f", "#6bdd85"),
    "trouble": ("#c0202c", "#ff8f87"),
    "waiting": ("#b35900", "#ffb454"),
    "session-0": ("#0e7c86", "#4fd0dc"),
    "session-1": ("#b5338a", "#f58fd0"),
    "session-2": ("#7d6a00", "#dcc94f"),
    "session-3": ("#4150b5", "#9aa7ff"),
}
_PAPERS = {
    "page": ("#ffffff", "#0d1117"),
    "panel": ("#f1f4f7", "#1d232c"),
    "receipt": ("#e3f8e8", "#11291a"),
    "trouble": ("#ffeeec", "#331618"),
}
_FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
_SHAPES = [
    f"text {{ font-family: {_FONTS}; font-size: 12px; white-space: pre }}",
    ".title { font-weight: bold }",
    ".lifeline { opacity: 0.5 }",
    ".arrow { fill: none; stroke-width: 1.5 }",
    ".hold { stroke-width: 2 }",
    ".wait { stroke-width: 4; stroke-dasharray: 4 3 }",
    ".held-back { stroke-width: 4; stroke-dasharray: 0 6; stroke-linecap: round }",
]


def style() -> str:
    dark = ["@media screen and (prefers-color-scheme: dark) {", *_colours(1), "}"]
    return "".join(f"\n    {rule}" for rule in [*_SHAPES, *_colours(0), *dark]) + "\n  "


def _colours(theme: int) -> list[str]:
    inks = [
        f".{role} {{ fill: {pair[theme]} }} .line-{role} {{ stroke: {pair[theme]} }}"
        for role, pair in _INKS.items()
    ]
    return inks + [f".on-{role} {{ fill: {pair[theme]} }}" for role, pair in _PAPERS.items()]
